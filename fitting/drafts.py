"""Write an editor's drafts for the rows of some tables, each with the energy of every check, for a reader to mark."""

import argparse
import csv
import json
from itertools import groupby
from pathlib import Path

from retone import Options, Request, Retoner
from retone.checks.checker import SOURCE_WORDS
from retone.checks.closeness import words_in
from retone.drafters.local import LocalDrafter
from retone.models.language_model import forget_earlier_work
from retone.rewrite.drafting import Drafting
from retone.rewrite.work import Work
from retone.styles.plan import Plan
from retone.styles.requests import resolve_aims

CHECKS = ("classifier", "critic", "likelihood", "edit_distance", "length")
DRAFTED_UNDER = 0.8  # the editor's probability that a sentence is in the style already
ROWS_AT_ONCE, MOST_DRAFTS = 24, 3


def plan_for(retoner, target):
    setup = retoner.setup_for(target)
    return Plan(setup, resolve_aims(setup, target, None)[0], Options())


def drafted(retoner, target, rows):
    """One record for each sentence of the rows, which are given by their numbers. The first draft comes first."""
    forget_earlier_work()
    plan = plan_for(retoner, target)
    (style,), briefs, records = plan.edited_styles, {}, []
    works = {row: Work(plan.setup, Request(text, target, row)) for row, text in rows.items()}
    style.read([sentence for work in works.values() for sentence in work.sentences])  # in one batch
    for row, work in works.items():
        for number, reading in enumerate(style.read(work.sentences)):
            span = work.sentences[number].start, work.sentences[number].end
            records.append({"style": style.guide.name, "row": row, "span": span, "probability": reading.probability})
            if reading.flagged or (reading.probability < DRAFTED_UNDER and not reading.neutral):
                work.replace_sentences({number: style.with_asides_frozen([work.sentences[number]])[0]})
                briefs[work.brief(number, None, quick=False)] = records[-1]
    drafter = LocalDrafter(plan.settings.models.guide, plan)
    for trials in Drafting(plan).run([drafter], [*briefs]):
        tried = [*trials.tried.values()][:MOST_DRAFTS]
        briefs[trials.brief]["drafts"] = [described(trial, trials.brief.sentence, style) for trial in tried]
    return records


def lowest_probabilities(retoner, target, rows):
    """For texts that need no rewrite, the probability of the sentence that comes closest to being flagged."""
    plan = plan_for(retoner, target)
    (style,) = plan.edited_styles
    verdicts = style.verdicts([Work(plan.setup, Request(text, target)).message for text in rows.values()])
    return [
        {"style": style.guide.name, "row": row, "lowest": v.probability} for row, v in zip(rows, verdicts, strict=True)
    ]


def described(trial, sentence, style):
    energies = {name: round(trial.score.parts[name], 3) for name in CHECKS if name in trial.score.parts}
    is_scored = "critic" in energies  # or an exact check has ruled it out
    return {
        "edits": [(edit.start, edit.end, edit.new) for edit in trial.edits],
        "energies": energies | {SOURCE_WORDS: len(words_in(sentence.text))},
        "probability": style.read([sentence.edited(trial.edits)])[0].probability if is_scored else None,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+", type=Path, help="dev tables, with the columns `text` and `target`")
    parser.add_argument("--preset", default="default")
    parser.add_argument("--limit", type=int, help="rows of each table")
    parser.add_argument("--fine", action="store_true", help="the rows need no rewrite, so only read them")
    given = parser.parse_args()
    weights = {name: {"weight": 1.0} for name in CHECKS}
    retoner = Retoner(preset=given.preset, config={"checks": weights})
    work = lowest_probabilities if given.fine else drafted
    for table in given.tables:
        with table.open(encoding="utf-8", newline="") as file:
            rows = [*enumerate(csv.DictReader(file, delimiter="\t"))][: given.limit]
        for target, group in groupby(sorted(rows, key=lambda row: row[1]["target"]), lambda row: row[1]["target"]):
            texts = [(number, row["text"]) for number, row in group]
            for start in range(0, len(texts), ROWS_AT_ONCE):
                for record in work(retoner, target, dict(texts[start : start + ROWS_AT_ONCE])):
                    print(json.dumps({"table": f"{table.parent.name}/{table.name}", **record}), flush=True)


if __name__ == "__main__":
    main()
