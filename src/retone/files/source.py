"""From a path to lines of text: gzip, encodings and line ends."""

from __future__ import annotations

import codecs
import gzip
import io
import logging
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import IO, Any

import chardet

from retone.errors import FileError, UsageError
from retone.files import limits

_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_SAMPLE_BYTES = 2**18
_ASCII = bytes(range(128))
_UTF8_BY_CHANCE = 0.25  # the share of a Windows-1252 file's other bytes that may happen to be valid UTF-8
_log = logging.getLogger("retone")


@dataclass(frozen=True)
class Source:
    """A file that can be opened any number of times. `name` is what messages call it."""

    path: Path
    name: str
    given_encoding: str | None = None
    warnings: list[str] = field(default_factory=list)  # what had to be guessed

    def warn(self, message: str) -> None:
        self.warnings.append(message)
        _log.warning(message)

    @contextmanager
    def binary(self) -> Iterator[IO[bytes]]:
        """The file's bytes, unpacked if they are gzip."""
        try:
            with self.path.open("rb") as file:
                if file.peek(2)[:2] == b"\x1f\x8b":
                    yield io.BufferedReader(_Unpacked(file, self.path.stat().st_size, self.name))
                else:
                    yield file
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise FileError(f"{self.name} is damaged or cut short: {error}") from error
        except OSError as error:
            raise FileError(f"Cannot read {self.name}: {error.strerror or error}") from error

    def head(self, size: int = 4096) -> bytes:
        with self.binary() as file:
            return file.read(size)

    def whole(self, limit: int = limits.DOCUMENT_BYTES) -> bytes:
        with self.binary() as file:
            parts = [*islice(iter(lambda: file.read(2**20), b""), (limit >> 20) + 1)]
        if len(parts) > limit >> 20:
            raise FileError(f"{self.name} is over the limit of {limit >> 20} MiB for a document. Split it.")
        return b"".join(parts)

    @cached_property
    def encoding(self) -> str:
        with self.binary() as file:
            non_ascii = (part for part in iter(lambda: file.read(_SAMPLE_BYTES), b"") if not part.isascii())
            sample = next(non_ascii, self.head()) + file.read(_SAMPLE_BYTES)  # so its first accent is never cut in two
        return encoding_of(sample, self.name, self.given_encoding, self.warn)

    @contextmanager
    def text(self) -> Iterator[IO[str]]:
        encoding = self.encoding
        with self.binary() as file, decoded(file, encoding, self.name) as text:
            yield text

    def lines(self) -> Iterator[str]:
        with self.text() as file:
            yield from bounded_lines(file, self.name)


class _Unpacked(io.RawIOBase):
    """A gzip stream that raises once it has unpacked past the size limit."""

    def __init__(self, packed: IO[bytes], packed_bytes: int, name: str) -> None:
        self._file = gzip.GzipFile(fileobj=packed)
        self._allowance = limits.unpacked_allowance(packed_bytes)
        self._name = name

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self._file.readinto(buffer)
        if self._file.tell() > self._allowance:
            raise FileError(
                f"{self._name} unpacks to over {limits.UNPACKED_RATIO} times its size. If it is sound, unpack it first."
            )
        return count


@contextmanager
def decoded(file: IO[bytes], encoding: str, name: str) -> Iterator[IO[str]]:
    """Decode, keeping line ends. An invalid byte becomes a lone surrogate, so that only its own row fails."""
    try:
        yield io.TextIOWrapper(file, "utf-8-sig" if encoding == "utf-8" else encoding, "surrogateescape", newline="")
    except UnicodeError as error:
        raise FileError(f"{name} is not valid {encoding}. Name its encoding with --encoding.") from error


def bounded_lines(file: IO[str], name: str) -> Iterator[str]:
    """Lines with their ends, whichever of LF, CRLF and CR those are."""
    number = 0
    while line := file.readline(limits.RECORD_CHARACTERS + 1):
        number += 1
        if len(line) > limits.RECORD_CHARACTERS:
            raise FileError(f"{name}, line {number} is over the limit of {limits.RECORD_CHARACTERS:,} characters.")
        # Files joined with `cat` have byte-order marks in the middle, and DOS tools end a file with Ctrl-Z.
        if line != "\x1a":
            yield line.removeprefix("\ufeff")


def encoding_of(sample: bytes, name: str, given: str | None, warn: Callable[[str], None] = _log.warning) -> str:
    if given:
        try:
            "".encode(given)  # also refuses codecs that are not for text, such as `hex`
        except LookupError as error:
            raise UsageError(f"Unknown encoding {given!r}. Common ones are utf-8, utf-16 and windows-1252.") from error
    found = given or chardet.detect(sample, include_encodings=_ENCODINGS, max_bytes=len(sample) + 1)["encoding"]
    if not found and b"\0" in sample:
        raise FileError(f"{name} does not look like text. If it is, name its encoding with --encoding.")
    encoding = codecs.lookup("utf-8" if found in (None, "ascii") else str(found)).name
    if encoding == "cp1252" and not given:  # detection cannot tell it from other one-byte encodings
        high = sample.translate(None, _ASCII)
        if len(sample.decode("utf-8", "ignore").encode().translate(None, _ASCII)) > _UTF8_BY_CHANCE * len(high):
            raise FileError(
                f"{name} is partly UTF-8 and partly not. Pass --encoding utf-8, or another encoding's name."
            )
        warn(f"Reading {name} as Windows-1252. If it is not, pass --encoding.")
    return encoding
