"""Load on `retone serve` from many clients on loopback, against the command line's rate on the same rows.

python benchmarks/serve.py data/yelp/dev.tsv -- --style my-style --preset fast

With --long, it times how the longest allowed text treats other clients. Each of the two targets is a second.
"""

import argparse
import csv
import json
import re
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path

import httpx
import psutil

RETONE = [sys.executable, "-m", "retone"]
DELAYS = (0.1, 2, 8)  # seconds into the long text's reading, at which another client comes or its own leaves
TICK, QUIET_TICKS = 0.05, 20  # the server has stopped once it has used next to no CPU for so many ticks


def warm_up(url, rows):
    """The first rows fill the cache of word scores, and cost far more than later ones."""
    for target in dict.fromkeys(row["target"] for row in rows):
        body = {"texts": [row["text"] for row in rows if row["target"] == target], "to": target}
        httpx.post(f"{url}/v1/transfer", json=body, timeout=None, trust_env=False).raise_for_status()


def load(url, process, rows, clients, seconds):
    """Each client sends one text a request, without a pause. Meanwhile, /healthz is asked twice a second."""
    waiting, end = cycle(rows), time.monotonic() + seconds

    def client():
        codes = Counter()
        with httpx.Client(base_url=url, timeout=seconds, trust_env=False) as http:
            while time.monotonic() < end:
                row = next(waiting)
                codes[http.post("/v1/transfer", json={"texts": [row["text"]], "to": row["target"]}).status_code] += 1
        return codes

    health, memory, start = [], [], time.monotonic()
    with ThreadPoolExecutor(clients) as pool, httpx.Client(base_url=url, trust_env=False) as http:
        running = [pool.submit(client) for _ in range(clients)]
        while not all(one.done() for one in running):
            health.append(http.get("/healthz").raise_for_status().elapsed.total_seconds())
            memory.append(process.memory_info().rss / 1e9)
            time.sleep(0.5)
    codes = sum((one.result() for one in running), Counter())
    quarter = len(memory) // 4
    return {
        "statuses": codes,
        "rows a second": codes[200] / (time.monotonic() - start),
        "slowest /healthz, s": max(health),
        "peak GB in each quarter": [round(max(memory[n * quarter : (n + 1) * quarter]), 2) for n in range(4)],
    }


@contextmanager
def left_unanswered(url, body):
    """Send a request, and hang up at the end of the block."""
    address, content = httpx.URL(url), json.dumps(body).encode()
    head = f"Host: localhost\r\nContent-Type: application/json\r\nContent-Length: {len(content)}"
    with socket.create_connection((address.host, address.port)) as connection:
        connection.sendall(f"POST /v1/transfer HTTP/1.1\r\n{head}\r\n\r\n".encode() + content)
        yield


def seconds_until_idle(process):
    """To the end of the last tick in which the process used more than a quarter of a core."""
    start = busy_until = time.monotonic()
    while time.monotonic() - busy_until < QUIET_TICKS * TICK:
        if process.cpu_percent(TICK) > 25:
            busy_until = time.monotonic()
    return busy_until - start


def beside_the_longest_text(url, process, rows):
    """The short request is one row's check and then its rewrite, each timed alone and beside the long text."""
    target = rows[0]["target"]
    own = [row["text"] for row in rows if row["target"] == target]
    with httpx.Client(base_url=url, timeout=None, trust_env=False) as http:
        limit = http.get("/v1/styles").json()["limits"]["characters"]
        numbered = (f"{number}: {text}" for number, text in enumerate(cycle(own)))  # a repeat would be read only once
        long = {"texts": [" ".join(islice(numbered, limit))[:limit]], "to": target}

        def short(route):
            reply = http.post(f"/v1/{route}", json={"texts": own[:1], "to": target})
            return round(reply.raise_for_status().elapsed.total_seconds(), 2)

        routes = ("check", "transfer")
        report = {f"{route} alone, s": statistics.median(short(route) for _ in range(3)) for route in routes}
        for delay in DELAYS:
            with left_unanswered(url, long):
                time.sleep(delay)
                times = {route: short(route) for route in routes}
            seconds_until_idle(process)
            with left_unanswered(url, long):
                time.sleep(delay)
                times["long text still in hand"] = http.get("/healthz").json()["requests"] == 1
            report[f"{delay} s into the long text"] = times | {"stops after": round(seconds_until_idle(process), 2)}
    return report


def command_line_rate(rows, batch, flags):
    """The rate from the end of the first batch, which leaves out loading and warming up, as for the server."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "rows.jsonl")
        file.write_text("".join(json.dumps(row) + "\n" for row in rows))
        command = [*RETONE, "transfer", "--input", file, "--to-column", "target", "--json", *flags]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as run:
            times = [time.monotonic() for _ in run.stdout]
    return (len(times) - batch) / (times[-1] - times[batch - 1])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", help="a TSV file with text and target")
    parser.add_argument("--clients", type=int, default=16)
    parser.add_argument("--seconds", type=int, default=120)
    parser.add_argument("--batch", type=int, default=64, help="the preset's batch_size; so many rows warm up each")
    parser.add_argument("--long", action="store_true", help="time one short request beside the longest text instead")
    parser.add_argument("flags", nargs="*", help="for both commands")
    given = parser.parse_args()
    with open(given.data, encoding="utf-8", newline="") as file:
        rows = [{"text": row["text"], "target": row["target"]} for row in csv.DictReader(file, delimiter="\t")]
    with subprocess.Popen([*RETONE, "serve", "--port", "0", *given.flags], stderr=subprocess.PIPE, text=True) as server:
        try:
            url = next(found[0] for line in server.stderr if (found := re.search(r"http://\S+", line)))
            warm_up(url, rows[: 1 if given.long else given.batch])
            if given.long:
                print(json.dumps(beside_the_longest_text(url, psutil.Process(server.pid), rows), indent=2))
                return
            report = load(url, psutil.Process(server.pid), rows[given.batch :], given.clients, given.seconds)
        finally:
            server.terminate()
    batches = 1 + max(round(report["statuses"][200] / given.batch), 1)  # full batches are the fastest
    rate = command_line_rate(list(islice(cycle(rows), batches * given.batch)), given.batch, given.flags)
    print(json.dumps(report | {"the command line's": rate, "share": report["rows a second"] / rate}, indent=2))


if __name__ == "__main__":
    main()
