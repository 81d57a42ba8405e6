"""Standard error: notices, warnings and the one line that says what went wrong."""

from __future__ import annotations

import logging
import os
import re
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from tqdm import tqdm

SECONDS_BEFORE_A_SIGN = 1.0
_STDOUT, _STDERR = 1, 2
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def harmless(text: str) -> str:
    """Spell out control characters, so that text from a file cannot drive the terminal."""
    return _CONTROL.sub(lambda match: f"\\x{ord(match[0]):02x}", text)


def say(message: str) -> None:
    tqdm.write(harmless(message), sys.stderr)  # above any progress bar


def warn(message: str) -> None:
    say(f"warning: {message}")


def complain(message: str) -> None:
    say(f"error: {' '.join(line.strip() for line in message.splitlines())}")


@contextmanager
def sign_of_life(message: str) -> Iterator[None]:
    """A log has no progress bar, so say `message` there once if the work is not over soon."""
    timer = threading.Timer(SECONDS_BEFORE_A_SIGN, say, [message])
    if not sys.stderr.isatty():
        timer.start()
    try:
        yield
    finally:
        timer.cancel()


@contextmanager
def reserved_standard_output() -> Iterator[TextIO]:
    """Give the caller standard output, and redirect anything else that Python or C++ prints to standard error."""
    sys.stdout.flush()
    with open(os.dup(_STDOUT), "w", encoding="utf-8", errors="backslashreplace") as reserved:
        os.dup2(_STDERR, _STDOUT)
        try:
            yield reserved
        finally:
            sys.stdout.flush()
            os.dup2(reserved.fileno(), _STDOUT)


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        (warn if record.levelno >= logging.WARNING else say)(record.getMessage())
        if record.exc_info:
            say(logging.Formatter().formatException(record.exc_info))


@contextmanager
def notices() -> Iterator[None]:
    """Show what the library logs while a command runs."""
    logger, handler = logging.getLogger("retone"), _Notices()
    level, propagate = logger.level, logger.propagate
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    logger.propagate = False  # some libraries give the root logger a handler, which would repeat each line
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
        logger.propagate = propagate
