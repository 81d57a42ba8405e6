"""Finding the lines of a message that are not the writer's own prose: quoted replies, their headers, and signatures.

Where a line could be either, it counts as prose, since a rude sentence that is never read would pass for polite.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from itertools import takewhile

import regex
from mailparser_reply.parser import EmailMessage

from retone.text.language import Language
from retone.text.sentences import GREETING
from retone.text.words import plain_form

_LONGEST_HEADER = 200  # characters of a line. The library's patterns take quadratic time on longer ones
_LONGEST_NAME, _LONGEST_DETAIL = 5, 12  # words
_SENDER_LINES = 5  # the most lines above "To:" in which Lotus Notes gives the sender and the date

_QUOTED = regex.compile(r">(?![:=_.<\d])")  # but not an emoticon such as >:( or a number such as >50%
_RULE = regex.compile(r"(?i)-{2,} ?(?:original|forwarded)\b|begin forwarded message|>>> .* >>>$")
_WROTE = regex.compile(r"(?<!\b[Yy]ou )wrote:$")
_STAMP = regex.compile(r"\w@\w|\b\d{1,2}:\d\d|\b(?:19|20)\d\d\b|\d/\d\d?/\d")  # an address, a time or a date
_MAIL_FIELD = regex.compile(
    r"(?im)^\W*(?:sent|cc|gesendet):|^\W*(?:from|to|von|an):(?s:.{0,500})^\W*(?:subject|betreff):|@"
)
_DASH_AND_NAME = regex.compile(r"(?:[-–—~]+|-{2,} |[–—~] )\p{L}[\p{L}.]*(?: \p{Lu}[\p{L}.]*){0,2}")
# A last word with no closing mark, or dotted initials; what separates it from the sentence before; and that sentence.
_LAST_WORD = regex.compile(r"(?r)(?<![^.!?\n])([^.!?\n]*[^.,!?\s])([\s.,!?]*\s)(\p{L}+|(?:\p{Lu}\.){2,3})\Z")
_CONTACT = regex.compile(r"\d{3}\W{0,2}\d{3,4}\b|\w@\w|www\.")
_POSTSCRIPT = regex.compile(r"(?i)p\.? ?p?\.? ?s\b")
_DISCLAIMER = regex.compile(
    r"(?i)\b(?:e-?mail|message|communication)\b.{0,200}\b(?:confidential|privileged|intended)\b"
)


def quoted_lines(lines: Sequence[str], language: Language) -> set[int]:
    """The numbers of the quoted lines and their headers. `lines` must be stripped.

    A quoted message whose lines do not begin with ">" is taken to run to the end of the text.
    """
    found = {number for number, line in enumerate(lines) if _QUOTED.match(line) and not _RULE.match(line)}
    headers, filled = _header_lines(lines, language), [number for number, line in enumerate(lines) if line]
    begins = None  # the first line of the header that is being read
    for at, number in enumerate(filled):
        if number in headers and number not in found:
            begins = number if begins is None else begins
            continue
        is_own_header = begins == filled[0] and lines[begins].partition(" ")[0].endswith(":")
        if begins is not None and number not in found and not is_own_header:
            return found | headers | set(range(begins, len(lines)))
        if number in found and at and _WROTE.search(lines[filled[at - 1]]):
            headers.add(filled[at - 1])
        begins = None
    return found | headers


def signature_lines(lines: Sequence[str], language: Language) -> set[int]:
    """The numbers of the signature's lines. `lines` must be stripped, with the quoted ones blank.

    A last line of one word is not counted, but see `bare_name`.
    """
    filled = [number for number, line in enumerate(lines) if line]
    texts, found, at = [lines[number] for number in filled], set[int](), 0
    while at < len(texts):
        end = at + _opening_lines(texts[at - 1] if at else "", texts[at : at + _LONGEST_DETAIL], language)
        in_a_disclaimer, is_delimited = False, end > at and texts[at] == "--"
        while at < end < len(texts) and not _POSTSCRIPT.match(texts[end]):
            follows, line = filled[end] == filled[end - 1] + 1, texts[end]
            in_a_disclaimer = in_a_disclaimer or _DISCLAIMER.search(" ".join(texts[end : end + 3])) is not None
            is_a_detail = (follows or line.istitle() or _CONTACT.search(line)) and not _is_prose(line, language)
            if not (is_delimited or is_a_detail or in_a_disclaimer):
                break
            end += 1
        found.update(filled[at:end])
        at = max(end, at + 1)
    return found


def bare_name(lines: Sequence[str], language: Language) -> int:
    """How many of the last line's last characters are a bare name, with any sign-off. `lines` must be stripped.

    Rules cannot tell "Victor" from "Useless". So a word is taken for a name only if it is as short as initials, or if
    it has the last line of a message that greets or signs off. The editor judges any other.
    """
    filled = [line for line in lines if line]
    if not (found := _LAST_WORD.search("\n".join(filled[-2:])[-_LONGEST_HEADER:])):
        return 0
    before, between, word = found.groups()
    has_own_line, is_short = word == filled[-1], len(word) <= 2 or "." in word
    is_shouted = word.isupper() and word.isalpha() and len(word) > 3
    if is_shouted or language.is_profane(word) or language.is_grammatical(word.lower()) or not between.strip(" "):
        return 0
    if _signs_off(before, language) and (has_own_line or is_short or len(word) == 3):
        return len(word if has_own_line else found[0].lstrip())
    stands_apart = between.strip(", \n") or (has_own_line and word[0].isupper() and not before.isupper())
    greets = len(filled) > 2 and GREETING.fullmatch(filled[0])
    return len(word) if stands_apart and ((is_short and len(filled) > 1) or (has_own_line and greets)) else 0


def _signs_off(text: str, language: Language) -> bool:
    words = regex.findall(r"\p{L}+|&", text.lower())
    return language.sign_offs.issuperset(words) and not language.function_words.issuperset(words)


def _header_lines(lines: Sequence[str], language: Language) -> set[int]:
    """Each dated "On Monday, Jo wrote:", each block of "From:" and "To:", and each "Forwarded by" rule."""
    text = "\n".join(line[:_LONGEST_HEADER] for line in lines)
    found, position, first = {number for number, line in enumerate(lines) if _RULE.match(line)}, 0, 0
    for match in _library(language.code).HEADER_REGEX.finditer(text):
        start = text.index(header := match[0].strip(), match.start())
        first, position = first + text.count("\n", position, start), start
        if (header.endswith(":") and _STAMP.search(header)) or _MAIL_FIELD.search(header, endpos=10 * _LONGEST_HEADER):
            last = max(number for number, line in enumerate(header.split("\n"), first) if ":" in line)
            above = range(first - 1, max(first - 1 - _SENDER_LINES, -1), -1) if header.startswith("To:") else ()
            found.update(range(first, last + 1), takewhile(lambda at: _names_a_sender(lines[at]), above))
    return found


@cache
def _library(language: str) -> EmailMessage:
    return EmailMessage("", [language])


def _names_a_sender(line: str) -> bool:
    return not line or (_STAMP.search(line) is not None and line[-1] not in ".!?")


def _opening_lines(previous: str, lines: Sequence[str], language: Language) -> int:
    """How many of these lines open a signature: the sign-off and the name, or one of them. 0 if none does."""
    first, *rest = lines
    closing, _, name = first.partition(",")
    if _signs_off(closing, language):
        if name.strip():  # "Cheers, Ann" ends a message, but "Thanks, Ann" may begin one
            return int(bool(previous) and name.istitle() and _is_name(name, language) and name[-1] not in ".!?")
        return 2 if rest and _is_name(rest[0], language) else int(bool(previous) and not rest and first.endswith(","))
    if first == "--":
        return int(bool(rest) and not _is_prose(rest[0], language))
    if previous and _DASH_AND_NAME.fullmatch(first):
        return int(all(line[0] != first[0] for line in (previous, *rest[:1])))  # or it is an item in a list
    if first.lower().startswith(("sent from my", "get outlook for")):
        return int(len(first.split()) <= _LONGEST_NAME + 2)
    details = [*takewhile(lambda line: not _is_prose(line, language), rest)]
    has_a_title = " " in first and bool(rest) and details == rest and rest[0][0].isupper()
    is_a_card = has_a_title or any(map(_CONTACT.search, details))
    return int(bool(previous) and is_a_card and first.istitle() and _is_name(first, language))


def _is_name(line: str, language: Language) -> bool:
    """Whether a line is a name, with any title after a comma or a bar, or a placeholder for one."""
    words = regex.split(r"[,|]", line)[0].lstrip("-–— ").split()
    if not 0 < len(words) <= _LONGEST_NAME or line[-1] in "!?" or words[0][0].isdigit():
        return False
    is_plain = not any(language.is_grammatical(plain_form(word)) for word in words if word.islower() or words[1:])
    return is_plain and (len(words) <= 2 or line[0] in "[{" or (line[0].isupper() and words[-1][0].isupper()))


def _is_prose(line: str, language: Language) -> bool:
    """Whether a line is a sentence, and not a job title, an address or a telephone number."""
    words = line.split()
    if _CONTACT.search(line) and len(words) <= 2 * _LONGEST_DETAIL and line[-1] not in ".!?":
        return False
    grammatical = sum(language.is_grammatical(plain_form(word)) for word in words)
    is_sentence = line[-1] in "!?" or (line[-1] == "." and (words[-1].islower() or grammatical > 0)) or grammatical > 2
    return is_sentence or len(words) > _LONGEST_DETAIL
