"""A unified diff of a file's bytes."""

from __future__ import annotations

import difflib
import io
import os


def unified_diff(name: str, old: bytes, new: bytes) -> bytes:
    """A tab ends the name, so that `patch` takes one with spaces."""
    label = os.fsencode(name) + b"\t" * (" " in name)
    lines = difflib.diff_bytes(difflib.unified_diff, [*io.BytesIO(old)], [*io.BytesIO(new)], label, label)
    return b"".join(line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines)
