"""A causal language model's loss as a function of its tokens' embeddings."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from retone.errors import ModelError
from retone.models.batching import map_by_length, pad
from retone.models.causal import CausalLM
from retone.models.meter import METER


def tied_embeddings(lm: CausalLM) -> Tensor:
    """[vocabulary, width]: the embedding table, which the model must share between its input and output layers."""
    table: Tensor = lm.body.get_input_embeddings().weight.data
    if not torch.equal(table, lm.output_weight):
        raise ModelError(f"MuCoLa needs tied input and output embeddings, but those of {lm.name} are separate.")
    if not lm.bare_head:
        raise ModelError(f"MuCoLa needs logits that are plain products with the embeddings, and {lm.name}'s are not.")
    return table


def loss_gradients(lm: CausalLM, rows: Sequence[Sequence[int]], firsts: Sequence[int]) -> list[tuple[float, Tensor]]:
    """Each row's negative log-likelihood from its position `first` on, and the gradient [tokens, width].

    The gradient covers both uses of a token's embedding: as the model's input, and as the output row for its logit.
    """
    device = lm.runtime.device

    def run(batch: list[int]) -> list[tuple[float, Tensor]]:
        with METER.count(2 * len(batch)), torch.inference_mode(False), torch.enable_grad():
            ids, mask = pad([[lm.start_id, *rows[row]][: lm.tokens.window] for row in batch], 0, device)
            vectors = lm.output_weight[ids].requires_grad_()  # [rows, 1 + tokens, width]
            hidden = lm.body(inputs_embeds=vectors, attention_mask=mask, use_cache=False).last_hidden_state
            starts = torch.tensor([firsts[row] for row in batch], device=device)
            scored = mask[:, 1:].bool() & (torch.arange(ids.shape[1] - 1, device=device) >= starts[:, None])
            hidden, own, tokens = hidden[:, :-1][scored], vectors[:, 1:][scored], ids[:, 1:][scored]
            shift = (hidden * (own - own.detach())).sum(1, keepdim=True)  # zero, but it carries the gradient
            losses = cross_entropy(lm.logits(hidden).scatter_add(1, tokens[:, None], shift), tokens, reduction="none")
            gradient = torch.autograd.grad(losses.sum(), vectors)[0][:, 1:].cpu()
        totals = [float(part.sum()) for part in losses.detach().split(scored.sum(1).tolist())]
        return [(total, gradient[i, : len(rows[batch[i]])]) for i, total in enumerate(totals)]

    return map_by_length([len(row) + 1 for row in rows], run, device)
