"""Which style a caller means: a classifier, a built-in one, or one that they describe."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from pathlib import Path
from typing import Any, Literal, NamedTuple

from retone.errors import UsageError

DEFAULT_STYLE = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
SENTIMENT = "sentiment"


class StyleRules(NamedTuple):
    """How one of the editor's styles differs from the others, apart from its training examples."""

    labels: tuple[str, str]  # the second is the usual aim
    is_tone: bool = True  # it is a way of saying the same thing, so a rewrite must keep the meaning
    one_way: bool = False  # an aim toward the first label is refused
    offers_both: bool = False  # the editor was fitted toward the first label too, so help texts offer it
    skips_headings: bool = True  # false where a heading can have the style: it may be abusive, or give an opinion
    mends_capitals: bool = False  # toward the second label, a text in lower case gains capitals
    alias: str | None = None  # another name for the second label, once the style is named

    @property
    def targets(self) -> tuple[str, ...]:
        """The aims to offer a person."""
        return self.labels if self.offers_both else self.labels[1:]


BUILT_IN = {
    SENTIMENT: StyleRules(("negative", "positive"), is_tone=False, offers_both=True, skips_headings=False),
    "toxicity": StyleRules(("toxic", "non-toxic"), one_way=True, skips_headings=False, alias="neutral"),
    "politeness": StyleRules(("impolite", "polite")),
    "formality": StyleRules(("informal", "formal"), offers_both=True, mends_capitals=True),
    "simplicity": StyleRules(("complex", "simple"), one_way=True),
    "concision": StyleRules(("wordy", "concise"), one_way=True),
}
LIKE_THE_EXAMPLES = "like the examples"
MAX_DESCRIPTION_CHARACTERS = 200
MAX_EXAMPLE_CHARACTERS = 1500  # of all the pairs together, since a model reads them before each text

Activation = Literal["auto", "softmax", "sigmoid"]
Pairs = tuple[tuple[str, str], ...]  # texts, each with its rewrite


@dataclass(frozen=True)
class Style:
    """A style with its details. Pass it to `Retoner` when a name alone is not enough.

    Attributes:
        model: A classifier's hub name or folder. Without one, the style is built in or described.
        labels: Names for the classifier's outputs, in order.
        revision: The classifier's branch, tag or commit on the hub.
        threshold: The probability from which a text counts as having a label.
        activation: `softmax` if a text has exactly one label, `sigmoid` if it may have any number, or `auto`.
        describe: The style in your own words, in at most 200 characters.
        examples: Pairs of a text and its rewrite. Rules are learnt from the first 1,000 pairs, and the model reads
            the first 1,500 characters.
        built_in: A built-in style's name. Use it if a folder has the same name.
        guide: A function, a pipeline or a loaded model that classifies texts. `model` is then only its name.
    """

    model: str | None = None
    labels: Sequence[str] | None = None
    revision: str | None = None
    threshold: float | None = None
    activation: Activation = "auto"
    describe: str | None = None
    examples: Pairs = ()
    built_in: str | None = None
    guide: Any = field(default=None, repr=False)

    @property
    def is_described(self) -> bool:
        """Whether it is given only by a description or examples."""
        return self.model is None and self.built_in is None and bool(self.describe or self.examples)

    @property
    def names_a_classifier(self) -> bool:
        """Whether it has a model, or says how to read one. With no model, that is the default classifier."""
        return (self.model, self.labels, self.revision, self.activation) != (None, None, None, "auto")

    @property
    def is_tone(self) -> bool:
        """Whether it is a way of saying the same thing."""
        return self.is_described or (self.built_in is not None and BUILT_IN[self.built_in].is_tone)


@dataclass(frozen=True)
class Habits:
    """What a style's pairs of a text and its rewrite always do, besides replacing terms."""

    shunned: tuple[str, ...] = ()  # words, short phrases and marks that the pairs take out, and that no rewrite has
    are_rules: bool = False  # the pairs do little else, so a text needs to change only where it has one
    are_bold: bool = False  # they do what the check of facts would doubt, such as turn a question into an order


def validated(style: Style) -> Style:
    """Check a style. If its `model` is a built-in style's name, and not a folder's, it becomes that style."""
    if style.model in BUILT_IN and style.guide is None and not Path(style.model).is_dir():
        style = replace(style, model=None, built_in=style.model)
    if style.built_in not in (None, *BUILT_IN):
        raise UsageError(f"Unknown built-in style {style.built_in!r}. Choose from {', '.join(BUILT_IN)}.")
    style = replace(style, describe=_description(style.describe), examples=_examples(style.examples))
    if style.is_tone and style.names_a_classifier:
        raise UsageError("--labels, --revision and --activation are for a classifier. Name one with --style.")
    return style


def aim_names(to: str | Sequence[str]) -> list[str]:
    """`to` as a list, with one name for each style. A label may be given by its number."""
    return [*map(str, [to] if isinstance(to, str | int) else to or ())]


def picked_by(to: str | Sequence[str], styles: tuple[Style, ...]) -> tuple[Style, ...]:
    """Where no style is named, each aim that is a built-in label picks its style."""
    first, owners = styles[0], [*map(_owner, aim_names(to))]
    unnamed = len(styles) == 1 and replace(first, threshold=None, describe=None, examples=()) == Style()
    if not unnamed or not any(owners) or (owners == [SENTIMENT] and not first.is_described):
        return styles  # sentiment is the default style, so it needs no picking
    picked = dict.fromkeys(owner or SENTIMENT for owner in owners)
    return tuple(replace(first, built_in=owner) for owner in picked)


def first_that_fit(pairs: Sequence[tuple[str, str]]) -> Pairs:
    """As many pairs as a prompt has room for."""
    totals = accumulate(len(text) + len(rewrite) for text, rewrite in pairs)
    return tuple(pair for pair, total in zip(pairs, totals, strict=True) if total <= MAX_EXAMPLE_CHARACTERS)


def _owner(aim: str) -> str | None:
    label = aim.strip().casefold().removeprefix("not:").strip()
    return next((style for style, rules in BUILT_IN.items() if label in rules.labels), None)


def _description(given: str | None) -> str | None:
    if given is None:
        return None
    if not isinstance(given, str) or not given.strip():
        raise UsageError('The description is empty. Say what the style is, as in --describe "warm and encouraging".')
    if len(given) > MAX_DESCRIPTION_CHARACTERS:
        raise UsageError(
            f"The description has {len(given):,} characters, and the limit is {MAX_DESCRIPTION_CHARACTERS}. Shorten it."
        )
    return " ".join(given.split())


def _examples(given: Sequence[Sequence[str]]) -> Pairs:
    pairs = []
    for number, pair in enumerate(given, start=1):
        whole = isinstance(pair, tuple | list) and len(pair) == 2
        if not whole or not all(isinstance(side, str) and side.strip() for side in pair):
            raise UsageError(f"Example {number} must be two texts: one as it is, and its rewrite.")
        pairs.append((pair[0], pair[1]))
    if pairs and not first_that_fit(pairs):
        raise UsageError(f"The first example is over {MAX_EXAMPLE_CHARACTERS:,} characters. Begin with short ones.")
    return tuple(pairs)
