"""A served style whose rewrites can be foretold. All else about the server is real."""

import re

from retone import Style
from retone.results import Edit, Result, SentenceResult, apply_edits
from retone.server.scheduler import Lane
from retone.server.styles import ServedStyle
from retone.text.words import kept_spans

WORDINGS = {  # by strength, with the usual one in the middle
    "cold": ("cool", "warm", "piping"),
    "rude": ("civil", "kind", "lovely"),
    "damn ": ("", "", ""),
    "right now": ("today", "soon", "later"),
    "Send": ("Would you send", "Could you send", "Can you send"),
    "Run": ("Would you run", "Could you run", "Can you run"),
    "bad": ("fair", "dobře", "fine"),  # Windows-1252 has no ř
}
FAILURE = "It is still odd. To use that rewrite anyway, pass --on-fail best."


class ScriptedStyle(ServedStyle):
    """A sentence with "odd" in it fails its checks. Only the first sample heeds the spans to keep."""

    def __init__(self, style, **arguments):
        super().__init__(style, **arguments)
        self.transfer = Lane(lambda requests: [*map(self._rewritten, requests)], 8)
        self.check = Lane(lambda requests: [self._result(request, 0, "not_reached") for request in requests], 8)

    def _beside(self, style):
        return ScriptedStyle(style)

    def _rewritten(self, request):
        best, *others = (self._result(request, sample) for sample in range(min(request.options.samples, 2)))
        return Result(**vars(best) | {"alternatives": tuple(others)})

    def _result(self, request, sample, forced_status=None):
        text, options, edits, sentences = request.text, request.options, [], []
        kept = [] if sample else kept_spans(text, (), options.keep_regex)
        level = int(2 * (0.5 if options.strength is None else options.strength)) - sample
        for sentence in self.retoner.setup_for(request.to).read(text).sentences:
            places = re.finditer("|".join(rf"\b{old}\b" for old in WORDINGS), sentence.text)
            own = [Edit(*at.span(), at[0], WORDINGS[at[0]][level]).shifted(sentence.start) for at in places]
            own = [edit for edit in own if not any(start < edit.end and edit.start < end for start, end in kept)]
            if own and " you " in own[0].new:
                stop = "." * sentence.text.endswith(".")
                own.append(Edit(sentence.end - len(stop), sentence.end, stop, "?"))
            if own:
                status = forced_status or ("not_reached" if "odd" in sentence.text else "changed")
                reason = "It is not in the style." if forced_status else FAILURE
                sentences.append(SentenceResult(sentence.start, sentence.end, status, 0.9, reason))
                edits += own
        status = max((sentence.status for sentence in sentences), default="already")
        fields = {"edits": tuple(edits), "sentences": tuple(sentences)}
        misfit = self.retoner.setup_for(request.to).language.misfit(text)
        output = apply_edits(text, edits)
        return Result(
            text, request.to, output, status, request.row, sample, warnings=(misfit,) * bool(misfit), **fields
        )


def scripted_styles():
    sentiment = ScriptedStyle(Style())
    return {"sentiment": sentiment, **sentiment.tones()}
