"""Keeping a CSV cell from opening as a spreadsheet formula, reversibly."""

import re

# A cell that is already `'=1` is escaped too. Otherwise it could not be told from an escaped `=1` when read back.
_NEEDS_ESCAPE = re.compile(r"'*(?:[\t\r]|\s*[=+\-@])")
_ACTIVE = re.compile(r"\s*(?:=|[+\-@].*(?:[A-Za-z]\s*\(|\|))", re.DOTALL)  # `|` starts another program


def is_formula(cell: str) -> bool:
    return _NEEDS_ESCAPE.match(cell) is not None


def is_active(cell: str) -> bool:
    """Whether it is a formula beyond doubt. A negative number, a phone number and an @handle are not."""
    return _ACTIVE.match(cell) is not None


def escape(cell: str) -> str:
    """Put an apostrophe before a cell that a spreadsheet would run."""
    return f"'{cell}" if is_formula(cell) else cell


def unescape(cell: str) -> str:
    """The inverse of `escape`."""
    return cell[1:] if cell.startswith("'") and is_formula(cell) else cell
