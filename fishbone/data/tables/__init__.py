"""Tables without shapes: CSV, Excel and CASS DAT."""

from fishbone.data.tables.read import read_table
from fishbone.data.tables.workbook import sheet_names
from fishbone.data.tables.write import write_table

__all__ = ["read_table", "sheet_names", "write_table"]
