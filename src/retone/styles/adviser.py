"""A second opinion on sentiment, for the word search: how a masked LM completes "I am very ..." after the text.

The model was never fitted on labels, so a rewrite that only fools the classifier does not fool it too.
"""

from __future__ import annotations

import torch

from retone.errors import UsageError
from retone.models.masked import MaskedLM
from retone.models.memo import Memo
from retone.styles.aims import Aim
from retone.text.tidy import tidied

_ANSWERS = {  # any other label is its own answer
    "negative": ("disappointed", "unhappy", "frustrated", "annoyed"),
    "positive": ("happy", "pleased", "impressed", "satisfied"),
}
_OFFSETS = {"negative": 1.6}  # added to a label's logit, since the model leans toward the positive answers


def adviser_margins(model: MaskedLM, aim: Aim) -> Memo[str, float]:
    labels = aim.labelling.labels
    answers = [torch.tensor([_token(model, word) for word in _ANSWERS.get(label, [label])]) for label in labels]
    offsets = torch.tensor([_OFFSETS.get(label, 0.0) for label in labels])

    def margins(texts: list[str]) -> list[float]:
        rows = model.around([(f"{tidied(text)} I am very ", ".") for text in texts])
        logits = [[model.logits_of(row, tokens).logsumexp(0) for tokens in answers] for row in model.features(rows)]
        return aim.margin(torch.tensor(logits) + offsets).tolist()

    return Memo(margins)


def _token(model: MaskedLM, word: str) -> int:
    ids = model.tokens.encode([f" {word}"], special=False)[0]
    if len(ids) != 1:
        raise UsageError(f"The adviser cannot answer {word!r}, which is not one token of {model.name}.")
    return ids[0]
