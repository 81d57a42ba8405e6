"""Turning what goes wrong into a status and one line."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError

from retone.errors import FileError, RetoneError, UsageError
from retone.server.replies import Problem
from retone.server.scheduler import QueueFull

_LONGEST_DETAIL = 1000  # a message can quote the client's input
_MEANINGS = {
    400: "The body cannot be read as JSON.",
    401: "The server has a token, and the request lacks it.",
    403: "On loopback, the Host or Origin is another site's.",
    413: "The body is too large.",
    422: "A field is wrong, or past its limit.",
    429: "The queue is full. `Retry-After` gives the seconds to wait.",
    503: "A model that this request is the first to need cannot be loaded, or the server was forced to stop.",
}
DOCUMENTED: dict[int | str, dict[str, Any]] = {
    status: {"model": Problem, "description": meaning} for status, meaning in _MEANINGS.items()
}


def problem(status: int, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    # `json.dumps` writes ASCII. UTF-8 would fail if the detail quoted a lone surrogate from the request.
    return Response(json.dumps({"detail": detail[:_LONGEST_DETAIL]}), status, headers, "application/json")


def handle_problems(app: FastAPI) -> None:
    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> Response:
        return problem(422, _one_line(error.errors()[0]))

    @app.exception_handler(RetoneError)
    async def refused(_: Request, error: RetoneError) -> Response:
        return problem(422 if isinstance(error, UsageError | FileError) else 503, str(error))

    @app.exception_handler(QueueFull)
    async def busy(_: Request, error: QueueFull) -> Response:
        return problem(429, str(error), {"Retry-After": "2"})


def _one_line(fault: Mapping[str, Any]) -> str:
    field = ".".join(map(str, fault["loc"][1:]))
    if fault["type"] == "json_invalid":
        return f"The body is not valid JSON, at character {field}."
    if fault["type"] == "value_error":
        return f"{fault['ctx']['error']}."
    if fault["type"] == "extra_forbidden":
        return f"Unknown field {field!r}. /openapi.json lists the fields."
    if not field and fault["type"] != "string_unicode":
        return "The body must be a JSON object, sent with Content-Type: application/json."
    return f"{field or 'A key'}: {fault['msg']}."
