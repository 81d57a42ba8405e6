"""A file's edits as a patch."""

import difflib
import io
import os
from collections.abc import Iterator
from itertools import groupby

from rapidfuzz.distance import Hamming, Levenshtein


def unified_diff(name: str, old: bytes, new: bytes) -> bytes:
    label = os.fsencode(name) + b"\t" * (" " in name)  # `patch` needs a tab after a name that has spaces
    lines = _hunks([*io.BytesIO(old)], [*io.BytesIO(new)])
    hunks = b"".join(line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines)
    return hunks and b"--- %b\n+++ %b\n%b" % (label, label, hunks)


def _hunks(old: list[bytes], new: list[bytes]) -> Iterator[bytes]:
    """difflib's search takes quadratic time, so it is handed the changes, and only groups them."""
    numbers: dict[bytes, int] = {}
    numbered = ([numbers.setdefault(line, len(numbers)) for line in lines] for lines in (old, new))
    # Edits seldom add or remove a line. If none does, each line is simply compared with its counterpart.
    changes = (Hamming if len(old) == len(new) else Levenshtein).opcodes(*numbered).as_list()
    matcher = difflib.SequenceMatcher()
    matcher.get_opcodes = lambda: changes  # type: ignore[method-assign]
    for group in matcher.get_grouped_opcodes():
        (_, first, _, start, _), (_, _, last, _, end) = group[0], group[-1]
        yield b"@@ -%d,%d +%d,%d @@\n" % (first + 1, last - first, start + 1, end - start)
        for is_equal, steps in groupby(group, lambda step: step[0] == "equal"):
            _, firsts, lasts, starts, ends = zip(*steps, strict=True)
            yield from ((b" " if is_equal else b"-") + line for line in old[firsts[0] : lasts[-1]])
            yield from (b"+" + line for line in new[starts[0] : ends[-1]] if not is_equal)
