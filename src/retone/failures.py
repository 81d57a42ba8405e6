"""What stands in for a row's rewrite when there is none. It needs no model, so a cluster's driver can use it."""

from __future__ import annotations

from retone.results import Edit, Result
from retone.settings import Request
from retone.settings.styles import aim_names


def emptying(text: str) -> tuple[Edit, ...]:
    return (Edit(0, len(text), text, ""),) if text else ()


def failed(request: Request, cause: str, *, retryable: bool = False) -> Result:
    """The result for a row that could not be run."""
    text = request.text if isinstance(request.text, str) else ""
    output, edits = ("", emptying(text)) if request.options.on_fail == "empty" else (text, ())
    target = ", ".join(aim_names(request.to))
    return Result(text, target, output, "error", row=request.row, edits=edits, error=cause, retryable=retryable)
