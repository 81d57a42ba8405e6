"""How much one request, and all of them together, may ask."""

from __future__ import annotations

from dataclasses import dataclass, field

from retone.errors import UsageError
from retone.settings.styles import MAX_DESCRIPTION_CHARACTERS


@dataclass(eq=False)
class Limits:
    """`GET /v1/styles` reports these. The operator can set the first two."""

    characters: int = 100_000  # in one text
    queue: int = 64  # requests that are running or waiting
    body_bytes: int = field(init=False)  # without any file
    file_bytes: int = 10_000_000
    rows: int = 5000  # the paragraphs of a file, or its cells in the columns under review
    edits: int = 20_000  # to one file
    texts: int = 256
    samples: int = 10
    list_entries: int = 200  # in each of `keep`, `keep_spans` and `avoid`
    entry_characters: int = 200
    glossary_entries: int = 1000
    description_characters: int = MAX_DESCRIPTION_CHARACTERS
    prompt_characters: int = 1000
    tokens: int = 50
    trace_characters: int = 240
    trace_steps: int = 150

    def __post_init__(self) -> None:
        self.body_bytes = 12 * self.characters + 800_000  # JSON may spell a character as two escapes of 6 bytes

    def check_length(self, length: int, what: str) -> None:
        if length > self.characters:
            raise UsageError(f"{what} has {length:,} characters, and the limit is {self.characters:,}. Split it.")
