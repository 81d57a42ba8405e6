"""Make blind sheets, and save, restore and tally the outputs that `runs/` and `readings/` keep as edits.

    python benchmarks/outputs.py sources benchmarks/readings/tone.jsonl data polite > polite.tsv
    python benchmarks/rewrite_rows.py polite.tsv ours.jsonl
    python benchmarks/outputs.py sheet FOLDER polite.tsv default=ours.jsonl rival=theirs.jsonl
    python benchmarks/outputs.py store FOLDER > polite.jsonl
    python benchmarks/outputs.py tally benchmarks/readings/*.jsonl
    python benchmarks/outputs.py restore benchmarks/readings/tone.jsonl data > tone.jsonl

    python benchmarks/outputs.py keep ~/.cache/retone/runs/paper-KEY.jsonl > benchmarks/runs/paper.jsonl
    python benchmarks/outputs.py restore benchmarks/runs/paper.jsonl data/yelp/test.tsv > paper.jsonl

Between `sheet` and `store`, a reader who sees nothing else marks each FOLDER/sheet-N.txt in FOLDER/marks-N.txt.

A kept line holds the number of a `row` of the data, and `edits` to that row's text as [start, end, new]. Where the
lines name their `table`, pass the data folder; otherwise pass the table itself. In a run of generation, the only edit
is an insertion at the end of the prompt. Others' published outputs have only their marks kept, and no `edits`.
"""

import csv
import functools
import json
import math
import random
import re
import sys
from collections import Counter
from pathlib import Path
from statistics import fmean

from rapidfuzz.distance import Levenshtein

from retone.evaluation.bench.readings import LEFT_OUT, acceptance, read_marks
from retone.evaluation.bench.runs import saved_rows
from retone.evaluation.words import respell, word_edits, words
from retone.files import open_table
from retone.results import Edit, apply_edits

RUBRIC = Path(__file__).with_name("rubric.txt")
SOURCES_A_SHEET = 120


def keep(run):
    """Print a run that `retone bench` saved, without the data's own text."""
    for row, saved in sorted(saved_rows(Path(run)).items()):
        for output, status in zip(saved["outputs"], saved["statuses"], strict=True):
            edits = edits_between(saved["text"], output)
            print(json.dumps({"row": row, "target": saved["target"], "edits": edits, "status": status}))


def restore(kept, data):
    """Print each line with its `text` and `output` in place of its edits, as `retone evaluate` reads them."""
    for line in (line for line in read_lines(kept) if "edits" in line):
        text = source_of(line, data)["text"]
        edits = [Edit(start, end, text[start:end], new) for start, end, new in line.pop("edits")]
        print(json.dumps({**line, "text": text, "output": apply_edits(text, edits)}))


def sources(readings, data, style=None):
    """Print the sources that were read, or those of one style, as a table for `rewrite_rows.py` and `sheet`."""
    lines = {(line["table"], line["row"]): line for line in read_lines(readings) if style in (None, line.get("style"))}
    writer = csv.writer(sys.stdout, delimiter="\t", lineterminator="\n")
    writer.writerow(("text", "target", "style", "table", "row"))
    for (table, row), line in lines.items():
        source, own = source_of(line, data), line.get("style", "")
        writer.writerow((source["text"], own or source["target"], own, table, row))


def sheet(folder, table, *systems):
    """Write sheets on which the outputs for each row are shuffled and have no names, and the key to them.

    Each system is NAME=FILE. A line of the file has an `output`, and is for its `row` of the table, or else for the row
    in the same place. A system may leave rows out.
    """
    rows, outputs = read_table(Path(table)), {}
    for name, file in (system.split("=", 1) for system in systems):
        for number, result in enumerate(read_lines(file)):
            row = result.get("row", number)
            if row >= len(rows) or result.get("text", rows[row]["text"]) != rows[row]["text"]:
                sys.exit(f"Line {number + 1} of {file} is not for row {row} of {table}.")
            outputs.setdefault(row, {}).setdefault(name, result)  # the first of a row's samples is its best
    Path(folder).mkdir(parents=True)  # refuses a folder that exists, whose marks would not fit a new key
    parts, rng, key = math.ceil(len(outputs) / SOURCES_A_SHEET), random.Random(0), []
    for part in range(parts):
        page = [RUBRIC.read_text("utf-8")]
        for number in sorted(outputs)[part::parts]:
            row = {"table": "/".join(Path(table).parts[-2:]), "row": number, **rows[number]}
            written = {name: as_shown(result["output"] or "", row["text"]) for name, result in outputs[number].items()}
            shown = sorted(set(written.values()))
            rng.shuffle(shown)
            source = (f"[given: {row['premise']}] " if "premise" in row else "") + as_shown(row["text"], row["text"])
            page += [f"{number} to {row['target']} ({len(shown)} rewrites): {source}", *(f"  - {one}" for one in shown)]
            lines = [(shown.index(written[name]), reading(name, row, one)) for name, one in outputs[number].items()]
            key.append({"part": part, "number": number, "rewrites": len(shown), "lines": lines})
        Path(folder, f"sheet-{part}.txt").write_text("\n".join(page) + "\n", "utf-8")
    Path(folder, "key.jsonl").write_text("".join(json.dumps(source) + "\n" for source in key), "utf-8")


