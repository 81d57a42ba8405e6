"""A project's own settings: `[tool.retone]` in its pyproject.toml, and which of its files are checked."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from pathspec import GitIgnoreSpec

from retone.errors import UsageError
from retone.linting.reading import is_prose_file
from retone.settings.base import Schema
from retone.settings.presets import preset_names, read_toml

_NEVER_WALKED = {".git", ".hg", ".venv", "venv", "node_modules"}

_Ignores = Sequence[tuple[Path, GitIgnoreSpec]]  # each folder's .gitignore, the outermost first


class ProjectSettings(Schema):
    """A stranger may have written them, so none can name a model, an address or code to run."""

    to: str | None = None
    describe: str | None = None
    preset: str = "default"
    threshold: float | None = None
    exclude: tuple[str, ...] = ()  # patterns as in .gitignore, from the folder of pyproject.toml


class Project:
    """The nearest folder, from `start` upward, whose pyproject.toml has the table."""

    def __init__(self, start: Path) -> None:
        self.root, self.settings = start.absolute(), ProjectSettings()
        for file in (folder / "pyproject.toml" for folder in (self.root, *self.root.parents)):
            if file.is_file() and isinstance(table := read_toml(file).get("tool", {}).get("retone"), dict):
                self.root, self.settings = file.parent, _validated(file, table)
                break
        self._excluded = [(self.root, GitIgnoreSpec.from_lines(self.settings.exclude))]

    def excludes(self, path: Path) -> bool:
        return _is_ignored(path, self._excluded)

    def files(self, path: Path) -> Iterator[Path]:
        """A file that is named is checked whatever its suffix. In a folder, those that Git ignores are not."""
        if not path.is_dir():
            yield from [path] * (not self.excludes(path))
            return
        above = Path(os.path.abspath(path)).parents
        depth = next((at + 1 for at, folder in enumerate(above) if (folder / ".git").exists()), 0)
        outer = [] if (path / ".git").exists() else [rules for one in above[:depth][::-1] for rules in _gitignore(one)]
        yield from self._walk(path, outer)

    def _walk(self, folder: Path, ignores: _Ignores) -> Iterator[Path]:
        ignores = [*ignores, *_gitignore(folder)]
        if not os.access(folder, os.R_OK | os.X_OK):
            yield folder  # so that it is named as unreadable
            return
        for path in sorted(folder.iterdir()):
            if path.is_symlink() or path.name in _NEVER_WALKED or not (path.is_dir() or is_prose_file(path)):
                continue
            if not (_is_ignored(path, ignores) or self.excludes(path)):
                yield from self._walk(path, ignores) if path.is_dir() else [path]


def _validated(file: Path, table: dict[str, object]) -> ProjectSettings:
    try:
        settings = ProjectSettings.of(**table)
    except UsageError as error:
        raise UsageError(f"{file}, [tool.retone]: {error}") from None
    if settings.preset not in preset_names():
        raise UsageError(f"{file}, [tool.retone]: the preset must be one of {', '.join(preset_names())}.")
    return settings


def _gitignore(folder: Path) -> _Ignores:
    if not os.path.isfile(file := folder / ".gitignore"):
        return []
    lines = file.read_text("utf-8-sig", "surrogateescape").splitlines()
    return [(Path(os.path.abspath(folder)), GitIgnoreSpec.from_lines(lines))]


def _is_ignored(path: Path, ignores: _Ignores) -> bool:
    """The innermost folder whose patterns mention the path decides."""
    whole, slash = Path(os.path.abspath(path)), "/" * path.is_dir()
    inside = ((whole.relative_to(root), rules) for root, rules in reversed(ignores) if whole.is_relative_to(root))
    verdicts = (rules.check_file(name.as_posix() + slash).include for name, rules in inside)
    return next((verdict for verdict in verdicts if verdict is not None), False)
