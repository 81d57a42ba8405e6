"""How many workers a cluster has room for, and what each may use."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass

from retone.errors import UsageError

_WORKER_MEMORY_BYTES = 6 * 2**30


@dataclass(frozen=True)
class Pool:
    size: int
    cpus: float  # for each worker
    gpus: float
    capacity: float  # the cluster's CPUs and GPUs when the pool was sized

    @classmethod
    def fitting(cls, resources: Mapping[str, float], device: str, size: int | None) -> Pool:
        """By default, one worker for each GPU. With no GPU, one for each CPU, as far as memory allows."""
        cpus = resources.get("CPU", 0)
        gpus = resources.get("GPU", 0) if device in ("auto", "cuda") else 0
        if not cpus or (device == "cuda" and not gpus):
            raise UsageError(f"The Ray cluster has no {'GPU' if cpus else 'CPU'} to offer. Add a node that has one.")
        size = size or max(1, int(gpus or min(cpus, resources.get("memory", 0) // _WORKER_MEMORY_BYTES)))
        return cls(size, _share(cpus, size), _share(gpus, size), cpus + gpus)


def _share(total: float, workers: int) -> float:
    """Each worker's share of the CPUs or GPUs: a whole one, or an equal fraction if workers outnumber them."""
    return 1000 // math.ceil(workers / total) / 1000 if total else 0
