"""Real Ray clusters, on loopback."""

import gc
import json
import os
import pickle
import random
import shutil
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import pytest
import tiny
from cli import stub
from waiting import wait_until

from retone.cli import run
from retone.cluster import connection, rounds
from retone.cluster.pool import Pool
from retone.cluster.worker import Assignment, Worker
from retone.errors import ModelError, UsageError
from retone.files.journal import Journal
from retone.results import Result
from retone.settings import Options, Request, Settings


@pytest.fixture
def two_nodes(request, monkeypatch, tmp_path):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setenv("RETONE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("RAY_worker_niceness", "0")  # or any other job on the machine starves the workers
    ray = connection.import_ray(local=True)
    assert ray.util.get_node_ip_address() == "127.0.0.1"
    from ray.cluster_utils import Cluster

    node = {"num_cpus": getattr(request, "param", 1), "num_gpus": 0, "object_store_memory": 10**8}
    with connection.without_api_server():
        nodes = Cluster(initialize_head=True, head_node_args=node | {"include_dashboard": False})
    try:
        yield nodes, nodes.add_node(**node)
    finally:
        nodes.shutdown()


def test_a_run_resumed_on_two_nodes_survives_the_loss_of_one(
    two_nodes, tiny_style, tiny_models, tmp_path, monkeypatch, capfd
):
    nodes, second = two_nodes
    monkeypatch.chdir(tmp_path)
    for name, folder in {"style": tiny_style, **tiny_models}.items():
        shutil.copytree(folder, f"disk/{name}")
    Path("tiny.toml").write_text(
        'batch_size = 4\ndrafters = ["words"]\n[models]\n' + "".join(f'{key} = "disk/{key}"\n' for key in tiny_models)
    )
    Path("in.txt").write_text("\n".join(tiny.sentences("negative", 100, random.Random(1))))
    call = "transfer --input in.txt --to positive --style disk/style --verify disk/style --config tiny.toml"
    call = [*call.split(), "--precision", "fp32", "--output"]
    assert run([*call, "alone.jsonl"]) == 0

    add, next_round = Journal.add, rounds._next_round

    def add_with_mishaps(journal, *batch):
        add(journal, *batch)
        if journal.rows == 8:
            raise KeyboardInterrupt
        if journal.rows == 24:
            nodes.remove_node(second, allow_graceful=False)

    def next_round_without_the_disk(*arguments):
        shutil.rmtree("disk", ignore_errors=True)  # the nodes share this machine's disk, so take the models off it
        return next_round(*arguments)

    monkeypatch.setattr(Journal, "add", add_with_mishaps)
    monkeypatch.setattr(rounds, "_next_round", next_round_without_the_disk)
    assert run([*call, "ray.jsonl"]) == 130
    assert run([*call, "ray.jsonl", "--ray", nodes.address, "--ray-workers", "2"]) == 0

    assert "Resuming after 8 of 100 rows" in capfd.readouterr().err
    alone, spread = (
        list(map(json.loads, Path(name).read_text().splitlines())) for name in ("alone.jsonl", "ray.jsonl")
    )
    assert [result["row"] for result in spread] == list(range(100))
    assert sum(result["status"] == "changed" for result in spread) > 50
    equal = sum(one["output"] == other["output"] for one, other in zip(alone, spread, strict=True))
    assert equal >= 99
    assert {result["aims"][0]["style"] for result in spread} == {"disk/style"}


def test_a_local_cluster_stays_on_loopback_and_prints_only_results(tmp_path):
    connection.import_ray(local=True)
    import psutil  # Ray ships it

    texts = [f"cold {row}" for row in range(24)]
    command = [sys.executable, stub.__file__, "transfer", *texts, "--to", "positive", "--ray", "local"]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("RAY_")}
    environment |= {"STUB_SECONDS_A_BATCH": "0.5", "HOME": str(tmp_path), "RAY_worker_niceness": "0"}
    with subprocess.Popen(
        [*command, "--ray-workers", "1"], env=environment, stdout=subprocess.PIPE, text=True
    ) as driver:
        first = driver.stdout.readline()
        processes = [psutil.Process(driver.pid), *psutil.Process(driver.pid).children(recursive=True)]
        seen = [process.as_dict(["cmdline", "net_connections"]) for process in processes]
        assert first + driver.stdout.read() == "".join(f"positive {row}\n" for row in range(24))
    hosts = {socket.laddr.ip for process in seen for socket in process["net_connections"] or ()}
    assert hosts
    assert hosts <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}
    assert not any(word.endswith("dashboard.py") for process in seen for word in process["cmdline"] or ())


