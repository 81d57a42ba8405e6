"""A cue for each label: one short, typical sentence that the masked LM reads before the text it is to fill in."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from statistics import fmean

import regex
import torch

from retone.training.examples import Examples

_WORD = regex.compile(r"[\p{L}\p{M}]+(?:['’][\p{L}\p{M}]+)*")
_SENTENCE_END = regex.compile(r"(?<=[.!?])\s+(?=\w)|\n+")
_PLAIN = regex.compile(r"[\p{L}\p{M} ,'’]+[.!]?")  # no numbers, quotations or markup
SHORTLIST = 40  # the typical sentences that the classifier reads, for each label
SURE = 0.9  # its probability from which it agrees with a stock cue
MOST_TEXTS = 100_000  # of each label


def choose_cues(
    examples: Examples, classify: Callable[[Sequence[str]], torch.Tensor], stock: Mapping[str, str]
) -> dict[str, str]:
    """For each label, choose among its most typical short sentences the one that the classifier is surest of.

    `classify` maps texts to logits. A label's `stock` cue is preferred if the classifier agrees with it, because it has
    no topic that could leak into the rewrites.
    """
    groups = [[examples.texts[row] for row in rows[:MOST_TEXTS]] for rows in examples.rows_by_label()]
    counts = [Counter(word for text in texts for word in set(_words(text))) for texts in groups]
    everywhere = sum(counts, Counter[str]())
    total = sum(map(len, groups))
    cues = {}
    for label, texts in enumerate(groups):
        ready = stock.get(examples.names[label].casefold())
        if ready and classify([ready]).softmax(-1)[0, label] > SURE:
            cues[examples.names[label]] = ready
            continue
        worth = {
            word: _worth(count / len(texts), (everywhere[word] - count + 1) / (total - len(texts)))
            for word, count in counts[label].items()
        }
        shortlist = sorted(_short_sentences(texts), key=lambda text: -_typicality(text, worth))[:SHORTLIST]
        if not shortlist:
            continue
        sureness = classify(shortlist).double().softmax(-1)[:, label]
        if sureness.max() > 0.5:
            cues[examples.names[label]] = shortlist[int(sureness.argmax())]
    return cues


def _words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def _short_sentences(texts: Sequence[str]) -> list[str]:
    sentences = dict.fromkeys(sentence for text in texts for sentence in _SENTENCE_END.split(text))
    plain = filter(_PLAIN.fullmatch, sentences)
    return [text for text in plain if 5 <= len(words := _words(text)) <= 9 and len(set(words)) == len(words)]


def _worth(share_here: float, share_elsewhere: float) -> float:
    """Frequent words are generic, so they keep a cue's topic out of the rewrites; distinctive ones carry the style."""
    return math.log(share_here) + 2 * min(math.log(share_here / share_elsewhere), 3.0)


def _typicality(sentence: str, worth: dict[str, float]) -> float:
    return fmean(worth[word] for word in _words(sentence))
