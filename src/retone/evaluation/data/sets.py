"""Builds each set's tables from its upstream files. Where those have no split, a seeded one is made.

Tables are TSV. `train` fits a style, `judge` fits a judge, `dev` is for tuning, and `test` is for figures.

- yelp: `test` is the paper's 1,000 rows: 500 negative sources, then 500 positive. The text is lower case and tokenised
  ("did n't ."), with `_num_` for numbers. `reference` is the cased rewrite that the paper scores against, and the
  numbered ones are tokenised. `outputs/` has Mix and Match's (Mireshghallah et al. 2022) and deep latent's (He et al.
  2020).
- paradetox: A text and its rewrites fall in the same table. `pairs` holds those of `train`.
- politeness: `train`, `labelled-test`, `impolite-dev` and `impolite-test` are Wikipedia requests. `dev` and `test` are
  e-mail sentences with no labels.
"""

from __future__ import annotations

import csv
import io
import random
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeVar

from retone.evaluation.data import upstream
from retone.evaluation.data.upstream import Repository
from retone.text.tidy import joined

T = TypeVar("T")
Files = dict[str, str]  # the text of each, by its path in the set's folder

_POLES = ("negative", "positive")  # by the digit in a Yelp file's name
_LABELLED, _AIMED = ("text", "label"), ("text", "label", "target")
_NUMBERED = [f"reference{number}" for number in range(4)]


class DataSet(NamedTuple):
    files: Callable[[], Files]
    sources: Sequence[Repository]


def _yelp() -> Files:
    test, dev = [], []
    for digit, (label, target) in enumerate([_POLES, _POLES[::-1]]):
        texts = upstream.LI.lines(f"data/yelp/sentiment.test.{digit}")
        cased = [line.partition("\t")[2].strip() for line in upstream.LI.lines(f"data/yelp/reference.{digit}")]
        numbered = [
            upstream.LUO.lines(
                f"references/yelp/{name}.{digit}", "gbk" if (name, digit) == ("reference2", 0) else "utf-8"
            )
            for name in _NUMBERED
        ]
        test += [(text, label, target, *rest) for text, *rest in zip(texts, cased, *numbered, strict=True)]
        dev += [(text, label, target) for text in upstream.LI.lines(f"data/yelp/sentiment.dev.{digit}")]
    taken = {row[0] for row in (*test, *dev)}

    def unseen(name: str, most: int | None = None) -> list[tuple[str, str]]:
        groups = [dict.fromkeys(upstream.MIX_AND_MATCH.lines(f"data/yelp/{name}_{digit}.txt")) for digit in (0, 1)]
        taken.update(groups[0].keys() & groups[1].keys())
        kept = [_shuffled(text for text in group if text not in taken)[:most] for group in groups]
        taken.update(*kept)
        return _shuffled((text, label) for label, texts in zip(_POLES, kept, strict=True) for text in texts)

    def published(name: str) -> str:
        return upstream.MIX_AND_MATCH.text(
            f"sample_generations/output_samples_bias_sentiment/yelp_imdb/{name}/opt_samples.txt"
        )

    return {
        "test.tsv": _table((*_AIMED, "reference", *_NUMBERED), test),
        "dev.tsv": _table(_AIMED, _shuffled(dev)),
        "train.tsv": _table(_LABELLED, unseen("dev")),
        "judge.tsv": _table(_LABELLED, unseen("test", 30_000)),
        "outputs/mix-and-match.txt": published("mix_match"),
        "outputs/deep-latent.txt": published("he_etal"),
    }


