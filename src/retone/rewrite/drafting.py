"""Draft, check, steer and trim, for a batch of sentences."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

from retone.checks.checker import Checks
from retone.drafters.brief import Brief, Drafter, Steerable
from retone.lattice.alignment import Alignment
from retone.lattice.literal import LiteralAlignment
from retone.lattice.paths import explore
from retone.pauses import pause
from retone.results import Edit
from retone.rewrite.trials import Trial, Trials
from retone.sampling import State
from retone.search.ranking import dear_energies
from retone.settings import Options
from retone.styles.goal import Panel

_SOME_BLAME = 1.0  # the least energy that leaving a word out must gain
_OF_THE_MOST = 0.5  # and its least share of what the most blamed word gains
_LONG_SENTENCE = 15  # words


def spares(options: Options) -> int | None:
    """How many of a sentence's rewrites to keep: all, if a check of the whole text may refuse some."""
    return None if options.verify or options.min_similarity is not None else options.samples


def _first_drafts(drafter: Drafter, briefs: Sequence[Brief]) -> list[Sequence[str]]:
    """No drafter is asked twice for one sentence."""
    if new := [brief for brief in briefs if drafter.name not in brief.drafted]:
        for brief, drafts in zip(new, drafter.draft(new), strict=True):
            brief.drafted[drafter.name] = drafts
    return [brief.drafted[drafter.name] for brief in briefs]


