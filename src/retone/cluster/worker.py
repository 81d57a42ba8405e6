"""What runs on each node: the driver's job, with the models where that node holds them."""

from __future__ import annotations

import os
import pickle
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from retone.cluster.parcels import Parcel
from retone.errors import RetoneError
from retone.files.fingerprint import model_folders
from retone.results import Result
from retone.settings.schema import is_url

if TYPE_CHECKING:
    from retone.api import Retoner
    from retone.settings import Options, Request

Batch: TypeAlias = "list[Request | Result]"  # a row that could not be read is already its own result
RunBatch: TypeAlias = "Callable[[Retoner, list[Request]], Iterable[Result]]"


def answer(work: RunBatch, retoner: Retoner, batch: Batch) -> list[Result]:
    """One result for each item of the batch."""
    results = iter(work(retoner, [item for item in batch if not isinstance(item, Result)]))
    return [item if isinstance(item, Result) else next(results) for item in batch]


@dataclass(frozen=True)
class Assignment:
    """What a worker needs to do the driver's job, without the driver's disk."""

    build: Callable[..., Retoner]
    arguments: Mapping[str, Any]
    work: RunBatch
    folders: Mapping[str, Path]  # the driver's local model folders, keyed by their names in the settings
    # The driver's keys, by environment variable. They travel here because Ray writes a `runtime_env` to its logs.
    keys: Mapping[str, str] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, retoner: Retoner, arguments: Mapping[str, Any], options: Options, work: RunBatch) -> Assignment:
        """From a `Retoner` and the keyword arguments that made it."""
        settings = retoner.settings.model_dump(mode="json")
        settings["generate"] = retoner.generation_settings.model_dump(mode="json")
        names = model_folders(
            [[style.model for style in retoner.styles if style.guide is None], settings, options.verify]
        )
        # The dumped settings already include the language model and the drafters, so those arguments are dropped.
        arguments = {name: value for name, value in arguments.items() if name != "drafters"}
        resolved = {**arguments, "style": retoner.styles, "preset": "default", "config": settings, "lm": None}
        needed = ["HF_TOKEN", *["RETONE_DRAFTER_KEY"] * any(map(is_url, retoner.settings.drafters))]
        keys = {name: os.environ[name] for name in needed if name in os.environ}
        return cls(type(retoner), resolved, work, {name: Path(name).expanduser() for name in names}, keys)


class Worker:
    """The function from a batch to a batch that Ray runs."""

    def __init__(self, assignment: Assignment, parcels: Mapping[str, Parcel]) -> None:
        self._assignment = assignment
        os.environ.update(assignment.keys)
        self._places = {name: str(parcel.unpack()) for name, parcel in parcels.items()}
        self._retoner: Retoner | None = None

    def __call__(self, block: Any) -> Any:
        answers = ((item, self._answer(pickle.loads(item["batch"]))) for item in block.to_pylist())
        return block.from_pylist([item | {"batch": pickle.dumps(answered)} for item, answered in answers])

    def _answer(self, batch: Batch) -> list[Result] | RetoneError:
        """Return a `RetoneError` rather than raise it, because Ray would wrap it in pages of traceback."""
        try:
            if self._retoner is None:
                self._retoner = self._build()
            results = answer(self._assignment.work, self._retoner, [self._local_request(item) for item in batch])
        except RetoneError as error:
            return error
        return [_with_given_names(result, {place: name for name, place in self._places.items()}) for result in results]

    def _build(self) -> Retoner:
        arguments = dict(self._assignment.arguments)
        arguments["style"] = [
            replace(style, model=_with_local_paths(style.model, self._places)) for style in arguments["style"]
        ]
        arguments["config"] = _with_local_paths(arguments["config"], self._places)
        return self._assignment.build(**arguments)

    def _local_request(self, item: Request | Result) -> Request | Result:
        if isinstance(item, Result) or item.options.verify not in self._places:
            return item
        return replace(item, options=item.options.model_copy(update={"verify": self._places[item.options.verify]}))


def _with_local_paths(value: Any, places: Mapping[str, str]) -> Any:
    """The settings, with each of the driver's folders replaced by the worker's copy of it."""
    if isinstance(value, dict):
        return {key: _with_local_paths(child, places) for key, child in value.items()}
    if isinstance(value, list):
        return [_with_local_paths(child, places) for child in value]
    return places.get(value, value) if isinstance(value, str) else value


def _with_given_names(result: Result, names: Mapping[str, str]) -> Result:
    """The result, with the worker's model paths changed back to the names that the user gave."""
    reason, drafter = result.reason, result.drafter
    for place, name in names.items():
        reason, drafter = (text and text.replace(place, name) for text in (reason, drafter))
    return replace(
        result,
        reason=reason,
        drafter=drafter,
        aims=tuple(replace(aim, style=names.get(aim.style, aim.style)) for aim in result.aims),
        alternatives=tuple(_with_given_names(other, names) for other in result.alternatives),
    )
