"""Reading tables and documents, writing results, and resuming long runs."""

from retone.files.opening import open_table
from retone.files.table import ReadOptions, Row, Table

__all__ = ["ReadOptions", "Row", "Table", "open_table"]