class Drafting:
    def __init__(self, panel: Panel, options: Options) -> None:
        self.checks, self._options, self._settings = Checks(panel, options), options, panel.resources.settings
        self._wanted, self._panel = spares(options), panel
        self._users_experts = any(not term.finalists for term in panel.resources.user_terms)

    def run(self, drafters: Sequence[Drafter], briefs: Sequence[Brief]) -> list[Trials]:
        """Each drafter gets the sentences for which those before it left too few rewrites that pass."""
        sentences = [Trials(brief, self._alignment(brief), self.checks, trace=self._options.trace) for brief in briefs]
        for trials in sentences if self._options.trace else ():
            source = trials.each_edit([])
            trials.record(Trial(source, "", self.checks.scores([source])[0]), leads=False)
        pending = sentences
        for drafter in drafters:
            if not (pending := [trials for trials in pending if len(trials.passing()) < self._options.samples]):
                break
            self._check(pending, drafter, _first_drafts(drafter, [trials.brief for trials in pending]))
            if isinstance(drafter, Steerable):
                pending = [trials for trials in pending if trials.brief.redrafts != 0]
                self._draft_again([trials for trials in pending if self._is_dear(trials)], drafter)
                self._steer([trials for trials in pending if not self._settled(trials)], drafter)
            self._trim([trials for trials in pending if not self._is_least(trials, drafter)], drafter)
        return sentences

    def finalists(self, trials: Trials) -> list[Trial]:
        """Best first, once the experts that are too dear for every draft have read the best few."""
        ranked, dear = trials.ranked(), self.checks.dear
        if not dear:
            return ranked
        ranked = ranked[: max(self._options.samples, *(term.finalists or 0 for term in dear))]
        extra = dear_energies(dear, [trial.state for trial in ranked])
        read = (
            t._replace(score=t.score._replace(energy=t.score.energy + e)) for t, e in zip(ranked, extra, strict=True)
        )
        return sorted((trial for trial in read if trial.score.energy < math.inf), key=lambda trial: trial.rank)

    def _alignment(self, brief: Brief) -> Alignment:
        sentence, resources, styles = brief.sentence, self._panel.resources, self._panel.edited_styles
        if not (resources.is_tone or self._panel.keeps_meaning(self._options)):
            return Alignment(sentence.text, sentence.words)
        mends = any(style.guide.rules.mends_capitals and style.label == style.guide.labels[1] for style in styles)
        return LiteralAlignment(
            sentence, resources.language, restyles=mends, checked=self._panel.keeps_meaning(self._options)
        )

    def _settled(self, trials: Trials) -> bool:
        """A drafter knows nothing of the user's experts, so with any, it is always told what they blame."""
        best = trials.ranked()[: self._options.samples]
        whole = len(best) == self._options.samples and not (best[1:] and best[-1].score.fault)
        if not whole or self._users_experts:
            return False
        one_of_many = trials.brief.redrafts is not None
        return best[0].score.enough or (one_of_many and not best[0].score.fault) or self._is_dear(trials)

    def _is_dear(self, trials: Trials) -> bool:
        """A long sentence among many. Wide beams seldom mend it, and its blame costs the square of its length."""
        brief = trials.brief
        return brief.redrafts is not None and len(brief.sentence.words) > _LONG_SENTENCE and not self._users_experts

    def _draft_again(self, sentences: Sequence[Trials], drafter: Drafter) -> None:
        """A draft that is half turned goes back to the drafter as the text to rewrite."""
        best = {trials: trial for trials in sentences for trial in trials.ranked()[:1]}
        halfway = {trials: t.edits for trials, t in best.items() if self.checks.misses_style(t.score)}
        briefs = [replace(t.brief, sentence=t.brief.sentence.edited(edits)) for t, edits in halfway.items()]
        if briefs:
            self._check([*halfway], drafter, drafter.draft(briefs))

    def _steer(self, sentences: Sequence[Trials], drafter: Steerable) -> None:
        """Each further round is for the sentences that still have no rewrite that passes, and forbids more."""
        blamed: dict[Trials, list[str]] = {trials: [] for trials in sentences}
        for attempt in range(self._settings.drafts.redrafts):
            if not sentences:
                return
            for trials, words in zip(sentences, self._blamed(sentences), strict=True):
                blamed[trials] += words
            drafts = drafter.redraft([t.brief for t in sentences], [blamed[t] for t in sentences], attempt)
            self._check(sentences, drafter, drafts)
            sentences = [t for t in sentences if not t.passing() and t.brief.redrafts != attempt + 1]

    def _check(self, sentences: Sequence[Trials], drafter: Drafter, drafts: Sequence[Sequence[str]]) -> None:
        """Each sentence's most hopeful draft is read in full, and then those that could still beat the best."""
        pairs = [
            (trials, state) for trials, own in zip(sentences, drafts, strict=True) for state in trials.aligned(own)
        ]
        pause()
        hopes = self._wanted and self.checks.hopes([state for _, state in pairs], given=drafter.foreign)
        if not (hopes and self._wanted):
            self._add(pairs, drafter)
            return
        waiting = [(trials, Trial(state, "", hope)) for (trials, state), hope in zip(pairs, hopes, strict=True)]
        waiting.sort(key=lambda pair: pair[1].rank, reverse=True)
        for due in (dict(waiting).items(), waiting[::-1]):  # the dict keeps each sentence's last
            self._add([(trials, t.state) for trials, t in due if trials.worth_reading(t, self._wanted)], drafter)

    def _add(self, pairs: Sequence[tuple[Trials, State]], drafter: Drafter) -> None:
        pause()
        scores = self.checks.scores([state for _, state in pairs], given=drafter.foreign)
        for (trials, state), score in zip(pairs, scores, strict=True):
            trials.add(Trial(state, drafter.name, score))

    def _is_least(self, trials: Trials, drafter: Drafter) -> bool:
        """A smaller path that the critic's model finds as likely as its own draft would have been in its beam.

        Only a rule, which the beam does not know, makes one worth seeking.
        """
        if self._panel.resources.is_tone:  # and the edits of a rebuilt message seldom stand alone
            return drafter.name == self._settings.models.tone
        ranked = trials.ranked()
        ruled = self._users_experts or len(ranked) < len(trials.tried)
        best = (trials.passing() if ruled and trials.brief.redrafts is None else ranked)[:1]
        return bool(best and self.checks.critic and best[0].drafter == self._settings.models.guide)

    def _blamed(self, sentences: Sequence[Trials]) -> list[list[str]]:
        """The words that the best draft would do better without: for style, or for sense."""
        pause()
        suspects = [self._suspects(trials) for trials in sentences]
        every = [suspect for own in suspects for suspect in own]
        gains = iter(self.checks.blame([best for _, best, _ in every], [without for *_, without in every]))
        found = []
        for trials, words_of in zip(sentences, suspects, strict=True):
            own = sorted(((next(gains), word) for word, *_ in words_of), reverse=True)
            least = max(_SOME_BLAME, _OF_THE_MOST * own[0][0]) if own else math.inf
            words = [word for gain, word in own if gain >= least]
            if self.checks.idiom and (ranked := trials.ranked()):
                words[1:1] = self.checks.idiom.misfits(ranked[0].state)
            found.append([*dict.fromkeys(words)][: self._settings.drafts.blamed])
        return found

    def _suspects(self, trials: Trials) -> list[tuple[str, State, State]]:
        """Each word, the best draft, and that draft without the word."""
        best = next(iter(trials.ranked()), None)
        if self._is_dear(trials) or (best and not self._users_experts and not self.checks.misses_style(best.score)):
            return []
        text, edits = trials.brief.sentence.text, best.edits if best else []
        whole, found = trials.each_edit(edits), []
        for token in trials.alignment.tokens if self._settings.drafts.blamed else ():
            if token.free and token.wordy and all(e.end < token.start or token.end < e.start for e in edits):
                cut = Edit(token.start, token.end, text[token.start : token.end], "")
                found.append((token.key, whole, trials.each_edit(sorted([*edits, cut], key=lambda e: e.start))))
        return found

    def _trim(self, sentences: Sequence[Trials], drafter: Drafter) -> None:
        """A draft that passes gives way only to a smaller path that is no worse. One that fails, to any better."""
        pause()
        settings, name = self._settings.paths, drafter.name
        starts = {trials: start for trials in sentences if (start := trials.best_drafts(name, settings.drafts))}
        drafts = {trials: trials.tried[start.text].score for trials, start in starts.items()}
        origins = [start if drafts[trials].energy < math.inf else start.source for trials, start in starts.items()]
        keys = [(self._options.seed, trials.brief.row, trials.brief.number, 0) for trials in starts]
        pairs = [
            (trials, path)
            for trials, paths in zip(starts, explore(origins, keys, self.checks.energies, settings), strict=True)
            for path in paths
            if path != path.source and path.text not in trials.tried
        ]
        bars = {path: drafts[trials].parts for trials, path in pairs if not drafts[trials].fault}
        worse = bars.keys() - set(self.checks.no_worse(bars, settings.slack))
        pairs = [(trials, path) for trials, path in pairs if path not in worse]
        for mended in (False, True):  # a path through a draft that failed is not what the user gave
            own = [(trials, path) for trials, path in pairs if bool(drafts[trials].fault) == mended]
            scores = self.checks.scores([path for _, path in own], given=drafter.foreign and not mended)
            for (trials, path), score in zip(own, scores, strict=True):
                if mended or not score.fault:
                    trials.add(Trial(path, name, score))
