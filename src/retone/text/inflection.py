"""The forms of an English noun or verb, and which of the two a word is where it stands."""

from __future__ import annotations

from collections import defaultdict
from functools import lru_cache
from typing import Any, Literal

from retone.text.language import language

Role = Literal["NOUN", "VERB"]

_TAGS = {"NOUN": ("NN", "NNS"), "VERB": ("VB", "VBZ", "VBG", "VBD", "VBN")}
_ARTICLES = frozenset(["a", "an", "the", "my", "your", "our", "their"])
_DETERMINERS = _ARTICLES | {"his", "its", "each", "every", "any", "another", "no", "this", "these", "those", "all"}
_BEFORE_VERBS = frozenset(["i", "we", "they", "he", "she", "please", "don't", "didn't", "won't", "i'll", "we'll"])
_OBJECTS = frozenset(["me", "us", "him", "them"])


def role_of(before: str, word: str, after: str) -> Role | None:
    """What a word's neighbours show it to be, if anything. All three are in lower case."""
    if before in _BEFORE_VERBS or after in _OBJECTS:
        return "VERB"
    if before in _DETERMINERS or ("ADJ" in parts_of_speech(before) and "ADV" not in parts_of_speech(before)):
        return "NOUN"
    return "VERB" if after in _ARTICLES and not word.endswith("s") else None


def inflected(old: str, new: str, role: Role) -> dict[str, str]:
    """Each form of `old`, with the same form of `new`. A form that could be either of two is left out."""
    olds, news = forms(old, role), forms(new, role)
    if not any(olds[tag] == old and news.get(tag) == new for tag in olds):
        return {}
    if role == "NOUN" and news["NN"] == news["NNS"]:  # such as "people", which has no singular
        return {old: new}
    found = defaultdict(set)
    for tag, form in olds.items():
        found[form].add(news[tag])
    return {form: choices.pop() for form, choices in found.items() if len(choices) == 1}


def forms(phrase: str, role: Role) -> dict[str, str]:
    """By Penn Treebank tag. A noun inflects its last word, and a verb such as "log in" its first."""
    words, is_grammatical = phrase.split(), language("en").is_grammatical
    at = len(words) - 1 if role == "NOUN" else 0
    head, lexicon = words[at], _lexicon()
    fits = not any(map(is_grammatical, words)) if role == "NOUN" else not words[1:] or is_grammatical(words[-1])
    if role == "NOUN" and head.isalpha() and head.isupper():
        table: dict[str, Any] = {"NN": (head,), "NNS": (f"{head}s",)}
    elif not (fits and head.isalpha() and head.islower()) or is_grammatical(head):
        return {}
    elif role in parts_of_speech(head):
        table = lexicon.getAllInflections(parts_of_speech(head)[role][0], role)
    elif role == "NOUN" and not parts_of_speech(head):  # a word that the dictionary lacks is most likely a noun
        table = lexicon.getAllInflectionsOOV(lexicon.getAllLemmasOOV(head, role)[role][0], role)
    else:
        return {}
    table = {"VBN": table.get("VBD"), **table}  # it is listed only where it differs
    if not all(map(table.get, _TAGS[role])):
        return {}
    return {tag: " ".join([*words[:at], table[tag][0], *words[at + 1 :]]) for tag in _TAGS[role]}


@lru_cache(10_000)
def parts_of_speech(word: str) -> dict[str, tuple[str, ...]]:
    """All that the dictionary says a word can be, each with its lemmas."""
    found: dict[str, tuple[str, ...]] = _lexicon().getAllLemmas(word) if word else {}
    return found


def _lexicon() -> Any:
    import lemminflect  # it is slow to import, and most runs do not need it

    return lemminflect
