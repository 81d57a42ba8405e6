"""The Langevin walk over a text's edits, against greedy removal of them, for the same passes of the classifier.

    retone transfer --input data/imdb/dev.tsv --to-column target --style imdb-guide --limit 24 --output verdict.jsonl
    python benchmarks/crossing.py verdict.jsonl imdb-guide

Both start from all the edits of a result that flips the classifier. Greedy removal reads the text without each edit
that is left, drops the one that loses the least margin for its size, and goes on while any can go and passes remain.
"""

import json
import sys
from pathlib import Path
from statistics import fmean, stdev

from retone import Edit, Retoner
from retone.lattice.crossing import crossings
from retone.lattice.slots import each_edit
from retone.text.prose import Sentence


def size(state):
    return state.space.edit_count(state.units)


def greedy(state, margins, passes):
    (margin,), passes = margins([state]), passes - 1
    while passes > 0:
        trials = [state.put({slot: state.source.units[slot]}) for slot in state.changes_from(state.source)][:passes]
        passes -= len(trials)
        across = [(trial, left) for trial, left in zip(trials, margins(trials), strict=True) if left > 0]
        if not across:
            break
        state, margin = min(across, key=lambda one: (margin - one[1]) / max(size(state) - size(one[0]), 1))
    return state


def main(results, style):
    labelling, found = Retoner(style, preset="words").setup_for(()).labellings[0], {20: [], 60: []}
    for row in map(json.loads, Path(results).read_text("utf-8").splitlines()):
        aim, known, asked = labelling.aim(row["target"]), {}, set()

        def margins(states, aim=aim, known=known, asked=asked):
            asked.update(states)
            if new := [state for state in states if state not in known]:
                known.update(zip(new, aim.margin(labelling.guide.logits([s.text for s in new])).tolist(), strict=True))
            return [known[state] for state in states]

        whole = each_edit(Sentence(0, row["text"]), [Edit(**edit) for edit in row["edits"]])
        if not row["edits"] or not margins([whole])[0] > 0 >= margins([whole.source])[0]:
            continue
        for extra, rows in found.items():
            asked.clear()
            walked = next(crossings(whole, margins, (0, row["row"]), extra))
            rows.append((size(whole), passes := len(asked), size(walked), size(greedy(whole, margins, passes))))
            rows[-1] += (size(greedy(whole, margins, 10**6)),)
    print("| further passes | texts | at first | passes | walk | greedy | greedy, to its end | walk less greedy |")
    for extra, rows in found.items():
        gaps = [row[2] - row[3] for row in rows]
        means = " | ".join(f"{fmean(column):.1f}" for column in zip(*rows, strict=True))
        print(f"| {extra} | {len(rows)} | {means} | {fmean(gaps):.1f} ± {1.96 * stdev(gaps) / len(gaps) ** 0.5:.1f} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
