"""The styles that the operator named at start-up. They are all that a request can choose from."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, Literal

from retone.api import Retoner
from retone.errors import UsageError
from retone.results import Result
from retone.server.scheduler import Lane
from retone.settings import Request, Style
from retone.settings.presets import read_toml
from retone.settings.styles import BUILT_IN, SENTIMENT

SamplerName = Literal["served", "paper", "mix-and-match"]

_KEPT_SAMPLERS = 8  # a model stays loaded only while some `Retoner` holds it


class ServedStyle:
    """One classifier, and the lanes of work that use it. `arguments` are `Retoner`'s."""

    def __init__(self, style: Style, *, config: Path | None = None, **arguments: Any) -> None:
        self.retoner = Retoner(style, config=config, **arguments)
        self.transfer = Lane(self.retoner.run, self.retoner.settings.batch_size)
        self.check = Lane(partial(self.retoner.run, task="check"), self.retoner.settings.batch_size)
        self.generate = Lane(partial(self.retoner.run, task="generate"), self.retoner.settings.batch_size)
        self._labelling = self.retoner.setup_for(()).labellings[0]
        self.is_tone, self._arguments, self._config = self._labelling.style.is_tone, arguments, config
        self.described = lru_cache(_KEPT_SAMPLERS)(lambda description: self._beside(Style(describe=description)))
        # The rest of a config is written for the served preset, and may not suit the samplers.
        self._models = read_toml(config).get("models", {}) if config else {}
        self._sampler = lru_cache(_KEPT_SAMPLERS)(self._build_sampler)

    @property
    def targets(self) -> list[str]:
        """The aims to offer a person. Where labels do not exclude each other, losing one is an aim too."""
        style, labels = self._labelling.style, self.retoner.labels
        if style.is_tone:
            return [*(BUILT_IN[style.built_in].targets if style.built_in else labels[1:])]
        return [*labels, *(f"not:{label}" for label in labels if self._labelling.sigmoid)]

    def tones(self) -> dict[str, ServedStyle]:
        """The built-in tones, whose models load when they are first asked. None if the settings cannot run them."""
        try:
            return {name: self._beside(Style(built_in=name)) for name in BUILT_IN if name != SENTIMENT}
        except UsageError:
            return {}

    def _beside(self, style: Style) -> ServedStyle:
        return ServedStyle(style, config=self._config, **self._arguments)

    def warm_up(self) -> None:
        """Load the models, which a text does only when it needs an edit. One of these two aims is not yet met."""
        label = self.retoner.labels[0]
        if self.is_tone:
            self.retoner.transfer("shut up and fix it, you idiot", self.retoner.labels[1])
            return
        for to in (label, f"not:{label}"):
            self.retoner.transfer("It was good.", to)

    def tracing(self, sampler: SamplerName, steps: int) -> Lane:
        return Lane(partial(self._trace, sampler, steps), batch_size=1)

    def _trace(self, sampler: SamplerName, steps: int, requests: list[Request]) -> Iterable[Result]:
        return (self.retoner if sampler == "served" else self._sampler(sampler, steps)).run(requests)

    def _build_sampler(self, sampler: SamplerName, steps: int) -> Retoner:
        """One chain of exactly `steps` steps, over which the step size decays once."""
        config: Mapping[str, Any] = {
            "models": self._models,
            "sampler": {"chains": 1, "steps": steps, "cycle": steps, "sweeps": None},
        }
        arguments: dict[str, Any] = {**self._arguments, "preset": sampler, "config": config, "drafters": None}
        return Retoner(self.retoner.styles, **arguments)


def chosen_style(served: Mapping[str, ServedStyle], name: str | None, to: str, description: str | None) -> ServedStyle:
    if description is not None:
        if not (tone := next((style for style in served.values() if style.is_tone), None)):
            raise UsageError("This server has no tone style, so it takes no description.")
        return tone.described(description)
    if not (style := served.get(name or next(iter(served)))):
        raise UsageError(f"Unknown style {name!r}. This server has: {', '.join(served)}.")
    # `Retoner.check_aim` would wait for the models, and a wrong label should be refused at once.
    labelling = style.retoner.setup_for(to).labellings[0]
    if not labelling.means_others(to):
        labelling.aim(to)
    return style
