"""The one schema of presets and config files. `docs/settings.md` explains each key."""

from __future__ import annotations

from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from retone.errors import UsageError
from retone.settings.base import Table

IMPORT_PATH = r"[\w.]+:[\w.]+"
WORDS, COLUMN = "words", "column:"  # the drafters that are not models


def is_url(drafter: str) -> bool:
    return drafter.lower().startswith(("http://", "https://"))


class Models(Table):
    masked: str = "distilbert/distilbert-base-uncased"
    reader: str = "FacebookAI/roberta-base"  # a stronger masked LM, for the few trials that get furthest
    causal: str = "openai-community/gpt2"
    encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    guide: str = "HuggingFaceTB/SmolLM2-1.7B-Instruct"  # with its adapter, it reads sentiment and marks drafts
    tone: str = "HuggingFaceTB/SmolLM2-360M-Instruct"  # the same for the tone styles and described ones
    entailment: str = "facebook/bart-large-mnli"


class Weighted(Table):
    """An expert's place in the energy. At weight 0 it is left out, and its model is not loaded."""

    weight: NonNegativeFloat = 0
    stage: NonNegativeInt = 1
    enough: float | None = None


class ClassifierTerm(Weighted):
    energy: Literal["margin", "logit"] = "margin"
    margin: float = 0  # at 0, with two labels, the energy is -log p(target)
    slope: Literal["gradient", "words", "both", "none"] = "gradient"
    word_slope: NonNegativeFloat = 0.5
    salience: Literal["gradient", "words", "both", "none"] = "gradient"


class ClausesTerm(Weighted):
    tolerance: float = 1.5


class AdviserTerm(Weighted):
    question: str = Field(default="I am very {}.", pattern=r"\{\}")
    answers: dict[str, Annotated[tuple[str, ...], Field(min_length=1)]] = Field(default_factory=dict)
    offsets: dict[str, float] = Field(default_factory=dict)
    margin: float = 3
    clause_weight: NonNegativeFloat = 0
    tolerance: float = 1.5


class SurpriseTerm(Weighted):
    word_lost: NonNegativeFloat = 4
    floor: float = -2
    reach: NonNegativeInt = 3  # 0: the whole sentence


class FluencyTerm(SurpriseTerm):
    common_tokens: NonNegativeInt = 8192
    masked: bool = False


class FitTerm(SurpriseTerm):
    reach: NonNegativeInt = 1


class SurprisalTerm(Weighted):
    allowance: NonNegativeFloat = 0


class CustomTerm(Weighted):
    weight: NonNegativeFloat = 1
    path: str = Field(pattern=f"^{IMPORT_PATH}$")
    options: dict[str, Any] = Field(default_factory=dict)
    finalists: PositiveInt | None = None


class Experts(Table):
    classifier: ClassifierTerm = ClassifierTerm()
    clauses: ClausesTerm = ClausesTerm()
    adviser: AdviserTerm = AdviserTerm()
    masked_lm: Weighted = Weighted()
    fluency: FluencyTerm = FluencyTerm()
    fit: FitTerm = FitTerm()
    hamming: Weighted = Weighted()
    edit_distance: Weighted = Weighted()
    similarity: Weighted = Weighted()
    surprisal: SurprisalTerm = SurprisalTerm()
    ending: SurprisalTerm = SurprisalTerm()
    custom: dict[str, CustomTerm] = Field(default_factory=dict)


class Sampler(Table):
    kernel: str = Field(default="metropolis", pattern=f"^(metropolis|keep-best|mucola|{IMPORT_PATH})$")
    options: dict[str, Any] = Field(default_factory=dict)  # for the constructor of `mucola` or a user's kernel
    proposal: Literal["langevin", "masked", "random-walk"] = "langevin"
    steps: PositiveInt = 150
    sweeps: PositiveInt | None = None
    max_calls: PositiveInt | None = None
    chains: PositiveInt = 1
    pick: Literal["best", "last", "final"] = "best"
    step_size: PositiveFloat = 0.07
    min_step_size: PositiveFloat = 0.03
    cycle: NonNegativeInt = 0  # 0: the step size is constant
    cap: NonNegativeInt = 0  # 0: none
    distance: Literal["one-hot", "embedding", "scaled"] = "scaled"
    escape: float = Field(default=0.002, ge=0, lt=1)
    scale: PositiveFloat = 1
    spread: PositiveFloat | None = None
    screen: NonNegativeFloat | None = None


class Search(Table):
    beam: PositiveInt = 2
    slots: PositiveInt = 3
    draws: PositiveInt = 5
    side_draws: NonNegativeInt = 2
    survivors: tuple[PositiveInt, ...] = (14,)
    trust: NonNegativeFloat = 0.5
    restarts: float = Field(default=0.3, ge=0, le=1)


class Words(Table):
    shortlist: NonNegativeInt = 200  # 0: the whole vocabulary
    temperature: PositiveFloat = 1
    variety: NonNegativeFloat = 0
    use_cues: bool = True
    cues: dict[str, str] = Field(default_factory=dict)
    allow_profanity: bool = False


