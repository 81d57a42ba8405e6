"""A language's word rules, read from `languages/<code>.toml`."""

from __future__ import annotations

import tomllib
from functools import cache
from importlib import resources

import regex

from retone.errors import UsageError

_FOLDER = resources.files("retone.text") / "languages"
_MASKED = regex.compile(r"\b\p{L}{1,10}\d{1,2}\p{L}{1,10}\b")
_LOOK_ALIKES = str.maketrans("01345", "oieas")
_WORDS = regex.compile(r"\p{L}+")


class Language:
    def __init__(self, code: str) -> None:
        rules = tomllib.loads((_FOLDER / f"{code}.toml").read_text(encoding="utf-8"))
        self.code = code
        self.name: str = rules["name"]
        self.capital_nouns: bool = rules["capital_nouns"]
        self.articles: list[str] = rules.get("indefinite_articles", [])
        self.always_capital = frozenset(rules.get("always_capital", ()))
        self.conjunctions = frozenset(rules["conjunctions"])
        self.negators: list[str] = rules["negators"]
        self.intensifiers = frozenset(rules["intensifiers"])
        self._contrasts: dict[str, str] = rules["contrast"]
        self.function_words = frozenset(rules["function_words"].split())
        self.sign_offs = frozenset(rules["sign_offs"].split())
        self.copulas = frozenset(rules["copulas"])
        self.rating_words = frozenset(rules["rating_words"])
        self.rating_links = self.conjunctions.union(rules.get("rating_links", ()))
        self.cues: dict[str, str] = rules["cues"]
        self.numbers: dict[str, int] = rules.get("numbers", {})
        self.meaning = {kind: frozenset(words.split()) for kind, words in rules.get("meaning", {}).items()}
        self.spellings = [  # the British form, the American one, and the British letters
            (
                regex.compile(rf"(?i)\b(?:{stem}){ours}(?:{ending})\b"),
                regex.compile(rf"(?i)\b({stem}){theirs}({ending})\b"),
                ours,
            )
            for stem, ours, theirs, ending in rules.get("british_spellings", ())
        ]
        self._vowel_sound = regex.compile(rules.get("vowel_sound", "(?!)"))
        self._profanity = regex.compile("|".join(rules["profanity"].split()))
        self._script = regex.compile(rf"\p{{{rules['script']}}}")
        self._clause_break = regex.compile(rf"[,;.!?]+(?=\s|$)|\b(?:{'|'.join(rules['conjunctions'])})\b", regex.I)

    def is_grammatical(self, word: str) -> bool:
        """Whether it is a function word, and so not a noun, an adjective or a full verb."""
        return word in self.function_words or self.denies(word)

    def leans_on_next(self, word: str) -> bool:
        return self.denies(word) or word in self.intensifiers

    def article_before(self, word: str) -> str:
        return self.articles[bool(self._vowel_sound.match(word.lower()))]

    def denies(self, word: str) -> bool:
        return word in self.negators or word.endswith("n't")

    def contrast(self, word: str, rest: str) -> str:
        """Text to put after a mask so that a masked LM predicts opposites of `word`. `rest` is what follows it."""
        if not word or self.is_grammatical(word):
            return ""
        ends_clause = not rest.strip() or self._clause_break.match(rest.lstrip()) is not None
        return self._contrasts["final" if ends_clause else "inner"].format(word)

    def is_profane(self, word: str) -> bool:
        return self._profanity.fullmatch(word.lower()) is not None

    def masked_profanity(self, text: str) -> list[tuple[int, int]]:
        """Where a swear word has a digit for a letter, and so looks like a number or a model's name."""
        return [word.span() for word in _MASKED.finditer(text) if self.is_profane(word[0].translate(_LOOK_ALIKES))]

    def in_script(self, word: str) -> bool:
        return self._script.match(word) is not None

    def clause_spans(self, text: str) -> list[tuple[int, int]]:
        """The parts of a sentence between punctuation and conjunctions."""
        cuts = [0, *(cut for match in self._clause_break.finditer(text) for cut in match.span()), len(text)]
        return [span for span in zip(cuts[::2], cuts[1::2], strict=True) if _WORDS.search(text, *span)]

    def misfit(self, text: str) -> str | None:
        """A warning, if the text seems to be in another language."""
        words = _WORDS.findall(text[:2000].lower())
        if 2 * sum(len(word) for word in words if not self.in_script(word)) > sum(map(len, words)):
            return f"The text is mostly not in the script of {self.name}."
        counts = {code: sum(word in language(code).function_words for word in words) for code in language_codes()}
        likeliest = max(counts, key=counts.__getitem__)
        if counts[likeliest] >= 2 * counts[self.code] + 2:
            return f"The text looks like {language(likeliest).name}, not {self.name}. Try --language {likeliest}."
        if len(words) >= 10 and counts[self.code] < len(words) / 12:
            return f"The text does not look like {self.name}."
        return None


@cache
def language_codes() -> list[str]:
    return sorted(entry.name.removesuffix(".toml") for entry in _FOLDER.iterdir() if entry.name.endswith(".toml"))


@cache
def language(code: str) -> Language:
    if code not in language_codes():
        raise UsageError(f"Unknown language {code!r}. Choose from {', '.join(language_codes())}.")
    return Language(code)
