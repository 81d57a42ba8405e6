"""The ways to continue a prompt. Each writer tokenises it for its model, starts the chains and builds a kernel.

A block move keeps the tokens before some position, and redraws the rest from left to right, each by equation 8. The
prior comes from the causal LM. The slope is the classifier's gradient at the old text, computed on the classifier's own
tokens, so the two models need not share a tokenizer. A built-in guide has no gradient, so it only ranks the draws.

With the `default` and `fast` presets, the LM first reads a few examples and the style's name. With `words` and `sample`
it reads a cue, which is a sentence in that style. `sample` draws exactly from the continuations that the shortlists
allow. A required word gets a bonus that offsets its rarity, and is forced when only just enough tokens remain. The
fixed-length presets instead freeze it at a random position.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
import torch

from retone.errors import UsageError
from retone.generate import examples
from retone.generate.experts import Ending, Keywords, Surprisal
from retone.generate.next_token import Demands, NextTokens, continuation_of
from retone.generate.repetition import Repetition
from retone.models.classifier import Classifier
from retone.models.tokens import Tokens
from retone.sampling import Chain, Energy, Kernel, Place, Shortlist, State, Term
from retone.sampling.blocks import BestBlock, BlockRedraw
from retone.sampling.langevin import gumbel_top
from retone.sampling.protocols import Units
from retone.search.chains import Key
from retone.search.continuous import Layout
from retone.search.experts.masked_lm import MaskedLMExpert, PieceCandidates
from retone.search.kernels import metropolis, slot_kernel
from retone.search.mucola import mucola_kernel, mucola_models
from retone.search.terms import style_terms, term
from retone.settings import Options
from retone.styles.plan import Plan
from retone.text.continuation import Alphabet, Continuation
from retone.text.vocabulary import EMPTY
from retone.text.wording import Wording

_NUCLEUS = 0.96  # top-p for the sample that MuCoLa starts from
_FEWEST, _USUAL_SENTENCE = 4, 20  # default sentence lengths in tokens; the most allowed is twice the usual


class Writer(ABC):
    """A writer caches what it has scored, as its plan does, so use a new one for each batch."""

    def __init__(self, plan: Plan, options: Options, tokens: Tokens, alphabet: Alphabet) -> None:
        self.plan, self.options, self.tokens, self.alphabet = plan, options, tokens, alphabet
        self.settings = plan.settings
        no_profanity = None if self.settings.words.allow_profanity else plan.setup.language
        self.wording = Wording(options.include, options.avoid, no_profanity)
        self.included = {word: self._spelt(word) for word in self.wording.include}
        self.length = options.length
        needed = sum(map(len, self.included.values())) + options.full_sentence
        if needed > self.length:
            what = "The included words and a full stop" if options.full_sentence else "The included words"
            raise UsageError(f"{what} take {needed} tokens, but the length is {self.length}. Raise --tokens.")

    @abstractmethod
    def starts(self, spaces: Sequence[Continuation], keys: Sequence[Key]) -> list[State]:
        """Each chain's starting state, sampled from the language model without the guide."""

    @abstractmethod
    def kernel(self, energy: Energy) -> Kernel: ...

    def terms(self) -> list[Term]:
        own = [Term("keywords", Keywords(self.wording), stage=0), *self._own_terms()]
        return [*style_terms(self.plan), *(found for found in own if found.weight), *self.plan.setup.experts]

    def space(self, prompt: str) -> Continuation:
        """Raises `UsageError` unless the prompt and its continuation fit every model that reads them."""
        for tokens, window in self._windows():
            used = len(tokens.encode([prompt])[0]) + 1
            if used + self.length > window:
                raise UsageError(
                    f"The prompt has {used - 1:,} tokens, and with {self.length} more it does not fit the model's "
                    f"window of {window:,}. Shorten it, or lower --tokens."
                )
        return Continuation(prompt, self._context(prompt), self.length, self.alphabet)

    def _windows(self) -> list[tuple[Tokens, int]]:
        guides = [aim.labelling.guide for aim in self.plan.aims]
        readers = [self.tokens, *(guide.tokens for guide in guides if isinstance(guide, Classifier))]
        return [(tokens, tokens.window) for tokens in readers]

    def _own_terms(self) -> list[Term]:
        return []

    def _context(self, prompt: str) -> list[int]:
        return self.tokens.encode([prompt.rstrip()], special=False)[0]

    def _spelt(self, word: str) -> Units:
        for text in (f" {word}", word):  # SentencePiece adds the space itself
            ids = self.tokens.encode([text], special=False)[0]
            if "".join(self.alphabet.spellings[token] for token in ids).casefold() == f" {word}".casefold():
                return tuple(ids)
        raise UsageError(f"The language model cannot write {word!r} in whole tokens, so it cannot be included.")


