"""Tables without shapes: CSV, Excel and CASS DAT."""

from fishbone.data.tables.workbook import sheet_names

__all__ = ["sheet_names"]
