"""Values as text: in JSON, in a table's cell, and on one line."""

from __future__ import annotations

import base64
import datetime
import json
import math
from decimal import Decimal
from typing import Any

_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False)


def utf8(text: str) -> bytes:
    return text.encode("utf-8", "backslashreplace")  # a broken row's lone surrogates become JSON-style escapes


def as_json(value: Any) -> str:
    """Valid JSON on one line, for anything that a reader can give."""
    try:
        text = _ENCODER.encode(value)
    except (TypeError, ValueError):
        text = _unusual_json(value)
    # JSON allows these characters unescaped, but `str.splitlines` and some editors break lines at them.
    return text if text.isascii() else text.translate({0x85: r"\u0085", 0x2028: r"\u2028", 0x2029: r"\u2029"})


def _unusual_json(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{as_json(str(key))}: {as_json(child)}" for key, child in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(as_json, value)) + "]"
    if isinstance(value, Decimal) and value.is_finite():
        return str(value)  # `json` cannot write a Decimal, and a float would change its digits
    if isinstance(value, float) and math.isnan(value):
        return "null"
    return as_json(as_cell(value))


def as_cell(value: Any) -> str:
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, bool | dict | list | tuple):
        return as_json(value)
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    return base64.b64encode(value).decode() if isinstance(value, bytes) else str(value)


def as_line(text: str) -> str:
    """Spell line breaks as `\\n` and `\\r`, so that one result is one line."""
    return text.replace("\n", r"\n").replace("\r", r"\r")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
