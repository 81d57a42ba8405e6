"""Fit an editor's calibration to a reader's marks of its drafts, and show what each threshold would let through."""

import argparse
import json
import zlib
from pathlib import Path

import numpy as np
from drafts import CHECKS
from scipy.optimize import minimize
from scipy.special import expit, logit
from sklearn.metrics import roc_auc_score

from retone.checks.built_in import ENOUGH_MARGIN
from retone.checks.checker import SOURCE_WORDS
from retone.models.calibration import ANY_OTHER_STYLE, CALIBRATION, Calibration
from retone.models.editors import folder_for

FEATURES = (*CHECKS, SOURCE_WORDS)
OWN_DRAFTS_ONLY = ("likelihood", "edit_distance", SOURCE_WORDS)
SHRINKAGE = 3.0  # how strongly each style's weights are pulled toward those that all styles share
FOLDS = 5
LOST_AT_THE_LINE = 0.02  # the share of accepted drafts that may fall under `passes_at`
# The shares of fine texts that may be flagged for a rewrite, and that `check` may report.
FALSE_ALARMS = {"politeness": (0.18, 0.085), "toxicity": (0.04, 0.04)}


def passes_at(drafts):
    accepted = [draft["probability"] for draft in drafts if draft["mark"] == "A"]
    return float(np.clip(np.quantile(accepted, LOST_AT_THE_LINE), 0.01, 0.5))


def flagging_lines(style, records):
    """From the texts that are marked as fine. A text is flagged if any of its sentences is."""
    lowest = [record["lowest"] for record in records if record["style"] == style and "lowest" in record]
    lines = np.clip(np.quantile(lowest, FALSE_ALARMS[style]), 0.05, 0.6)
    return {"flags_at": float(lines[0]), "reports_at": float(lines[1])}


def features(draft, line):
    """The energy of `classifier` depends on where the line is drawn, so it is worked out again."""
    margin = logit(np.clip(draft["probability"], 1e-9, 1 - 1e-9)) - logit(line)
    energies = draft["energies"] | {"classifier": np.logaddexp(0, ENOUGH_MARGIN - margin)}
    return [energies.get(name, 0) for name in FEATURES]


def regression(energies, accepted, prior=None):
    """The bias, and then a weight for each feature. No check's weight is negative, since each is a cost."""
    spread = np.r_[1, energies.std(0)]
    centre = np.r_[0, energies.mean(0)]
    inputs, pull = np.c_[np.ones(len(energies)), -energies], (SHRINKAGE if prior is not None else 0.3)
    prior = np.zeros(len(spread)) if prior is None else prior

    def loss(weights):
        odds, change = inputs @ weights, (weights - prior) * spread
        change[0] -= (weights - prior) @ centre  # the change in the odds of an average draft
        return np.logaddexp(0, np.where(accepted, -odds, odds)).sum() + pull * change @ change

    signed = [name == SOURCE_WORDS for name in FEATURES]
    bounds = [
        (None, None),
        *((None, None) if s else (0, None if x else 0) for s, x in zip(signed, spread[1:], strict=True)),
    ]
    return minimize(loss, prior, bounds=bounds).x


def fitted(energies, accepted, styles):
    """For each style, and for any other, which is taken to be a tone."""
    tones = styles != "sentiment"
    shared = regression(energies[tones], accepted[tones])
    own = {s: regression(energies[styles == s], accepted[styles == s], shared) for s in sorted(set(styles))}
    return own | {ANY_OTHER_STYLE: shared}


def calibration(weights, energies, **lines):
    """Someone else's draft is taken to be as likely, and as small, as the best tenth of the editor's own."""
    own_only = np.isin(FEATURES, OWN_DRAFTS_ONLY)
    given = weights[0] - np.quantile(energies[:, own_only] @ weights[1:][own_only], 0.1)
    named = {name: round(weight, 4) for name, weight in zip(FEATURES, weights[1:], strict=True) if abs(weight) > 1e-3}
    lines = {name: round(value, 3) for name, value in lines.items()}
    return Calibration(weights=named, bias=round(weights[0], 3), given_bias=round(given, 3), **lines)


def report(drafts, energies, accepted, styles):
    """Each draft's confidence comes from a fit that has not seen its row."""
    folds = np.array([zlib.crc32(repr(draft["sentence"][:2]).encode()) % FOLDS for draft in drafts])
    for fold in range(FOLDS):
        weights = fitted(energies[folds != fold], accepted[folds != fold], styles[folds != fold])
        for at in np.flatnonzero(folds == fold):
            drafts[at]["confidence"] = expit(weights[styles[at]] @ np.r_[1, -energies[at]])
    print(f"{len(drafts)} drafts. AUC {roc_auc_score(accepted, [draft['confidence'] for draft in drafts]):.2f}")
    best = {draft["sentence"]: draft for draft in sorted(drafts, key=lambda draft: draft["confidence"])}.values()
    for least in (0, 0.5, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9):
        passed = [draft["mark"] == "A" for draft in best if draft["confidence"] >= least] or [False]
        print(f"min_confidence {least:.2f}: {len(passed) / len(best):.2f} pass, and {np.mean(passed):.2f} are accepted")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="the base model's name on the hub")
    folder = folder_for(parser.parse_args().model)
    lines = (Path(__file__).parent / "marks" / f"{folder.name}.jsonl").read_text("utf-8").splitlines()
    records = [*map(json.loads, lines)]
    drafts = [
        draft | {"style": record["style"], "sentence": (record["table"], record["row"], *record["span"])}
        for record in records
        for draft in record.get("drafts", ())
        if draft["probability"] is not None
    ]
    styles, accepted = (np.array([draft[key] for draft in drafts]) for key in ("style", "mark"))
    lines = {style: passes_at([draft for draft in drafts if draft["style"] == style]) for style in set(styles)}
    flagging = {style: flagging_lines(style, records) for style in FALSE_ALARMS}
    # A sentence that is not even flagged must pass as it stands.
    lines |= {style: min(lines[style], own["flags_at"]) for style, own in flagging.items()} | {"sentiment": 0.5}
    energies, accepted = np.array([features(draft, lines[draft["style"]]) for draft in drafts]), accepted == "A"
    report(drafts, energies, accepted, styles)
    found = {}
    for style, weights in fitted(energies, accepted, styles).items():
        own = {"passes_at": lines[style]} if style in lines else {}
        own |= flagging.get(style, {})
        rows = energies[styles == style] if style in lines else energies
        found[style] = calibration(weights, rows, **own).model_dump(exclude_none=True)
    (folder / CALIBRATION).write_text(json.dumps(found, indent=2) + "\n")


if __name__ == "__main__":
    main()
