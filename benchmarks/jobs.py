"""Time each job as a user runs it, small and at ten times the size, with its start and its peak memory.

python benchmarks/jobs.py data messages.tsv                    # every job
python benchmarks/jobs.py data messages.tsv busy ray --preset fast

`data` is from `retone data yelp concise`, and `messages.tsv` has real messages to make polite. Use an idle machine.
"""

import argparse
import csv
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from itertools import cycle, islice
from pathlib import Path

import httpx

from retone.evaluation.bench.suites import spread

RETONE = [sys.executable, "-m", "retone"]
CLASSIFIER = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
OPENINGS = ["movie", "road", "city", "book", "lake", "year", "pizza", "horse", "painting", "country"]
PAGE = 500  # words


def read(path):
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


class Jobs:
    """Each public method yields a row of the table."""

    def __init__(self, data, messages, preset, folder):
        self._yelp, self._prose = read(data / "yelp/dev.tsv"), read(data / "concise/sentences.tsv")
        self._messages, self._folder = [row["text"] for row in read(messages)], folder
        self._preset = ["--preset", preset]

    def generate(self):
        for count in (1, 10):
            prompts = self._table([{"text": f"The {noun}"} for noun in OPENINGS[:count]])
            yield f"generate, {count} prompts", self._run("generate", "--input", prompts, "--to", "negative", "--json")

    def probe(self):
        for count in (10, 100):
            yield f"probe, {count} sentences", self._run("probe", self._reviews(count), "--style", CLASSIFIER)

    def train(self):
        for count in (100, 1000):
            output = self._folder / f"style{count}"
            yield f"train, {count} labelled sentences", self._run("train", self._reviews(count), "--output", output)

    def classifier(self):
        for count in (10, 100):
            yield f"a user's classifier, {count} sentences", self._transfer(self._reviews(count), "--style", CLASSIFIER)

    def document(self):
        for pages in (5, 50):
            source, output = self._folder / "pages.md", self._folder / f"pages{pages}.md"
            source.write_text(self._pages(pages), "utf-8")
            flags = "--input", source, "--output", output, "--to", "polite"
            yield f"a document, {pages} pages", self._run("transfer", *flags)

    def server(self):
        with self._served() as http:
            for texts in (self._messages[:3], self._messages[3:33]):
                start = time.perf_counter()
                http.post("/v1/transfer", json={"texts": texts, "to": "polite"}).raise_for_status()
                yield f"the HTTP API, {len(texts)} messages", f"{time.perf_counter() - start:.1f} s"

    def page(self):
        """In Chromium, from the click to the first rewrite on the screen."""
        from playwright.sync_api import sync_playwright

        with self._served() as http, sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            for texts in (self._messages[:1], self._messages[1:11]):
                page = browser.new_page()
                page.goto(str(http.base_url))
                page.get_by_role("radio", name="polite", exact=True).click()
                page.get_by_role("textbox", name="Your text", exact=True).fill("\n\n".join(texts))
                start = time.perf_counter()
                page.get_by_role("button", name="Rewrite", exact=True).first.click()
                page.get_by_role("button", name=re.compile("^(Reject|Use this rewrite)")).first.wait_for(timeout=0)
                yield f"the page's first result, {len(texts)} messages", f"{time.perf_counter() - start:.1f} s"

    def memory(self):
        for count in (200, 2000):
            yield f"transfer, {count} sentences", self._transfer(self._reviews(count))

    def busy(self):
        yield "transfer, 96 sentences", self._transfer(self._reviews(96))
        with ExitStack() as others:
            for _ in os.sched_getaffinity(0):
                others.callback(subprocess.Popen([sys.executable, "-c", "while True: pass"]).kill)
            yield "beside a busy process for each core", self._transfer(self._reviews(96))

    def ray(self):
        rows = self._reviews(1152)
        yield "1,152 sentences, in one process", self._transfer(rows)
        yield "on two Ray workers", self._transfer(rows, "--ray", "local", "--ray-workers", "2")

    def _table(self, rows):
        with open(path := self._folder / "rows.tsv", "w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, [*rows[0]], delimiter="\t")
            writer.writeheader()
            writer.writerows(rows)
        return path

    def _reviews(self, count):
        return self._table(spread(self._yelp, count))

    def _pages(self, count):
        """Each page is paragraphs of four sentences from Wikipedia, and one of the messages."""
        sentences, paragraphs = cycle(row["text"] for row in self._prose), []
        for page, message in enumerate(islice(cycle(self._messages), count), start=1):
            paragraphs.append(" ".join(message.split()))
            while len(" ".join(paragraphs).split()) < page * PAGE:
                paragraphs.append(" ".join(islice(sentences, 4)))
        return "\n\n".join(paragraphs) + "\n"

    def _transfer(self, rows, *flags):
        return self._run("transfer", "--input", rows, "--to-column", "target", "--json", *flags)

    def _run(self, *arguments):
        start, output = time.perf_counter(), self._folder / "output"
        with output.open("w") as file:
            process = subprocess.Popen([*RETONE, *arguments, *self._preset], stdout=file, stderr=file)
            _, status, usage = os.wait4(process.pid, 0)
        if os.waitstatus_to_exitcode(status) not in (0, 3):  # 3 says that a sentence was `not_reached`
            sys.exit(output.read_text()[-1000:])
        return f"{time.perf_counter() - start:.1f} s, {usage.ru_maxrss * 1024 / 1e9:.2f} GB"

    @contextmanager
    def _served(self):
        with subprocess.Popen(
            [*RETONE, "serve", "--port", "0", *self._preset], stderr=subprocess.PIPE, text=True
        ) as run:
            try:
                url = next(found[0] for line in run.stderr if (found := re.search(r"http://\S+", line)))
                with httpx.Client(base_url=url, timeout=None, trust_env=False) as http:
                    http.post("/v1/transfer", json={"texts": ["Send it now."], "to": "polite"}).raise_for_status()
                    yield http
            finally:
                run.terminate()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("messages", type=Path)
    parser.add_argument("jobs", nargs="*", default=[name for name in vars(Jobs) if not name.startswith("_")])
    parser.add_argument("--preset", default="default")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        jobs = Jobs(given.data, given.messages, given.preset, Path(scratch))
        for name in given.jobs:
            for what, cost in getattr(jobs, name)():
                print(f"| {what} | {cost} |", flush=True)
