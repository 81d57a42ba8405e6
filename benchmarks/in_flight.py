"""How busy `--drafter URL` keeps a server: llama.cpp's, on loopback, as `engines.py` starts it.

    python benchmarks/in_flight.py data/yelp/dev.tsv

The server drafts with the 1.7B model, and `fast` checks. Each setting has rows of its own, since scores are cached.
"""

import sys
import time

from engines import PORT, ask, llama_server

from retone import Request, Retoner
from retone.evaluation.datasets import read_sources

SLOTS, ROWS = 8, 128


def counts():
    """The server's passes so far, and the requests that they served."""
    found = dict(line.split()[:2] for line in ask("metrics").splitlines() if not line.startswith("#"))
    passes = float(found["llamacpp:n_decode_total"])
    return passes, passes * float(found["llamacpp:n_busy_slots_per_decode"])


def main(table):
    requests = [Request(source.text, source.target, source.row) for source in read_sources(table)]
    print("| `remote.in_flight` | requests in each of the server's passes | seconds a sentence |\n|---|---|---|")
    with llama_server("Q4_0", f"-np {SLOTS} -c {SLOTS * 1024} --metrics --chat-template chatml"):
        for turn, in_flight in enumerate((SLOTS, 1, SLOTS)):  # the first fills each slot's cache
            config = {"remote": {"model": "drafter", "in_flight": in_flight, "timeout": 600}}
            retoner = Retoner(preset="fast", drafters=f"http://127.0.0.1:{PORT}/v1", config=config)
            before, began = counts(), time.perf_counter()
            results = list(retoner.run(requests[turn * ROWS :][: ROWS if turn else SLOTS]))
            assert not any(result.error for result in results)
            passes, served = (now - old for now, old in zip(counts(), before, strict=True))
            if turn:
                print(f"| {in_flight} | {served / passes:.1f} | {(time.perf_counter() - began) / ROWS:.2f} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