class Drafts(Table):
    width: PositiveInt = 3
    gap: NonNegativeFloat = 3
    redrafts: NonNegativeInt = 2
    redraft_width: PositiveInt = 6
    redraft_gap: NonNegativeFloat = 7
    blamed: NonNegativeInt = 2
    temperature: NonNegativeFloat = 0.3
    free_edits: NonNegativeFloat = 2
    edit_share: NonNegativeFloat = 0.6


class Remote(Table):
    model: str = ""
    timeout: PositiveFloat = 60
    retries: NonNegativeInt = 4
    in_flight: PositiveInt = 8


class Crossing(Table):
    """The walk over a whole text's edits."""

    passes: NonNegativeInt = 60
    step_size: PositiveFloat = 2
    shortfall: PositiveFloat = 1
    sharpness: PositiveFloat = 2


class Paths(Table):
    drafts: NonNegativeInt = 2
    listed: PositiveInt = 16
    steps: PositiveInt = 3
    step_size: PositiveFloat = 1
    slack: NonNegativeFloat = 0.3


class CheckTerm(Table):
    """A check's place in the energy of drafts. At weight 0 it is left out, and its model is not loaded."""

    weight: NonNegativeFloat = 0
    limit: float | None = None


class AllowingTerm(CheckTerm):
    allowance: NonNegativeFloat = 0


class Overall(Table):
    limit: float = 24
    given_limit: float = 16
    enough: float = 13


class Checks(Table):
    classifier: CheckTerm = CheckTerm(weight=4.5)
    clauses: CheckTerm = CheckTerm(weight=3.5, limit=1.5)
    fluency: CheckTerm = CheckTerm(weight=1, limit=10)
    similarity: CheckTerm = CheckTerm(weight=10, limit=0.75)
    critic: CheckTerm = CheckTerm(weight=9, limit=2)
    likelihood: AllowingTerm = AllowingTerm(weight=3.5, allowance=1.2)
    idiom: AllowingTerm = AllowingTerm(weight=1.6, allowance=3)
    lost: CheckTerm = CheckTerm(weight=1, limit=3)
    invented: CheckTerm = CheckTerm(weight=1, limit=3)
    contradicted: CheckTerm = CheckTerm(weight=5, limit=0.7)
    overall: Overall = Overall()


Drafters = Annotated[tuple[Annotated[str, Field(min_length=1)], ...], Field(min_length=1)]


class Tone(Table):
    """What stands in for the tables of the same names, under a tone style or a described one."""

    drafters: Drafters = (WORDS,)
    edit: PositiveFloat = 0.1
    sure: NonNegativeFloat = 0.7
    drafts: Drafts = Drafts()
    checks: Checks = Checks()


class Protect(Table):
    names: bool = True
    numbers: bool = True
    urls: bool = True
    addresses: bool = True
    handles: bool = True
    placeholders: bool = True
    markup: bool = True
    emoji: bool = True
    abbreviations: bool = True
    unknown: bool = True
    punctuation: bool = True


class Sentences(Table):
    floor: NonNegativeFloat = 2
    share: float = Field(default=0.8, ge=0, le=1)
    sure: NonNegativeFloat = 0
    doubt: float = Field(default=0.25, gt=0, le=0.5)


class Settings(Table):
    units: Literal["words", "pieces"] = "words"
    precision: Literal["auto", "fp32", "bf16", "int8"] = "auto"
    batch_size: PositiveInt = 32
    shortcuts: bool = True
    drafters: Drafters = (WORDS,)
    models: Models = Models()
    drafts: Drafts = Drafts()
    remote: Remote = Remote()
    paths: Paths = Paths()
    crossing: Crossing = Crossing()
    checks: Checks = Checks()
    experts: Experts = Experts()
    sampler: Sampler = Sampler()
    search: Search = Search()
    words: Words = Words()
    protect: Protect = Protect()
    sentences: Sentences = Sentences()
    tone: Tone = Tone()

    def for_tone(self) -> Self:
        tone = self.tone
        experts = self.experts.model_copy(update={"edit_distance": Weighted(weight=tone.edit)})
        own = {"drafters": tone.drafters, "drafts": tone.drafts, "checks": tone.checks, "experts": experts}
        return self.model_copy(update=own)

    @property
    def drafting_models(self) -> list[str]:
        return [name for name in self.drafters if name != WORDS and not name.startswith(COLUMN) and not is_url(name)]

    def check_urls(self) -> None:
        """A drafter's name goes into results and journals, so no message here repeats one that may hold a key."""
        for url in filter(is_url, (*self.drafters, *self.tone.drafters)):
            try:
                parts = urlsplit(url)
                plain = parts.hostname and parts.port != 0 and "@" not in parts.netloc and not parts.query
            except ValueError:
                plain = False
            if not plain or not url.isprintable():
                raise UsageError(
                    "A drafter's URL must be a plain address, as in http://localhost:8000/v1. "
                    "A key goes in RETONE_DRAFTER_KEY."
                )
            if not self.remote.model.strip():
                raise UsageError(f"Name the model at {url}, with --drafter-model.")

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if self.experts.masked_lm.weight and self.units != "pieces":
            raise ValueError('experts.masked_lm needs units = "pieces"')
        if self.sampler.kernel == "keep-best" and self.units != "words":
            raise ValueError('the keep-best kernel needs units = "words"')
        return self
