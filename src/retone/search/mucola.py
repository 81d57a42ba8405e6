"""The `mucola` kernel: its models, and a sentence's words laid out as the causal LM's tokens."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from weakref import WeakKeyDictionary

import torch
from torch import Tensor

from retone.errors import ModelError
from retone.models.classifier import Classifier
from retone.models.shared import shared
from retone.models.soft_tokens import TiedModel
from retone.models.speller import Speller
from retone.sampling import Energy, Kernel, State
from retone.search.continuous import Constraint, ContinuousLangevin, Layout, TokenGrid, Tokens
from retone.search.experts.mucola import AgainstAim, Drift, LanguageModelLoss
from retone.settings import Style
from retone.settings.mucola import MucolaOptions
from retone.styles.aims import Labelling
from retone.styles.plan import Plan
from retone.styles.setup import Setup
from retone.text.word_passage import WordPassage

_SPACED, _BARE, _INSIDE = range(3)  # a word's first token, with and without a space before it, and its later ones


class MucolaModels:
    """The causal LM, and each style's classifier over that LM's embeddings. Those are tiny, so they stay in float32."""

    def __init__(self, setup: Setup) -> None:
        name, folders = check_mucola(setup)
        runtime = replace(setup.models.runtime, precision="fp32")
        self.lm = shared(TiedModel, name, setup.models.runtime)
        self.speller = Speller(self.lm.tokens, len(self.lm.table))
        self.labellings = []
        for folder, own in zip(folders, setup.labellings, strict=True):
            classifier = shared(Classifier, str(folder), runtime)
            if not torch.equal(classifier.embeddings, self.lm.table):
                raise ModelError(f"{folder} does not read the embeddings of {name}. Run `retone train --mucola` again.")
            self.labellings.append(Labelling(classifier, Style(labels=own.labels, threshold=own.threshold)))


_models: WeakKeyDictionary[Setup, MucolaModels] = WeakKeyDictionary()


def mucola_models(setup: Setup) -> MucolaModels:
    if setup not in _models:
        _models[setup] = MucolaModels(setup)
    return _models[setup]


def check_mucola(setup: Setup) -> tuple[str, list[Path]]:
    """The causal LM, and the folder of each style's classifier for it. This loads no model."""
    MucolaOptions.of(**setup.settings.sampler.options)
    names, folders = set(), []
    for folder, labelling in zip(setup.folders, setup.labellings, strict=True):
        if folder is None or folder.mucola is None or folder.mucola_lm is None:
            name = labelling.guide.name
            raise ModelError(f"The mucola preset needs a folder from `retone train --mucola`, and {name} is not one.")
        names.add(folder.mucola_lm)
        folders.append(folder.mucola)
    if len(names) > 1:
        raise ModelError(f"The styles were trained for different language models: {', '.join(sorted(names))}.")
    return names.pop(), folders


def mucola_kernel(
    plan: Plan,
    energy: Energy,
    row_sets: Sequence[Tensor],
    lay_out: Callable[[State], Layout],
    *,
    stay_similar: bool,
) -> Kernel:
    settings, models = plan.settings, mucola_models(plan.setup)
    tuning, grid = MucolaOptions.of(**settings.sampler.options), TokenGrid(models.lm.table, row_sets)
    margin = tuning.margin if plan.options.strength is None else 2 * plan.options.strength * tuning.margin
    aims = [replace(aim, labelling=own) for aim, own in zip(plan.aims, models.labellings, strict=True)]
    constraints = [Constraint(AgainstAim(aim), -margin) for aim in aims]
    if stay_similar:
        constraints.append(Constraint(Drift(grid), tuning.drift))
    loss = LanguageModelLoss(models.lm)
    return ContinuousLangevin(energy, loss, constraints, grid, lay_out, tuning, settings.sampler.steps)


def transfer_kernel(plan: Plan, energy: Energy) -> Kernel:
    speller = mucola_models(plan.setup).speller
    row_sets = _word_rows(plan.setup, speller.spellings, plan.options.avoid)
    return mucola_kernel(plan, energy, row_sets, lambda state: _lay_out(speller, state), stay_similar=True)


def _word_rows(setup: Setup, spellings: Sequence[str], avoid: Sequence[str]) -> list[Tensor]:
    """The tokens allowed at each kind of position. All are lower case, since the passage restores the user's case."""
    rules, swears = setup.language, setup.settings.words.allow_profanity
    avoided = {word.strip().casefold() for word in avoid}

    def writable(word: str) -> bool:
        is_word = word.isalpha() and word.islower() and (word.isascii() or rules.in_script(word))
        return is_word and word not in avoided and (swears or not rules.is_profane(word))

    usable = {text: token for token, text in enumerate(spellings) if writable(text.removeprefix(" "))}
    spaced = {text for text in usable if text[0] == " " and (len(text) > 2 or text[1:] in rules.function_words)}
    bare = {text[1:] for text in spaced} & usable.keys()
    inside = spaced | {text for text in usable if text[0] != " "}
    return [torch.tensor(sorted(map(usable.__getitem__, texts)), dtype=torch.long) for texts in (spaced, bare, inside)]


def _lay_out(speller: Speller, state: State) -> Layout:
    """Let a word change only if its tokens spell exactly that word. Gaps stay empty, since the length is fixed."""
    passage = state.space
    assert isinstance(passage, WordPassage)
    ids, spans = speller.tokens.encode_with_spans(passage.original)
    kept = [(token, span) for token, span in zip(ids, spans, strict=True) if span[1] > span[0]]
    start = tuple(token for token, _ in kept)

    def spelt(tokens: Tokens, positions: Sequence[int]) -> str:
        return "".join(speller.spellings[tokens[position]] for position in positions).removeprefix(" ")

    words, free = {}, {}
    for slot in (slot for slot in passage.editable if not passage.is_gap(slot)):
        low, high = passage.slots[slot]
        positions = [position for position, (_, (left, right)) in enumerate(kept) if left < high and low < right]
        if spelt(start, positions) == passage.typed(slot):
            words[slot] = positions
            free[positions[0]] = _SPACED if speller.spellings[start[positions[0]]].startswith(" ") else _BARE
            free.update(dict.fromkeys(positions[1:], _INSIDE))

    def word(tokens: Tokens, positions: Sequence[int]) -> str:
        """A new first token starts a new word, so the old word's other tokens go: "not", and never "notinitely"."""
        is_new = tokens[positions[0]] != start[positions[0]]
        return spelt(tokens, [at for at in positions if not is_new or tokens[at] != start[at]]).lower()

    def as_state(tokens: Tokens) -> State:
        texts = {slot: word(tokens, positions) for slot, positions in words.items()}
        return state.put({slot: passage.unit(new) for slot, new in texts.items() if new != passage.typed(slot).lower()})

    return Layout(start, free, as_state)
