"""Finding the lines of a message that are not the writer's own prose: quoted replies, their headers, and signatures."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache

import regex
from mailparser_reply.parser import EmailMessage

from retone.text.language import Language
from retone.text.words import plain_form

_LONGEST_HEADER = 200  # characters of a line. The library's patterns take quadratic time on longer ones
_LONGEST_NAME, _LONGEST_SIGNATURE_LINE = 4, 10  # words

_QUOTED = regex.compile(r">(?![:=_.<])")  # and not a face, such as >:(
_FORWARDED = regex.compile(r"(?i)-{2,} ?(?:original|forwarded)\b|begin forwarded message")
_NAMES_A_MESSAGE = regex.compile(r"(?im)^\W*(?:from|von|subject|betreff):|(?:wrote|schrieb.*):$|^-{5}")
_SIGN_OFF = regex.compile(r"(?:[\p{L}&'’]+ ){0,3}\p{L}+ ?,")
_DASH_AND_NAME = regex.compile(r"(?:[-–—~]+|-{2,} |[–—~] )\p{L}[\p{L}.]*(?: \p{Lu}[\p{L}.]*){0,2}")
_CONTACT = regex.compile(r"\d{3}\W{0,2}\d{3,4}\b|\w@\w|www\.")
_NAME = regex.compile(r"\p{L}[\p{L}'’-]*|(?:\p{Lu}\.)+")


def quoted_lines(lines: Sequence[str], language: Language) -> set[int]:
    """`lines` are stripped. An earlier message whose lines do not begin with ">" runs to the end of the text."""
    found = {number for number, line in enumerate(lines) if _QUOTED.match(line)}
    for header in _headers(lines, language):
        following = next((line for line in lines[header.stop :] if line), "")
        is_own_header = not any(lines[: header.start]) and ":" in lines[header.start].partition(" ")[0]
        if not (is_own_header or _QUOTED.match(following) or header.start in found):
            return found.union(range(header.start, len(lines)))
        found.update(header)
    return found


def signature_lines(lines: Sequence[str], language: Language) -> set[int]:
    """`lines` are stripped, and those that are quoted are blank.

    A last line of one word is not among them. Its shape cannot tell "Victor" from "Useless", so the editor reads it.
    """
    filled = [number for number, line in enumerate(lines) if line]
    texts, found = [lines[number] for number in filled], set[int]()
    # A text begins with its signature where it is one paragraph of a document. Else "Hi Jo," would pass for a sign-off.
    is_only_a_signature = _library(language.code).SIGNATURE_REGEX.match(
        "\n" + "\n".join(texts[:2])[:_LONGEST_HEADER], 1
    )
    for at in range(0 if is_only_a_signature and texts[1:] else 1, len(texts)):
        if texts[at] in ("--", "__"):
            return found.union(filled[at:])
        if filled[at] not in found and _opens_a_signature(texts[at - 1] if at else " ", texts[at : at + 8], language):
            end = next((end for end in range(at + 1, len(texts)) if _is_prose(texts[end], language)), len(texts))
            found.update(filled[at:end])
    return found


def _headers(lines: Sequence[str], language: Language) -> Iterator[range]:
    """The lines of each "On Monday, Jo wrote:", each block of "From:" and "To:", and each "Forwarded by" rule."""
    text = "\n".join(line[:_LONGEST_HEADER] for line in lines)
    found = [range(number, number + 1) for number, line in enumerate(lines) if _FORWARDED.match(line)]
    for match in _library(language.code).HEADER_REGEX.finditer(text):
        if _NAMES_A_MESSAGE.search(header := match[0].strip()):  # "Date:" and "To:" alone may be a travel plan
            first = text.count("\n", 0, text.index(header, match.start()))
            fields = [number for number, line in enumerate(header.split("\n"), first) if ":" in line]
            found.append(range(first, max(fields, default=first) + 1))
    yield from sorted(found, key=lambda header: header.start)


@cache
def _library(language: str) -> EmailMessage:
    return EmailMessage("", [language])


def _opens_a_signature(previous: str, lines: Sequence[str], language: Language) -> bool:
    first, *rest = lines
    if _SIGN_OFF.fullmatch(first):  # as "Best wishes," is, if a name or nothing follows
        return not rest or _is_name(rest[0])
    if _DASH_AND_NAME.fullmatch(first):
        return previous[0] != first[0] and not (rest and rest[0][0] == first[0])  # or it is an item in a list
    if first.lower().startswith(("sent from my", "get outlook for")):
        return len(first.split()) <= _LONGEST_SIGNATURE_LINE
    details = rest[: next((at for at, line in enumerate(rest) if _is_prose(line, language)), len(rest))]
    is_a_card = any(map(_CONTACT.search, details)) or (
        details == rest and first.count(" ") and rest and rest[0].istitle()
    )
    return bool(is_a_card and first.istitle() and _is_name(first))


def _is_name(line: str) -> bool:
    words = line.partition(",")[0].lstrip("-–— ").split()
    if len(words) == 1:
        return _NAME.fullmatch(words[0]) is not None or words[0][0] in "[{"
    return 0 < len(words) <= _LONGEST_NAME and (line[0] in "[{" or all(word[0].isupper() for word in words))


def _is_prose(line: str, language: Language) -> bool:
    """Whether a line is a sentence, and not a job title, an address or a telephone number."""
    words = line.split()
    if _CONTACT.search(line) and len(words) <= 2 * _LONGEST_SIGNATURE_LINE and line[-1] not in ".!?":
        return False
    grammatical = sum(language.is_grammatical(plain_form(word)) for word in words)
    is_sentence = line[-1] in "!?" or (line[-1] == "." and words[-1].islower()) or grammatical > 2
    return is_sentence or len(words) > _LONGEST_SIGNATURE_LINE or words[0].upper().replace(".", "") in ("PS", "PS:")
