"""Reading tables and documents, writing results, and resuming long runs."""

from retone.files.editing import editable, placed
from retone.files.opening import open_bytes, open_table
from retone.files.table import ReadOptions, Row, Table

__all__ = ["ReadOptions", "Row", "Table", "editable", "open_bytes", "open_table", "placed"]
