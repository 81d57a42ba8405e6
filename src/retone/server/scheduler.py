"""One thread for all model work: it batches requests together, and lets short ones pass long ones."""

from __future__ import annotations

import threading
from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from retone.models.meter import METER
from retone.pauses import at_each_pause

T = TypeVar("T")

# A cost is roughly the characters to rewrite. These bounds rank jobs by cost; a lower rank may interrupt a higher.
_RANK_BOUNDS = (500, 4_000, 32_000)
_BATCH_COST = 4_000  # a batch is full at this cost, so that long texts take turns
_RETURN_SECONDS = 0.01  # how long to wait for the next request of each client that was just answered


class QueueFull(Exception):
    pass


class _Abandoned(BaseException):
    """Stops a batch whose clients have left. It is no `Exception`, which `Retoner.run` would report as a row error."""


class Lane(NamedTuple):
    """A kind of work. Only items of one lane share a batch."""

    run: Callable[[list[Any]], Iterable[Any]]  # one result for each item
    batch_size: int
    aim: str = ""  # the models handle one aim at a time, so mixing aims would only split the batch


@dataclass(eq=False)
class _Job:
    lane: Lane
    items: Sequence[Any]
    costs: Sequence[int]
    waiting: deque[int]
    rank: int
    results: dict[int, Any] = field(default_factory=dict)
    future: Future[list[Any]] = field(default_factory=Future)


_Batch = list[tuple[_Job, int]]  # each entry is a job and the index of one of its items


class Scheduler:
    """Jobs take turns, an item at a time. At each pause in a batch, one batch of a lower rank may run."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._jobs: deque[_Job] = deque()  # running or waiting, in the order of their next turns
        self._changed = threading.Condition()
        self._closed, self._prepared = False, threading.Event()
        self._thread = threading.Thread(target=self._work, name="retone-models", daemon=True)

    @property
    def pending(self) -> int:
        return len(self._jobs)

    def start(self, prepare: Callable[[], None] = lambda: None) -> None:
        """Jobs wait until the thread has run `prepare`."""
        self._prepare = prepare
        self._thread.start()

    def drop_all(self) -> None:
        with self._changed:
            for job in list(self._jobs):
                job.future.cancel()

    def close(self) -> None:
        """Drop any work that is left, and wait for the thread."""
        self.drop_all()
        with self._changed:
            self._closed = True
            self._changed.notify()
        if self._prepared.is_set():  # otherwise it may be in a long download, which is not worth waiting for
            self._thread.join()

    def submit(self, lane: Lane, items: Sequence[Any], costs: Sequence[int]) -> Future[list[Any]]:
        """The results of one or more items, in order. Cancelling the future stops the work."""
        job = _Job(lane, items, costs, deque(range(len(items))), bisect_left(_RANK_BOUNDS, sum(costs)))
        with self._changed:
            if len(self._jobs) >= self._capacity:
                raise QueueFull(f"The server has {self._capacity} requests in hand, its limit. Try again shortly.")
            self._jobs.append(job)
            job.future.add_done_callback(lambda _: self._forget(job))
            self._changed.notify()
        return job.future

    def call(self, work: Callable[[], T], cost: int = 0) -> Future[list[T]]:
        """`submit` for work that shares no batch. The list holds its one result."""
        return self.submit(Lane(lambda _: [work()], batch_size=1), [None], [cost + 1])

    def _forget(self, job: _Job) -> None:
        with self._changed:
            self._jobs.remove(job)

    def _work(self) -> None:
        self._prepare()
        self._prepared.set()
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._closed or any(job.waiting for job in self._jobs))
                if self._closed:
                    return
            batch = self._take(below=len(_RANK_BOUNDS) + 1)
            self._run(batch)
            self._await_returns({job for job, _ in batch if job.future.done()})

    def _await_returns(self, answered: set[_Job]) -> None:
        """Wait briefly for the clients just answered, which often send again at once, so that they share a batch."""
        with self._changed:
            expected = len(self._jobs) + len(answered)
            self._changed.wait_for(lambda: self._closed or len(self._jobs) >= expected, _RETURN_SECONDS * len(answered))

    def _take(self, below: int) -> _Batch:
        """Build a batch from jobs ranked under `below`. Each job that supplies an item moves to the queue's end."""
        with self._changed:
            ready = [job for job in self._jobs if job.waiting and job.rank < below]
            peers = deque(job for job in ready if (job.lane, job.rank) == (ready[0].lane, ready[0].rank))
            batch: _Batch = []
            while peers and len(batch) < ready[0].lane.batch_size and _cost(batch) < _BATCH_COST:
                job = peers.popleft()
                batch.append((job, job.waiting.popleft()))
                self._jobs.remove(job)
                self._jobs.append(job)
                if job.waiting:
                    peers.append(job)
            return batch

    def _run(self, batch: _Batch) -> None:
        if not batch:
            return
        try:
            with at_each_pause(lambda: self._at_pause(batch)):
                results = list(batch[0][0].lane.run([job.items[index] for job, index in batch]))
            for (job, index), result in zip(batch, results, strict=True):
                _deliver(job, index, result)
        except _Abandoned:
            for job, index in reversed(batch):
                job.waiting.appendleft(index)
        except Exception as error:
            self._isolate_failure(batch, error)

    def _at_pause(self, batch: _Batch) -> None:
        calls = METER.calls
        self._run(self._take(below=batch[0][0].rank))
        METER.calls = calls  # traces and `max_calls` count the paused job's own calls
        # While most of a batch is still wanted, finishing it is cheaper than starting that part again.
        if 2 * _cost([(job, index) for job, index in batch if job.future.done()]) >= _cost(batch):
            raise _Abandoned

    def _isolate_failure(self, batch: _Batch, error: Exception) -> None:
        """Run each job of a failed batch alone, so that one client's bad input does not fail the others."""
        jobs = list(dict.fromkeys(job for job, _ in batch))
        if len(jobs) == 1:
            with suppress(InvalidStateError):
                jobs[0].future.set_exception(error)
            return
        for job in jobs:
            self._run([(owner, index) for owner, index in batch if owner is job and not job.future.done()])


def _cost(batch: _Batch) -> int:
    return sum(job.costs[index] for job, index in batch)


def _deliver(job: _Job, index: int, result: object) -> None:
    job.results[index] = result
    if len(job.results) == len(job.items):
        with suppress(InvalidStateError):  # its client has just left
            job.future.set_result([job.results[place] for place in range(len(job.items))])
