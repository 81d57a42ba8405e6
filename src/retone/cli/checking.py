"""One run of `retone check`: its files, and what it prints."""

from __future__ import annotations

import json
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import KW_ONLY, asdict, dataclass, field
from functools import cache, partial
from pathlib import Path

from tqdm import tqdm

from retone.cli.console import harmless, say, warn
from retone.errors import FileError, UsageError
from retone.files.documents.diff import unified_diff
from retone.files.documents.paragraphs import Document, Unread
from retone.files.spelling import counted
from retone.linting.fixing import fixed, replace_file
from retone.linting.linter import Finding, Linter
from retone.linting.project import Project
from retone.linting.reading import document_of, kind_of
from retone.progress import progress

_STANDARD_INPUT = Path("-")
_LARGEST_FILE = 64 * 2**20  # a Word file may be this large, since most of it is pictures


@dataclass
class CheckRun:
    linter: Linter
    project: Project
    _: KW_ONLY
    fix: bool
    diff: bool
    output_format: str
    kind: str | None
    encoding: str | None
    unread: Unread = field(default_factory=Unread)  # in all the files so far

    def check(self, paths: Sequence[Path]) -> int:
        """The number of findings that are left. A file that cannot be checked is named, and the rest go on.

        No findings must mean that all was read, so with none, such a file is an error at the end.
        """
        if missing := next((path for path in paths if path != _STANDARD_INPUT and not path.exists()), None):
            raise UsageError(f"There is no file or folder {str(missing)!r}.")
        files = [*dict.fromkeys(file for path in paths for file in self.project.files(path))]
        if not files and (folder := next(filter(Path.is_dir, paths), None)):
            raise UsageError(
                f"There is nothing to check in {str(folder)!r}. In a folder, retone reads the Markdown, HTML, Word, "
                ".txt and .rst files that are not ignored or excluded. Name any other file by itself."
            )
        found = left = skipped_files = 0
        with progress("Files", len(files)) as advance:
            for path in files:
                try:
                    count, remaining = self._check_file(path)
                    found, left = found + count, left + remaining
                except BrokenPipeError:
                    raise
                except (FileError, OSError) as error:
                    warn(f"{path}: {error.strerror}." if isinstance(error, OSError) else str(error))
                    skipped_files += 1
                advance()
        fixes = f", {found - left} fixed" if self.fix and not self.diff else ""
        skipped = f", {skipped_files} skipped" if skipped_files else ""
        say(f"{counted(found, 'finding')}{fixes} in {counted(len(files) - skipped_files, 'file')}{skipped}")
        for note in self.unread.notes():
            say(note)
        if skipped_files and not left:
            raise FileError(
                f"{counted(skipped_files, 'file')} could not be checked. "
                "To pass over a file, list it under `exclude` in [tool.retone]."
            )
        return left

    def _check_file(self, path: Path) -> tuple[int, int]:
        """How many findings it had, and how many are left."""
        piped, kind = path == _STANDARD_INPUT, self.kind or kind_of(path)
        name, data = str(path), _read(path)
        parse = cache(partial(document_of, data, path, kind, self.encoding))
        findings, unread = self.linter.in_file(data, f"{kind} file in {self.encoding}", parse)
        self.unread.update(unread)
        left, new = findings, data
        if findings and (self.fix or self.diff):
            try:
                left, new = self._fix(path, parse())
            except (FileError, OSError) as error:
                warn(f"{path} was not fixed: {error.strerror}." if isinstance(error, OSError) else str(error))
        takes_output = self.diff or (self.fix and piped)
        with tqdm.external_write_mode():
            for finding in left:
                print(self._line(name, finding), file=sys.stderr if takes_output else sys.stdout)
            if takes_output:
                sys.stdout.buffer.write(unified_diff(name, data, new) if self.diff else new)
            sys.stdout.flush()
        return len(findings), len(left)

    def _fix(self, path: Path, document: Document) -> tuple[list[Finding], bytes]:
        """The findings that are left, at their places in the file as it then is, and the fixed file."""
        if self.diff and not document.is_text:
            raise FileError(f"{path} is not a text file, so it has no diff. --fix tracks the changes in it.")
        findings = self.linter.findings(document, fix=True)
        new = fixed(document, findings)
        if self.diff or new is document:
            return findings, new.data
        if path != _STANDARD_INPUT:
            replace_file(path, document.data, new.data)
        return self.linter.findings(new), new.data

    def _line(self, name: str, finding: Finding) -> str:
        place, reason = finding.place, finding.sentence.reason
        if self.output_format == "json":
            return json.dumps({"path": name, **place._asdict(), **asdict(finding.sentence)})
        if self.output_format == "text":
            return harmless(f"{name}:{place.line}:{place.column}: {reason}").replace("\n", "\\n")
        file = _escaped(name).replace(":", "%3A").replace(",", "%2C")
        where = f"file={file},line={place.line},endLine={place.end_line}"
        where += f",col={place.column},endColumn={place.end_column}" * (place.line == place.end_line)
        return f"::warning title=retone,{where}::{_escaped(reason)}"


def _read(path: Path) -> bytes:
    if path.is_dir():
        raise FileError(f"Cannot read the folder {path}.")
    with nullcontext(sys.stdin.buffer) if path == _STANDARD_INPUT else path.open("rb") as file:
        if len(data := file.read(_LARGEST_FILE + 1)) > _LARGEST_FILE:
            raise FileError(f"{path} is over the limit of {_LARGEST_FILE >> 20} MiB.")
    return data


def _escaped(text: str) -> str:
    """For a GitHub workflow command, in which a line break would begin another command."""
    return harmless(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))
