"""The parts of a self-contained HTML page. Every `str` that comes in is text, and is escaped; `Html` is markup."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape

from retone.results import Edit, interleave

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"  # no script runs, and nothing is fetched
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1b1f24; background: #fff; max-width: 72rem; margin: 2rem auto;
  padding: 0 1rem }
table { border-collapse: collapse; margin: 1rem 0; display: block; overflow-x: auto }
th, td { text-align: left; vertical-align: top; padding: .3rem .7rem; border-bottom: 1px solid #d8dee4;
  font-variant-numeric: tabular-nums; white-space: pre-wrap }
del { background: #ffd7d5 } ins { background: #c6efce; text-decoration: none }
svg { max-width: 100%; height: auto }
"""


@dataclass(frozen=True)
class Html:
    markup: str


def tag(name: str, *children: str | Html) -> Html:
    return Html(f"<{name}>{''.join(c.markup if isinstance(c, Html) else escape(c) for c in children)}</{name}>")


def table(header: Sequence[str], rows: Iterable[Sequence[str | Html]]) -> Html:
    body = (tag("tr", *(tag("td", cell) for cell in row), "\n") for row in rows)
    return tag("table", tag("tr", *(tag("th", title) for title in header)), *body)


def coloured(text: str, edits: Iterable[Edit]) -> Html:
    """The text with what was removed struck out, and what was added beside it."""
    parts: list[str | Html] = []
    for part in interleave(text, edits):
        if isinstance(part, str):
            parts.append(part)
        else:
            parts += [tag(name, words) for name, words in (("del", part.old), ("ins", part.new)) if words]
    return tag("span", *parts)


def page(title: str, *sections: Html) -> str:
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"{tag('title', title).markup}<style>{_STYLE}</style></head>\n"
        f"{tag('body', tag('h1', title), *sections).markup}</html>\n"
    )
