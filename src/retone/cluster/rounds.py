"""Handing batches to Ray Data, and putting the answers back in order."""

from __future__ import annotations

import gc
import logging
import pickle
import sys
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from retone.cluster.connection import connected
from retone.cluster.parcels import Parcel
from retone.cluster.pool import Pool
from retone.cluster.worker import Assignment, Batch, Worker
from retone.errors import RetoneError
from retone.failures import failed
from retone.results import Result

# Ray Data takes a finite list, so a huge file goes in rounds, and each round starts its workers afresh.
_ROUND_BATCHES_PER_WORKER = 2000
_ROUND_BYTES = 2**30
_RETRIES = 2  # Ray's own default is no limit, under which a batch that always kills its worker never ends
_IN_FLIGHT_PER_WORKER = 4  # how many batches a worker may have been given when it died
_KILLED = "Its batch killed each Ray worker that took it. If they lack memory, lower --ray-workers."

log = logging.getLogger("retone")


def answer_on_ray(
    assignment: Assignment, batches: Iterable[Batch], address: str, workers: int | None = None
) -> Generator[list[Result]]:
    """`answer` for each batch, in order. `address` is a running cluster's, or "local" to start one."""
    with connected(address) as ray:
        for module in _users_modules():
            ray.cloudpickle.register_pickle_by_value(module)
        parcels = {name: Parcel.of(folder, ray) for name, folder in assignment.folders.items()}
        idle_cpus = ray.available_resources().get("CPU", 0)  # other jobs may hold the rest

        def fit() -> Pool:
            nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
            return Pool.fitting(nodes, idle_cpus, assignment.arguments.get("device", "auto"), workers)

        numbered = enumerate(batches)
        while waiting := _next_round(numbered, fit().size):
            yield from _in_order(_answered(ray, waiting, fit, (assignment, parcels)), first=min(waiting))


def _users_modules() -> list[Any]:
    """Modules imported from the working folder, as for `--style module:object`. A worker may not have them."""
    files = {module: vars(module).get("__file__") for name, module in [*sys.modules.items()] if name != "__main__"}
    return [module for module, file in files.items() if isinstance(file, str) and Path(file).parent == Path.cwd()]


def _next_round(numbered: Iterator[tuple[int, Batch]], workers: int) -> dict[int, bytes]:
    waiting, size = {}, 0
    for index, batch in numbered:
        waiting[index] = pickle.dumps(batch)
        size += len(waiting[index])
        if len(waiting) >= _ROUND_BATCHES_PER_WORKER * workers or size >= _ROUND_BYTES:
            break
    return waiting


def _answered(
    ray: Any, waiting: dict[int, bytes], fit: Callable[[], Pool], worker_arguments: tuple[Any, ...]
) -> Iterator[tuple[int, bytes]]:
    """Each waiting batch's answer, once, in the order that they come."""
    suspects: list[int] = []  # after workers have died, the batches that they may have held are each run alone
    while waiting:
        pool, alone = fit(), suspects.pop(0) if suspects else None
        try:
            own = waiting if alone is None else {alone: waiting[alone]}
            with closing(_map(ray, own, pool, worker_arguments)) as answers:
                for index, answered in answers:
                    if waiting.pop(index, None):
                        yield index, answered
                    # Restart the round: a lost node's batches would otherwise wait for it to end, blocking the output.
                    if fit().capacity < pool.capacity:
                        log.warning("The Ray cluster has lost a node. Going on with the others.")
                        break
        except (ray.exceptions.RayActorError, ray.exceptions.OutOfMemoryError):
            suspects = [*waiting][: _IN_FLIGHT_PER_WORKER * pool.size] if alone is None else []
            if alone is not None:
                batch = pickle.loads(waiting.pop(alone))
                errors = [r if isinstance(r, Result) else failed(r, _KILLED, retryable=True) for r in batch]
                yield alone, pickle.dumps(errors)
        gc.collect()  # a failed round's traceback holds a worker, and with it a core that the next round waits for


def _map(
    ray: Any, waiting: Mapping[int, bytes], pool: Pool, worker_arguments: tuple[Any, ...]
) -> Generator[tuple[int, bytes]]:
    # A block is one of the driver's batches, so each row has the same neighbours as it would in one process.
    items = [{"index": index, "batch": batch} for index, batch in waiting.items()]
    answered = ray.data.from_items(items, override_num_blocks=len(items)).map_batches(
        Worker,
        fn_constructor_args=worker_arguments,
        compute=ray.data.ActorPoolStrategy(size=min(pool.size, len(items))),
        batch_size=None,
        batch_format="pyarrow",
        num_cpus=pool.cpus,
        num_gpus=pool.gpus,
        max_restarts=_RETRIES,
        max_task_retries=_RETRIES,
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
