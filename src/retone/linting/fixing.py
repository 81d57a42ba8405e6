"""Making the findings' edits, and putting the file in place."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from retone.errors import FileError
from retone.files.documents.paragraphs import Document
from retone.linting.linter import Finding
from retone.results import Edit


def fixed(document: Document, findings: Sequence[Finding]) -> Document:
    edits: dict[int, list[Edit]] = defaultdict(list)
    for finding in findings:
        edits[finding.paragraph] += finding.edits
    return document.edited(edits) if any(edits.values()) else document


def replace_file(path: Path, old: bytes, new: bytes) -> None:
    """In one step, and only if the file still holds `old`. A link stays a link, and the file keeps its mode."""
    target = path.resolve()
    if not os.access(target, os.W_OK):
        raise FileError(f"{path} is read-only, so it was not fixed.")
    descriptor, staged = tempfile.mkstemp(dir=target.parent, prefix=".retone-")
    try:
        with open(descriptor, "wb") as file:
            file.write(new)
            file.flush()
            os.fsync(descriptor)
        shutil.copymode(target, staged)
        if target.read_bytes() != old:
            raise FileError(f"{path} changed while it was being checked, so it was not fixed. Run the command again.")
        os.replace(staged, target)
    finally:
        Path(staged).unlink(missing_ok=True)