def store(*folders):
    """Print the readings of folders that `sheet` made and a reader marked."""
    found = []
    for folder in map(Path, folders):
        for source in read_lines(folder / "key.jsonl"):
            file, name = folder / f"marks-{source['part']}.txt", f"{folder.name}{source['part']}"
            marks = " ".join(re.findall(rf"^{source['number']} (.*)", file.read_text("utf-8"), re.MULTILINE)).split()
            if marks == [LEFT_OUT]:
                marks *= source["rewrites"]
            elif len(marks) != source["rewrites"] or not set(marks) <= set("RSGMA"):
                sys.exit(f"{file} needs {source['rewrites']} marks out of RSGMA for source {source['number']}.")
            found += [{"sheet": name, **line, "mark": marks[place]} for place, line in source["lines"]]
    print(*map(json.dumps, found), sep="\n")


def tally(*paths):
    """Print a table of acceptance for each file of readings."""
    for path in map(Path, paths):
        print(f"\n| {path.stem} | rows | accepted | of `changed`, accepted | word edits | R, S, G, M |")
        print("|---" * 6 + "|")
        for name, rows in read_marks(path).items():
            changed, marks = [row for row in rows if row.get("status") == "changed"], Counter(r["mark"] for r in rows)
            claimed = f"{share(changed)} of {len(changed)}" if changed else ""
            edits, faults = fmean(row["word_edits"] for row in rows), ", ".join(str(marks[mark]) for mark in "RSGM")
            print(f"| {name} | {len(rows)} | {share(rows)} | {claimed} | {edits:.2f} | {faults} |")


def share(rows):
    found = acceptance(rows)
    return f"{found.value:.2f} ± {found.high - found.value:.2f}"


def read_lines(path):
    return map(json.loads, Path(path).read_bytes().splitlines())


def source_of(line, data):
    return read_table(Path(data) if Path(data).is_file() else Path(data, line["table"]))[line["row"]]


@functools.cache
def read_table(path):
    """Each row by its columns' names. The column that is rewritten is also under `text`."""
    with open_table(path) as table:
        text = table.find("hypothesis") or table.column(None)
        rows = [dict(zip(table.columns, row, strict=True)) for row in table.texts(*table.columns)]
    return [{**row, "text": row[text]} for row in rows]


def edits_between(text, output):
    return [[edit.start, edit.end, edit.new] for edit in word_edits(text, output)]


def reading(system, row, result):
    """What is kept of one system's result for one row."""
    text, output = row["text"], result["output"] or ""
    line = {"style": row.get("style"), "system": system, "table": row["table"], "row": int(row["row"])}
    line |= {"edits": edits_between(text, output), "word_edits": Levenshtein.distance(words(text), words(output))}
    if sentences := result.get("sentences"):
        line["confidence"] = round(math.prod(sentence["confidence"] for sentence in sentences), 3)
    return {name: value for name, value in {**line, "status": result.get("status")}.items() if value not in (None, "")}


def as_shown(text, source):
    """Where the source is in lower case and tokenised, all are spelt alike, so that spelling gives no system away."""
    if source == source.lower() and source.endswith((" .", " !", " ?")):
        return respell(text).removesuffix(".")
    return " ⏎ ".join(" ".join(line.split()) for line in text.strip().splitlines())


if __name__ == "__main__":
    commands = {command.__name__: command for command in (keep, restore, sources, sheet, store, tally)}
    if len(sys.argv) < 3 or sys.argv[1] not in commands:
        sys.exit(__doc__)
    commands[sys.argv[1]](*sys.argv[2:])
