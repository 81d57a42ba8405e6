"""Running a preset's chains on a batch of sentences, and picking each sentence's best states.

Each step picks a few slots of the best states by salience, and draws several words for each from the Langevin proposal.
The prior comes from the masked LM, which sees a sentence in the target style and the old word ("[MASK] rather than
rude"). The slope is the classifier's score for each word alone. The step also tries irreversible moves, such as
replacing two words with one, and pairs of the best edits. The search of a sentence stops when every expert's energy
is low enough, or when a step finds nothing better.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import torch

from retone.checks.check import Check
from retone.checks.rules import glossary_rules
from retone.drafters.brief import Brief
from retone.sampling import Candidates, Energy, Kernel, State
from retone.sampling.keep_best import Effort, KeepBest
from retone.sampling.langevin import Langevin
from retone.search.candidates import WordCandidates
from retone.search.chains import walk
from retone.search.experts.distance import EditLimits
from retone.search.experts.masked_lm import MaskedLMExpert, PieceCandidates
from retone.search.kernels import slot_kernel
from retone.search.moves import WordMoves
from retone.search.mucola import transfer_kernel
from retone.search.passage import passage_of
from retone.search.ranking import best_states
from retone.search.terms import rewriting_terms
from retone.settings.schema import WORDS
from retone.styles.plan import Plan
from retone.text.piece_passage import MARKS

_SPARE_DRAFTS = 3


class WordSearch:
    name, is_external = WORDS, False

    def __init__(self, plan: Plan) -> None:
        self._plan, self._options = plan, plan.options
        self._masked_lm = MaskedLMExpert(plan.setup.models.masked)
        kept = plan.options.keep or plan.options.keep_regex  # kept text may contain punctuation
        self._punctuation = not (plan.settings.protect.punctuation or kept)

    def draft(self, briefs: Sequence[Brief]) -> list[list[str]]:
        found, _ = self.search(briefs)
        return [[state.text for state in states[: self._options.samples + _SPARE_DRAFTS]] for states in found]

    def search(self, briefs: Sequence[Brief]) -> tuple[list[list[State]], Energy]:
        """Each sentence's best states (best first, with some spares), and the energy that ranked them."""
        plan, options, settings = self._plan, self._options, self._plan.settings
        passages = {brief: passage_of(plan.setup, brief.sentence, punctuation=self._punctuation) for brief in briefs}
        terms = [*glossary_rules(plan), *rewriting_terms(plan, self._masked_lm)]
        for brief, passage in passages.items():
            passage.max_edits = brief.max_edits
        if options.avoid or any(brief.max_edits is not None for brief in briefs):
            first = min((term.stage for term in terms), default=0)
            terms.append(Check("limits", EditLimits(options.avoid), stage=first, explains=False))
        energy = Energy([term for term in terms if not term.finalists])
        kernel, sampler = self._kernel(energy), settings.sampler
        count = sampler.chains if sampler.kernel == "keep-best" else max(sampler.chains, options.samples)
        editable = [brief for brief in briefs if passages[brief].editable]
        found: dict[Brief, list[State]] = {}
        for batch in [[brief] for brief in editable] if options.trace or sampler.max_calls else [editable]:
            starts = [State(passages[brief], passages[brief].source) for brief in batch for _ in range(count)]
            keys = [(options.seed, brief.row, brief.number, chain) for brief in batch for chain in range(count)]
            walks = walk(sampler, energy, kernel, starts, keys, batch[0].trace if options.trace else None)
            for number, brief in enumerate(batch):
                found[brief] = best_states(plan, walks[number * count : (number + 1) * count], options.samples, terms)
        return [found.get(brief, []) for brief in briefs], energy

    def _kernel(self, energy: Energy) -> Kernel:
        settings, samples = self._plan.settings, self._options.samples
        if settings.sampler.kernel == "mucola":
            return transfer_kernel(self._plan, energy)
        if settings.sampler.kernel != "keep-best":
            return slot_kernel(self._plan, energy, self._candidates())
        search, more = settings.search, math.ceil(samples / 4)  # several good states need more trials than one does
        survivors = tuple(max(count * more, 2 * samples) for count in search.survivors)
        effort = Effort(search.beam, search.slots, survivors, samples)
        moves = WordMoves(search.draws + samples - 1, search.side_draws)
        return KeepBest(energy, Langevin(energy, self._candidates()), moves, effort)

    def _candidates(self) -> Candidates:
        plan, setup, settings = self._plan, self._plan.setup, self._plan.settings
        allowed = setup.writable.allowed(self._options.avoid)
        if settings.units == "pieces":
            marks = torch.tensor(
                [self._punctuation and piece in MARKS for piece in setup.writable.vocabulary.spellings]
            )
            return PieceCandidates(self._masked_lm, allowed | marks, settings)
        cue, reversible = plan.cue, settings.sampler.kernel != "keep-best"
        return WordCandidates(setup.models.masked, allowed, settings.words, cue, reversible=reversible)
