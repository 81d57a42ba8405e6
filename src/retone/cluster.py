"""Batches of requests through a pool of Ray actors, each with its own copy of the models.

Ray schedules the batches and retries those of a worker that dies. This module gets the models to the workers, and puts
the answers back in order.
"""

from __future__ import annotations

import logging
import math
import os
import pickle
import shutil
import tempfile
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias
from unittest import mock

import platformdirs

from retone.errors import RetoneError, UsageError
from retone.files.fingerprint import checksum, folder_files, model_folders
from retone.results import Result

if TYPE_CHECKING:
    from retone.api import Retoner
    from retone.settings import Options, Request

Batch: TypeAlias = "list[Request | Result]"  # a row that could not be read is already its own result
Work: TypeAlias = "Callable[[Retoner, list[Request]], Iterable[Result]]"

# Ray Data takes a finite list, so a huge file goes in rounds, and each round starts its workers afresh.
_ROUND_BATCHES_A_WORKER = 2000
_ROUND_BYTES = 2**30
_WORKER_MEMORY_BYTES = 3 * 2**30
_CHUNK_BYTES = 64 * 2**20
log = logging.getLogger("retone")


def answer(work: Work, retoner: Retoner, batch: Batch) -> list[Result]:
    """One result for each item of the batch."""
    results = iter(work(retoner, [item for item in batch if not isinstance(item, Result)]))
    return [item if isinstance(item, Result) else next(results) for item in batch]


@dataclass(frozen=True)
class Recipe:
    """What a worker needs to do the driver's job, without the driver's disk."""

    build: Callable[..., Retoner]
    arguments: Mapping[str, Any]
    work: Work
    folders: Mapping[str, Path]  # the models that are folders here, by the name that the settings use

    @classmethod
    def of(cls, retoner: Retoner, arguments: Mapping[str, Any], options: Options, work: Work) -> Recipe:
        """From a `Retoner` and the keyword arguments that made it."""
        settings = retoner.settings.model_dump(mode="json")
        settings["generate"] = retoner.generation_settings.model_dump(mode="json")
        names = model_folders([[style.model for style in retoner.styles], settings, options.verify])
        # The config sets every key, the language model's included.
        resolved = {**arguments, "style": retoner.styles, "preset": "default", "config": settings, "lm": None}
        return cls(type(retoner), resolved, work, {name: Path(name).expanduser() for name in names})


def answer_on_ray(
    recipe: Recipe, batches: Iterable[Batch], address: str, workers: int | None = None
) -> Generator[list[Result]]:
    """`answer` for each batch, in order. `address` is a running cluster's, or "local" to start one."""
    with _connected(address) as ray:
        parcels = {name: _Parcel.of(folder, ray) for name, folder in recipe.folders.items()}

        def fit() -> _Pool:
            return _Pool.fitting(ray.cluster_resources(), recipe.arguments.get("device", "auto"), workers)

        numbered = enumerate(batches)
        while waiting := _next_round(numbered, fit().size):
            yield from _in_order(_answered(ray, waiting, fit, (recipe, parcels)), first=min(waiting))


def _next_round(numbered: Iterator[tuple[int, Batch]], workers: int) -> dict[int, bytes]:
    waiting, size = {}, 0
    for index, batch in numbered:
        waiting[index] = pickle.dumps(batch)
        size += len(waiting[index])
        if len(waiting) >= _ROUND_BATCHES_A_WORKER * workers or size >= _ROUND_BYTES:
            break
    return waiting


def _answered(
    ray: Any, waiting: dict[int, bytes], fit: Callable[[], _Pool], worker_arguments: tuple[Any, ...]
) -> Iterator[tuple[int, bytes]]:
    """Each waiting batch's answer, once, in the order that they come."""
    while waiting:
        pool = fit()
        with closing(_map(ray, waiting, pool, worker_arguments)) as answers:
            for index, answered in answers:
                if waiting.pop(index, None):
                    yield index, answered
                # A lost node's batches would wait for room that only the round's end frees, and hold up all the rest.
                if fit().capacity < pool.capacity:
                    log.warning("The Ray cluster has lost a node. Going on with the others.")
                    break


