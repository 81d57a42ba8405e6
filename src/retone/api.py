"""`Retoner`: the library's one entry point."""

from __future__ import annotations

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import starmap, zip_longest
from pathlib import Path
from typing import Any, get_args

from retone.batches import in_batches
from retone.checks.users import UserExpert, users_checks
from retone.errors import NO_MEMORY, ExpertError, ModelError, RetoneError, TooLongError, UsageError, lacks_memory
from retone.failures import failed
from retone.generate.batch import generate_batch
from retone.models.cache import ModelCache
from retone.models.language_model import forget_earlier_work
from retone.models.runtime import Runtime
from retone.pauses import MODELS_IN_USE
from retone.progress import stage
from retone.results import Result, SentenceResult
from retone.rewrite.batch import check_batch, transfer_batch
from retone.search.mucola import check_mucola
from retone.settings import DEFAULT_STYLE, Options, Request, Settings, Style, load_settings
from retone.settings.glossary import glossary_entries
from retone.settings.presets import Config
from retone.settings.request import Task
from retone.settings.schema import WORDS
from retone.settings.styles import aim_names, picked_by, validated
from retone.styles.objects import is_model_pair, name_of
from retone.styles.requests import resolve_aims
from retone.styles.setup import Setup
from retone.text.glossary import GlossaryTerm
from retone.text.language import language as language_rules

StyleLike = str | Path | Style | object
Aims = str | Sequence[str]

_MISSING: Any = object()


