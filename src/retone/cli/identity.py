"""The settings and inputs that must match for a command to resume a stopped run.

They include only what the user chose, with no defaults or release number, so that a later release can finish the run.
The device and Ray settings are left out too, so that the run can be resumed on other hardware.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

from retone.cli.destination import wanted_statuses
from retone.cli.inputs import Inputs
from retone.cli.job import Job
from retone.cli.loading import styles_of
from retone.files.fingerprint import checksum, folder_files
from retone.settings import Settings
from retone.settings.presets import built_in_models, read_toml


def identity_of(job: Job, inputs: Inputs, input_checksum: str, folders: Mapping[str, Path]) -> dict[str, Any]:
    run = job.run
    return {
        "task": job.task,
        "input": list(job.texts) or input_checksum,
        "reading": _chosen(job.reading),
        "column": inputs.column,
        "to": inputs.to or {"column": inputs.to_column},
        "limit": inputs.limit,
        "only": sorted(wanted_statuses(job.files.only)) if job.files.only else [],
        "language": job.style.language,
        "precision": run.precision,
        "style": [_chosen(style) for style in styles_of(job.style)],
        "lm": job.lm,
        "models": {name: checksum(folder_files(path), path) for name, path in folders.items()},
        "preset": read_toml(Path(run.preset)) if run.preset.endswith(".toml") else run.preset,
        "config": read_toml(run.config) if run.config else {},
        "options": job.options.model_dump(mode="json", exclude_defaults=True),
        **({"paragraphs": True} if inputs.table.document else {}),
        **({"drafters": list(job.drafters)} if job.drafters else {}),
        **({"drafter_model": job.drafter_model} if job.drafter_model else {}),
        **({"context_column": inputs.context_column} if inputs.context_column else {}),
    }


def hub_models(job: Job, settings: Settings) -> dict[str, str | None]:
    """The names that may be hub models, each with its revision. A later release may update the built-in ones."""
    styles = job.style.styles or []
    named = {*settings.models.model_dump().values(), *settings.drafters, job.lm, job.options.verify, *styles}
    return {name: job.style.revision if [name] == styles[:1] else None for name in named - built_in_models() if name}


def _chosen(values: Any) -> dict[str, Any]:
    """A dataclass's non-default fields. A guide is identified by name only, so users can fix its code and resume."""
    named = (field for field in fields(values) if field.name != "guide")
    return {field.name: value for field in named if (value := getattr(values, field.name)) != field.default}
