"""The server on a loopback port, in this process, and a way to hold its models still."""

import threading
from contextlib import contextmanager

import uvicorn
from waiting import PATIENCE

from retone.server.address import listen, url_of
from retone.server.app import build_app
from retone.server.guard import Access
from retone.server.limits import Limits
from retone.server.scheduler import Scheduler


@contextmanager
def hosted(styles, limits=Limits(), access=Access()):  # noqa: B008
    scheduler = Scheduler(limits.queue)
    server = uvicorn.Server(uvicorn.Config(build_app(styles, scheduler, limits, access), log_config=None))
    with listen("127.0.0.1", 0, None) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        scheduler.start()
        thread.start()
        try:
            yield url_of(listener)
        finally:
            server.should_exit = True
            thread.join()
            scheduler.close()


class Gate:
    """An expert with no opinion. It records what it reads, and blocks the models while it is shut."""

    def __init__(self):
        self.texts, self.reached, self._open = [], threading.Event(), threading.Event()
        self._open.set()

    def __call__(self, texts):
        self.texts += texts
        self.reached.set()
        assert self._open.wait(PATIENCE)
        return [0.0] * len(texts)

    @contextmanager
    def shut(self):
        self.texts.clear()
        self.reached.clear()
        self._open.clear()
        try:
            yield
        finally:
            self._open.set()
