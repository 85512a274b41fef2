"""Tables without shapes: CSV, Excel and CASS DAT."""

from fishbone.data.tables.read import count_rows, read_table, sheet_names, used_sheets
from fishbone.data.tables.write import write_table

__all__ = ["count_rows", "read_table", "sheet_names", "used_sheets", "write_table"]
