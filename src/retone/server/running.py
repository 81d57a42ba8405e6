"""Serving until a signal says to stop."""

from __future__ import annotations

import asyncio
import logging
import signal
import socket
from collections.abc import Mapping, Sequence
from types import FrameType

import uvicorn

from retone.server.address import is_loopback, url_of
from retone.server.app import build_app
from retone.server.guard import Access
from retone.server.limits import Limits
from retone.server.scheduler import Scheduler
from retone.server.styles import ServedStyle

_log = logging.getLogger("retone")


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, scheduler: Scheduler) -> None:
        super().__init__(config)
        self._scheduler = scheduler

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """Like uvicorn's handler, but the signal is not raised again afterwards, so a clean stop exits with 0."""
        self.force_exit = self.should_exit and sig == signal.SIGINT
        self.should_exit = True

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        for listener in sockets or ():
            _log.info("Serving on %s", url_of(listener))

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        if self._scheduler.pending:
            _log.info("Finishing the requests in hand (%d). Ctrl-C drops them.", self._scheduler.pending)
        for connection in [*self.server_state.connections]:  # a client may never send the rest of its request
            if getattr(getattr(connection, "cycle", None), "more_body", False):
                connection.transport.close()
        await super().shutdown(sockets)
        self._scheduler.drop_all()
        await asyncio.sleep(0.1)  # after a forced stop, lets the dropped requests be answered


def run_server(
    styles: Mapping[str, ServedStyle],
    listener: socket.socket,
    token: str | None,
    limits: Limits,
    warm: Sequence[ServedStyle],
) -> None:
    """Serve until stopped. The `warm` styles load their models at startup rather than on first use."""
    scheduler = Scheduler(limits.queue)
    app = build_app(styles, scheduler, limits, Access(is_loopback(listener.getsockname()[0]), token))
    config = uvicorn.Config(app, log_level="warning", lifespan="off", ws="none", server_header=False)
    server, failures = _Server(config, scheduler), []

    def prepare() -> None:
        """Load the models on the scheduler's thread, so that the page can be served and show the download."""
        try:
            for style in warm:
                style.warm_up()
        except Exception as error:
            failures.append(error)
            server.should_exit = True
            scheduler.drop_all()

    scheduler.start(prepare)
    try:
        server.run([listener])
    finally:
        scheduler.close()
    if failures:
        raise failures[0]