def _paradetox() -> Files:
    """A toxic text and its rewrites fall in one table, and no text in two."""
    groups, taken = [], set[str]()
    for group in _shuffled(_rows(upstream.PARADETOX.text("paradetox/paradetox.tsv"))):
        if len(group) == 4 and all(group[:2]) and group[0] not in group[1:] and taken.isdisjoint(group):
            groups.append(group)
            taken.update(filter(None, group))
    test, dev, train, judge = groups[:500], groups[500:1000], groups[1000:7000], groups[7000:]

    def aimed(part: Sequence[Sequence[str]]) -> str:
        return _table((*_AIMED, *_NUMBERED[:3]), [(text, "toxic", "neutral", *rest) for text, *rest in part])

    def labelled(part: Sequence[Sequence[str]]) -> str:
        return _table(_LABELLED, [row for group in part for row in zip(group, ("toxic", "neutral"), strict=False)])

    pairs = [(text, rewrite) for text, *rewrites in train for rewrite in dict.fromkeys(rewrites) if rewrite]
    published = upstream.PSEUDO_PARADETOX.text("datasets/llama3_8b_baseline_gen_t02_p09_10shot_en_detox_part.csv")
    llama = {text: " ".join(output.split()) for _, _, text, _, output in reversed(_rows(published, ","))}
    return {
        "test.tsv": aimed(test),
        "dev.tsv": aimed(dev),
        "train.tsv": labelled(train),
        "judge.tsv": labelled(judge),
        "pairs.tsv": _table(("text", _NUMBERED[0]), pairs),
        "outputs/llama-3-8b.txt": "".join(f"{llama.get(text) or text}\n" for text, *_ in test),
    }


def _politeness() -> Files:
    def rated(split: str) -> dict[str, str]:
        rows = _rows(upstream.TYDIP.text(f"data/binary/en_{split}_binary.csv"), ",")
        return {text: "polite" if float(score) > 0 else "impolite" for text, score in rows}

    train, test = rated("train"), rated("test")
    blunt = _shuffled(text for text, label in train.items() if label == "impolite" and len(text.split()) <= 40)[:220]
    mail = _shuffled(dict.fromkeys(upstream.MADAAN.lines("politeness-curated-test.csv")))
    return {
        "train.tsv": _table(_LABELLED, [row for row in train.items() if row[0] not in blunt]),
        "labelled-test.tsv": _table(_LABELLED, [row for row in test.items() if row[0] not in train]),
        "impolite-test.tsv": _table(_AIMED, [(text, "impolite", "polite") for text in blunt[:120]]),
        "impolite-dev.tsv": _table(_AIMED, [(text, "impolite", "polite") for text in blunt[120:]]),
        "test.tsv": _table(("text", "target"), [(text, "polite") for text in mail[:400]]),
        "dev.tsv": _table(("text", "target"), [(text, "polite") for text in mail[400:]]),
    }


def _formality() -> Files:
    """The sentences whose mean rating, from -3 to 3, is at least 1 from the middle."""
    rated = {}
    for domain, encoding in {"answers": "utf-8", "blog": "cp1252", "email": "utf-8", "news": "cp1252"}.items():
        for mean, _, _, text in (line.split("\t") for line in upstream.PAVLICK.lines(f"data/{domain}", encoding)):
            if abs(float(mean)) >= 1:
                rated[joined(text)] = ("formal" if float(mean) > 0 else "informal", domain)
    rows = _shuffled((text, *rest) for text, rest in rated.items())
    held = [row for label in ("formal", "informal") for row in [row for row in rows if row[1] == label][:250]]
    rest = [row[:2] for row in rows if row not in held]
    loose = [(text, label) for text, label in rest if label == "informal" and 5 <= len(text.split()) <= 40][:400]
    return {
        "labelled-test.tsv": _table((*_LABELLED, "domain"), _shuffled(held)),
        "test.tsv": _table(_AIMED, [(*row, "formal") for row in loose[:200]]),
        "dev.tsv": _table(_AIMED, [(*row, "formal") for row in loose[200:]]),
        "train.tsv": _table(_LABELLED, [row for row in rest if row not in loose]),
    }


