"""Rule-based checks that a rewrite keeps its source's numbers, dates, names, hedges, reasons and negations."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

import regex

from retone.text.language import Language
from retone.text.prose import read_message
from retone.text.signs import face_spans
from retone.text.tidy import joined
from retone.text.words import KINDS

_TOKEN = regex.compile(r"\d+(?:[.,:/]\d+)*|\p{L}+(?:'\p{L}+)?|[,;:.!?()—–]|\s-+\s")
_ACRONYM = regex.compile(r"\b\p{Lu}{3,}\b")
_ENDING = regex.compile(r"(?<=\w{3})(?:ing|ed|es|s|e)$")


class _Use(NamedTuple):
    """One occurrence of a content word, with its grammatical context."""

    stem: str
    denied: bool  # a negation comes before it, with no other content word between
    near_denial: bool  # its sentence has a negation, even a weak one such as "avoid"
    person: int | None  # 1 after a first-person word such as "I", 2 after a second-person word
    asked: bool


class Facts:
    """The facts in a text. `fault` and `doubt` compare them with those of a rewrite."""

    def __init__(self, text: str, language: Language) -> None:
        self._language, self._rules = language, language.meaning
        for start, end in (*face_spans(text, language), *language.masked_profanity(text)):  # "<3" is not a number
            text = text[:start] + " " * (end - start) + text[end:]
        text = joined(text)
        self.words = set(_TOKEN.findall(text.lower()))
        self._inner_words = set(_TOKEN.findall(text.lower().rstrip(" .!?")))
        self.figures = {word for word in self.words if word[0].isdigit()}
        self._spelt = {str(language.numbers[word]) for word in self.words & language.numbers.keys()}
        self.dates = self.words & self._rules["dates"]
        self.acronyms = set() if text.isupper() else {word.lower() for word in _ACRONYM.findall(text)}
        self.names: set[str] = set()
        self.refuses = False
        self.uses: dict[str, list[_Use]] = defaultdict(list)
        for sentence in read_message(text, language, {*KINDS, "names"} - {"markup"}, longest=len(text) + 1).sentences:
            names = (sentence.text[word.start : word.end] for word in sentence.words[1:] if word.guessed)
            self.names |= {name.lower().partition("'")[0] for name in names if name.istitle() and name[-1].isalpha()}
            for use in self._uses(_TOKEN.findall(sentence.text.lower())):
                self.uses[use.stem].append(use)
        self.denies = self._has_denial(self.words)
        self.asks = "?" in self.words or not self.words.isdisjoint(self._rules["requests"])

    def fault(self, new: Facts) -> str | None:
        """Describe a change that makes the rewrite false, if there is one."""
        if numbers := self._numbers(new) ^ new._numbers(self):
            return f"it changes a number ({_listed(numbers)})"
        if dates := (self.dates - new.words) | {date for date in new.dates if not new._may_stand_for(date, self)}:
            return f"it changes a date ({_listed(dates)})"
        names = {name for name in self.names if not new._mentions(name)}
        if names := names | {name for name in new.names if not new._may_stand_for(name, self)}:
            return f"it changes a name ({_listed({*map(str.title, names)})})"
        if (
            lost := self.acronyms - new.words
        ) and new.acronyms - self.words:  # one may go, as "ASAP", or come, as "LOL"
            return f"it changes a name ({_listed({*map(str.upper, lost)})})"
        shared = self._shared(new)
        if (self.refuses and not new.denies) or any(_reverses(a, b) or _reverses(b, a) for a, b in shared):
            return "it reverses a denial or a refusal"
        return None

    def doubt(self, new: Facts) -> str | None:
        """Describe a change that is usually wrong, though a good rewrite sometimes needs it."""
        for kind, what in (("hedges", "a hedge"), ("reasons", "a reason")):
            stays = not new._inner_words.isdisjoint(self._rules[kind] | self._rules[f"soft_{kind}"])
            if (found := self.words & self._rules[kind]) and not stays:
                return f"it drops {what} ({_listed(found)})"
        shared = self._shared(new)
        if any({_person(old), _person(now)} == {1, 2} for old, now in shared):
            return 'it confuses "I" and "you"'
        if shared and not new.asks and all(use.asked for old, _ in shared for use in old):
            return "it turns a question into a statement"
        return None

    def _shared(self, new: Facts) -> list[tuple[list[_Use], list[_Use]]]:
        return [(uses, new.uses[stem]) for stem, uses in self.uses.items() if stem in new.uses]

    def _numbers(self, other: Facts) -> set[str]:
        """The numbers, as digits. Spelt-out ones are ignored if `other` has only a vague amount ("a couple")."""
        stands_in = not other._spelt and not other.words.isdisjoint(self._rules["vague_amounts"])
        return self.figures if stands_in else self.figures | self._spelt

    def _mentions(self, name: str) -> bool:
        """Whether it has the name, or a longer word that the name is short for: "September" for "Sept"."""
        parts = name.split("-")
        return any(word.partition("'")[0] in parts or (len(name) > 2 and word.startswith(name)) for word in self.words)

    def _may_stand_for(self, word: str, source: Facts) -> bool:
        """Whether the source has the word, or what may be an abbreviation or typo of it: "tmrw", "fri", "calif"."""
        olds = {old.partition("'")[0] for old in source.words}
        short = (old for old in olds if len(old) > 2 and not self._language.is_grammatical(old))
        return word in olds or any(old[0] == word[0] and set(old) <= set(word) for old in short)

    def _is_denial(self, word: str) -> bool:
        return self._language.denies(word) or word in self._rules["denials"]

    def _has_denial(self, words: Collection[str]) -> bool:
        return any(map(self._is_denial, words)) or not self._rules["soft_denials"].isdisjoint(words)

    def _uses(self, tokens: list[str]) -> Iterator[_Use]:
        rules, asked, near = self._rules, "?" in tokens, self._has_denial(tokens)
        denied, person, modal = False, None, False
        self.refuses |= tokens[:1] in (["no"], ["nope"]) and tokens[1:2] in ([], [","], ["."], ["!"])
        for token in tokens:
            if self._is_denial(token):
                denied, modal = not denied, modal or token in rules["refusals"]
            elif not token[0].isalnum() or token in self._language.conjunctions:
                denied, person, modal = False, None, False
            elif token in rules["first_person"] or token in rules["second_person"]:
                person = 1 if token in rules["first_person"] else 2
            elif token in rules["refusals"] or token in rules["fillers"] or token in self._language.function_words:
                modal = modal or token in rules["refusals"]
            else:
                self.refuses |= denied and modal and person == 1 and not asked
                yield _Use(_ENDING.sub("", token), denied, near, person, asked)
                denied, person, modal = False, None, False


def _listed(words: Collection[str]) -> str:
    return ", ".join(f'"{word}"' for word in sorted(words))


def _reverses(one: list[_Use], other: list[_Use]) -> bool:
    """Whether a word is always negated in `one`, and never in a sentence with a negation in `other`.

    A question in `other` counts only if it is a request, such as "Could you send it?".
    """
    stated = any(not use.asked or use.person == 2 for use in other)
    return all(use.denied and not use.asked for use in one) and stated and not any(use.near_denial for use in other)


def _person(uses: list[_Use]) -> int | None:
    persons = {use.person for use in uses}
    return persons.pop() if len(persons) == 1 else None
