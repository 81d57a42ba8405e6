"""One interface to WordPiece, BPE and SentencePiece tokenizers."""

from __future__ import annotations

import copy
import json
import re
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from tokenizers import Tokenizer

from retone.errors import UsageError

_SURROGATES = re.compile("[\ud800-\udfff]")
_UNLIMITED = 100_000  # tokenizers with no stated limit report a huge one
_BACKEND_FILE, _FACTS_FILE = "tokenizer.json", "tokens.json"


class Tokens:
    """With `literal`, a marker (special token) such as "[MASK]" typed in a text is tokenised as ordinary text."""

    def __init__(self, tokenizer: Any, config: Any, *, literal: bool = True) -> None:
        self.tokenizer = tokenizer
        self._literal = literal
        self._backend = getattr(tokenizer, "backend_tokenizer", None)  # called directly, it is several times faster
        if self._backend is not None:
            self._backend.no_truncation()
            self._backend.no_padding()
            self._backend.encode_special_tokens = literal
        self.pad_id: int = next(
            i for i in (getattr(config, "pad_token_id", None), tokenizer.pad_token_id, 0) if i is not None
        )
        positions = max(getattr(config, "max_position_embeddings", None) or 0, 0) or _UNLIMITED  # XLNet's is -1
        stated = tokenizer.model_max_length
        # RoBERTa-like models reserve two positions, and only the tokenizer's limit shows that.
        self.window: int = min(stated, positions) if stated < _UNLIMITED else min(positions - 2, 8192)
        self._context: str | None = None
        starts = (tokenizer.bos_token_id, getattr(config, "bos_token_id", None), tokenizer.eos_token_id, self.pad_id)
        self.start_id: int = next(token for token in starts if token is not None)  # what a causal model reads first

    def after(self, context: str) -> Self:
        """A copy that encodes each text as the second of a pair. `context`, the first, becomes part of `markers`."""
        paired = copy.copy(self)
        paired._context = _clean(context)
        vars(paired).pop("_frame", None)
        if (used := sum(map(len, paired.markers))) > self.window * 3 // 4:
            raise UsageError(f"The context takes {used:,} of the classifier's {self.window:,} tokens. Shorten it.")
        return paired

    def encode(self, texts: Sequence[str], *, special: bool = True) -> list[list[int]]:
        """Token ids, never truncated."""
        if special and self._context is not None:
            before, after = self.markers
            return [[*before, *ids, *after] for ids in self.encode(texts, special=False)]
        clean = [_clean(text) for text in texts]
        if self._backend is not None:
            return [found.ids for found in self._backend.encode_batch_fast(clean, add_special_tokens=special)]
        options = {"add_special_tokens": special, "split_special_tokens": self._literal, "verbose": False}
        return [self.tokenizer.encode(text, **options) for text in clean]

    def encode_with_spans(self, text: str) -> tuple[list[int], list[tuple[int, int]]]:
        """Token ids with the model's markers, and the characters of each. A marker's span is empty."""
        if self._backend is not None:
            found = self._backend.encode(_clean(text), add_special_tokens=False)
            ids, spans = found.ids, found.offsets
        else:
            chunks = list(re.finditer(r"\S+", text))
            pieces = self.encode([chunk[0] for chunk in chunks], special=False)
            spans = [chunk.span() for chunk, ids in zip(chunks, pieces, strict=True) for _ in ids]
            ids = [token for row in pieces for token in row]
        before, after = self.markers
        return [*before, *ids, *after], [(0, 0)] * len(before) + spans + [(0, 0)] * len(after)

    @property
    def markers(self) -> tuple[list[int], list[int]]:
        """The ids that the tokenizer puts before and after a text."""
        before, _, after = self._frame["input_ids"]
        return before, after

    def segments(self, length: int) -> list[int] | None:
        """Token type ids for a sequence of this length, markers included. None if they would all be 0."""
        before, (own, *_), after = self._frame.get("token_type_ids", ([], [0], []))
        return [*before, *[own] * (length - len(before) - len(after)), *after] if any([*before, own, *after]) else None

    @cached_property
    def _frame(self) -> dict[str, tuple[list[int], list[int], list[int]]]:
        """Each of the tokenizer's outputs for a sample text, split into the parts before, for and after the text."""
        texts = ["a"] if self._context is None else [self._context, "a"]
        found = self.tokenizer(*texts, split_special_tokens=self._literal, verbose=False)
        marked, (bare,) = found["input_ids"], self.encode(["a"], special=False)
        start = max(at for at in range(len(marked)) if marked[at : at + len(bare)] == bare)
        return {
            key: (row[:start], row[start : start + len(bare)], row[start + len(bare) :]) for key, row in found.items()
        }

    def unknown(self, words: Sequence[str]) -> list[bool]:
        """Whether each word encodes to anything that includes the unknown token."""
        unknown_id = self.tokenizer.unk_token_id
        return [unknown_id in ids for ids in self.encode(words, special=False)]

    @cached_property
    def pieces(self) -> list[str]:
        """The vocabulary in id order, which `get_vocab()` does not keep."""
        return [piece or "" for piece in self.tokenizer.convert_ids_to_tokens(list(range(self.size)))]

    @cached_property
    def size(self) -> int:
        return len(self.tokenizer)

    @cached_property
    def marker_ids(self) -> set[int]:
        return {*self.tokenizer.all_special_ids, *self.tokenizer.added_tokens_decoder}

    @cached_property
    def line_ends(self) -> list[int]:
        """The tokens that end a line: those that begin with a line break, and the model's markers."""
        breaks = ("Ċ", "č", "\n", "\r", "<0x0A>", "<0x0D>")
        return [
            token for token, piece in enumerate(self.pieces) if piece.startswith(breaks) or token in self.marker_ids
        ]

    @cached_property
    def closings(self) -> dict[int, tuple[int, ...]]:
        """Maps each token made of punctuation and a line break to the tokens for that punctuation alone."""
        merged = sorted({token for token, piece in enumerate(self.pieces) if "Ċ" in piece} - set(self.line_ends))
        marks = [text.partition("\n")[0].rstrip() for text in self.decode([[token] for token in merged])]
        return dict(zip(merged, map(tuple, self.encode(marks, special=False)), strict=True))

    def line(self, ids: Sequence[int]) -> str:
        """The first line that these tokens spell."""
        return self.decode([ids])[0].partition("\n")[0].strip()

    def decode(self, rows: Sequence[Sequence[int]]) -> list[str]:
        if self._backend is not None:
            return list(self._backend.decode_batch([*map(list, rows)], skip_special_tokens=False))
        return [self.tokenizer.decode(list(row), clean_up_tokenization_spaces=False) for row in rows]

    def whole_words(self) -> dict[int, str]:
        """The tokens that can stand alone as a word, spelt as text."""
        marks = ("Ġ", "▁")
        marked = sum(piece.startswith(marks) for piece in self.pieces) > len(self.pieces) // 20
        words = {}
        for token, piece in enumerate(self.pieces):
            if marked and piece.startswith(marks):
                words[token] = piece[1:] if piece[1:].isascii() else self.tokenizer.decode([token]).strip()
            elif not marked:
                words[token] = piece
        return {token: word for token, word in words.items() if word.isalpha()}

    @property
    def can_be_saved(self) -> bool:
        return self._backend is not None

    def save(self, folder: Path) -> None:
        """For `SavedTokens`."""
        self.tokenizer.backend_tokenizer.save(str(folder / _BACKEND_FILE), pretty=False)
        facts = self.window, self.start_id, self.line_ends, [*self.closings.items()]
        (folder / _FACTS_FILE).write_text(json.dumps(facts))


class SavedTokens(Tokens):
    """All that a causal model needs to read and write lines, without transformers, which takes seconds to import.

    For anything else, `load` is called for the whole tokenizer.
    """

    def __init__(self, folder: Path, load: Callable[[], Any]) -> None:
        self._load, self._context = load, None
        self._backend = Tokenizer.from_file(str(folder / _BACKEND_FILE))
        self._literal = self._backend.encode_special_tokens = True
        self.window, self.start_id, self.line_ends, closings = json.loads((folder / _FACTS_FILE).read_bytes())
        self.size, self.marker_ids = self._backend.get_vocab_size(), set(self._backend.get_added_tokens_decoder())
        self.closings = {token: tuple(marks) for token, marks in closings}

    @cached_property
    def tokenizer(self) -> Any:
        return self._load()


def _clean(text: str) -> str:
    """Tokenizers refuse lone surrogates, which Python strings can hold."""
    return text if text.isascii() else _SURROGATES.sub("\ufffd", text)
