"""A causal language model as a writer: how each token is spelt, and the odds of the next one."""

from __future__ import annotations

from functools import cached_property

from retone.models.causal import CausalLM
from retone.models.runtime import Runtime
from retone.models.shared import shared


class Decoder:
    def __init__(self, name: str, runtime: Runtime) -> None:
        self.lm = shared(CausalLM, name, runtime)
        self.name, self.tokens = name, self.lm.tokens

    @cached_property
    def spellings(self) -> list[str]:
        """What each token adds to a text, with any space before it. Empty for markers and for parts of a character."""
        tokenizer, size = self.tokens.tokenizer, len(self.lm.output_weight)
        anchor = self.tokens.encode(["a"], special=False)[0]  # SentencePiece drops the space of a text's first token
        rows = [anchor, *([*anchor, token] for token in range(min(size, len(tokenizer))))]
        backend = getattr(tokenizer, "backend_tokenizer", None)
        lead, *texts = backend.decode_batch(rows, False) if backend else tokenizer.batch_decode(rows)
        markers = {*tokenizer.all_special_ids, *tokenizer.added_tokens_decoder}
        found = ["" if token in markers or "\ufffd" in text else text[len(lead) :] for token, text in enumerate(texts)]
        return found + [""] * (size - len(found))
