import time

import pytest
from waiting import PATIENCE

from retone.models.meter import METER
from retone.pauses import pause
from retone.server.scheduler import Lane, QueueFull, Scheduler

SHORT, LONG = 20, 100_000


class Bench:
    """A scheduler whose work is two steps, then upper case. `after[step]` runs once, when that step is done."""

    def __init__(self):
        self.scheduler, self.lane = Scheduler(capacity=4), Lane(self._work, batch_size=4)
        self.steps, self.after, self.futures = [], {}, []

    def submit(self, items, cost=SHORT, lane=None):
        self.futures.append(self.scheduler.submit(lane or self.lane, list(items), [cost] * len(items)))
        return self.futures[-1]

    def finish(self):
        self.scheduler.start()
        for future in self.futures:  # the list grows as `after` submits
            if not future.cancelled():
                future.exception(PATIENCE)
        self.scheduler.close()
        return " ".join(self.steps)

    def _work(self, items):
        for number in (1, 2):
            pause()
            self.steps.append(f"{''.join(items)}{number}")
            METER.calls += 1
            self.after.pop(self.steps[-1], lambda: None)()
        if "!" in items:
            raise ValueError("a bad item")
        return [item.upper() for item in items]


@pytest.fixture
def bench():
    return Bench()


def test_waiting_jobs_share_batches_an_item_each_in_turn(bench):
    jobs = [bench.submit("abcde"), bench.submit("x"), bench.submit("y")]
    assert bench.finish() == "axyb1 axyb2 cde1 cde2"
    assert ["".join(job.result()) for job in jobs] == ["ABCDE", "X", "Y"]


def test_lanes_never_share_a_batch_and_take_turns(bench):
    bench.submit("abcde")
    bench.submit("x", lane=bench.lane._replace(batch_size=1))
    assert bench.finish() == "abcd1 abcd2 x1 x2 e1 e2"


def test_a_short_job_runs_inside_a_long_one(bench):
    long = bench.submit("l", LONG)
    bench.after["l1"] = lambda: bench.submit("s")
    assert bench.finish() == "l1 s1 s2 l2"
    assert long.result() == ["L"]


def test_a_stream_of_short_jobs_does_not_starve_a_long_one(bench):
    bench.submit("l", LONG)
    bench.submit("a")
    bench.after = {"a2": lambda: bench.submit("b"), "b2": lambda: bench.submit("c")}
    assert bench.finish() == "a1 a2 l1 b1 b2 l2 c1 c2"


def test_a_paused_job_counts_only_its_own_model_calls(bench):
    bench.submit("l", LONG)
    bench.submit("s")
    before, counted = METER.calls, []
    bench.after["l2"] = lambda: counted.append(METER.calls - before)
    bench.finish()
    assert counted == [2]


def test_work_stops_when_its_job_is_cancelled_and_the_rest_of_the_batch_starts_again(bench):
    leaving, staying = bench.submit("abcde"), bench.submit("x")
    bench.after["axbc1"] = leaving.cancel
    bench.futures.remove(leaving)
    assert bench.finish() == "axbc1 x1 x2"
    assert staying.result() == ["X"]


def test_a_batch_that_is_mostly_wanted_goes_on(bench):
    bench.submit("abc")
    bench.after["axbc1"] = bench.submit("x").cancel
    assert bench.finish() == "axbc1 axbc2"


def test_one_jobs_failure_is_its_own(bench):
    long, good, bad = bench.submit("l", LONG), bench.submit("a"), bench.submit("!")
    bench.finish()
    assert (long.result(), good.result(), str(bad.exception())) == (["L"], ["A"], "a bad item")


def test_a_full_queue_refuses_until_a_job_leaves(bench):
    first, *_ = [bench.submit(item) for item in "abcd"]
    with pytest.raises(QueueFull, match="4 requests"):
        bench.submit("e")
    first.cancel()
    bench.submit("e")
    assert bench.finish() == "bcde1 bcde2"


def test_a_client_that_asks_again_at_once_joins_those_that_were_waiting(bench, monkeypatch):
    monkeypatch.setattr("retone.server.scheduler._RETURN_SECONDS", PATIENCE)
    first = bench.submit("a")
    bench.after["a1"] = lambda: bench.submit("b")
    bench.scheduler.start()
    first.result(PATIENCE)
    time.sleep(0.05)
    bench.submit("c").result(PATIENCE)
    bench.scheduler.close()
    assert bench.steps == ["a1", "a2", "bc1", "bc2"]
