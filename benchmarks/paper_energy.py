"""Mix and Match's energy, term by term, of a kept run's outputs and of the published ones on the same rows.

python benchmarks/paper_energy.py GUIDE benchmarks/runs/mix-and-match.jsonl data/yelp

Where the published output has the lower energy, the sampler missed it. Elsewhere the two energies differ.

Under the guide fitted with batches of 64, our output had the lower energy on 62 of 100 test rows and the higher on 26,
so the sampler is not why it makes too few edits there.
"""

import sys
from pathlib import Path
from statistics import fmean

import torch
from kept_runs import restore

from retone.models.loading import load_pretrained
from retone.settings import load_settings


@torch.inference_mode()
def main(guide_folder, kept, data):
    settings = load_settings("mix-and-match")
    masked, tokenizer = load_pretrained("masked", settings.models.masked)
    guide, _ = load_pretrained("classifier", guide_folder)
    weights = [settings.experts.masked_lm.weight, settings.experts.classifier.weight, settings.experts.hamming.weight]

    def terms(source, output, target):
        old, new = tokenizer([source, output]).input_ids
        ids, places = torch.tensor(new), torch.arange(1, len(new) - 1)
        hidden = ids.repeat(len(places), 1).scatter(1, places[:, None], tokenizer.mask_token_id)
        fit = masked(hidden).logits[places - 1, places, ids[places]].sum()
        logit = guide(ids[None]).logits[0, guide.config.label2id[target]]
        pieces = sum(a != b for a, b in zip(old, new, strict=False)) + abs(len(old) - len(new))
        return -float(fit), -float(logit), pieces

    published = Path(data, "outputs/mix-and-match.txt").read_text("utf-8").split("\n")
    found = {"ours": [], "published": []}
    for row in restore(kept, Path(data, "test.tsv")):
        for name, output in zip(found, (row["output"], published[row["row"]]), strict=True):
            found[name].append(terms(row["text"], output, row["target"]))
    energies = {name: (torch.tensor(rows) @ torch.tensor(weights).float()).tolist() for name, rows in found.items()}
    print("| outputs | masked LM | minus the logit | pieces changed | energy |\n|---|---|---|---|---|")
    for name, rows in found.items():
        means = [*map(fmean, zip(*rows, strict=True)), fmean(energies[name])]
        print(f"| {name} | {' | '.join(f'{mean:.2f}' for mean in means)} |")
    gaps = [ours - theirs for ours, theirs in zip(*energies.values(), strict=True)]
    print(f"\nOurs is lower on {sum(g < -1 for g in gaps)} rows, and the published on {sum(g > 1 for g in gaps)}.")


if __name__ == "__main__":
    main(*sys.argv[1:])
