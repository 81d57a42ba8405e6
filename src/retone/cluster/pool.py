"""How many workers a cluster has room for, and what each may use."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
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
    def fitting(cls, nodes: Sequence[Mapping[str, float]], idle_cpus: float, device: str, size: int | None) -> Pool:
        """`nodes` has each one's resources. By default there is a worker for each GPU, or else for each CPU."""
        cpus, gpus, memory = (sum(node.get(name, 0) for node in nodes) for name in ("CPU", "GPU", "memory"))
        gpus = gpus if device in ("auto", "cuda") else 0
        if not cpus or (device == "cuda" and not gpus):
            raise UsageError(f"The Ray cluster has no {'GPU' if cpus else 'CPU'} to offer. Add a node that has one.")
        size = size or max(1, int(gpus or min(cpus, memory // _WORKER_MEMORY_BYTES)))
        # Ray gives a worker a thread for each CPU that it reserves, and those must all be on one node.
        counts = () if gpus else range(2, int(idle_cpus // size) + 1)
        fitting = (count for count in counts if sum(node.get("CPU", 0) // count for node in nodes) >= size)
        return cls(size, max(fitting, default=_share(cpus, size)), _share(gpus, size), cpus + gpus)


def _share(total: float, workers: int) -> float:
    """One CPU or GPU for each worker, or an equal fraction of one if the workers outnumber them."""
    return 1000 // math.ceil(workers / total) / 1000 if total else 0
