"""Experts that pull a text toward an aim."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag, softplus

from retone.models.memo import Memo
from retone.sampling import Expert, Place, Space, State
from retone.settings.schema import ClassifierTerm
from retone.styles.margins import ClassifierScores, Margins
from retone.text.language import Language
from retone.text.piece_passage import CONTINUES, PiecePassage
from retone.text.vocabulary import Vocabulary

_HEADROOM = 2.0  # a word's margin is capped this many logits above the goal, so stronger words gain nothing more
_WORD_SLOPE = 0.4  # the weight of a word's own margin, as an estimate of what it would do for the sentence


class Shortfall(Expert):
    """softplus(goal - margin), which flattens out once the guide confidently gives the target label.

    With a goal of 0 and two labels this is -log p(target).
    """

    def __init__(self, margins: Margins, goal: float) -> None:
        self.margins, self.goal = margins, goal

    def energy(self, states: Sequence[State]) -> Tensor:
        return softplus(self.goal - self._margins(states))

    def _margins(self, states: Sequence[State]) -> Tensor:
        return torch.tensor(self.margins([state.text for state in states]), dtype=torch.float64)


class ClassifierExpert(Shortfall):
    """A classifier's shortfall, with the slopes and salience that steer a proposal."""

    def __init__(self, scores: ClassifierScores, settings: ClassifierTerm, goal: float) -> None:
        super().__init__(scores.margins, goal)
        self.scores, self.settings = scores, settings
        self._pieces = Memo[str, list[int]](self._tokenise)
        self._tables: dict[Vocabulary, tuple[Tensor, Tensor]] = {}  # the embeddings, and which are still missing

    def slopes(self, places: Sequence[Place], units: Sequence[Tensor]) -> list[Tensor] | None:
        mode = self.settings.slope
        if mode == "none":
            return None
        mode = mode if self.scores.has_gradients else "words"
        found = [torch.zeros(len(listed)) for listed in units]
        if mode in ("words", "both"):
            pairs = zip(places, units, strict=True)
            words = [place.state.space.spell(unit) for place, listed in pairs for unit in listed.tolist()]
            margins = self.scores.word_margins(words).clamp(max=self.goal + _HEADROOM)
            found = list((-_WORD_SLOPE * margins).split([len(listed) for listed in units]))
        if mode in ("gradient", "both"):
            gradients = self.scores.gradients([place.state for place in places])
            for index, (place, listed, (margin, by_slot)) in enumerate(zip(places, units, gradients, strict=True)):
                along = self._embeddings(place.state.space, listed) @ by_slot[place.slot]
                found[index] = found[index] - self._pull(margin) * along
        return found

    def salience(self, states: Sequence[State]) -> list[Tensor] | None:
        mode = self.settings.salience
        if mode == "none":
            return None
        shares = []
        if mode in ("words", "both"):
            shares.append(self.scores.blame(states))
        if mode in ("gradient", "both"):
            shares.append([pull / (pull.sum() + 1e-30) for pull in self.scores.pulls(states)])
        needs = softplus(self.goal - self._margins(states))
        return [need * sum(parts) / len(parts) for need, *parts in zip(needs, *shares, strict=True)]

    def _pull(self, margin: float) -> float:
        """Minus the derivative of the energy by the margin."""
        return float(torch.tensor(self.goal - margin).sigmoid())

    def _embeddings(self, space: Space, units: Tensor) -> Tensor:
        """[units, width]. Word pieces are the same in every sentence and come by the thousand, so theirs are kept."""
        if not isinstance(space, PiecePassage):
            return self._embed([*map(space.spell, units.tolist())])
        if space.vocabulary not in self._tables:
            size, width = len(space.vocabulary), self.scores.aim.labelling.classifier.embeddings.shape[1]
            self._tables[space.vocabulary] = torch.empty(size, width), torch.ones(size, dtype=torch.bool)
        table, missing = self._tables[space.vocabulary]
        if len(new := units[missing[units]]):
            table[new], missing[new] = self._embed([*map(space.spell, new.tolist())]), False
        return table.index_select(0, units)

    def _embed(self, words: Sequence[str]) -> Tensor:
        """[words, width]: the mean of each word's pieces, in the classifier's own embeddings."""
        rows, table = self._pieces(words), self.scores.aim.labelling.classifier.embeddings
        ids = torch.tensor([token for row in rows for token in row], dtype=torch.long, device=table.device)
        offsets = torch.tensor([0, *map(len, rows[:-1])], device=table.device).cumsum(0)
        return embedding_bag(ids, table, offsets).cpu()

    def _tokenise(self, words: list[str]) -> list[list[int]]:
        tokens = self.scores.aim.labelling.classifier.tokens
        rows = tokens.encode([word and f" {word.removeprefix(CONTINUES)}" for word in words], special=False)
        for index, word in enumerate(words):
            own = tokens.tokenizer.convert_tokens_to_ids(word) if word.startswith(CONTINUES) else None
            if own not in (None, tokens.tokenizer.unk_token_id):
                rows[index] = [own]
        return rows


class RawLogit(ClassifierExpert):
    """Mix and Match's E_disc: minus the aim's raw logit, which keeps rewarding edits after the label has flipped."""

    def energy(self, states: Sequence[State]) -> Tensor:
        return -self._margins(states)

    def _pull(self, margin: float) -> float:
        return 1.0


class Clauses(Expert):
    """Penalises each clause that still opposes the aim, to prevent half-rewrites like "stale and out of this world"."""

    def __init__(self, margins: Margins, scores: ClassifierScores, language: Language, tolerance: float) -> None:
        self.margins, self.scores, self.language, self.tolerance = margins, scores, language, tolerance

    def energy(self, states: Sequence[State]) -> Tensor:
        return torch.tensor([sum(excess.values()) for excess in self._excesses(states)], dtype=torch.float64)

    def salience(self, states: Sequence[State]) -> list[Tensor]:
        found = []
        for state, excesses, blame in zip(states, self._excesses(states), self.scores.blame(states), strict=True):
            starts = torch.tensor(state.space.spans(state.units))[:, 0]
            total = torch.zeros(len(state.units))
            for (start, end), excess in excesses.items():
                inside = blame * ((start <= starts) & (starts < end))
                total += excess * inside / (inside.sum() + 1e-30)
            found.append(total)
        return found

    def _excesses(self, states: Sequence[State]) -> list[dict[tuple[int, int], float]]:
        texts = [state.text for state in states]
        spans = [found if len(found := self.language.clause_spans(text)) > 1 else [] for text in texts]
        clauses = [text[start:end].strip() for text, row in zip(texts, spans, strict=True) for start, end in row]
        margins = iter(self.margins(clauses))
        return [{span: max(-next(margins) - self.tolerance, 0.0) for span in row} for row in spans]


class Adviser(Shortfall):
    """A second model's score, so that a rewrite cannot succeed just by fooling the classifier."""

    def __init__(self, margins: Margins, scores: ClassifierScores, goal: float) -> None:
        super().__init__(margins, goal)
        self.scores = scores

    def salience(self, states: Sequence[State]) -> list[Tensor]:
        return [energy * blame for energy, blame in zip(self.energy(states), self.scores.blame(states), strict=True)]
