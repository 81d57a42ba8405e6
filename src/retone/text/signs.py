"""Signs that express sentiment without words: ratings, emoji, emoticons and hashtags."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import regex

from retone.results import Edit, apply_edits
from retone.text.language import Language
from retone.text.tidy import RECENT
from retone.text.words import KINDS, without_code

SIGNS = (
    r"(?P<stars>(?:[★⭐]\uFE0F?){1,10}☆{0,10})"
    r"|(?P<emoji>(?![©®™])\p{Extended_Pictographic}[\p{M}\p{Emoji_Modifier}]*+"
    r"(?:\u200d\p{Extended_Pictographic}[\p{M}\p{Emoji_Modifier}]*+){0,8})"
    r"|(?P<emoticon>(?<![\d:/])(?:>?[:;=]['^-]?(?:[()]{1,5}|(?<!\w.{1,2})[DPp/\\|\[\]])|</?3|(?<!\w)(?:D:|-_-|\^_?\^|T_T))"
    r"(?![\w/]))"
    r"|(?P<hashtag>(?<![\w&])#\p{L}\w{0,80})"
)
_NUMBER = r"(?<![\w/.,$-])(?P<score>\d{1,3}(?:\.\d)?)"
_FIND = regex.compile(
    rf"{SIGNS}|(?P<fraction>{_NUMBER}(?: ?/ ?|(?P<spelt> (?:out )?of ))"
    r"(?P<scale>5|10|100)(?![\w/]|[.,]\d)(?P<unit> stars?\b)?)"
    rf"|(?P<count>{_NUMBER} (?P<unit>stars?)\b)",
    regex.IGNORECASE,
)
_FACES = {"emoji": ("😞", "😊"), "emoticon": (":(", ":)")}  # negative, positive
_NEARBY = 40  # characters


class Sign(NamedTuple):
    start: int
    text: str
    share: float | None  # a rating's place on its scale, from 0 to 1; None for a sign that a model must judge
    replacements: tuple[str, str]  # for when the aim is negative, and for when it is positive

    @property
    def is_a_face(self) -> bool:
        return self.replacements in _FACES.values()

    @property
    def with_its_name(self) -> str:
        """The sign, followed by its name if it is an emoji, because a small model sees an emoji only as bytes."""
        import emoji  # slow to import, and only sentiment needs it

        bare = regex.sub(r"\p{Emoji_Modifier}", "", self.text)
        name = emoji.demojize(bare, delimiters=("(", ")"))
        return self.text if name == bare else f"{bare} {name.replace('_', ' ')}"

    def edit(self, *, positive: bool) -> Edit:
        return Edit(self.start, self.start + len(self.text), self.text, self.replacements[positive])


def find_signs(text: str, language: Language) -> list[Sign]:
    """The text's signs in order, ignoring any inside code and addresses."""
    found = (_sign(match, language) for match in _FIND.finditer(without_code(text)))
    return [sign for sign in found if sign and text.startswith(sign.text, sign.start)]


def face_spans(text: str, language: Language) -> list[tuple[int, int]]:
    """The span of every emoji and emoticon, whether or not it expresses sentiment."""
    signs = [(sign.start, sign.start + len(sign.text)) for sign in find_signs(text, language) if sign.is_a_face]
    return signs + [match.span() for match in regex.finditer(KINDS["emoji"], without_code(text))]


@lru_cache(RECENT)
def words_alone(text: str, language: Language) -> str:
    """The text without its signs. Rules rewrite those, and they would bias a model's score for the words."""
    blanks = [Edit(sign.start, sign.start + len(sign.text), sign.text, "") for sign in find_signs(text, language)]
    return apply_edits(text, blanks)


def _sign(match: regex.Match[str], language: Language) -> Sign | None:
    start, text = match.start(), match[0]
    if match["stars"]:
        full, empty = len(text) - text.count("☆") - text.count("\ufe0f"), text.count("☆")
        if full + empty == 1 and _is_decoration(match, language):
            return None
        scale = max(full + empty, 5)
        filled = max(scale + 1 - full, 1)
        star = text[: 1 + (text[1:2] == "\ufe0f")]
        mirrored = star * filled + "☆" * (scale - filled) * (star == "★")
        return Sign(start, text, (full - 1) / (scale - 1), (mirrored, mirrored))
    if match["score"]:
        score, scale = float(match["score"]), int(match["scale"] or 5)
        if score > scale or not _is_a_rating(match, language):
            return None
        lowest = 1 if scale <= 10 else 0
        mirrored_score = min(scale + lowest - score, scale)
        mirrored = f"{mirrored_score:g}{text[len(match['score']) :]}"
        if match["count"]:
            mirrored = mirrored.rstrip("sS") + ("" if mirrored_score == 1 else "S" if text.isupper() else "s")
        return Sign(start, text, (score - lowest) / (scale - lowest), (mirrored, mirrored))
    kind = "emoji" if match["emoji"] else "emoticon" if match["emoticon"] else "hashtag"
    return Sign(start, text, None, _FACES.get(kind, ("", "")))


def _is_decoration(star: regex.Match[str], language: Language) -> bool:
    """A single star is a rating only if it is the whole text, or follows a label such as "Rating:"."""
    label = regex.search(r"(\p{L}+) ?:\s*$", star.string[max(star.start() - _NEARBY, 0) : star.start()])
    return star.string.strip() != star[0] and not (label and label[1].lower() in language.rating_words)


def _is_a_rating(match: regex.Match[str], language: Language) -> bool:
    """Not a date ("on 3/10"), a part ("1/10 of it", "2 out of 5 were late") or a class ("a 5 star hotel")."""
    before = match.string[max(match.start() - _NEARBY, 0) : match.start()].lower()
    after = regex.match(r" ?(\p{L}*)", match.string[match.end() : match.end() + _NEARBY].lower())
    following = after[1] if after else ""
    if match["unit"]:
        return match["unit"].lower().endswith("s") or not following or language.is_grammatical(following)
    said = regex.findall(r"\p{L}+", before)[-3:]
    alone = not regex.search(r"\w *$", before) or said[-1:] in (["a"], ["an"])
    announced = not language.rating_words.isdisjoint(said)
    if not match["spelt"]:
        return following != "of" and (alone or announced)
    if "out" not in match["spelt"].lower():  # "3 of 10" usually counts pages or parts
        return not following and (announced or bool(regex.search(r"(?:^|[.!?\n>])\s*$", before)))
    if not following or following in language.rating_words or following in language.rating_links:
        return alone or announced
    return announced and following != "of" and language.is_grammatical(following)
