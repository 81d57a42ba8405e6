"""A scripted editor, in place of the model. It finds "stupid" and "fool" rude, and doubts "weird" and "odd"."""

import torch

from retone.drafters.local import LocalDrafter
from retone.models.calibration import Calibration
from retone.models.editor import Editor
from retone.models.editor_lines import MARKS
from retone.models.language_model import Marked

DRAFTS = {
    "Fix this stupid bug.": "Fix this bug.",
    "The log is long, and you are a stupid fool.": "The log is long, and you are a fool.",
    "Your stupid patch is late.": "Your patch is early.",
    "How stupid.": "The build is red.",
    "Fix this stupid bug, muy estúpido, today or on any other day.": "Fix this bug, today or on any other day.",
    "It is odd.": "It is early.",
    "Stop this stupid fool talk.": "Stop this fool talk.",
    "Stop this fool talk.": "Stop this talk.",
}
CALIBRATION = Calibration(weights={"critic": 2, "likelihood": 1}, bias=4, given_bias=3, passes_at=0.38)


class Script:
    def __init__(self):
        self.read, self.drafted, self.redrafted = [], [], []

    def verdicts(self, passages, style):
        self.read += [tuple(passage) for passage in passages]
        return torch.tensor([self._verdict(passage[-1]) for passage in passages], dtype=torch.float64)

    def _verdict(self, text):
        no = 0.99 if "stupid" in text or "fool" in text else 0.55 if "weird" in text else 0.4 if "odd" in text else 0.01
        return [0, 0, 0, 1] if text.strip().startswith(("Eres", "muy")) else [no, 1 - no, 0, 0]

    def marks(self, passages, rewrites, style):
        marks = ["meaning" if "early" in rewrite else "good" for rewrite in rewrites]
        return [Marked(1.0, {name: 0.96 if name == mark else 0.01 for name in MARKS}) for mark in marks]

    def draft(self, briefs):
        self.drafted += [brief.sentence.text for brief in briefs]
        return [[DRAFTS.get(brief.sentence.text, "")] for brief in briefs]

    def redraft(self, briefs, blamed, attempt):
        self.redrafted += [brief.sentence.text for brief in briefs]
        return [[] for _ in briefs]


def installed(monkeypatch):
    script = Script()
    for owner, name in [(Editor, "verdicts"), (Editor, "marks"), (LocalDrafter, "draft"), (LocalDrafter, "redraft")]:
        monkeypatch.setattr(owner, name, getattr(script, name))
    lines = {"politeness": {"flags_at": 0.38}}
    monkeypatch.setattr(Editor, "calibration", lambda _, style: CALIBRATION.model_copy(update=lines.get(style, {})))
    return script