class Retoner:
    """Rewrites text toward a style, checks text against it, or continues a prompt in it.

    Make one and keep it, since it holds the loaded models.

    Args:
        style: A built-in style's name, a classifier's hub name or folder, a `Style`, or a list of these. It may also be
            a function from texts to rows of probabilities, a scikit-learn or transformers pipeline, or a loaded model,
            alone or as `(model, tokenizer)`. By default, the label in `to` picks a built-in style.
        preset: A preset's name, or a TOML file.
        config: A TOML file or a mapping that overrides the preset.
        experts: Your own scorers of rewrites. Each is a `Check`, a `Term`, an `Expert`, or a function from texts to
            energies.
        lm: The language model that `generate` writes with. By default it is the first drafter, or the preset's.
        language: The language of the texts: `en`, or `de` with a classifier of your own.
        device: `auto`, `cpu`, `cuda` or `mps`. `auto` never picks `mps`, which is untested.
        precision: `auto`, `fp32`, `bf16` or `int8`. By default, the preset's. `auto` takes bfloat16 where the hardware
            has it, or else int8 on x86. A classifier's probabilities are always float32.
        trust_remote_code: Let the classifier's repository run its own code.
        drafters: What writes the rewrites, in place of the preset's, tried in order. Each is a causal language model's
            hub name or folder, the URL of an OpenAI-style chat API, or `words` for the word search.
        describe: A style in your own words. With a `style`, it is only a hint to the drafter.
        examples: Pairs of a text and its rewrite in your style. With a `style`, they too are only a hint.
        labels: Names for the first classifier's outputs, in order. A function needs them.
        drafter_model: The model to ask for at a drafter's URL.
        glossary: A mapping from terms to their replacements, for every call.
    """

    def __init__(
        self,
        style: StyleLike | Sequence[StyleLike] | None = None,
        *,
        preset: str | Path = "default",
        config: Config | None = None,
        experts: Sequence[UserExpert] = (),
        lm: str | Path | None = None,
        language: str = "en",
        device: str = "auto",
        precision: str | None = None,
        trust_remote_code: bool = False,
        drafters: str | Path | Sequence[str | Path] | None = None,
        describe: str | None = None,
        examples: Sequence[tuple[str, str]] = (),
        labels: Sequence[str] | None = None,
        drafter_model: str | None = None,
        glossary: Mapping[str, str] | Sequence[tuple[str, str]] = (),
    ) -> None:
        self.styles = _as_styles(style, describe, examples, labels)
        self._glossary = [*starmap(GlossaryTerm, glossary_entries(glossary or ()))]
        self._experts, self._language, self._trust_remote_code = experts, language_rules(language), trust_remote_code
        first = self.styles[0]
        if first.model is None and language != "en":
            raise UsageError(
                f"The built-in styles read English only. For {language!r}, name a classifier with --style."
            )
        gpu = Runtime.choose(device, "fp32").device == "cuda"
        load = partial(
            load_settings, preset, config, language=language, gpu=gpu, drafters=drafters, drafter_model=drafter_model
        )
        is_default = first.model in (None, DEFAULT_STYLE) and first.labels is None and first.guide is None
        self.settings: Settings = load(default_style=is_default)
        self.settings.check_urls()
        self.generation_settings = _with_lm(load(default_style=is_default, task="generate"), lm)
        self._runtime = Runtime.choose(device, precision or self.settings.precision)
        self._setups: dict[tuple[bool, tuple[str | None, ...]], Setup] = {}
        self._own_editor: Setup | None = None  # serves the one label that a style folder's editor was fitted to write
        setup = self.setup_for(())
        if self.settings.sampler.kernel == "mucola":
            check_mucola(setup)
        self._own_editor = setup.with_own_editor(partial(load, default_style=True))

    def setup_for(self, to: Aims, task: Task = "transfer") -> Setup:
        """The styles that these aims pick, resolved. It is for retone's own front ends, and may change."""
        generates, names = task == "generate", [name.strip().casefold() for name in aim_names(to)]
        if self._own_editor and not generates and names == [str(self._own_editor.styles[0].describe).casefold()]:
            return self._own_editor
        styles = picked_by(to, self.styles)
        key = generates, tuple(style.built_in for style in styles)
        if key not in self._setups:
            settings, terms = (self._writing_settings(), []) if generates else (self.settings, self._glossary)
            checks, models = users_checks(settings, self._experts), ModelCache(settings.models, self._runtime)
            self._setups[key] = Setup(settings, styles, checks, self._language, models, self._trust_remote_code, terms)
        return self._setups[key]

    def _writing_settings(self) -> Settings:
        """The editor guides generation only if its own model writes. Otherwise a classifier does, as for `words`."""
        settings = self.generation_settings
        if settings.drafters == (settings.models.causal,) == (settings.models.guide,):
            return settings
        return settings.model_copy(update={"drafters": (*settings.drafting_models, WORDS)})

    @property
    def labels(self) -> tuple[str, ...]:
        """The first style's labels."""
        return self.setup_for(()).labellings[0].labels

    def check_aim(self, to: Aims, verify: str | None = None) -> None:
        """Raise an error that lists the labels, unless the styles and the classifier `verify` all know `to`."""
        with MODELS_IN_USE:
            setup = self.setup_for(to)
            for aims in resolve_aims(setup, to, None):
                if verify:
                    setup.verifier(verify).aim(aims[0].name)

    def transfer(
        self, text: str, to: Aims = (), *, drafts: Sequence[str] = (), context: str | None = None, **options: Any
    ) -> Result:
        """Rewrite one text, and return a `Result`. `options` are the fields of `Options`.

        `to` is a label, or a list with one label for each style. `drafts` are your own rewrites, which are checked and
        trimmed before any drafter is asked. `context` is the fixed first text, for a classifier of pairs.
        """
        return self._one(text, to, options, "transfer", drafts=drafts, context=context)

    def transfer_many(self, texts: Iterable[str], to: Aims = (), **options: Any) -> Iterator[Result]:
        """Rewrite texts in batches, and yield their results in order. A bad text gets the status `error`.

        `to` may also be a pandas Series or an array, with a label for each text.
        """
        if isinstance(texts, str):
            raise UsageError("transfer_many takes several texts. For one, call transfer.")
        return self.run(self._requests(texts, to, options))

    def check(self, text: str, to: Aims = (), **options: Any) -> list[SentenceResult]:
        """Return a `SentenceResult` for each sentence that is not in the style. Pass `suggest=True` for rewrites."""
        return list(self._one(text, to, options, "check").sentences)

    def generate(self, prompt: str, to: Aims = (), **options: Any) -> list[Result]:
        """Continue a prompt, and return a list of up to `samples` different results, best first."""
        return [replace(one, alternatives=()) for one in self._one(prompt, to, options, "generate").with_alternatives()]

    def run(self, requests: Iterable[Request], task: Task = "transfer") -> Iterator[Result]:
        """Yield one result for each `Request`, in order. `task` is `transfer`, `check` or `generate`."""
        if task not in get_args(Task):
            raise UsageError(f"Unknown task {task!r}. Choose from {', '.join(get_args(Task))}.")
        for batch in in_batches(requests, self.settings.batch_size):
            yield from self._batch_or_each_row(batch, task)

    def _requests(self, texts: Iterable[str], to: Aims, values: dict[str, Any]) -> Iterator[Request]:
        options = Options.of(**{k: str(v) if isinstance(v, Path) else v for k, v in values.items()})
        if isinstance(to, Iterable) and not isinstance(to, str | list | tuple):
            return (Request(text, str(aim), row, options) for row, (text, aim) in enumerate(_paired(texts, to)))
        self.check_aim(to, options.verify)
        aims = str(to) if isinstance(to, str | int) else tuple(to or ())
        return (Request(text, aims, row, options) for row, text in enumerate(texts))

    def _one(self, text: str, to: Aims, options: dict[str, Any], task: Task, **fields: Any) -> Result:
        """For a single text, an error is raised rather than returned as a status."""
        try:
            (result,) = self._batch([replace(one, **fields) for one in self._requests([text], to, options)], task)
        except ExpertError as error:
            raise error.__cause__ or error from None
        if result.error:
            raise UsageError(result.error)
        return result

    def _batch(self, batch: Sequence[Request], task: Task) -> list[Result]:
        for options in {request.options for request in batch}:
            options.check_suits(task)
        groups: dict[Setup, dict[int, Request]] = defaultdict(dict)
        results: dict[int, Result] = {}
        with MODELS_IN_USE, stage(0, len(batch)):  # a step for each row, if the caller shows a bar
            forget_earlier_work()
            for index, request in enumerate(batch):
                groups[self.setup_for(request.to, task)][index] = request
            for setup, own in groups.items():
                work = {"transfer": transfer_batch, "check": check_batch, "generate": generate_batch}[task]
                results.update(zip(own, work(setup, list(own.values())), strict=True))
        return [results[index] for index in range(len(batch))]

    def _batch_or_each_row(self, batch: Sequence[Request], task: Task) -> list[Result]:
        """If the batch raises, each row is run alone, so that only the row at fault ends as an `error`."""
        try:
            return self._batch(batch, task)
        except Exception as error:
            if isinstance(error, RetoneError) and not isinstance(error, TooLongError):
                raise  # the set-up is at fault, and no row can succeed
            if len(batch) == 1:
                return [_failure(batch[0], error)]
        return [result for request in batch for result in self._batch_or_each_row([request], task)]