def test_a_batch_that_always_kills_its_worker_ends_as_error_rows(tmp_path):
    texts = ["cold"] * 5 + ["poison"] + ["cold"] * 4
    command = [sys.executable, stub.__file__, "transfer", *texts, "--to", "positive", "--json", "--ray", "local"]
    command += ["--ray-workers", "1", "--on-fail", "empty"]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("RAY_")}
    environment |= {"HOME": str(tmp_path), "RAY_worker_niceness": "0"}
    done = subprocess.run(command, env=environment, capture_output=True, timeout=400)
    results = [json.loads(line) for line in done.stdout.splitlines()]
    statuses = [result["status"] for result in results]
    assert (done.returncode, statuses) == (1, ["changed"] * 4 + ["error"] * 4 + ["changed"] * 2), done.stderr[-2000:]
    assert results[5]["output"] == ""


def test_the_workers_that_outlive_a_failed_round_give_back_their_cores(two_nodes, monkeypatch):
    class DiesOnOneBatch:
        def __call__(self, block):
            time.sleep(0.5)
            return os._exit(1) if block.to_pylist()[0]["index"] == 2 else block

    def stop_once_all_are_free():
        wait_until(lambda: ray.available_resources().get("CPU") == 2, patience=20)
        raise KeyboardInterrupt

    def map_then_check(*arguments, real=rounds._map):
        monkeypatch.setattr(rounds, "_map", lambda *_: stop_once_all_are_free())
        return real(*arguments)

    monkeypatch.setattr(rounds, "Worker", DiesOnOneBatch)
    monkeypatch.setattr(rounds, "_map", map_then_check)
    pool = Pool.fitting([{"CPU": 2}], 2, "cpu", 2)
    gc.disable()  # as in a driver that only waits, and so never collects
    try:
        with connection.connected(two_nodes[0].address) as ray, pytest.raises(KeyboardInterrupt):
            list(rounds._answered(ray, dict.fromkeys(range(200), b"batch"), lambda: pool, ()))
    finally:
        gc.enable()


def test_a_workers_model_error_reaches_the_user_as_it_is():
    def build(**arguments):
        raise ModelError("Cannot load it. Check your connection.")

    worker = Worker(Assignment(build, {"style": [], "config": {}}, None, {}), {})
    with pytest.raises(ModelError, match="Check your connection"):
        list(rounds._in_order([(0, pickle.dumps(worker._answer([Request("cold", "positive")])))], first=0))


@pytest.mark.parametrize(
    ("resources", "device", "size", "pool"),
    [
        ({"CPU": 8, "memory": 2**36}, "auto", None, (8, 1, 0)),
        ({"CPU": 8, "memory": 13 * 2**30}, "auto", None, (2, 4, 0)),
        ({"CPU": 8, "GPU": 2, "memory": 2**36}, "auto", None, (2, 1, 1)),
        ({"CPU": 8, "GPU": 2, "memory": 2**36}, "cpu", None, (8, 1, 0)),
        ({"CPU": 8, "GPU": 2, "memory": 2**36}, "cuda", 5, (5, 1, 0.333)),
    ],
)
def test_the_pool_fits_the_cluster(resources, device, size, pool):
    fitted = Pool.fitting([resources], 8, device, size)
    assert (fitted.size, fitted.cpus, fitted.gpus) == pool


@pytest.mark.parametrize(
    ("cpus", "idle", "size", "each"), [([16], 16, 2, 8), ([8, 8], 16, 3, 4), ([4] * 4, 16, 2, 4), ([16], 5, 2, 2)]
)
def test_few_workers_share_the_idle_cpus_as_far_as_each_fits_on_a_node(cpus, idle, size, each):
    assert Pool.fitting([{"CPU": count} for count in cpus], idle, "cpu", size).cpus == each


@pytest.mark.parametrize("two_nodes", [2], indirect=True)
def test_a_joined_worker_has_its_threads_and_the_drivers_keys_which_no_log_holds(two_nodes, monkeypatch):
    def report(_, requests):
        seen = [os.environ.get(name) for name in ("HF_TOKEN", "RETONE_DRAFTER_KEY", "OMP_NUM_THREADS")]
        return [Result("", "", json.dumps(seen), "changed") for _ in requests]

    monkeypatch.setenv("HF_TOKEN", "made-up-token")
    monkeypatch.setenv("RETONE_DRAFTER_KEY", "made-up-key")
    retoner = stub.StubRetoner([])
    assert Assignment.of(retoner, {}, Options(), report).keys.keys() == {"HF_TOKEN"}
    retoner.settings = Settings.of(drafters=["http://localhost/never-asked"])
    assignment = replace(Assignment.of(retoner, {}, Options(), report), build=lambda **_: None)
    ((result,),) = rounds.answer_on_ray(assignment, [[Request("cold", "positive")]], two_nodes[0].address, 1)
    assert json.loads(result.output) == ["made-up-token", "made-up-key", "2"]
    logs = [path for path in Path(two_nodes[0].head_node.get_logs_dir_path()).rglob("*") if path.is_file()]
    assert logs
    assert not any(b"made-up" in text for text in (repr(assignment).encode(), *map(Path.read_bytes, logs)))


def test_cuda_on_a_cluster_without_gpus_is_refused():
    with pytest.raises(UsageError, match="no GPU"):
        Pool.fitting([{"CPU": 8}], 8, "cuda", None)
