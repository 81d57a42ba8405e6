"""A `Retoner` with no models, so that runs are tested without torch. As a script, it is `retone` with this in place."""

import os
import random
import time

import retone
from retone.cli import console, main
from retone.errors import UsageError
from retone.results import Edit, Result, TraceStep, apply_edits
from retone.settings import Settings

LABELS = ("negative", "neutral", "positive")


class StubRetoner:
    """Replaces "cold" with the aim's name. Like a real one, its probability depends on seed, row and batch."""

    def __init__(self, style, **arguments):
        self.styles, self.arguments = tuple(style), arguments
        self.settings = self.generation_settings = Settings.of(batch_size=4)

    def check_aim(self, to, verify=None):
        if isinstance(to, str) and to.lower() not in (*LABELS, "others"):
            raise UsageError(f"Unknown label {to!r}. The labels are {', '.join(LABELS)}.")

    def run(self, requests):
        time.sleep(float(os.environ.get("STUB_SECONDS_A_BATCH", 0)))
        for request in requests:
            if request.text == "poison":
                os._exit(9)
            try:
                self.check_aim(request.to)
            except UsageError as error:
                yield Result(request.text, request.to, request.text, "error", request.row, error=str(error))
                continue
            first, *others = LABELS[1:] if request.to == "others" else ["".join(request.to).lower()]
            alternatives = tuple(self.rewrite(request, target, requests[0].row) for target in others)
            yield self.rewrite(request, first, requests[0].row, alternatives)

    def rewrite(self, request, target, batch, alternatives=()):
        text, options = request.text, request.options
        start = text.find("cold")
        edits = (Edit(start, start + 4, "cold", target),) if start >= 0 else ()
        status = "changed" if edits else "already" if target in text else "not_reached" if text else "skipped"
        return Result(
            text,
            target,
            apply_edits(text, edits),
            status,
            request.row,
            probability_after=random.Random(f"{options.seed} {request.row} {batch}").random(),
            edits=edits,
            reason="nothing is cold" if status == "not_reached" else None,
            explanation=tuple({"classifier": -3.0} for _ in edits if options.explain),
            alternatives=alternatives,
            trace=(TraceStep(0, 0, 0, text, 1.0, {"classifier": 1.0}, 0.1, True, 1),) if options.trace else (),
        )


if __name__ == "__main__":
    retone.Retoner, console.SECONDS_BEFORE_A_SIGN = StubRetoner, 600
    main()
