"""From labelled texts to a style folder.

A tenth of each label is held out, at most 1,500 rows in all. Labels take turns in filling the budget and weigh the same
in the loss. The embeddings and the lowest third of the layers stay frozen, and a small table gets 3 to 20 epochs. A
temperature fitted on the held-out rows is folded into the last layer.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import torch

from retone.models.runtime import Runtime
from retone.models.style_folder import EDITOR_FOLDER, MUCOLA_FOLDER, StyleFolder
from retone.settings.styles import Pairs, first_that_fit
from retone.text.habits import habits
from retone.text.language import language, language_codes
from retone.text.learnt_terms import learnt_terms
from retone.training.bases import embedding_reader, pretrained_classifier
from retone.training.classifier import PAPER_RATE, FitReport, Learner
from retone.training.cues import choose_cues
from retone.training.examples import Examples, collect, hold_out
from retone.training.folders import whole_or_nothing
from retone.training.recipe import Recipe

# MuCoLa's classifier is trained from scratch, so it needs more tokens. It is tiny, so they take little time.
MUCOLA_BUDGET_FACTOR = 10
MUCOLA_LEARNING_RATE = 5e-4
_STORED_PAIRS = 8


@dataclass(frozen=True)
class TrainedStyle:
    """What `train_style` made."""

    classifier: FitReport
    mucola: FitReport | None
    cues: dict[str, str]
    unused_rows: int  # blank or repeated


def train_style(
    pairs: Iterable[tuple[str, str]],
    output: str | Path,
    recipe: Recipe | None = None,
    *,
    overwrite: bool = False,
    rewrites: Mapping[str, Sequence[tuple[str, str]]] | None = None,
) -> TrainedStyle:
    """Fit a classifier on (text, label) pairs, and write it to `output` with everything that the presets want.

    `rewrites` has texts, each with its rewrite, by the label that the rewrites have. The classifier learns from the
    rewrites too, and a few of the pairs are stored for the drafter. With `recipe.editor`, an editor is fitted on the
    first label's pairs.
    """
    recipe = recipe or Recipe()
    device = Runtime.choose(recipe.device, "fp32").device
    rewrites = rewrites or {}
    pairs = [*pairs, *((new, label) for label, own in rewrites.items() for _, new in own)]
    examples = collect(pairs)
    training, held = hold_out(examples, recipe.seed)
    label = next(iter(rewrites), None) if recipe.editor else None
    terms = learnt_terms(rewrites[label]) if label else []
    with whole_or_nothing(Path(output), overwrite=overwrite) as folder:
        torch.manual_seed(recipe.seed)
        # Both load before either trains, so that a wrong name costs no training time.
        learner = Learner(*pretrained_classifier(recipe.base_model, examples.names, device, whole=recipe.paper))
        reader = Learner(*embedding_reader(recipe.mucola_lm, examples.names, device)) if recipe.mucola else None
        if label:
            from retone.training.editor import fit_editor  # peft is slow to import

            checkpoint = fit_editor(rewrites[label], label, terms, recipe, folder / EDITOR_FOLDER)
        report = _fit_classifier(learner, training, held, recipe, folder)
        mucola = _fit_mucola(reader, training, held, recipe, folder) if reader else None
        stock = language(recipe.language).cues if recipe.language in language_codes() else {}
        cues = choose_cues(training, learner.logits, stock)
        rate = PAPER_RATE if recipe.paper else recipe.learning_rate
        record = {"base": recipe.base_model, "seed": recipe.seed, "learning_rate": rate}
        StyleFolder(
            path=folder,
            language=recipe.language,
            cues=cues,
            examples={label: _typical(own) for label, own in rewrites.items()},
            fitted_label=label,
            terms=tuple(terms),
            habits=habits(rewrites[label] if label else ()),
            mucola_lm=recipe.mucola_lm if mucola else None,
            training={**record, **asdict(report), "mucola": asdict(mucola) if mucola else None},
        ).write()
    if label:
        checkpoint.unlink()
    return TrainedStyle(report, mucola, cues, len(pairs) - len(examples))


def _typical(rewrites: Sequence[tuple[str, str]]) -> Pairs:
    """As many pairs as fit in a drafter's prompt, shortest first, after skipping the shortest quarter."""
    changed = sorted({pair for pair in rewrites if pair[0] != pair[1]}, key=lambda pair: (len("".join(pair)), pair))
    return first_that_fit(changed[len(changed) // 4 :][:_STORED_PAIRS])


def _fit_classifier(learner: Learner, training: Examples, held: Examples, recipe: Recipe, folder: Path) -> FitReport:
    if recipe.paper:
        report = learner.fit_as_published(training, held, recipe.seed)
    else:
        report = learner.fit_within(
            recipe.budget, training, held, "Training", learning_rate=recipe.learning_rate, seed=recipe.seed
        )
    learner.save(folder)
    return report


def _fit_mucola(reader: Learner, training: Examples, held: Examples, recipe: Recipe, folder: Path) -> FitReport:
    budget = recipe.budget * MUCOLA_BUDGET_FACTOR
    report = reader.fit_within(
        budget, training, held, "Training for MuCoLa", learning_rate=MUCOLA_LEARNING_RATE, seed=recipe.seed
    )
    reader.save(folder / MUCOLA_FOLDER)
    return report
