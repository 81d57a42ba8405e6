"""`retone data`, against a server on loopback that holds small files in the upstream forms."""

import csv
import hashlib
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from retone.evaluation.data import upstream
from retone.evaluation.data.sets import SETS

KEYS = [line.split()[0] for line in upstream.CHECKSUMS.read_text().splitlines()]


def content(key):
    name = key.rpartition("/")[2]
    numbers = range(4)
    if name.startswith("reference."):
        return [f"source {n}\tRewrite {n}." for n in numbers]
    if name.startswith(("dev_", "test_")) and name.endswith(".txt"):
        return [f"{name} {n}" for n in (*numbers, 0)] + ["sentiment.test.0 1", "on both sides", f"dev_{name[-5:]} 2"]
    if name == "paradetox.tsv":
        return ["toxic\tneutral1\tneutral2\tneutral3", *(f"rude {n}\tkind {n % 7100}\t\t" for n in range(7200))]
    if name.startswith("llama3"):
        return [",n,toxic,neutral,generated", *(f'{n},{n},rude {n},kind,"mild\n{n}"' for n in range(7200))]
    if "_binary" in name:
        return ["sentence,score", *(f'"{name}, {n}",{n % 2 - 0.5}' for n in range(500))]
    if "Formality" in key:
        return [f"{n % 3 * 2 - 2}\t1,2\tid\tthis is n't {name} number {n} ." for n in range(600)]
    if "_paired" in name:
        pairs = (f"Negative\tBad<br /><br />{name} {n}\t{n}\nPositive\tGood {name} {n}\t{n}" for n in numbers)
        return ["Sentiment\tText\tbatch_id", *pairs]
    if "NLI" in key:
        labels = {"original": ["neutral"], "revised_premise": ["contradiction", "entailment"]}
        own = labels.get(key.split("/")[-2], ["entailment", "contradiction"])
        return ["sentence1\tsentence2\tgold_label", *(f"P {label}\tH {label}\t{label}" for label in own)]
    if name == "concise_lite.tsv":
        return ['"Go," he said to them.\t"Go," he said.\tHe said "Go."\thttps://example.org/Go']
    if "cola" in key:
        return ['x\t1\t\t"Go," he said.', "x\t0\t*\tHim go."]
    return [f"{name} {n}" for n in (range(500) if "curated" in name else numbers)]


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@pytest.fixture
def served(tmp_path, monkeypatch):
    root, sums = tmp_path / "upstream", []
    for key in KEYS:
        (root / key).parent.mkdir(parents=True, exist_ok=True)
        (root / key).write_bytes("\n".join([*content(key), ""]).encode())
        sums.append(f"{key} {hashlib.sha256((root / key).read_bytes()).hexdigest()}\n")
    (tmp_path / "checksums.txt").write_text("".join(sums))
    monkeypatch.setattr(upstream, "CHECKSUMS", tmp_path / "checksums.txt")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=root)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("RETONE_DATA_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield root
        server.shutdown()


def table(path):
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def test_every_set_is_made_with_its_credit_and_no_text_in_two_tables(served, command):
    outcome = command(f"data {' '.join(SETS)} --output here")
    assert outcome.code == 0
    assert "Li et al. 2018" in outcome.out
    assert outcome.out.count("Licence: ") == sum(len(found.sources) for found in SETS.values())
    for name in ("yelp", "paradetox", "politeness", "formality", "imdb"):
        tables = [table(file) for file in Path("here", name).glob("*.tsv") if file.stem != "pairs"]
        texts = [row["text"] for rows in tables for row in rows]
        assert all(tables), name
        assert len(texts) == len(set(texts)), name
    test = table("here/yelp/test.tsv")
    assert [row["target"] for row in test] == ["positive"] * 4 + ["negative"] * 4
    assert (test[5]["text"], test[5]["reference"]) == ("sentiment.test.1 1", "Rewrite 1.")
    assert all(row["reference_premise"] == f"P {row['target']}" for row in table("here/snli/dev.tsv"))
    assert table("here/cola/train.tsv")[0] == {"text": '"Go," he said.', "label": "acceptable"}


@pytest.mark.parametrize(("damage", "cause"), [(Path.unlink, "404"), (lambda file: file.write_text("x"), "checksum")])
def test_a_failed_download_leaves_nothing_and_the_next_try_works(served, command, damage, cause):
    (file,) = served.rglob("out_of_domain_dev.tsv")
    whole = file.read_bytes()
    damage(file)
    outcome = command("data cola")
    assert (outcome.code, cause in outcome.err, "out_of_domain_dev.tsv" in outcome.err) == (2, True, True)
    assert not Path("data").exists()
    assert {path.name for path in Path("cache").rglob("*") if path.is_file()} == {
        "in_domain_train.tsv",
        "in_domain_dev.tsv",
    }
    file.write_bytes(whole)
    assert command("data cola").code == 0


def test_a_mirror_with_no_scheme_is_refused_by_name(served, command, monkeypatch):
    monkeypatch.setenv("RETONE_DATA_URL", "127.0.0.1:1")
    outcome = command("data cola")
    assert (outcome.code, "must begin with http://" in outcome.err) == (2, True)


def test_a_set_is_replaced_only_when_asked_and_other_files_stay(served, command):
    command("data yelp")
    first = Path("data/yelp/dev.tsv").read_bytes()
    for name in ("dev.tsv", "outputs/mine.txt"):
        Path("data/yelp", name).write_text("mine")
    assert "--overwrite" in command("data yelp").err
    assert "Choose from yelp" in command("data yelp2").err
    assert command("data yelp --overwrite").code == 0
    assert (Path("data/yelp/dev.tsv").read_bytes(), Path("data/yelp/outputs/mine.txt").read_text()) == (first, "mine")


def test_bench_fetches_what_it_needs_when_no_folder_is_named(served, command, tiny_style, tiny_config, tiny_yardstick):
    outcome = command(f"bench detox --style {tiny_style} --config {tiny_config} --metrics word_edits --limit 3")
    assert (outcome.code, "| people" in outcome.out, "Licence: CC0" in outcome.err) == (0, True, True)
    assert [path.name for path in Path("cache/data").iterdir()] == ["paradetox"]
