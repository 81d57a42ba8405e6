"""What every request must pass before a route sees it, and the headers on every reply."""

from __future__ import annotations

import secrets
from dataclasses import dataclass
from urllib.parse import urlsplit

from fastapi import HTTPException, Response
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from retone.server.address import is_loopback
from retone.server.limits import Limits
from retone.server.problems import problem

_OPEN_PATHS = ("/", "/healthz", "/openapi.json")  # no token is needed for these or /page/, so that the page can load
_FILE_PATHS = ("/v1/parts", "/v1/place", "/v1/export")
_TOO_LARGE = "The body is over the limit of {:,} bytes. Send less at a time."
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",  # or a browser may mix the modules of two versions
}


@dataclass(frozen=True)
class Access:
    loopback: bool = True
    token: str | None = None


class Guard:
    def __init__(self, app: ASGIApp, access: Access, limits: Limits) -> None:
        self._app, self._access, self._limits = app, access, limits

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        base64_bytes = self._limits.file_bytes * 4 // 3 if scope["path"] in _FILE_PATHS else 0
        max_bytes = self._limits.body_bytes + base64_bytes
        answer = self._refusal(scope["path"], Headers(scope=scope), max_bytes) or self._app
        await answer(scope, self._counted(receive, max_bytes), send_with_headers)

    def _refusal(self, path: str, headers: Headers, max_bytes: int) -> Response | None:
        host, origin, length = headers.get("host", ""), headers.get("origin"), headers.get("content-length", "")
        # Any site that the user visits can send requests to loopback, or resolve its own name to it (DNS rebinding).
        if self._access.loopback and not _names_loopback(host):
            return problem(403, f"The Host {host!r} is not this machine. Use localhost or 127.0.0.1.")
        if self._access.loopback and origin not in (None, f"http://{host}"):
            return problem(403, f"Pages from {origin!r} may not use this server.")
        if not (path in _OPEN_PATHS or path.startswith("/page/") or self._holds_token(headers)):
            detail = "This server needs its token, as the header `Authorization: Bearer TOKEN`."
            return problem(401, detail, {"WWW-Authenticate": "Bearer"})
        if length.isdecimal() and int(length) > max_bytes:
            return problem(413, _TOO_LARGE.format(max_bytes))
        return None

    def _holds_token(self, headers: Headers) -> bool:
        if self._access.token is None:
            return True
        scheme, _, given = headers.get("authorization", "").partition(" ")
        return scheme.lower() == "bearer" and secrets.compare_digest(given.encode(), self._access.token.encode())

    def _counted(self, receive: Receive, max_bytes: int) -> Receive:
        """Enforce the size limit while the body arrives, because a chunked body has no Content-Length."""
        received = 0

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > max_bytes:
                raise HTTPException(413, _TOO_LARGE.format(max_bytes))
            return message

        return counted


def _names_loopback(host: str) -> bool:
    try:
        name = urlsplit(f"//{host}").hostname or ""
        return name == "localhost" or is_loopback(name)
    except ValueError:
        return False