def _map(
    ray: Any, waiting: Mapping[int, bytes], pool: _Pool, worker_arguments: tuple[Any, ...]
) -> Generator[tuple[int, bytes]]:
    # A block is one of the driver's batches, so each row has the same neighbours as it would in one process.
    items = [{"index": index, "batch": batch} for index, batch in waiting.items()]
    answered = ray.data.from_items(items, override_num_blocks=len(items)).map_batches(
        _Worker,
        fn_constructor_args=worker_arguments,
        compute=ray.data.ActorPoolStrategy(size=min(pool.size, len(items))),
        batch_size=None,
        batch_format="pyarrow",
        num_cpus=pool.cpus,
        num_gpus=pool.gpus,
    )
    for block in answered.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0):
        yield from ((item["index"], item["batch"]) for item in block.to_pylist())


def _in_order(answers: Iterable[tuple[int, bytes]], first: int) -> Iterator[list[Result]]:
    early: dict[int, list[Result]] = {}
    due = first
    for index, packed in answers:
        answered = pickle.loads(packed)
        if isinstance(answered, RetoneError):
            raise answered
        early[index] = answered
        while due in early:
            yield early.pop(due)
            due += 1


class _Worker:
    """The function from a batch to a batch that Ray runs."""

    def __init__(self, recipe: Recipe, parcels: Mapping[str, _Parcel]) -> None:
        self._recipe = recipe
        self._places = {name: str(parcel.unpack()) for name, parcel in parcels.items()}
        self._retoner: Retoner | None = None

    def __call__(self, block: Any) -> Any:
        items = [
            item | {"batch": pickle.dumps(self._answer(pickle.loads(item["batch"])))} for item in block.to_pylist()
        ]
        return block.from_pylist(items)

    def _answer(self, batch: Batch) -> list[Result] | RetoneError:
        """A user's error is returned, since Ray would wrap a raised one in pages of traceback."""
        try:
            if self._retoner is None:
                self._retoner = self._build()
            results = answer(self._recipe.work, self._retoner, [self._moved_request(item) for item in batch])
        except RetoneError as error:
            return error
        return [_renamed(result, {place: name for name, place in self._places.items()}) for result in results]

    def _build(self) -> Retoner:
        arguments = dict(self._recipe.arguments)
        arguments["style"] = [replace(style, model=_moved(style.model, self._places)) for style in arguments["style"]]
        arguments["config"] = _moved(arguments["config"], self._places)
        return self._recipe.build(**arguments)

    def _moved_request(self, item: Request | Result) -> Request | Result:
        if isinstance(item, Result) or item.options.verify not in self._places:
            return item
        return replace(item, options=item.options.model_copy(update={"verify": self._places[item.options.verify]}))


def _moved(value: Any, places: Mapping[str, str]) -> Any:
    """The settings, with the worker's place for each of the driver's folders."""
    if isinstance(value, dict):
        return {key: _moved(child, places) for key, child in value.items()}
    if isinstance(value, list):
        return [_moved(child, places) for child in value]
    return places.get(value, value) if isinstance(value, str) else value


def _renamed(result: Result, names: Mapping[str, str]) -> Result:
    """The result, naming each model as the user did."""
    reason = result.reason
    for place, name in names.items():
        reason = reason and reason.replace(place, name)
    return replace(
        result,
        reason=reason,
        aims=tuple(replace(aim, style=names.get(aim.style, aim.style)) for aim in result.aims),
        alternatives=tuple(_renamed(other, names) for other in result.alternatives),
    )


