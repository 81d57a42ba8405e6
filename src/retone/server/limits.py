"""How much one request, and all of them together, may ask. `GET /v1/styles` reports these."""

from __future__ import annotations

from dataclasses import dataclass

from retone.errors import UsageError

MAX_TEXTS = 256
MAX_ROWS = 5000  # the paragraphs of a file, or its cells in the columns under review
MAX_EDITS = 20_000  # to one file
MAX_SAMPLES = 10
MAX_LIST_ENTRIES = 200  # in each of `keep`, `keep_spans` and `avoid`
MAX_GLOSSARY_ENTRIES = 1000
MAX_ENTRY_CHARACTERS = 200
MAX_PROMPT_CHARACTERS = 1000
MAX_TOKENS = 50
MAX_TRACE_CHARACTERS = 240
MAX_TRACE_STEPS = 150

_BYTES_PER_CHARACTER = 12  # the most that JSON takes: two \uXXXX escapes
_SPARE_BYTES = 800_000


@dataclass(frozen=True)
class Limits:
    """The limits that the operator can set."""

    characters: int = 100_000  # in one text
    queue: int = 64  # requests that are running or waiting
    file_bytes: int = 10_000_000

    @property
    def body_bytes(self) -> int:
        return self.characters * _BYTES_PER_CHARACTER + _SPARE_BYTES

    @property
    def file_body_bytes(self) -> int:
        return self.body_bytes + self.file_bytes * 4 // 3  # in Base64

    def check_length(self, length: int, what: str) -> None:
        if length > self.characters:
            raise UsageError(f"{what} has {length:,} characters, and the limit is {self.characters:,}. Split it.")
