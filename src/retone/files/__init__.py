"""Reading tables and documents, writing results, and resuming long runs.

Column names match whatever their letter case and stray spaces. Standard input is one text a line. With `--input -`, a
`.txt` file or an unknown extension, the content is a table if it starts by naming the wanted column.

- JSON Lines: A row is an object or a string.
- JSON: A row is an item of a list, which may be the one list in an object. pandas' layouts are read too. A syntax error
  refuses the whole file, since no later row can be found safely.
- Excel: A formula gives its saved result. With none, or with an error such as #REF!, its row is an error.
- Parquet: A folder named like `shop=007` adds a text column.
- Markdown and HTML: A row is a line, or a paragraph if the output is a document or a diff.

Values are written back as they were, so `007` stays `007`, and Parquet keeps its types. Where a format lacks a type,
dates become ISO 8601, bytes become Base64, and NaN becomes null. The `'` that escapes a formula is removed when retone
reads its own results.
"""

from retone.files.opening import open_bytes, open_table
from retone.files.source import ReadOptions
from retone.files.table import Row, Table

__all__ = ["ReadOptions", "Row", "Table", "open_bytes", "open_table"]
