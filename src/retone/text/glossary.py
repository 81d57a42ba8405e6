"""A glossary's terms: finding them in a text, in any of their forms, and writing their replacements.

Replacements do not count toward `max_edits`. A word that is plainly a verb stays if its replacement is only a noun.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import regex

from retone.results import Edit, apply_edits
from retone.text.inflection import Role, forms, inflected, parts_of_speech, role_of
from retone.text.language import Language
from retone.text.passage import capitalised, shouts
from retone.text.prose import Message
from retone.text.quotations import quoted

_TOKEN = regex.compile(r"[@#]*\w+(?:(?:[-.]|['’](?![sS]\b))\w+)*|\n\s*\n|\S")  # "user-friendly" is one token
_OPENING = regex.compile(r"(?<=(?:^|[.!?\n])[^\w.!?\n]{0,20})")

Key = tuple[str, ...]


class GlossaryTerm(NamedTuple):
    """A word or phrase, and what replaces it."""

    old: str
    new: str
    role: Role | None = None  # for a term that was learnt: the only role in which it was seen


class _Form(NamedTuple):
    old: str
    new: str
    term: GlossaryTerm
    unless: Collection[Role | None] = ()  # the roles in which it is another word, as "ticket" is in "they ticket cars"


class _Use(NamedTuple):
    """One occurrence of a term, or of its replacement."""

    edit: Edit
    term: GlossaryTerm
    role: Role | None
    previous: regex.Match[str] | None


def key_of(text: str) -> Key:
    return tuple(_TOKEN.findall(text.lower().replace("’", "'")))


class Glossary:
    """Where terms overlap, the longest wins, and then the first. A term with capitals matches only as it is written."""

    def __init__(self, terms: Sequence[GlossaryTerm], language: Language) -> None:
        self._language, self._forms = language, dict[Key, list[_Form]]()
        families = [_family(term) if language.code == "en" else [_Form(term.old, term.new, term)] for term in terms]
        for group in ([family[0] for family in families], [form for family in families for form in family[1:]]):
            # A replacement is a term for itself, so that "email address" does not become "email address address".
            for form in (*group, *(_Form(form.new, form.new, form.term) for form in group)):
                self._forms.setdefault(key_of(form.old), []).append(form)
        self._sizes = sorted({*map(len, self._forms)}, reverse=True)

    def __bool__(self) -> bool:
        return bool(self._forms)

    def edits(self, message: Message) -> list[Edit]:
        """None is in protected text. Nor is one in a name, such as "Bill" under the term "bill"."""
        names = {one.start + word.start for one in message.sentences for word in one.words if word.guessed}
        return [
            edit
            for use in self._uses(message.text)
            if not any(start < use.edit.end and use.edit.start < end for start, end in message.hidden)
            and not (use.edit.start in names and use.role != "NOUN" and (use.term.old + use.term.new).islower())
            for edit in self._with_article(use)
        ]

    def mended(self, draft: str, source: str) -> str:
        """The draft with the terms that it has brought in replaced. Those that its source still has are protected."""
        protected = self._unreplaced(source)
        uses = (use for use in self._uses(draft) if use.term not in protected)
        return apply_edits(draft, [edit for use in uses for edit in self._with_article(use)])

    def fault(self, source: str, rewrite: str, *, keeps_terms: bool) -> str | None:
        for term in self._unreplaced(rewrite) - self._unreplaced(source):
            return f"it says {quoted(term.old)}, where the glossary says {quoted(term.new)}"
        kept = {use.term.new for use in self._uses(rewrite)}
        lost = (use.edit.old for use in self._uses(source) if keeps_terms and use.term.new not in kept)
        return next((f"it drops the glossary's term {quoted(term)}" for term in lost), None)

    def used_in(self, text: str) -> list[str]:
        """The replacements that the text has, as they are written there."""
        return [*dict.fromkeys(use.edit.old for use in self._uses(text) if use.edit.old == use.edit.new)]

    def count(self, text: str) -> tuple[int, int]:
        """How many terms the text has to replace, and how many of their replacements."""
        found = Counter(use.edit.old == use.edit.new for use in self._uses(text))
        return found[False], found[True]

    def _unreplaced(self, text: str) -> Counter[GlossaryTerm]:
        return Counter(use.term for use in self._uses(text) if use.edit.old != use.edit.new)

    def _uses(self, text: str) -> Iterator[_Use]:
        tokens = [*_TOKEN.finditer(text)] if self else []
        keys, at = [token[0].lower().replace("’", "'") for token in tokens], 0
        while at < len(tokens):
            sizes = (size for size in self._sizes if at + size <= len(keys))
            found = ((size, form) for size in sizes for form in self._forms.get(tuple(keys[at : at + size]), ()))
            for size, form in found:
                start, end = tokens[at].start(), tokens[at + size - 1].end()
                role = role_of(keys[at - 1] if at else "", keys[at + size - 1], "".join(keys[at + size :][:1]))
                if role not in form.unless and _is_spelt(form.old, text[start:end]):
                    edit = Edit(start, end, text[start:end], _cased(form, text, start, end))
                    yield _Use(edit, form.term, role, tokens[at - 1] if at else None)
                    at += size - 1
                    break
            at += 1

    def _with_article(self, use: _Use) -> Iterator[Edit]:
        if use.edit.old == use.edit.new:
            return
        if (article := use.previous) and article[0].lower() in self._language.articles:
            right = self._language.article_before(use.edit.new)
            if right != article[0].lower():
                right = capitalised(right) if article[0][0].isupper() else right
                yield Edit(*article.span(), article[0], right.upper() if shouts(article.string) else right)
        yield use.edit


def _family(term: GlossaryTerm) -> list[_Form]:
    """The term as it is written, and then its other forms."""
    old, new = term.old, term.new
    nouns = {} if term.role == "VERB" else inflected(old, new, "NOUN")
    verbs = {} if term.role == "NOUN" else inflected(old, new, "VERB")

    def unless(form: str) -> list[Role | None]:
        is_ambiguous = len(parts_of_speech(form)) > 1
        if form == old and not is_ambiguous:
            return []
        if term.role and is_ambiguous and form == forms(old, term.role).get("NN" if nouns else "VB"):
            return [role for role in ("NOUN", "VERB", None) if role != term.role]
        return [] if (form in nouns) == (form in verbs) else ["VERB"] if form in nouns else ["NOUN"]

    pairs = {old: new} | {form: other for form, other in (verbs | nouns).items() if form != old}
    pairs |= {f"{a}'": f"{b}'s" for a, b in pairs.items() if a.endswith("s") and not b.endswith("s")}
    return [_Form(form, other, term, unless(form)) for form, other in pairs.items()]


def _is_spelt(term: str, typed: str) -> bool:
    return term == term.lower() or _TOKEN.findall(typed.replace("’", "'")) == _TOKEN.findall(term.replace("’", "'"))


def _cased(form: _Form, text: str, start: int, end: int) -> str:
    typed, new = text[start:end], form.new
    if form.old == new:
        return typed
    new = new.replace("'", "’") if "’" in typed else new
    if typed.isupper() and not form.old.isupper() and (shouts(typed) or shouts(text)):
        return new.upper()
    if typed.istitle() and " " in typed and form.old.islower() and new.islower():
        return " ".join(map(capitalised, new.split()))
    has_own_capital = form.old[0].isupper() and not _OPENING.match(text, start)
    return capitalised(new) if typed[0].isupper() and new.split()[0].islower() and not has_own_capital else new
