"""Aligning a draft with its source, so that only differing words become edits, in the source's case and spacing."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex
from rapidfuzz.distance import Indel

from retone.results import Edit
from retone.text.passage import capitalised, shouts
from retone.text.signs import SIGNS
from retone.text.words import KINDS, Word, find_words, plain_form

SIGN = "<sign>"  # the key of every emoji, emoticon, hashtag and row of stars

_SIGNS = regex.compile(SIGNS)
_OTHER = regex.compile(r"\.{2,}|-{2,}|``|''|\w+|[^\s\w]")
_PUNCTUATION = regex.compile(r"\.+|-+|[,;:!?…–—]")  # what a draft may change beside a word
_CLITIC = regex.compile(r"(?<=\w)(?=n't\b|'(?:s|m|d|re|ve|ll)\b)", regex.IGNORECASE)
_TOKENISED = regex.compile(r"\w (?:n't|'s)(?: |$)|^\P{Lu}*\w [.,!?]+(?: \P{Lu}*)?$")  # and not just a stray space
_ALIKE = {**dict.fromkeys(("“", "”", "``", "''"), '"'), "‘": "'", "–": "-", "—": "-", "--": "-", "…": "..."}


class Token(NamedTuple):
    start: int
    end: int
    key: str  # the same however the token is typed
    free: bool  # a draft may remove or add it
    wordy: bool
    closed: bool = False  # nothing may be inserted before it


class Hunk(NamedTuple):
    """A run of the source's tokens, and the edit that puts a run of the draft's in its place."""

    first: int
    last: int  # exclusive
    edit: Edit
    lost: frozenset[str]
    gained: frozenset[str]


def tokens_of(text: str, words: Sequence[Word] | None = None) -> list[Token]:
    """Words, signs and marks. Without `words`, all the protected kinds are frozen."""
    words = find_words(text, KINDS) if words is None else words
    signs = [match.span() for match in _SIGNS.finditer(text)]
    spans = [(start, end, None) for start, end in signs] + [(word.start, word.end, word) for word in words]
    found: list[Token] = []
    position = 0
    for start, end, word in [*sorted(spans, key=lambda span: (span[0], -span[1])), (len(text), len(text), None)]:
        if start < position:
            continue
        for other in _OTHER.finditer(text, position, start):
            key = plain_form(other[0])
            found.append(Token(*other.span(), _ALIKE.get(key, key), bool(_PUNCTUATION.fullmatch(key)), key.isalnum()))
        if word is None:
            found.append(Token(start, end, SIGN, free=False, wordy=False))
        elif text[start] in "'’" and found and found[-1].wordy:  # as in "it 's"
            found[-1] = found[-1]._replace(end=end, key=plain_form(text[found[-1].start : end]))
        else:
            closed = not word.open_before and text[start - 1].isspace()
            found.append(Token(start, end, plain_form(text[start:end]), word.editable, text[start] != "<", closed))
        position = end
    return found[:-1]


class Alignment:
    """Aligns drafts with one source sentence."""

    def __init__(self, text: str, words: Sequence[Word]) -> None:
        self.text, self.tokens = text, tokens_of(text, words)
        self._tokenised = _TOKENISED.search(text) is not None

    def hunks(self, draft: str) -> list[Hunk]:
        """The differences between the draft and the source that change a word and touch nothing frozen."""
        old, new = self.tokens, self._drafts_tokens(draft)
        if not any(token.wordy for token in new):
            return []
        found = []
        for first, last, start, end in differences(old, new):
            while first < last and _stays(old[first]):
                first += 1
            while first < last and _stays(old[last - 1]):
                last -= 1
            while start < end and _stays(new[start]):
                start += 1
            while start < end and _stays(new[end - 1]):
                end -= 1
            known = {token.key for token in old[first:last]}
            allowed = all(token.free for token in old[first:last]) and all(t.free for t in new[start:end])
            splits_a_phrase = first == last < len(old) and old[first].closed
            if allowed and not splits_a_phrase and self._matters((*old[first:last], *new[start:end]), last):
                same = last < len(old) and end < len(new) and old[last].key == new[end].key
                if same and self._capital_moves(first, last, end - start, draft[new[end].start : new[end].end]):
                    last, end = last + 1, end + 1
                gained = {token.key for token in new[start:end]}
                edit = self._edit(first, last, draft, new, start, end)
                found.append(Hunk(first, last, edit, frozenset(known - gained), frozenset(gained - known)))
        return found

    def _drafts_tokens(self, draft: str) -> list[Token]:
        old, new = self.tokens, tokens_of(draft)
        while new and old and old[-1].key not in ".!?" and new[-1].key in (".", "!") and old[-1].key != new[-1].key:
            new = new[:-1]  # drop a final mark that the model added and the source lacks
        return new

    def _matters(self, changed: Sequence[Token], last: int) -> bool:
        """Whether changing these tokens is worth an edit. `last` is the index of the source token after them."""
        return any(token.wordy for token in changed)

    @property
    def _opening(self) -> int:
        return next((index for index, token in enumerate(self.tokens) if token.wordy), 0)

    def _capital_moves(self, first: int, last: int, added: int, following: str) -> bool:
        """Whether the word after an edit changes case, and so must join the edit. The draft spells it `following`."""
        opens = first == self._opening and (first == last or not added)
        return opens and self.tokens[last].free and self.text[self.tokens[self._opening].start].isupper()

    def _edit(self, first: int, last: int, draft: str, new: Sequence[Token], start: int, end: int) -> Edit:
        """Replace source tokens `first:last` with draft tokens `start:end`, keeping the source's white space."""
        theirs = [self._gap(draft, new, at) for at in range(start, end + 1)]
        ours = [_between(self.text, self.tokens, at) for at in range(first, last + 1)]
        at_start, at_end = first == 0, last == len(self.tokens)
        gaps = ["" if (at == 0 and at_start) or (at == end - start and at_end) else g for at, g in enumerate(theirs)]
        for side in (0, -1):
            outside = first - 1 if side == 0 else last
            hugs = 0 <= outside < len(self.tokens) and _stays(self.tokens[outside]) and first < last and start < end
            hugs = hugs and not (side == 0 and new[start].key in ",;:!?.")
            if (gaps[side] or hugs) and ours and (ours[side] or hugs):
                gaps[side] = ours.pop(side)
                if start == end:
                    break
        for gap in filter(lambda gap: "\n" in gap, ours):  # a line break among the old words
            if " " in gaps:
                gaps[len(gaps) - 1 - gaps[::-1].index(" ")] = gap
        words = [self._written(draft[t.start : t.end], first, last, at == 0) for at, t in enumerate(new[start:end])]
        left = self.tokens[first - 1].end if first else 0
        right = self.tokens[last].start if not at_end else len(self.text)
        return _narrowed(self.text, left, right, "".join(g + w for g, w in zip(gaps, [*words, ""], strict=True)))

    def _gap(self, draft: str, new: Sequence[Token], at: int) -> str:
        """The space before a draft's token, as the user would type it."""
        if self._tokenised or at in (0, len(new)):
            return " "
        mark = new[at].key in ",;:!?." or (not _between(draft, new, at) and not (new[at - 1].wordy and new[at].wordy))
        return "" if mark else " "

    def _written(self, word: str, first: int, last: int, leads: bool) -> str:
        word = " ".join(word.split()).replace("’", "'").replace(" n't", "n't").replace(" '", "'")
        word = self._cased(word, first, last, leads)
        word = _CLITIC.sub(" ", word) if self._tokenised else word
        return word.replace("'", "’") if "’" in self.text else word

    def _cased(self, word: str, first: int, last: int, leads: bool) -> str:
        text = self.text
        olds = [text[token.start : token.end] for token in self.tokens[first:last] if token.wordy]
        if shouts(text) or (olds and all(old.isupper() and len(old) > 1 for old in olds)):
            word = word.upper()
        elif text.islower():
            word = word.lower()
        elif leads and first <= self._opening:
            word = capitalised(word) if text[self.tokens[self._opening].start].isupper() else word.lower()
        elif word.partition("'")[0] == "i" or (
            len(olds) == 1 and first > self._opening and olds[0].istitle() and olds[0] != "I"
        ):
            word = capitalised(word)
        return word


def _stays(token: Token) -> bool:
    """A quotation mark, tag or sign beside an edit stays as it is, whatever the draft made of it."""
    return not token.free and not token.wordy


def _between(text: str, tokens: Sequence[Token], at: int) -> str:
    return text[tokens[at - 1].end if at else 0 : tokens[at].start if at < len(tokens) else len(text)]


def differences(old: Sequence[Token], new: Sequence[Token]) -> Iterator[tuple[int, int, int, int]]:
    """Each differing run as (old start, old end, new start, new end), by the longest common subsequence."""
    first = start = 0
    for block in Indel.opcodes([token.key for token in old], [token.key for token in new]).as_matching_blocks():
        if (first, start) != (block.a, block.b):
            yield first, block.a, start, block.b
        first, start = block.a + block.size, block.b + block.size


def _narrowed(text: str, start: int, end: int, new: str) -> Edit:
    """An edit that leaves out any leading or trailing white space that the old and new text share."""
    while start < end and new and new[0] == text[start] and new[0].isspace():
        start, new = start + 1, new[1:]
    while start < end and new and new[-1] == text[end - 1] and new[-1].isspace():
        end, new = end - 1, new[:-1]
    return Edit(start, end, text[start:end], new)
