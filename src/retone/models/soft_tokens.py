"""A causal language model's loss as a function of its tokens' embeddings, which MuCoLa differentiates."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from retone.errors import ModelError
from retone.models.agreement import agrees
from retone.models.batching import map_by_length, pad
from retone.models.loading import load_pretrained
from retone.models.meter import METER
from retone.models.runtime import Runtime
from retone.models.tokens import Tokens


class TiedModel:
    """A causal language model whose logits are the products of its final features with its embeddings."""

    def __init__(self, name: str, runtime: Runtime) -> None:
        model, tokenizer = load_pretrained("causal", name)
        self.name, self.device, self.tokens = name, runtime.device, Tokens(tokenizer, model.config)
        body = model.to(self.device).base_model
        self.table: Tensor = model.get_input_embeddings().weight.data  # [vocabulary, width]
        if not torch.equal(self.table, model.get_output_embeddings().weight):
            raise ModelError(f"MuCoLa needs tied input and output embeddings, but those of {name} are separate.")
        ids = torch.arange(5, 13, device=self.device)[None]
        if not agrees(lambda: body(ids).last_hidden_state @ self.table.T, model(ids).logits):
            raise ModelError(f"MuCoLa needs logits that are plain products with the embeddings, and {name}'s are not.")
        self.body = runtime.fast_twin(body)  # the products with the embeddings stay in float32


def loss_gradients(lm: TiedModel, rows: Sequence[Sequence[int]], firsts: Sequence[int]) -> list[tuple[float, Tensor]]:
    """Each row's negative log-likelihood from its position `first` on, and the gradient [tokens, width].

    The gradient covers both uses of a token's embedding: as the model's input, and as the output row for its logit.
    """
    device = lm.device

    def run(batch: list[int]) -> list[tuple[float, Tensor]]:
        with METER.count(2 * len(batch)), torch.inference_mode(False), torch.enable_grad():
            ids, mask = pad([[lm.tokens.start_id, *rows[row]][: lm.tokens.window] for row in batch], 0, device)
            vectors = lm.table[ids].requires_grad_()  # [rows, 1 + tokens, width]
            inputs = vectors.to(lm.body.dtype)
            hidden = lm.body(inputs_embeds=inputs, attention_mask=mask, use_cache=False).last_hidden_state.float()
            starts = torch.tensor([firsts[row] for row in batch], device=device)
            scored = mask[:, 1:].bool() & (torch.arange(ids.shape[1] - 1, device=device) >= starts[:, None])
            hidden, own, tokens = hidden[:, :-1][scored], vectors[:, 1:][scored], ids[:, 1:][scored]
            shift = (hidden * (own - own.detach())).sum(1, keepdim=True)  # zero, but it carries the gradient
            logits = (hidden @ lm.table.T).scatter_add(1, tokens[:, None], shift)
            losses = cross_entropy(logits, tokens, reduction="none")
            gradient = torch.autograd.grad(losses.sum(), vectors)[0][:, 1:].cpu()
        totals = [float(part.sum()) for part in losses.detach().split(scored.sum(1).tolist())]
        return [(total, gradient[i, : len(rows[batch[i]])]) for i, total in enumerate(totals)]

    return map_by_length([len(row) + 1 for row in rows], run, device)
