"""From a path to lines of text: gzip, encodings and line ends."""

from __future__ import annotations

import codecs
import gzip
import io
import logging
import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import IO, Any

from retone.errors import FileError, UsageError
from retone.files import limits

SIGNATURE_BYTES = 4096  # the start of a file, by which its format is recognised
_SAMPLE_BYTES = 2**18
_ASCII, _NOT_ASCII = bytes(range(128)), bytes(range(128, 256))
_UTF8_BY_CHANCE = 0.25  # the share of a Windows-1252 file's other bytes that may happen to be valid UTF-8
_NOT_IN_TEXT = re.compile("[\x00-\x08\x0e-\x19\ue000-\uf8ff]")  # control characters and private ones
# A short header, and the words around each byte that is not ASCII. Any more plain text would drown out that evidence.
_EVIDENCE = re.compile(rb"\A[ -~]{0,16}\r?\n|[ -~]{0,16}[\x80-\xff]+[ -~]{0,16}[\r\n]*")
# What a file may be in. Among all the encodings that ever were, some rare one fits any short text best.
_ENCODINGS_IN_USE = (
    *("ascii", "utf-8", "utf-8-sig", *(f"utf-{bits}{order}" for bits in (16, 32) for order in ("", "-be", "-le"))),
    *(f"cp{page}" for page in (*range(1250, 1259), 850, 866, 874, 932, 949)),
    *("mac-roman", "iso8859-2", "koi8-r", "gb18030", "big5hkscs", "euc_jis_2004"),
)
_log = logging.getLogger("retone")


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file. Any option left as None is detected."""

    format: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    quotes: bool | None = None  # whether `"` wraps a cell, or is an ordinary character
    header_line: int | None = None  # 0: there is no header
    sheet: str | None = None


@dataclass
class Source:
    """A file that can be opened any number of times, and how its caller wants it read."""

    path: Path  # a temporary copy, if the bytes came from a pipe or from memory
    name: str  # what messages call it
    options: ReadOptions
    expected: Sequence[str]  # `open_table` describes this and `paragraphs`
    paragraphs: bool
    is_copy: bool = False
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

    def head(self) -> bytes:
        with self.binary() as file:
            return file.read(SIGNATURE_BYTES)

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
            sample = whole_characters(sample) if file.read(1) else sample
        return encoding_of(sample, self.name, self.options.encoding, self.warn)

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


def whole_characters(start: bytes) -> bytes:
    """The start of a longer stream, without the last bytes if they may be part of a character."""
    return start.rstrip(_NOT_ASCII)


def encoding_of(sample: bytes, name: str, given: str | None, warn: Callable[[str], None] = _log.warning) -> str:
    """Unicode and Windows-1252 are read unasked. Any other encoding is refused, since its look-alikes garble text."""
    if given:
        try:
            "".encode(given)  # also refuses codecs that are not for text, such as `hex`
        except LookupError as error:
            raise UsageError(f"Unknown encoding {given!r}. Common ones are utf-8, utf-16 and windows-1252.") from error
        return codecs.lookup(given).name
    valid_utf8 = sample.decode("utf-8", "ignore").encode()
    if valid_utf8 == sample and b"\0" not in sample:
        return "utf-8"
    import chardet

    sample = sample if b"\0" in sample else b"".join(_EVIDENCE.findall(sample))  # UTF-16 and UTF-32 show by their zeros
    ranked = chardet.detect_all(
        sample,
        ignore_threshold=True,
        prefer_superset=True,
        max_bytes=len(sample) + 1,
        include_encodings=_ENCODINGS_IN_USE,
    )
    tied = [one["encoding"] for one in ranked if one["confidence"] >= ranked[0]["confidence"]]
    found = "Windows-1252" if "Windows-1252" in tied else tied[0]  # a tie goes to the commonest
    guess, text = (codecs.lookup(found).name, sample.decode(found, "ignore")) if found else ("", "")
    lacks_a_mark = guess.endswith(("-le", "-be"))  # so any short run of bytes with many zeros may pass for it
    if not text or (lacks_a_mark and (_NOT_IN_TEXT.search(text) or {" ", "\n", "\r"}.isdisjoint(text))):
        raise FileError(f"{name} does not look like text. If it is, name its encoding with --encoding.")
    if guess.startswith(("utf", "ascii")):
        return "utf-8" if guess == "ascii" else guess
    is_partly_utf8 = len(valid_utf8.translate(None, _ASCII)) > _UTF8_BY_CHANCE * len(sample.translate(None, _ASCII))
    if is_partly_utf8 or text != sample.decode("cp1252", "replace"):
        raise FileError(f"{name} is not UTF-8 throughout. Save it as UTF-8. Or name its encoding with --encoding.")
    warn(f"Reading {name} as Windows-1252. If it is not, pass --encoding.")
    return "cp1252"