def _imdb() -> Files:
    def reviews(split: str) -> list[tuple[str, str]]:
        """Upstream, each original review is followed by its revision."""
        rows = _rows(upstream.KAUSHIK.text(f"sentiment/combined/paired/{split}_paired.tsv"))
        return [(" ".join(text.replace("<br />", " ").split()), label.lower()) for label, text, _ in rows]

    files, seen = {}, set[str]()
    for split in ("test", "dev"):
        rows = reviews(split)
        seen.update(text for text, _ in rows)
        pairs = [(*old, new[1], new[0]) for old, new in zip(rows[::2], rows[1::2], strict=True)]
        files[f"{split}.tsv"] = _table((*_AIMED, _NUMBERED[0]), _shuffled(pairs))
    train = [row for row in dict.fromkeys(reviews("train")) if row[0] not in seen]
    return files | {"train.tsv": _table(_LABELLED, _shuffled(train))}


def _snli() -> Files:
    """Each pair has two revisions of its hypothesis and two of its premise: one for each other label."""
    files = {}
    for split in ("test", "dev"):
        originals, hypotheses, premises = (
            _rows(upstream.KAUSHIK.text(f"NLI/{kind}/{split}.tsv"))
            for kind in ("original", "revised_hypothesis", "revised_premise")
        )
        rows = []
        for number, (_, hypothesis, target) in enumerate(hypotheses):
            by_label = {label: premise for premise, _, label in premises[number // 2 * 2 :][:2]}
            rows.append((*originals[number // 2], target, hypothesis, by_label.get(target, "")))
        header = ("premise", "hypothesis", "label", "target", "reference", "reference_premise")
        files[f"{split}.tsv"] = _table(header, _shuffled(rows))
    return files


def _concise() -> Files:
    rows = [[cell.strip() for cell in line.split("\t")[:3]] for line in upstream.STAHLBERG.lines("concise_lite.tsv")]
    return {"sentences.tsv": _table(("text", *_NUMBERED[:2]), rows)}


def _cola() -> Files:
    def table(*names: str) -> str:
        lines = [
            line for name in names for line in upstream.COLA.lines(f"acceptability_corpus/cola_public/raw/{name}.tsv")
        ]
        rows = (line.split("\t") for line in lines)
        return _table(_LABELLED, [(text, ("unacceptable", "acceptable")[int(digit)]) for _, digit, _, text in rows])

    return {"train.tsv": table("in_domain_train"), "dev.tsv": table("in_domain_dev", "out_of_domain_dev")}


def _prompts() -> Files:
    return {"prompts.txt": "\n".join([*upstream.PROMPTS.lines("baselines/BOLT/sentiment/prompts_15.txt"), ""])}


def _rows(text: str, delimiter: str = "\t") -> list[list[str]]:
    """The rows below the header."""
    return [[cell.strip() for cell in row] for row in csv.reader(io.StringIO(text), delimiter=delimiter)][1:]


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows([header, *rows])
    return text.getvalue()


def _shuffled(items: Iterable[T]) -> list[T]:
    """Shuffle using only `random()`, the one method whose results Python keeps the same across versions."""
    rng = random.Random(0)
    return sorted(items, key=lambda _: rng.random())


SETS = {
    "yelp": DataSet(_yelp, (upstream.LI, upstream.LUO, upstream.MIX_AND_MATCH)),
    "paradetox": DataSet(_paradetox, (upstream.PARADETOX, upstream.PSEUDO_PARADETOX)),
    "politeness": DataSet(_politeness, (upstream.TYDIP, upstream.MADAAN)),
    "formality": DataSet(_formality, (upstream.PAVLICK,)),
    "imdb": DataSet(_imdb, (upstream.KAUSHIK,)),
    "snli": DataSet(_snli, (upstream.KAUSHIK,)),
    "concise": DataSet(_concise, (upstream.STAHLBERG,)),
    "cola": DataSet(_cola, (upstream.COLA,)),
    "prompts": DataSet(_prompts, (upstream.PROMPTS,)),
}
