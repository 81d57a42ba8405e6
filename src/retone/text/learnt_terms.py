"""What pairs of a text and its rewrite do consistently: the terms that they replace, and the words that they shun."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import regex
from rapidfuzz.distance import Indel

from retone.text.glossary import Glossary, GlossaryTerm
from retone.text.inflection import forms, inflected, parts_of_speech, role_of
from retone.text.language import language
from retone.text.words import whole_word

_WORD = regex.compile(r"\w+(?:[-'’](?!s\b)\w+)*|\S")
_PARTICLES = frozenset(["in", "out", "up", "down", "on", "off"])
_LONGEST = 3  # words in a term
_FEW = 12  # with no more pairs than this, a term cannot be expected to appear twice
_MOST = 1000  # pairs that are read
_CONSISTENT = 0.8  # the share of the pairs with a term that must replace it
_MOSTLY_KEPT = 0.5  # the similarity under which a sentence has been rebuilt


def learnt_terms(pairs: Sequence[tuple[str, str]]) -> list[GlossaryTerm]:
    """Those that the most pairs replace come first. A term must be replaced in two pairs.

    One pair is enough for a noun or a verb if the pairs are few, and that one only swaps terms and cuts words.
    """
    pairs, support = pairs[:_MOST], Counter[GlossaryTerm]()
    for pair in pairs:
        swaps = [*_swaps(*map(_words, pair))]
        is_telling = len(pairs) <= _FEW and all(swaps)
        support.update({term: 2 if is_telling and term.role else 1 for terms in swaps for term in terms})
    attested = {}
    for term in support:
        if len(pairs) > _FEW and support[term] < 2:
            continue
        glossary = Glossary([term], language("en"))
        counts = [(*own, *glossary.count(rewrite)) for text, rewrite in pairs if (own := glossary.count(text))[0]]
        replaced = sum(not left and new > had for _, had, left, new in counts)
        if replaced >= max(_CONSISTENT * len(counts), 1 if support[term] > 1 else 2):
            attested[term] = replaced
    return sorted(attested, key=lambda term: -attested[term])


class Habits(NamedTuple):
    shunned: Sequence[str]  # words, short phrases and marks that some pair takes out, and that no rewrite has
    are_rules: bool  # the pairs do little else than take these out, so that a text without them needs no change


def habits(pairs: Sequence[tuple[str, str]]) -> Habits:
    removed: list[str] = []  # by each change, or "" for one that only adds, or that takes out a longer run
    for old, new in ([*map(_words, pair)] for pair in pairs):
        changes = [*_changes(old, new)]
        removed += [""] * (old != new and not changes)
        for first, last, _, _ in changes:
            words = [word.lower() for word in old[first:last] if word[0].isalnum() or last - first == 1]
            removed.append(" ".join(words) if len(words) < _LONGEST else "")
    shunned = [one for one in removed if one and not any(whole_word(one).search(rewrite) for _, rewrite in pairs)]
    return Habits([*dict.fromkeys(shunned)], bool(shunned) and len(shunned) >= _CONSISTENT * len(removed))


def _changes(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[int, int, int, int]]:
    """Where each run of changed words begins and ends, in both. A sentence that has been rebuilt gives none."""
    if Indel.normalized_similarity(old, new) >= _MOSTLY_KEPT:
        blocks = [(0, 0, 0), *((b.a, b.b, b.size) for b in Indel.opcodes(old, new).as_matching_blocks())]
        for (a, b, size), (last, end, _) in pairwise(blocks):
            if (a + size, b + size) != (last, end):
                yield a + size, last, b + size, end


def _swaps(old: Sequence[str], new: Sequence[str]) -> Iterator[list[GlossaryTerm]]:
    """For each run of changed words, its terms: the whole run, and each word if the run keeps its length."""
    for first, last, start, end in _changes(old, new):
        while first < last and start < end and not (_has_content(old[first]) or _has_content(new[start])):
            first, start = first + 1, start + 1
        runs = [(first, last, start, end)]
        if last - first == end - start > 1:
            runs += [(first + at, first + at + 1, start + at, start + at + 1) for at in range(last - first)]
        is_a_cut = start == end and last - first < _LONGEST  # such as "Sorry,"
        if not is_a_cut and any(map(_has_content, (*old[first:last], *new[start:end]))):
            yield [term for i, j, k, m in runs if (term := _term(old[:i], old[i:j], new[k:m], old[j:]))]


def _term(before: Sequence[str], old: Sequence[str], new: Sequence[str], after: Sequence[str]) -> GlossaryTerm | None:
    for words in (old, new):
        if len(words) > _LONGEST or not any(map(_has_content, words)) or not all(word[0].isalpha() for word in words):
            return None
    was, now, following = " ".join(old), " ".join(new), "".join(after[:1])
    role, kinds = role_of("".join(before[-1:]), old[-1], following), parts_of_speech(old[-1]).keys()
    if _lemmas(old) == _lemmas([word for word in new if _has_content(word)]) and was != now.lower():  # it is grammar
        return None
    if following in _PARTICLES and role != "NOUN" and forms(was, "VERB").get("VB") == was:
        was, now, role = f"{was} {following}", f"{now} {following}", "VERB"
    if (role == "VERB" or kinds == {"VERB"}) and inflected(was, now, "VERB") and forms(was, "VERB")["VB"] == was:
        return GlossaryTerm(was, now, "VERB")
    is_name = all(word[0].isupper() for word in (*old, *new))
    is_noun = role == "NOUN" or kinds == {"NOUN"} or (role is None and forms(was, "NOUN").get("NNS") == was)
    return GlossaryTerm(was, now, "NOUN" if is_name or (is_noun and inflected(was, now, "NOUN")) else None)


def _lemmas(words: Sequence[str]) -> set[str]:
    plain = map(str.lower, words)
    return {min((lemmas[0] for lemmas in parts_of_speech(word).values()), key=len, default=word) for word in plain}


def _words(text: str) -> list[str]:
    """A word that is capitalised only because it opens a sentence is lowered."""
    return [
        word.lower() if before in ".!?" and word.istitle() and _is_common(word.lower()) else word
        for before, word in pairwise([".", *_WORD.findall(text)])
    ]


def _is_common(word: str) -> bool:
    return bool(parts_of_speech(word)) or not _has_content(word)


def _has_content(word: str) -> bool:
    return word[0].isalnum() and not language("en").is_grammatical(word.lower().replace("’", "'"))