@dataclass(frozen=True)
class _Parcel:
    """A folder in Ray's object store."""

    checksum: str
    chunks: Mapping[str, list[Any]]  # each file's object references, by its path in the folder

    @classmethod
    def of(cls, folder: Path, ray: Any) -> _Parcel:
        files = folder_files(folder)
        chunks: dict[str, list[Any]] = {}
        for path in files:
            references = chunks[path.relative_to(folder).as_posix()] = []
            with path.open("rb") as file:
                while chunk := file.read(_CHUNK_BYTES):
                    references.append(ray.put(chunk))
        return cls(checksum(files, folder), chunks)

    def unpack(self) -> Path:
        """Into this node's cache, once for all its workers."""
        import ray

        folder = platformdirs.user_cache_path("retone") / "shipped" / self.checksum[:32]
        if not folder.is_dir():
            folder.parent.mkdir(parents=True, exist_ok=True)
            draft = Path(tempfile.mkdtemp(dir=folder.parent))
            for name, references in self.chunks.items():
                (draft / name).parent.mkdir(parents=True, exist_ok=True)
                with (draft / name).open("wb") as file:
                    file.writelines(ray.get(reference) for reference in references)
            try:
                draft.rename(folder)
            except OSError:  # another worker was first
                shutil.rmtree(draft)
        return folder


@dataclass(frozen=True)
class _Pool:
    size: int
    cpus: float  # for each worker
    gpus: float
    capacity: float  # the cluster's CPUs and GPUs when the pool was sized

    @classmethod
    def fitting(cls, resources: Mapping[str, float], device: str, size: int | None) -> _Pool:
        """By default a worker for each GPU; with none, for each CPU, as far as memory allows."""
        cpus = resources.get("CPU", 0)
        gpus = resources.get("GPU", 0) if device in ("auto", "cuda") else 0
        if not cpus or (device == "cuda" and not gpus):
            raise UsageError(f"The Ray cluster has no {'GPU' if cpus else 'CPU'} to offer. Add a node that has one.")
        size = size or max(1, int(gpus or min(cpus, resources.get("memory", 0) // _WORKER_MEMORY_BYTES)))
        return cls(size, _share(cpus, size), _share(gpus, size), cpus + gpus)


def _share(total: float, workers: int) -> float:
    """One unit each, or a fraction that packs evenly into a unit when there are more workers than units."""
    return 1000 // math.ceil(workers / total) / 1000 if total else 0


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    if address.startswith("ray://"):
        raise UsageError("Ray Data does not run over ray://. Run retone on one of the cluster's nodes with --ray auto.")
    ray = import_ray(local=address == "local")
    quiet = {"logging_level": logging.ERROR, "log_to_driver": False}
    try:
        if address == "local":
            with without_api_server():
                ray.init("local", include_dashboard=False, **quiet)
        else:
            ray.init(address, **quiet)
    except (ConnectionError, ValueError, RuntimeError) as error:
        raise UsageError(f"Cannot reach a Ray cluster at {address!r}: {error}") from error
    try:
        context = ray.data.DataContext.get_current()
        context.enable_progress_bars = context.print_on_execution_start = False
        logging.getLogger("ray.data").setLevel(logging.ERROR)
        yield ray
    except ray.exceptions.RayError as error:
        cause = str(error).strip().splitlines()[-1]
        raise RetoneError(f"A Ray worker failed: {cause}. Every node needs the same retone installed.") from error
    finally:
        ray.shutdown()


def import_ray(*, local: bool) -> Any:
    """Import Ray with the settings that it reads then. A `local` one stays on loopback and reports no usage."""
    os.environ.setdefault("RAY_ENABLE_UV_RUN_RUNTIME_ENV", "0")  # under `uv run`, Ray would upload the current folder
    os.environ.setdefault("RAY_BACKEND_LOG_LEVEL", "fatal")  # its C++ core warns of what cannot happen here
    if local:
        os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # despite its name, Ray's switch for loopback only
    try:
        import ray
        import ray.data
    except ImportError as error:
        raise UsageError('--ray needs Ray. In the retone folder, run: pip install ".[ray]"') from error
    return ray


@contextmanager
def without_api_server() -> Iterator[None]:
    """Keep a head node that starts in this block from starting Ray's API server.

    Even with the dashboard and usage reporting off, that process asks the cloud providers' metadata addresses where it
    is running, and Ray has no setting against it. Ray Data does not need the process.
    """
    with mock.patch("ray._private.node.Node.start_api_server"):
        yield
