"""Fitting an editor, which is a LoRA adapter in PEFT's format, on batches of lessons."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path

import peft
import torch
from peft.helpers import disable_input_dtype_casting
from torch import Tensor, nn

from retone.models import int8
from retone.models.editor_lines import PREAMBLE
from retone.models.language_model import Row
from retone.models.loading import load_pretrained
from retone.models.tokens import Tokens
from retone.training.int8_layers import quantise
from retone.training.lessons import Lesson, beginnings

RANK = 16
_ADAPTED = ["q_proj", "k_proj", "v_proj", "o_proj", "gate_proj", "up_proj", "down_proj"]
_STEPS_A_CHECKPOINT = 10


class Pupil:
    """A base model with the adapter in the folder `start`, or else with a new one of this `rank`.

    The layers from `first_layer` up are fitted, which spares the rest their backward pass. A number under 1 is a share
    of the model's depth.
    """

    def __init__(
        self,
        name: str,
        revision: str | None,
        start: Path | None = None,
        *,
        rank: int = RANK,
        first_layer: float = 1 / 3,
        gpu: bool = False,
    ) -> None:
        # On a CPU, plain attention in bfloat16 is twice as fast as the fused kernel.
        base, self._tokenizer = load_pretrained(
            "causal", name, revision=revision, dtype=torch.bfloat16, attn_implementation="eager"
        )
        depth = base.config.num_hidden_layers
        first = int(first_layer * depth if first_layer < 1 else first_layer)
        if start:
            model = peft.PeftModel.from_pretrained(base, start, is_trainable=True)
            base.model.layers[:first].requires_grad_(False)
        else:
            upper = list(range(first, depth))
            config = peft.LoraConfig(r=rank, lora_alpha=rank, target_modules=_ADAPTED, layers_to_transform=upper)
            model = peft.get_peft_model(base, config)
        model.active_peft_config.base_model_name_or_path, model.active_peft_config.revision = name, revision
        if gpu:
            model.to("cuda")
        elif int8.available():
            quantise(base)
        self._model = model.float()
        self._preamble = (Tokens(self._tokenizer, base.config).start_id, *self.encode(PREAMBLE))

    def encode(self, text: str) -> Row:
        return tuple(self._tokenizer.encode(text, add_special_tokens=False))

    def fit(
        self,
        steps: Sequence[Lesson],
        learning_rate: float,
        checkpoint: Path,
        on_step: Callable[[int, float], None],
        processes: int = 1,
    ) -> None:
        """Go on from the checkpoint, if there is one. `on_step` is given each step's number and loss.

        Several processes take the steps in turn, and update one shared copy of the weights without waiting. Only the
        first of them calls `on_step`.
        """
        weights = nn.ParameterList(weight for weight in self._model.parameters() if weight.requires_grad)
        if processes > 1:
            weights.share_memory()
        optimizer = torch.optim.AdamW(weights, betas=(0.9, 0.98), weight_decay=0.01, fused=True)
        done = 0
        checkpoint.parent.mkdir(parents=True, exist_ok=True)
        if checkpoint.exists():
            done, *states = torch.load(checkpoint, map_location="cpu")
            weights.load_state_dict(states[0])
            optimizer.load_state_dict(states[1])

        def take_steps(turn: int) -> None:
            for taken, step in enumerate(range(done + 1 + turn, len(steps) + 1, processes), start=1):
                optimizer.param_groups[0]["lr"] = learning_rate * min(step / 10, 1, 1.6 * (1.01 - step / len(steps)))
                loss = self.loss(steps[step - 1])
                loss.backward()
                nn.utils.clip_grad_norm_(weights, 1.0)
                optimizer.step()
                optimizer.zero_grad()
                if turn > 0:
                    continue
                if taken % _STEPS_A_CHECKPOINT == 0 or step == len(steps):
                    torch.save((step, weights.state_dict(), optimizer.state_dict()), checkpoint.with_suffix(".new"))
                    checkpoint.with_suffix(".new").replace(checkpoint)
                on_step(step, loss.item())

        if processes == 1:
            take_steps(0)
        else:
            torch.multiprocessing.start_processes(take_steps, nprocs=processes, start_method="fork")  # type: ignore[attr-defined,no-untyped-call]

    def save(self, folder: Path) -> None:
        for name, weight in self._model.named_parameters():
            if "lora_" in name:
                weight.data = weight.data.half()
        self._model.save_pretrained(folder, save_embedding_layers=False)
        (folder / "README.md").unlink()  # an empty model card

    def loss(self, batch: Lesson) -> Tensor:
        """The batch goes through the model as one tree of tokens."""
        model, device = self._model, self._model.device
        batch = {(self._preamble + row, token): weight for (row, token), weight in batch.items()}
        nodes = {row: node for node, row in enumerate(beginnings(batch))}
        visible = torch.eye(len(nodes), dtype=torch.bool)
        for row, node in nodes.items():
            visible[node] |= visible[nodes.get(row[:-1], node)]
        tokens, positions, asked, answers, weights = (
            torch.tensor(values, device=device)
            for values in (
                [[row[-1] for row in nodes]],
                [[len(row) - 1 for row in nodes]],
                [nodes[row] for row, _ in batch],
                [token for _, token in batch],
                list(batch.values()),
            )
        )
        mask = torch.where(visible, 0.0, -1e9)[None, None].to(device)
        has_bfloat16 = device.type == "cuda" or torch.cpu._is_avx512_bf16_supported()
        uncast = disable_input_dtype_casting(model)
        with torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16), uncast:
            found = model(tokens, attention_mask=mask, position_ids=positions, logits_to_keep=asked, use_cache=False)
        return nn.functional.cross_entropy(found.logits[0].float(), answers, reduction="none") @ weights / weights.sum()
