"""For a batch of sentences: draft, check, draft again where that is needed, and trim."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

from retone.checks.checker import Checker
from retone.checks.users import first_fault
from retone.drafters.brief import Brief, Drafter, Steerable
from retone.lattice.alignment import Alignment
from retone.lattice.literal import LiteralAlignment
from retone.pauses import pause
from retone.progress import CHECKING, DRAFTING, FINISHING_DRAFTS, stage
from retone.rewrite.blame import blamed_words
from retone.rewrite.trials import Trial, Trials
from retone.rewrite.trimming import trim
from retone.sampling import State
from retone.search.ranking import finalist_energies
from retone.settings import Options
from retone.styles.plan import Plan

_LONG_SENTENCE = 18  # words


def rewrites_to_keep(options: Options) -> int | None:
    """How many of a sentence's rewrites to keep: all, if a check of the whole text may refuse some."""
    return None if options.verify or options.min_similarity is not None else options.samples


class Drafting:
    def __init__(self, plan: Plan) -> None:
        self.checker, self._plan, self._options = Checker(plan), plan, plan.options

    def run(self, drafters: Sequence[Drafter], briefs: Sequence[Brief]) -> list[Trials]:
        """Each drafter gets the sentences for which those before it left too few rewrites that pass.

        A sentence that is given only a quick try stops at the first language model.
        """
        options = self._options
        pending = sentences = [*map(self.trials, briefs)]
        for drafter in drafters:
            if not (pending := [trials for trials in pending if len(trials.passing()) < options.samples]):
                break
            with stage(*DRAFTING):
                drafts = _first_drafts(drafter, [trials.brief for trials in pending])
            with stage(*CHECKING):
                self._check(pending, drafter, drafts)
            if isinstance(drafter, Steerable):
                pending = [trials for trials in pending if trials.brief.redrafts or not trials.brief.one_of_many]
                self._draft_again([trials for trials in pending if self._wants_more(trials)], drafter)
            pause()
            untrimmed = [trials for trials in pending if self._is_worth_trimming(trials, drafter)]
            trim(self.checker, untrimmed, drafter, options.seed)
        return sentences

    def finalists(self, trials: Trials) -> list[Trial]:
        """Best first, once the experts that are too expensive for every draft have read the best few."""
        ranked, checks = trials.ranked(), self.checker.for_finalists
        if not checks:
            return ranked
        ranked, read = ranked[: max(self._options.samples, *(check.finalists or 0 for check in checks))], []
        for trial, extra in zip(ranked, finalist_energies(checks, [trial.state for trial in ranked]), strict=True):
            fault = first_fault(checks, trial.state) or trial.score.fault
            read.append(trial._replace(score=trial.score._replace(energy=trial.score.energy + extra, fault=fault)))
        return sorted((trial for trial in read if trial.score.energy < math.inf), key=lambda trial: trial.rank)

    def trials(self, brief: Brief) -> Trials:
        sentence, plan = brief.sentence, self._plan
        if plan.is_tone or plan.keeps_meaning:  # then capitals and punctuation are part of a rewrite
            restyles = any(style.mends_capitals for style in plan.edited_styles)
            alignment: Alignment = LiteralAlignment(
                sentence, plan.setup.language, restyles=restyles, checked=plan.keeps_meaning
            )
        else:
            alignment = Alignment(sentence.text, sentence.words)
        return Trials(brief, alignment, self.checker, trace=plan.options.trace)

    def _wants_more(self, trials: Trials) -> bool:
        """A drafter knows nothing of the user's experts, so if there are any, every sentence is drafted again."""
        best = trials.ranked()[: self._options.samples]
        return len(best) < self._options.samples or bool(best[-1].score.fault) or self.checker.has_users_checks

    def _draft_again(self, sentences: Sequence[Trials], drafter: Steerable) -> None:
        """Each further round is for the sentences that still have no rewrite that passes, and forbids more words."""
        with stage(*FINISHING_DRAFTS):
            self._finish_drafts([trials for trials in sentences if trials.brief.redrafts], drafter)
        sentences = [trials for trials in sentences if self._wants_more(trials) and self._may_gain(trials, drafter)]
        blamed: dict[Trials, list[str]] = {trials: [] for trials in sentences}
        attempt = 0
        while sentences := [trials for trials in sentences if trials.brief.redrafts > attempt]:
            pause()
            for trials, words in zip(sentences, blamed_words(self.checker, sentences), strict=True):
                blamed[trials] += words
            drafts = drafter.redraft([t.brief for t in sentences], [blamed[t] for t in sentences], attempt)
            self._check(sentences, drafter, drafts)
            sentences, attempt = [trials for trials in sentences if not trials.passing()], attempt + 1

    def _may_gain(self, trials: Trials, drafter: Drafter) -> bool:
        """More drafts by the editor cost most for a long sentence, and on marked dev drafts they seldom mended one."""
        is_usual = self._options.samples == 1 and not (self._plan.classifier_styles or self.checker.has_users_checks)
        is_long = len(trials.brief.sentence.words) > _LONG_SENTENCE
        return not (is_long and is_usual and trials.best and self.checker.is_editor(drafter.name))

    def _finish_drafts(self, sentences: Sequence[Trials], drafter: Drafter) -> None:
        """A draft that keeps some of the old style goes back to the drafter, as the text to rewrite."""
        halfway = {
            trials: replace(trials.brief, sentence=trials.brief.sentence.edited(best.edits), whole=None)
            for trials in sentences
            if (best := trials.best) and best.score.fault and best.score.fault.of_style
        }
        if halfway:
            self._check([*halfway], drafter, drafter.draft([*halfway.values()]))

    def _check(self, sentences: Sequence[Trials], drafter: Drafter, drafts: Sequence[Sequence[str]]) -> None:
        """Each sentence's most promising draft is read in full, and then only those that could still beat the best."""
        mended = self._plan.glossary.mended
        written = [
            (t, [mended(one, t.brief.sentence.text) for one in own]) for t, own in zip(sentences, drafts, strict=True)
        ]
        pairs = [(trials, new) for trials, own in written for new in trials.aligned(own, drafter.name)]
        pause()
        wanted = rewrites_to_keep(self._options)
        bounds = self.checker.best_cases([state for _, state in pairs], given=drafter.is_external) if wanted else None
        if not (bounds and wanted):
            self._add(pairs, drafter)
            return
        waiting = [(trials, Trial(state, "", bound)) for (trials, state), bound in zip(pairs, bounds, strict=True)]
        waiting.sort(key=lambda pair: pair[1].rank)
        most_promising = dict(reversed(waiting)).items()  # each sentence's first, since a later key replaces it
        for due in (most_promising, waiting):
            self._add([(trials, t.state) for trials, t in due if trials.worth_reading(t, wanted)], drafter)

    def _add(self, pairs: Sequence[tuple[Trials, State]], drafter: Drafter) -> None:
        pause()
        scores = self.checker.scores([state for _, state in pairs], given=drafter.is_external)
        for (trials, state), score in zip(pairs, scores, strict=True):
            trials.add(Trial(state, drafter.name, score))

    def _is_worth_trimming(self, trials: Trials, drafter: Drafter) -> bool:
        """Drafts are trimmed, except those of the editor, which has been fitted to edit little.

        The editor knows nothing of limits or of the user's checks, though, so a part of its draft may pass where the
        whole does not. That is tried only under sentiment, since the edits of a tone seldom stand alone.
        """
        if not self.checker.is_editor(drafter.name):
            return True
        ruled = self.checker.has_users_checks or trials.some_are_ruled_out
        served = trials.passing() if ruled and not trials.brief.one_of_many else trials.best
        return not (self._plan.is_tone or served)


def _first_drafts(drafter: Drafter, briefs: Sequence[Brief]) -> list[Sequence[str]]:
    """No drafter is asked twice for one sentence."""
    if new := [brief for brief in briefs if drafter.name not in brief.drafted]:
        for brief, drafts in zip(new, drafter.draft(new), strict=True):
            brief.drafted[drafter.name] = drafts
    return [brief.drafted[drafter.name] for brief in briefs]
