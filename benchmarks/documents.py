"""What reading, editing and checking a document costs beside the models, at 10 and at 100 pages of 500 words.

python benchmarks/documents.py
"""

import re
import sys
import time
from pathlib import Path

from retone import Edit
from retone.files import ReadOptions
from retone.files.opening import open_bytes

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from word_files import docx, run

PLAIN = "We came at noon and the soup was " * 6
KINDS = {
    "a.md": lambda count: (f"{PLAIN}**very cold**\nagain.\n\n" * count).encode(),
    "a.html": lambda count: (f"<p>{PLAIN}<b>very cold</b>\nagain.</p>" * count).encode(),
    "a.docx": lambda count: docx(f"<w:p>{run(PLAIN)}{run('very cold', '<w:b/>')}{run(' again.')}</w:p>" * count),
}


def seconds(name, data):
    start = time.process_time()
    with open_bytes(data, name, ReadOptions(), paragraphs=True) as table:
        texts = enumerate(table.texts("text"))
        edits = {row: [Edit(*m.span(), m[0], "warm") for m in re.finditer("cold", text)] for row, (text,) in texts}
        assert all(table.document.holds(row, own) for row, own in edits.items())
        table.document.rewritten(edits)
    return time.process_time() - start


if __name__ == "__main__":
    for name, make in KINDS.items():
        short, long = (min(seconds(name, make(10 * pages)) for _ in range(3)) for pages in (10, 100))
        print(f"| {name} | {short:.2f} s | {long:.2f} s | {long / short:.1f} |")
