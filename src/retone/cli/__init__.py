"""The command line: finds the commands, and turns what goes wrong into one line and an exit code."""

from __future__ import annotations

import io
import os
import pkgutil
import sys
import traceback
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated, NoReturn

import typer
from typer.core import TyperArgument, TyperOption

from retone.cli import commands
from retone.cli.console import complain, notices
from retone.errors import GuideError, RetoneError

_HELP_ORDER = ("transfer", "check", "generate", "probe", "train", "evaluate", "data", "bench", "serve")
_WRONG_CALL, _INTERRUPTED = 2, 130
_TRACEBACK = "RETONE_TRACEBACK"


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """The `retone` program."""
    sys.exit(run(sys.argv[1:] if arguments is None else arguments))


def run(arguments: Sequence[str]) -> int:
    """Run one command line and return its exit code."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe's encoding may otherwise be unable to hold the user's text
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        with notices():
            code = build_app(*arguments[:1])(list(arguments) or ["--help"], prog_name="retone", standalone_mode=False)
        return code if isinstance(code, int) else 0
    except RetoneError as error:
        _explain(error)
    except typer.TyperException as error:
        complain(error.format_message())
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except (typer.Abort, KeyboardInterrupt):
        return _INTERRUPTED
    return _WRONG_CALL


def _explain(error: RetoneError) -> None:
    hint = ""
    if error.__cause__ and os.environ.get(_TRACEBACK):
        traceback.print_exception(error.__cause__)
    elif error.__cause__ and isinstance(error, GuideError):
        hint = f" ({_TRACEBACK}=1 shows where)"
    complain(f"{error}{hint}")


def build_app(command: str | None = None) -> typer.Typer:
    """With the name of a module in `commands`, only that one is imported."""
    for kind in (TyperArgument, TyperOption):  # Typer has no setting that keeps Python's types, as <bool>, out of help
        kind.display_type = lambda *_: ""  # type: ignore[method-assign]
    app = typer.Typer(
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_root)
    names = [module.name for module in pkgutil.iter_modules(commands.__path__) if not module.name.startswith("_")]
    for name in [command] if command in names else sorted(names, key=lambda name: (*_HELP_ORDER, name).index(name)):
        import_module(f"{commands.__name__}.{name}").register(app)
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib import metadata

        print(f"retone {metadata.version('retone')}")
        raise typer.Exit


_VERSION = typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version and exit.")


def _root(version: Annotated[bool, _VERSION] = False) -> None:
    """Make text more polite, formal, simple or positive, or match a style of your own, with the fewest edits."""
