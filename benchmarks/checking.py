"""Score `retone check` against people's labels, beside the word-list linter alex.

python benchmarks/checking.py comments.tsv --preset fast --alex "npx alex"

The table has the columns `text` and `label`, which is `fine` or `rude`.
"""

import argparse
import csv
import shlex
import subprocess
import tempfile
from pathlib import Path

from retone import Request, Retoner


def flagged_by_alex(command, texts):
    with tempfile.TemporaryDirectory() as folder:
        names = [f"{row}.md" for row in range(len(texts))]
        for name, text in zip(names, texts, strict=True):
            Path(folder, name).write_text(text, "utf-8")
        report = subprocess.run([*shlex.split(command), "--quiet", *names], cwd=folder, capture_output=True, text=True)
    listed = {line.strip() for line in (report.stdout + report.stderr).splitlines()}
    return [name in listed for name in names]


def report(system, flagged, rude):
    found = sum(a and b for a, b in zip(flagged, rude, strict=True))
    f1, alarms = 2 * found / (sum(flagged) + sum(rude)), (sum(flagged) - found) / rude.count(False)
    print(f"{system}: F1 {f1:.3f}; {found / sum(rude):.3f} of the rude rows are found, and {alarms:.3f} of the fine")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("table", type=Path)
    parser.add_argument("--preset", nargs="*", default=["default"])
    parser.add_argument("--alex", help="the command that runs it")
    given = parser.parse_args()
    with given.table.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    texts, rude = [row["text"] for row in rows], [row["label"] != "fine" for row in rows]
    for preset in given.preset:
        results = Retoner(preset=preset).run((Request(text, "polite") for text in texts), "check")
        report(preset, [bool(result.sentences) for result in results], rude)
    if given.alex:
        report("alex", flagged_by_alex(given.alex, texts), rude)


if __name__ == "__main__":
    main()
