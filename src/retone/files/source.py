"""From a path to lines of text: gzip, encodings and line ends."""

from __future__ import annotations

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, Any

from retone.errors import FileError, UsageError
from retone.files import limits

_BYTE_ORDER_MARKS = (  # UTF-32 first: its little-endian mark starts with UTF-16's
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_NOT_WESTERN = re.compile(
    r"[^\x00-\x7f\xa0‘’“”«»…–—•€£]{3,}|\ufffd|(?<=[a-z])[ƒˆ‡†‰‹›¹³¥¤¦¨¯¸±¾¼½](?=[a-z])|(?<=[a-z])[ŽŠŒŸÕ]"
)
_CHUNK_BYTES = 2**18
_EVIDENCE_BYTES = 2**16


@dataclass(frozen=True)
class Source:
    """A file that can be opened any number of times. `name` is what messages call it."""

    path: Path
    name: str
    given_encoding: str | None = None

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

    @cached_property
    def encoding(self) -> str:
        if self.given_encoding:
            return checked_encoding(self.given_encoding)
        return declared_encoding(self.head(), self.name) or guess_encoding(self._non_ascii_lines(), self.name)

    @contextmanager
    def text(self) -> Iterator[IO[str]]:
        encoding = self.encoding
        with self.binary() as file, decoded(file, encoding, self.name) as text:
            yield text

    def lines(self) -> Iterator[str]:
        with self.text() as file:
            yield from bounded_lines(file, self.name)

    def _non_ascii_lines(self) -> bytes:
        """The lines that tell encodings apart. The first of them can be anywhere in the file."""
        evidence = b""
        with self.binary() as file:
            while len(evidence) < _EVIDENCE_BYTES and (chunk := file.read(_CHUNK_BYTES) + file.readline(4096)):
                if not chunk.isascii():
                    evidence += b"".join(line for line in chunk.splitlines(keepends=True) if not line.isascii())
        return evidence


class _Unpacked(io.RawIOBase):
    """A gzip stream that refuses to grow without bound."""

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
    """The bytes as text, with line ends as they are. A stray byte becomes a lone surrogate, and spoils one row."""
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
        # Files joined with `cat` have marks in the middle, and DOS tools end a file with Ctrl-Z.
        if line != "\x1a":
            yield line.removeprefix("\ufeff")


def checked_encoding(name: str) -> str:
    try:
        "".encode(name)  # also refuses codecs that are not for text, such as `hex`
        return codecs.lookup(name).name
    except LookupError as error:
        raise UsageError(f"Unknown encoding {name!r}. Common ones are utf-8, utf-16 and windows-1252.") from error


def declared_encoding(head: bytes, name: str) -> str | None:
    """The encoding that a byte-order mark, or UTF-16's pattern of zero bytes, gives away."""
    for mark, encoding in _BYTE_ORDER_MARKS:
        if head.startswith(mark):
            return encoding
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 8 and min(even, odd) < max(even, odd) / 8:
        return "utf-16-be" if even > odd else "utf-16-le"
    if len(re.findall(rb"[\x00-\x08\x0e-\x19]", head)) > max(4, len(head) / 25):
        raise FileError(f"{name} does not look like text. If it is, name its encoding with --encoding.")
    return None


def guess_encoding(evidence: bytes, name: str) -> str:
    """UTF-8 or Windows-1252. Other encodings cannot be told apart safely, so they are named and not assumed."""
    text = evidence.decode("utf-8", "surrogateescape")
    stray = len(re.findall("[\udc80-\udcff]", text))
    if stray <= len(re.findall("[^\x00-\x7f\udc80-\udcff]", text)):
        return "utf-8"
    if _reads_as_western(evidence.decode("cp1252", "replace")):
        return "cp1252"
    from charset_normalizer import from_bytes

    best = from_bytes(evidence).best()
    hint = f" (it may be {best.encoding})" if best else ""
    raise FileError(f"{name} is neither UTF-8 nor Windows-1252{hint}. Name its encoding with --encoding.")


def _reads_as_western(text: str) -> bool:
    """Western text has an accent here and there. Other encodings give runs of them, or symbols inside words."""
    return sum(map(len, _NOT_WESTERN.findall(text))) <= len(re.findall(r"[^\x00-\x7f]", text)) / 10
