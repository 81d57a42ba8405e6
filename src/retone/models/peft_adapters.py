"""A user's LoRA adapter, merged into the model that it was fitted on."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from safetensors import safe_open

from retone.errors import ModelError
from retone.models.editors import ADAPTER_CONFIG, ADAPTER_WEIGHTS, PEFT_PREFIX
from retone.models.locating import CONFIG, locate, model_file


@dataclass(frozen=True)
class PeftAdapter:
    folder: Path
    base: str
    base_revision: str | None
    whole_layers: dict[str, list[int]]  # shapes of the weights it replaces outright, such as a classifier's head

    @classmethod
    def find(cls, name: str, revision: str | None) -> PeftAdapter:
        config, weights = (model_file(name, file, revision) for file in (ADAPTER_CONFIG, ADAPTER_WEIGHTS))
        if config is None or weights is None:
            raise ModelError(f"The adapter {name} has no {ADAPTER_WEIGHTS}, and retone opens no pickle. Save it again.")
        settings = json.loads(config.read_bytes())
        if not (base := settings.get("base_model_name_or_path")):
            raise ModelError(f"{config} names no base_model_name_or_path.")
        with safe_open(weights, "pt") as file:
            shapes = {key.removeprefix(PEFT_PREFIX): file.get_slice(key).get_shape() for key in file.keys()}  # noqa: SIM118
        whole = {key: shape for key, shape in shapes.items() if "lora_" not in key}
        return cls(config.parent, locate(base, settings.get("revision")), settings.get("revision"), whole)

    def labels(self) -> dict[str, Any]:
        """Label settings for the base model, from a config saved with the adapter or else from the head's size."""
        if (self.folder / CONFIG).is_file():
            saved = json.loads((self.folder / CONFIG).read_bytes())
            if "id2label" in saved:
                names = {int(index): label for index, label in saved["id2label"].items()}
                return {"id2label": names, "problem_type": saved.get("problem_type")}
        return {"num_labels": min(shape[0] for shape in self.whole_layers.values())} if self.whole_layers else {}

    def merged_into(self, model: Any) -> Any:
        from peft import PeftModel  # slow to import

        return PeftModel.from_pretrained(model, str(self.folder)).merge_and_unload()
