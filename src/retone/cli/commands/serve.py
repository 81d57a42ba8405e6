"""`retone serve`."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from retone.cli import options
from retone.cli.console import say
from retone.cli.options import StyleFlags, flag
from retone.errors import UsageError
from retone.extras import require
from retone.server.limits import Limits

_server = partial(flag, "Server")
_NAMED = re.compile(r"([\w.-]+)=(.*)", re.DOTALL)
_DEFAULT_NAME = "sentiment"


@dataclass(frozen=True)
class ServedStyleFlags(StyleFlags):
    styles: Annotated[
        list[str] | None,
        flag("Style", "--style", "[NAME=]MODEL", "A classifier to offer; by default, the built-in styles. Repeatable."),
    ] = None


Host = Annotated[str, _server("--host", "ADDRESS", "Any address but loopback needs a token in RETONE_TOKEN.")]
Port = Annotated[int, _server("--port", "N", "0 takes any free port.", min=0, max=65535)]
MaxCharacters = Annotated[int, _server("--max-characters", "N", "The longest text.", min=1, max=1_000_000)]
MaxQueue = Annotated[int, _server("--max-queue", "N", "The most open requests; more get 429.", min=1)]


def register(app: typer.Typer) -> None:
    app.command()(serve)


@options.expand_groups
def serve(
    style: ServedStyleFlags,
    host: Host = "127.0.0.1",
    port: Port = 8000,
    max_characters: MaxCharacters = Limits.characters,
    max_queue: MaxQueue = Limits.queue,
    preset: options.Preset = "default",
    config: options.Config = None,
    drafters: options.Drafters = None,
    drafter_model: options.DrafterModel = None,
    device: options.Device = "auto",
    precision: options.Precision = None,
) -> None:
    """Serve a web page to work in, and an HTTP API."""
    from retone.cli.loading import retoner_arguments
    from retone.server.address import listen, read_token

    for module in ("fastapi", "uvicorn"):
        require(module)
    models, token = named_models(style.styles or []), read_token()
    run = options.RunFlags(preset, config, device=device, precision=precision)
    arguments = retoner_arguments(replace(style, styles=[*models.values()]), run)
    with listen(host, port, token) as listener:
        from retone.server.running import run_server
        from retone.server.styles import ServedStyle

        served = {}
        for name, one in zip(models or [_DEFAULT_NAME], arguments.pop("style"), strict=True):
            say(f"Loading the style {name}.")
            served[name] = ServedStyle(one, drafters=drafters or None, drafter_model=drafter_model, **arguments)
        tones = {} if models else served[_DEFAULT_NAME].tones()
        run_server(served | tones, listener, token, Limits(max_characters, max_queue), [*served.values()])


def named_models(given: list[str]) -> dict[str, str]:
    """Each `--style` by the name that requests use for it: its own, or else the last part of the model's."""
    models: dict[str, str] = {}
    for entry in given:
        named = None if Path(entry).exists() else _NAMED.fullmatch(entry)
        name, model = named.groups() if named else (Path(entry).resolve().name, entry)
        if not model:
            raise UsageError(f"--style {entry!r} names no model. Write it as MODEL or NAME=MODEL.")
        if name in models:
            raise UsageError(f"Two styles are called {name!r}. Name them apart, as in --style NAME=MODEL.")
        models[name] = model
    return models
