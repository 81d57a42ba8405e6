"""A text with its edits marked."""

from __future__ import annotations

from collections.abc import Iterable
from html import escape

_REMOVED = "background:#e5484d33;color:inherit;text-decoration:line-through"
_ADDED = "background:#30a46c38;color:inherit;text-decoration:underline"


def marked(parts: Iterable[str | tuple[str, str]], caption: str) -> str:
    """`parts` are untouched stretches and (old, new) pairs. All of them, and the caption, are plain text."""
    body = "".join(_text(part) if isinstance(part, str) else _edit(*part) for part in parts)
    return (
        f'<div style="margin:.5em 0"><div style="white-space:pre-wrap">{body}</div>'
        f'<div style="font-size:.85em;opacity:.75">{_text(caption)}</div></div>'
    )


def _edit(old: str, new: str) -> str:
    sides = (("del", _REMOVED, old), ("ins", _ADDED, new))
    return "".join(f'<{tag} style="{style}">{_text(words)}</{tag}>' for tag, style, words in sides if words)


def _text(text: str) -> str:
    # Notebooks typeset text between two dollar signs as mathematics, unless a tag separates the signs.
    return escape(text).replace("$", "<span>$</span>")