def _start_rng(key: Key) -> np.random.Generator:
    return np.random.default_rng([*key, 0, 1])  # separate from the random streams of the chain and its sweeps


class CausalWriter(Writer):
    """Block moves over a causal LM's tokens. A full sentence may end after `shortest` of them."""

    def __init__(self, plan: Plan, options: Options, preamble: str, shortest: int) -> None:
        self.model = plan.setup.models.prompted(plan.settings.models.causal, preamble)
        speller = self.model.speller
        super().__init__(plan, options, speller.tokens, Alphabet(speller.spellings))
        self.length *= 2 if options.full_sentence else 1
        demands = Demands(self.wording, self.included, shortest if options.full_sentence else None)
        allowed = plan.setup.writable.allowed_tokens(speller, options.avoid)
        repetition = Repetition(speller.spellings, plan.setup.language)
        self.next_tokens = NextTokens(self.model, allowed, demands, self.settings.words, repetition)

    def starts(self, spaces: Sequence[Continuation], keys: Sequence[Key]) -> list[State]:
        blank = [Chain(State(s, s.source), 0.0, key, _start_rng(key)) for s, key in zip(spaces, keys, strict=True)]
        return [move.target for move in BlockRedraw(Energy([]), self.next_tokens, restarts=1).draw(blank, math.inf)]

    def kernel(self, energy: Energy) -> Kernel:
        sampler, search = self.settings.sampler, self.settings.search
        proposal = BlockRedraw(energy, self.next_tokens, search.restarts)
        if sampler.kernel == "keep-best":
            return BestBlock(energy, proposal, search.draws)
        if sampler.kernel == "metropolis":
            return metropolis(self.plan, energy, proposal)
        raise UsageError(f'To generate, the kernel {sampler.kernel} needs units = "pieces".')

    def _windows(self) -> list[tuple[Tokens, int]]:
        # + 1 because the start token does not count against `room`
        return [(self.tokens, self.model.room + 1), *super()._windows()[1:]]

    def _own_terms(self) -> list[Term]:
        surprisal = Surprisal(self.next_tokens, self.settings.experts.surprisal.allowance)
        return [term(self.plan, "surprisal", surprisal), term(self.plan, "ending", Ending(self.next_tokens))]


class CuedWriter(CausalWriter):
    """A plain language model, which reads a sentence in the style before the prompt."""

    def __init__(self, plan: Plan, options: Options) -> None:
        super().__init__(plan, options, "", math.ceil(options.length / 2))

    def _context(self, prompt: str) -> list[int]:
        cued = super()._context(f"{self.plan.cue} {prompt}".lstrip())
        return cued if len(cued) + self.length <= self.model.room else super()._context(prompt)


class DrafterWriter(CausalWriter):
    """The drafter's model, prompted with the style's name. If no length is given, it writes a full sentence."""

    def __init__(self, plan: Plan, options: Options) -> None:
        shortest, self._told = math.ceil(options.length / 2), plan.settings.words.use_cues
        if options.tokens is None:
            options, shortest = options.model_copy(update={"tokens": _USUAL_SENTENCE, "full_sentence": True}), _FEWEST
        super().__init__(plan, options, examples.PREAMBLE * self._told, shortest)

    def _windows(self) -> list[tuple[Tokens, int]]:
        return [(self.tokens, self.model.room - len(self._context(""))), *super()._windows()[1:]]

    def _context(self, prompt: str) -> list[int]:
        return super()._context(examples.opening(self.plan.description, prompt) if self._told else prompt)