def _failure(request: Request, error: Exception) -> Result:
    log = logging.getLogger("retone")
    if lacks_memory(error):
        raise ModelError(NO_MEMORY) from error
    if isinstance(error, TooLongError):
        return failed(request, str(error))
    if isinstance(error, ExpertError):  # it may have asked a service that was down
        log.debug("Row %d failed.", request.row, exc_info=error)
        return failed(request, str(error), retryable=True)
    log.error("Row %d met a fault in retone, or in a kernel of your own.", request.row, exc_info=error)
    return failed(request, f"{type(error).__name__}: {error}")


def _paired(texts: Iterable[str], aims: Iterable[object]) -> Iterator[tuple[str, object]]:
    for pair in zip_longest(texts, aims, fillvalue=_MISSING):
        if any(part is _MISSING for part in pair):
            raise UsageError("`to` must have one aim for each text.")
        yield pair


def _with_lm(settings: Settings, lm: str | Path | None) -> Settings:
    """With the model that `generate` writes with: `lm`, or the one that the settings name, or the first drafter."""
    if lm is not None and settings.sampler.kernel == "mucola":
        raise UsageError("The mucola preset writes with the model of `retone train --mucola-lm`, so it takes no --lm.")
    if lm is not None:
        names = {"masked" if settings.units == "pieces" else "causal": str(lm)}
    elif settings.drafting_models and "causal" not in settings.models.model_fields_set:
        names = {"causal": settings.drafting_models[0]}
    else:
        return settings
    return settings.model_copy(update={"models": settings.models.model_copy(update=names)})


def _as_styles(
    style: StyleLike, describe: str | None, examples: Sequence[tuple[str, str]], labels: Sequence[str] | None
) -> tuple[Style, ...]:
    one = isinstance(style, str) or callable(style) or hasattr(style, "predict") or is_model_pair(style)
    given = [*style] if isinstance(style, Iterable) and not one else [style]
    if not given:
        raise UsageError("Name at least one style.")
    first, *others = map(_as_style, given)
    if describe is not None or examples:
        first = replace(first, describe=describe, examples=tuple(examples))
    return tuple(map(validated, (first if labels is None else replace(first, labels=labels), *others)))


def _as_style(given: StyleLike) -> Style:
    style = given if isinstance(given, Style) else Style(given)  # type: ignore[arg-type]
    model: object = style.model
    if not isinstance(model, str | Path | None):
        style = replace(style, model=None, guide=model)
    if style.model is None:
        return style if style.guide is None else replace(style, model=name_of(style.guide))
    return replace(style, model=str(style.model))
