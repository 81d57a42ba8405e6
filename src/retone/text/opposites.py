"""A language's table of opposite words and phrases, read from `languages/<code>.opposites.txt`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

_FROM_EACH_LINE = 3


def read_opposites(table: str, endings: Sequence[str]) -> dict[str, list[str]]:
    """Each entry's opposites, the closest first. `endings` are what a * stands for."""
    ranked: dict[str, list[tuple[int, str]]] = {}
    for line in table.splitlines():
        if not line or line.startswith("#"):
            continue
        left, right = (
            [_forms(entry, endings) for entry in side.split(",")] for side in line.replace(">", "=").split("=")
        )
        pairs = [*_pairs(left, right, aligned="=" in line), *(_pairs(right, left, aligned=True) if "=" in line else ())]
        for word, rank, opposite in pairs:
            ranked.setdefault(word, []).append((rank, opposite))
    return {
        word: list(dict.fromkeys(opposite for _, opposite in sorted(found, key=lambda pair: pair[0])))
        for word, found in ranked.items()
    }


def _forms(entry: str, endings: Sequence[str]) -> list[str]:
    entry = entry.strip()
    if entry.endswith("*"):
        return [entry[:-1] + ending for ending in endings]
    return ["" if form == "-" else form for form in entry.split("/")]


def _pairs(side: list[list[str]], other: list[list[str]], *, aligned: bool) -> Iterator[tuple[str, int, str]]:
    for index, forms in enumerate(side):
        offered = [other[index], *other[: _FROM_EACH_LINE - 1]] if aligned else other
        for rank, opposites in enumerate(offered):
            yield from ((word, rank, opposite) for word, opposite in zip(forms, opposites, strict=False))
