"""Finding a text's words, and which of them must never be edited."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import NamedTuple

import regex

from retone.errors import UsageError

_LONGEST_WORD = 40
_REGEX_SECONDS = 2

# Every repeat is bounded or anchored at a word's start, so that matching stays linear in the text.
KINDS = {
    "urls": r"(?i:\b(?:[a-z][a-z0-9+]{1,15}://|www\.|mailto:)[^\s<>\"]*[^\s<>\".,;:!?)\]])"
    r"|(?<![\w.@-])(?:[\w-]{1,63}\.){1,8}(?:com|org|net|edu|gov|io|ai|dev|app|info|co|uk|de)\b(?:/[^\s<>\"]*[\w/])?",
    "addresses": r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})+"
    r"|(?<!\S)(?:~|\.{1,2})?/[\w.-]+(?:/[\w.-]*)*|\b[A-Za-z]:\\\S+"
    r"|(?<![\w.-])[\w-]{1,80}\.(?:pdf|txt|csv|docx?|xlsx?|png|jpe?g|py|js|json|html?|zip|exe)\b",
    "handles": r"(?<![\w&])[@#]+\w+",
    "placeholders": r"\{\{[^{}\n]{0,200}\}\}|\$?\{[^{}\n]{0,200}\}|%\(\w{1,80}\)[a-z]|%[sdf]\b|\$[A-Za-z_]\w*"
    r"|(?<!\])\[[A-Za-z][\w ]{0,40}\](?![(\[:])|(?<!\w)[^\W_]*+_\w*(?:\.[a-z_]\w+)*(?:\(\))?",
    "markup": r"(?s:```.{0,5000}?```|~~~.{0,5000}?~~~|<!--.{0,2000}?-->)"
    r"|(?s:\\\(.{1,500}?\\\)|\\\[.{1,500}?\\\]|<%.{1,500}?%>|<\?.{1,500}?\?>)"  # mathematics and template code
    r"|(?is:<(?P<tag>code|pre|kbd|samp|tt|script|style)\b[^<>]{0,500}>.{0,5000}?</(?P=tag)>)"
    # Bare code: a call, a name with dots, colons or an arrow, and a command's flag.
    r"|(?<![\w.])(?:\w{1,40}(?:\.|::|->)){0,8}[A-Za-z]\w{0,60}\((?!e?s\))(?:[^()\s]{0,80}|[^()\n]{0,80}[\"=_][^()\n]{0,80})\)"
    r"|(?<![\w.])(?:(?:[A-Za-z]\w{1,40}(?:::|->)){1,8}|(?:[a-z]\w{1,40}\.){2,8}|(?:self|this)\.(?=[a-z]))\w{2,60}"
    r"|(?<!\S)--[a-z][\w-]{0,40}"
    r"|(?<=\])\[[^\[\]\n]{1,200}\]|(?<![^\n])\[[^\[\]\n]{1,200}\]:[ \t]+\S*[/.#]\S[^\n]*"  # a link's label
    r"|(?<!\p{L})`[^`\n]{1,300}`(?!`)|</?[A-Za-z|][^<>\n]{0,500}>|&#?\w{1,10};"
    r"|(?<=\])\([^()\s]{1,500}\)|\[/?(?:b|i|u|url|img|quote|code)\b[^\]\n]{0,300}\]|\\[A-Za-z]+",
    "numbers": r"(?<![\w'’-])[$€£]?(?:\p{L}{1,20}-?)?\p{N}\w*(?:[.,:/'’-]\p{N}\w*|-\p{L}+)*%?",
    "abbreviations": r"(?<![\w.])(?:\p{L}\.){2,}|\b(?:Mr|Mrs|Ms|Dr|Prof|St|vs|etc)\.",
    "emoji": r"(?<!\S)(?:[:;=][-'^]?[DPpOoSs03]|[xX]D)(?!\w)|(?<!\w):[a-z_]{2,40}:|\p{Extended_Pictographic}\p{M}*",
}
_PROSE = ("handles", "numbers", "abbreviations", "emoji")  # the kinds that are not code
_PROTECTED = regex.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in KINDS.items()))
# "did n't" and "don 't", as tokenised corpora write them, are one word. " 's" belongs to the word before it.
# A word masked with stars or signs is one word too.
_WORD = regex.compile(
    r"(?P<clitic>(?<=\w )['’] ?(?i:s|m|d|re|ve|ll)\b)"
    r"|(?<!\*)\p{L}{1,2}\*{2,}+(?!\w)"
    r"|\p{L}[\p{L}\p{M}\u00ad\u200c\u200d]*+(?:(?:[-'’]|\*+|[!@#%]+(?=\p{Ll}))\p{L}[\p{L}\p{M}]*+)*+"
    r"(?i: n ?['’] ?t\b|(?<=n) ['’] ?t\b)?"
)
_INNER_SPACE = regex.compile(r" (?=(?:n ?' ?t|' ?(?:t|s|m|d|re|ve|ll))\b)|(?<= ') (?=(?:t|s|m|d|re|ve|ll)\b)")


class Word(NamedTuple):
    start: int
    end: int
    editable: bool
    open_before: bool  # a word may be inserted before it
    guessed: bool = False  # it is frozen only because it looks like a name


@lru_cache(maxsize=256)  # about a batch's sources and drafts
def _protected(text: str) -> tuple[regex.Match[str], ...]:
    """Cached, because this is the slowest step in parsing a text and several checks repeat it."""
    return tuple(_PROTECTED.finditer(text))


def find_words(text: str, protect: Collection[str], kept: Sequence[tuple[int, int]] = ()) -> list[Word]:
    """The words of `text`, with each URL, number and so on as one. Those of the kinds in `protect` are frozen."""
    spans: list[tuple[int, int, str | None]] = []
    position = 0
    for match in [*_protected(text), None]:
        stop = match.start() if match else len(text)
        spans += [(*word.span(), word.lastgroup) for word in _WORD.finditer(text, position, stop)]
        if match:
            spans.append((*match.span(), match.lastgroup))
            position = match.end()
    inside = bytearray(len(text) + 1)
    for start, end in kept:
        inside[start:end] = b"\1" * (end - start)
    words: list[Word] = []
    for start, end, kind in spans:
        free = kind != "clitic" and kind not in protect if kind else end - start <= _LONGEST_WORD
        glued = bool(words) and words[-1].end == start and text[start - 1].isalnum() and text[start].isalnum()
        if glued:  # two halves of something that is neither a word nor a known kind
            words[-1] = words[-1]._replace(editable=False)
        after_space = start == 0 or text[start - 1].isspace()
        opens = after_space and kind != "clitic" and not (start and inside[start - 1] and inside[start])
        words.append(Word(start, end, free and not glued and not any(inside[start:end]), opens))
    return words


def code_spans(text: str, kinds: Collection[str] = KINDS) -> list[tuple[int, int]]:
    """Where the text has code, markup, addresses and placeholders, of these kinds."""
    return [match.span() for match in _protected(text) if match.lastgroup in kinds and match.lastgroup not in _PROSE]


def without_code(text: str) -> str:
    """The text with a space for each character in its `code_spans`."""
    characters = list(text)
    for start, end in code_spans(text):
        characters[start:end] = " " * (end - start)
    return "".join(characters)


def kept_spans(text: str, literals: Sequence[str], patterns: Sequence[str]) -> list[tuple[int, int]]:
    """Where the user's `keep` texts (whole words, in any letter case) and patterns occur."""
    spans = []
    for pattern in [*map(whole_word, filter(str.strip, literals)), *map(regex.compile, patterns)]:
        try:
            spans += [match.span() for match in pattern.finditer(text, timeout=_REGEX_SECONDS)]
        except TimeoutError:
            raise UsageError(
                f"The keep pattern {pattern.pattern!r} took over {_REGEX_SECONDS} seconds on this text."
            ) from None
    return spans


def whole_word(phrase: str) -> regex.Pattern[str]:
    """Matches the word or phrase on its own, in any letter case, however its spaces and contractions are typed."""
    words = [regex.escape(word).replace("n't", " ?n't").replace("'", " ?['’] ?") for word in plain_form(phrase).split()]
    before, after = (r"(?<!\w)" * phrase.strip()[0].isalnum(), r"(?!\w)" * phrase.strip()[-1].isalnum())
    return regex.compile(before + r"\s+".join(words) + after, regex.IGNORECASE | regex.FULLCASE)


def plain_form(word: str) -> str:
    """A word as the language's rules list it: lower case, one straight apostrophe, no space inside."""
    return _INNER_SPACE.sub("", word.lower().replace("’", "'"))
