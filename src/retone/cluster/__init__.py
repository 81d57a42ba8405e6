"""Batches of requests through a pool of Ray actors, each with its own copy of the models.

Ray schedules the batches and retries those of a worker that dies. This package gets the models to the workers, and puts
the answers back in order.

Workers share nothing, so a run takes about rows × seconds a row ÷ workers. A batch that always kills its worker ends as
`error` rows. Rounding differs between processors and can tip a near tie, so the tests require 99% of the outputs to
equal those of one process, in float32.
"""

from retone.cluster.rounds import answer_on_ray
from retone.cluster.worker import Assignment, Batch, answer

__all__ = ["Assignment", "Batch", "answer", "answer_on_ray"]