class FixedLengthWriter(Writer):
    """A start has the required words frozen at random positions, and its other slots filled from left to right."""

    @abstractmethod
    def _choices(self, places: Sequence[Place]) -> list[Shortlist]:
        """What may fill each place of a start whose later free slots are still empty."""

    def starts(self, spaces: Sequence[Continuation], keys: Sequence[Key]) -> list[State]:
        rngs = [_start_rng(key) for key in keys]
        spaces = [self._planted(space, rng) for space, rng in zip(spaces, rngs, strict=True)]
        states = [State(space, space.source) for space in spaces]
        for offset in range(len(spaces[0].editable)):
            places = [Place(state, state.space.editable[offset]) for state in states]
            states = [
                state.put({slot: int(units[gumbel_top(log_prior, 1, rng)[0]])})
                for (state, slot), (units, log_prior), rng in zip(places, self._choices(places), rngs, strict=True)
            ]
        return [State(space.starting_at(units), units) for space, (_, units) in zip(spaces, states, strict=True)]

    def _planted(self, space: Continuation, rng: np.random.Generator) -> Continuation:
        parts: list[Units] = list(self.included.values())
        parts += [(EMPTY,)] * (self.length - sum(map(len, parts)) - self.options.full_sentence)
        units = [unit for index in rng.permutation(len(parts)) for unit in parts[index]]
        units += [self.alphabet.spellings.index(".")] * self.options.full_sentence
        frozen = [slot for slot, unit in enumerate(units, space.first) if unit != EMPTY]
        return space.starting_at((*space.source[: space.first], *units), frozen)


class MaskedWriter(FixedLengthWriter):
    """The paper's sampler, or Mix and Match's, on word pieces after a frozen prompt."""

    def __init__(self, plan: Plan, options: Options) -> None:
        self.model, writable = plan.setup.models.masked, plan.setup.writable
        super().__init__(plan, options, self.model.tokens, Alphabet.of_pieces(writable.vocabulary.spellings))
        marks = torch.tensor([spelling in (",", ".") for spelling in self.alphabet.spellings])
        allowed = writable.allowed(options.avoid) | marks
        self.candidates = PieceCandidates(MaskedLMExpert(self.model), allowed, self.settings)

    def kernel(self, energy: Energy) -> Kernel:
        return slot_kernel(self.plan, energy, self.candidates)

    def _own_terms(self) -> list[Term]:
        return [term(self.plan, "masked_lm", self.candidates.expert)]

    def _choices(self, places: Sequence[Place]) -> list[Shortlist]:
        rows = [[self.model.mask_id if unit == EMPTY else unit for unit in state.units] for state, _ in places]
        before, after = self.tokens.markers
        # Without a final full stop, the model predicts only punctuation.
        stop = [] if self.options.full_sentence else [self.alphabet.spellings.index(".")]
        logits = self.model.logits(self.model.features([[*before, *row, *stop, *after] for row in rows])).cpu()
        listed = [self.candidates.likeliest(p.state.space, p.slot, row) for p, row in zip(places, logits, strict=True)]
        return [Shortlist(units, row[units]) for units, row in zip(listed, logits, strict=True)]


class MucolaWriter(FixedLengthWriter):
    def __init__(self, plan: Plan, options: Options) -> None:
        speller = mucola_models(plan.setup).speller
        super().__init__(plan, options, speller.tokens, Alphabet(speller.spellings))
        allowed = plan.setup.writable.allowed_tokens(speller, options.avoid)
        # By whether the slot may continue a word.
        self._row_sets = [rows.nonzero()[:, 0] for rows in (allowed & ~speller.joins_word, allowed)]

    def kernel(self, energy: Energy) -> Kernel:
        return mucola_kernel(self.plan, energy, self._row_sets, _lay_out, stay_similar=False)

    def _choices(self, places: Sequence[Place]) -> list[Shortlist]:
        model, found = self.plan.setup.models.prompted(mucola_models(self.plan.setup).lm.name, ""), []
        for (state, slot), logits in zip(places, model.following([s.units[:at] for s, at in places]), strict=True):
            units = self._row_sets[continuation_of(state).continues_word(slot)]
            chances, order = logits.cpu()[units].softmax(0).sort(descending=True)
            inside = chances.cumsum(0) - chances < _NUCLEUS
            found.append(Shortlist(units[order[inside]], chances[inside].log()))
        return found


def _lay_out(state: State) -> Layout:
    space = continuation_of(state)
    free = {slot: int(space.continues_word(slot)) for slot in space.editable}
    return Layout(state.units, free, lambda tokens: State(space, tokens))


def writer_for(plan: Plan) -> Writer:
    settings, options = plan.settings, plan.options
    if settings.sampler.kernel == "mucola":
        return MucolaWriter(plan, options)
    if settings.units == "pieces":
        return MaskedWriter(plan, options)
    return DrafterWriter(plan, options) if settings.drafting_models else CuedWriter(plan, options)
