"""The terms that pairs of a text and its rewrite replace consistently."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

import regex
from rapidfuzz.distance import Indel

from retone.text.glossary import Glossary, GlossaryTerm
from retone.text.inflection import forms, inflected, parts_of_speech, role_of
from retone.text.language import language

_WORD = regex.compile(r"\w+(?:[-'’](?!s\b)\w+)*|\S")
_PARTICLES = frozenset(["in", "out", "up", "down", "on", "off"])
LONGEST_TERM = 3  # words in a term
FEW = 12  # with no more pairs than this, a term cannot be expected to appear twice
MOST_PAIRS = 1000  # pairs that are read
CONSISTENT = 0.8  # the share of the pairs with a term that must replace it
_MOSTLY_KEPT = 0.5  # the similarity under which a sentence has been rebuilt


def learnt_terms(pairs: Sequence[tuple[str, str]]) -> list[GlossaryTerm]:
    """Those that the most pairs replace come first. A term must be replaced in two pairs.

    One pair is enough for a noun or a verb if the pairs are few, and that one only swaps terms and cuts words.
    """
    pairs, support = pairs[:MOST_PAIRS], Counter[GlossaryTerm]()
    for pair in pairs:
        swaps = [*_swaps(*map(words_of, pair))]
        is_telling = len(pairs) <= FEW and all(swaps)
        support.update({term: 2 if is_telling and term.role else 1 for terms in swaps for term in terms})
    attested = {}
    for term in support:
        if len(pairs) > FEW and support[term] < 2:
            continue
        glossary = Glossary([term], language("en"))
        counts = [(*own, *glossary.count(rewrite)) for text, rewrite in pairs if (own := glossary.count(text))[0]]
        replaced = sum(not left and new > had for _, had, left, new in counts)
        if replaced >= max(CONSISTENT * len(counts), 1 if support[term] > 1 else 2):
            attested[term] = replaced
    return sorted(attested, key=lambda term: -attested[term])


def changes(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[int, int, int, int]]:
    """Where each run of changed words begins and ends, in both. A sentence that has been rebuilt gives none."""
    if Indel.normalized_similarity(old, new) >= _MOSTLY_KEPT:
        blocks = [(0, 0, 0), *((b.a, b.b, b.size) for b in Indel.opcodes(old, new).as_matching_blocks())]
        for (a, b, size), (last, end, _) in pairwise(blocks):
            if (a + size, b + size) != (last, end):
                yield a + size, last, b + size, end


def _swaps(old: Sequence[str], new: Sequence[str]) -> Iterator[list[GlossaryTerm]]:
    """For each run of changed words, its terms: the whole run, and each word if the run keeps its length."""
    for first, last, start, end in changes(old, new):
        while first < last and start < end and not (_has_content(old[first]) or _has_content(new[start])):
            first, start = first + 1, start + 1
        runs = [(first, last, start, end)]
        if last - first == end - start > 1:
            runs += [(first + at, first + at + 1, start + at, start + at + 1) for at in range(last - first)]
        is_a_cut = start == end and last - first < LONGEST_TERM  # such as "Sorry,"
        if not is_a_cut and any(map(_has_content, (*old[first:last], *new[start:end]))):
            yield [term for i, j, k, m in runs if (term := _term(old[:i], old[i:j], new[k:m], old[j:]))]


def _term(before: Sequence[str], old: Sequence[str], new: Sequence[str], after: Sequence[str]) -> GlossaryTerm | None:
    for words in (old, new):
        if (
            len(words) > LONGEST_TERM
            or not any(map(_has_content, words))
            or not all(word[0].isalpha() for word in words)
        ):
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


def words_of(text: str) -> list[str]:
    """A word that is capitalised only because it opens a sentence is lowered."""
    return [
        word.lower() if before in ".!?" and word.istitle() and _is_common(word.lower()) else word
        for before, word in pairwise([".", *_WORD.findall(text)])
    ]


def word_spans(text: str) -> list[tuple[int, int]]:
    """Where each of `words_of` lies."""
    return [word.span() for word in _WORD.finditer(text)]


def _is_common(word: str) -> bool:
    return bool(parts_of_speech(word)) or not _has_content(word)


def _has_content(word: str) -> bool:
    return word[0].isalnum() and not language("en").is_grammatical(word.lower().replace("’", "'"))
