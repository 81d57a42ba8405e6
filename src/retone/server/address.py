"""Opening the port. This is done before the models load, so that a wrong address fails at once."""

from __future__ import annotations

import ipaddress
import os
import re
import socket

from retone.errors import UsageError

TOKEN_VARIABLE = "RETONE_TOKEN"


def read_token() -> str | None:
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    if not re.fullmatch(r"[!-~]*", token):
        raise UsageError(f"{TOKEN_VARIABLE} travels in a header, so it must be printable ASCII with no spaces.")
    return token or None


def listen(host: str, port: int, token: str | None) -> socket.socket:
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError) as error:
        raise UsageError(f"Cannot find the address {host!r}: {error}.") from error
    family, kind, protocol, _, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
    if token is None and not is_loopback(str(address[0])):
        raise UsageError(
            f"Other machines can reach {host}, so it needs a token. Set {TOKEN_VARIABLE} to a long secret."
        )
    try:
        listener = socket.create_server(address[:2], family=family)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise UsageError(f"Cannot listen on {host}, port {port}: {cause}. Try another --port or --host.") from error
    # asyncio turns Nagle's 40 ms delay off only for sockets that name their protocol.
    return socket.socket(family, kind, protocol, listener.detach())


def is_loopback(address: str) -> bool:
    return ipaddress.ip_address(address).is_loopback


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if listener.family == socket.AF_INET6 else f"http://{host}:{port}"
