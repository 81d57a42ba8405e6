"""How an input row and a result become one output row, with no column lost."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from retone.files.table import Table, fold

Fields = dict[str, Any]  # a result, as `Result.to_dict` gives it
Pairs = Iterable[tuple[dict[str, Any], Fields]]  # an input row's values, and one of its results

RESULT_FIELDS = (
    "row",
    "sample",
    "text",
    "target",
    "output",
    "status",
    "probability_before",
    "probability_after",
    "aims",
    "edits",
    "windowed",
    "error",
    "reason",
    "warnings",
    "explanation",
    "drafter",
    "sentences",
    "caught",
)


class Layout:
    """Maps an input's columns to the output's. `column` holds the texts, and `to_column` each row's target."""

    def __init__(self, table: Table, column: str, to_column: str | None = None, *, escape: bool = True) -> None:
        self.table, self.column, self.escapes_formulas = table, column, escape
        chosen = {to_column: "target", column: "text"}
        taken = {*table.columns, *RESULT_FIELDS}
        self.names: dict[str, str] = {}  # input name -> name in an output table
        for name in table.columns:
            if chosen.get(name) == fold(name):
                self.names[name] = chosen[name]  # the result has this same field, so it is written only once
            else:
                self.names[name] = _free_name(name, taken) if name in RESULT_FIELDS else name
        self.carried = {name: new for name, new in self.names.items() if new not in RESULT_FIELDS}
        self.columns = tuple(dict.fromkeys((*self.names.values(), *RESULT_FIELDS)))
        self._carried_in_json = {name: new for name, new in self.carried.items() if name not in chosen}

    def as_object(self, values: dict[str, Any], result: Fields) -> dict[str, Any]:
        """For JSON: the result, then the other columns."""
        names = self._carried_in_json
        return result | {names[name]: value for name, value in values.items() if name in names}

    def as_cells(self, values: dict[str, Any], result: Fields) -> list[Any]:
        """For a table: one cell for each of `columns`."""
        cells = result | {new: values.get(name) for name, new in self.carried.items()}
        return [cells.get(name) for name in self.columns]


def _free_name(name: str, taken: set[str]) -> str:
    while name in taken:
        name = f"input_{name}"
    taken.add(name)
    return name
