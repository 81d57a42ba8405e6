"""A file's edits as a patch."""

import difflib
import io
import os


def unified_diff(name: str, old: bytes, new: bytes) -> bytes:
    label = os.fsencode(name) + b"\t" * (" " in name)  # `patch` needs a tab after a name that has spaces
    lines = difflib.diff_bytes(difflib.unified_diff, [*io.BytesIO(old)], [*io.BytesIO(new)], label, label)
    return b"".join(line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines)
