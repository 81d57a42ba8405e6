"""The one schema of presets and config files. `docs/settings.md` lists the keys, and sends readers here for each."""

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
    masked: str = "distilbert/distilbert-base-uncased"  # proposes words
    reader: str = "FacebookAI/roberta-base"  # a stronger masked LM, for the few trials that get furthest
    causal: str = "openai-community/gpt2"  # unless it is set, `generate` writes with the first drafter that is a model
    encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    guide: str = "HuggingFaceTB/SmolLM3-3B"  # its editor reads the built-in and described styles, and marks drafts


class Weighted(Table):
    """An expert's place in the energy. At weight 0 it is left out, and its model is not loaded."""

    weight: NonNegativeFloat = 0
    stage: NonNegativeInt = 1  # lower stages are scored first, and later ones only on the trials that survive
    enough: float | None = None  # keep-best stops once every weighted energy is at most this


class ClassifierTerm(Weighted):
    energy: Literal["margin", "logit"] = "margin"  # strength scales a raw logit's weight by 0.5 to 1.5
    margin: float = 0  # the logits aimed at under the energy "margin", which strength moves by up to 2.5
    slope: Literal["gradient", "words", "both", "none"] = "gradient"  # what steers the choice of word
    word_slope: NonNegativeFloat = 0.5  # the weight of each word's own score
    salience: Literal["gradient", "words", "both", "none"] = "gradient"  # what steers the choice of place

    @model_validator(mode="after")
    def _margin_has_its_energy(self) -> Self:
        if "margin" in self.model_fields_set and self.energy != "margin":
            raise ValueError('margin needs energy = "margin" beside it. See CHANGELOG.md')
        return self


class ClausesTerm(Weighted):
    tolerance: float = 1.5  # the margin against the aim that a clause may keep for free


class AdviserTerm(Weighted):
    question: str = Field(default="I am very {}.", pattern=r"\{\}")  # follows the text; {} is the mask
    answers: dict[str, Annotated[tuple[str, ...], Field(min_length=1)]] = Field(default_factory=dict)  # by label
    offsets: dict[str, float] = Field(default_factory=dict)  # added to a label's logit
    margin: float = 3
    clause_weight: NonNegativeFloat = 0  # its clauses' share of the weight
    tolerance: float = 1.5


class SurpriseTerm(Weighted):
    word_lost: NonNegativeFloat = 4  # the cost of each word fewer
    floor: float = -2  # gains beyond it count a quarter
    reach: NonNegativeInt = 3  # tokens read past the last edit, or for `fit` on each side of one. 0: all


class FluencyTerm(SurpriseTerm):
    common_tokens: NonNegativeInt = 8192  # the output layer is cut to this many. 0: it stays whole
    masked: bool = False  # read with `models.reader`, as `fit` does


class FitTerm(SurpriseTerm):
    reach: NonNegativeInt = 1


class SurprisalTerm(Weighted):
    allowance: NonNegativeFloat = 0  # the nats that are free: for each token, or under `ending` for the final mark


class CustomTerm(Weighted):
    weight: NonNegativeFloat = 1
    path: str = Field(pattern=f"^{IMPORT_PATH}$")
    options: dict[str, Any] = Field(default_factory=dict)
    finalists: PositiveInt | None = None
    limit: float | None = None  # a rewrite fails at this unweighted energy,
    reason: str = ""  # and this is why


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
    proposal: Literal["langevin", "masked", "random-walk"] = "langevin"  # for metropolis
    steps: PositiveInt = 150  # a chain ends at the first of this and the next two
    sweeps: PositiveInt | None = None  # steps for each editable slot
    max_calls: PositiveInt | None = None  # of models
    chains: PositiveInt = 1  # for each sentence
    # `best` visited, or `last`, of those that meet the aim; or any `final`.
    pick: Literal["best", "last", "final"] = "best"
    step_size: PositiveFloat = 0.07  # with the next two, equation 10. In keep-best, the draws' temperature
    min_step_size: PositiveFloat = 0.03
    cycle: NonNegativeInt = 0  # steps. 0: the step size is constant
    cap: NonNegativeInt = 0  # the most slots that a step may change. 0: any
    distance: Literal["one-hot", "embedding", "scaled"] = "scaled"
    escape: float = Field(default=0.002, ge=0, lt=1)  # the chance of drawing from all units, not the shortlist
    scale: PositiveFloat = 1  # under `scaled`, the changes expected a step are this times the step size
    spread: PositiveFloat | None = None  # each expert's slopes at a place are scaled to span at most this
    screen: NonNegativeFloat | None = None  # reject on the earlier stages alone when they worsen by well over this


class Search(Table):
    beam: PositiveInt = 2  # states expanded each step
    slots: PositiveInt = 3  # words tried in each
    draws: PositiveInt = 5  # for a replacement. In generation, block moves a step
    side_draws: NonNegativeInt = 2  # for an insertion or a merge
    survivors: tuple[PositiveInt, ...] = (14,)  # trials kept after each of the last stages but one
    trust: NonNegativeFloat = 0.5  # the weight of the masked LM's doubt, which stands in for stages not yet scored
    restarts: float = Field(default=0.3, ge=0, le=1)  # the share of block moves that redraw everything


class Words(Table):
    shortlist: NonNegativeInt = 200  # the language model's likeliest units at each place. 0: all
    temperature: PositiveFloat = 1  # of the causal LM, in generation
    variety: NonNegativeFloat = 0  # how hard a prompt's later samples steer clear of the earlier ones' words
    use_cues: bool = True  # the language model first reads a sentence in the target style
    cues: dict[str, str] = Field(default_factory=dict)  # your own, by label
    allow_profanity: bool = False


class Drafts(Table):
    width: PositiveInt = 3  # beams of the first drafts
    narrow_width: PositiveInt = 1  # the same in a long text, or for a sentence that others may stand in for
    long_text: PositiveInt | None = None  # in a text of so many sentences, each is steered at most once
    gap: NonNegativeFloat = 3  # nats behind the best at which a beam is given up
    loyal_width: NonNegativeInt = 0  # further beams in the first round of steering, which are held to the source
    loyalty: NonNegativeFloat = 1  # the nats that these gain for each token copied, and lose for any other
    redrafts: NonNegativeInt = 2  # the most rounds of steering
    redraft_width: PositiveInt = 6  # of the first round, as is the gap. The second doubles both
    redraft_gap: NonNegativeFloat = 7
    blamed: NonNegativeInt = 2  # the most words that each round forbids
    temperature: NonNegativeFloat = 0.3  # the noise of their draws
    free_edits: NonNegativeFloat | None = None  # the most word edits in a draft: 10, or 2 for a classifier,
    edit_share: NonNegativeFloat | None = None  # plus this share of the source's words: 0.8, or 0.6 for a classifier


class Remote(Table):
    model: str = ""
    timeout: PositiveFloat = 60  # seconds for one request
    retries: NonNegativeInt = 4
    in_flight: PositiveInt = 8  # the most requests that are open at once


class Crossing(Table):
    """The walk over a whole text's edits."""

    passes: NonNegativeInt = 60  # of the classifier, beyond one for each edit
    step_size: PositiveFloat = 2
    shortfall: PositiveFloat = 1  # scales the price of a path that does not cross
    sharpness: PositiveFloat = 2  # the energy of one word edit


class Paths(Table):
    drafts: NonNegativeInt = 2  # the best, whose differences make the lattice where none passes. 0: no trim
    listed: PositiveInt = 16  # a lattice of more paths is walked
    steps: PositiveInt = 3  # of that walk
    step_size: PositiveFloat = 1
    slack: NonNegativeFloat = 0.3  # how much worse any weighted term may get in a trimmed path


class CheckTerm(Table):
    """Overrides one check. At weight 0 it is left out, and its model is not loaded."""

    weight: NonNegativeFloat | None = None  # by default, the one that was fitted to the editor
    limit: float | None = None  # a draft fails at this unweighted energy. For `classifier`, the logits needed


class Checks(Table):
    min_confidence: float = Field(default=0.7, ge=0, le=1)  # where the editor marks drafts, one under this fails
    enough_confidence: float = Field(default=0.7, ge=0, le=1)  # and under this, its sentence is drafted again
    classifier: CheckTerm = CheckTerm()
    clauses: CheckTerm = CheckTerm()
    edit_distance: CheckTerm = CheckTerm()
    fluency: CheckTerm = CheckTerm()
    similarity: CheckTerm = CheckTerm()
    critic: CheckTerm = CheckTerm()
    likelihood: CheckTerm = CheckTerm()
    length: CheckTerm = CheckTerm()
    idiom: CheckTerm = CheckTerm()


Drafters = Annotated[tuple[Annotated[str, Field(min_length=1)], ...], Field(min_length=1)]


class Tone(Table):
    sure: NonNegativeFloat = 1.1  # the editor's margin, in logits, under which a sentence is rewritten
    # The logits by which a described style's rewrite may fall short. The editor has no scale for a new description.
    leeway: float = Field(default=4, ge=0, le=10)


class Protect(Table):
    names: bool = True  # capitalised words, but for a lone one that opens a sentence or follows "was" or "very"
    numbers: bool = True
    urls: bool = True
    addresses: bool = True  # e-mail, and paths
    handles: bool = True
    placeholders: bool = True
    markup: bool = True  # with code: fenced, indented, bare or in tags
    quoted: bool = True  # quoted speech, quoted replies and signatures
    emoji: bool = True
    abbreviations: bool = True
    unknown: bool = True  # in the word search, words that a model's tokenizer cannot spell
    punctuation: bool = True  # and contractions, where the units are pieces. Only mix-and-match frees it


class Sentences(Table):
    floor: NonNegativeFloat = 2  # under a classifier, a sentence that leans against the aim by fewer logits is neutral
    # With two labels, all that lean this share of the furthest are turned.
    share: float = Field(default=0.8, ge=0, le=1)
    sure: NonNegativeFloat = 0  # a text that meets its aim is rewritten if no sentence does so by these logits
    doubt: float = Field(default=0.08, gt=0, le=0.5)  # the chance of the other sentiment that flags a sentence


class Settings(Table):
    units: Literal["words", "pieces"] = "words"  # or the masked LM's word pieces
    precision: Literal["auto", "fp32", "bf16", "int8"] = "auto"
    batch_size: PositiveInt = 32  # rows, and sentences, that advance together
    shortcuts: bool = True  # false turns off caches and early rejection, for comparison
    on_fail: Literal["leave", "best"] = "leave"  # what becomes of a sentence that fails, unless the call says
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

    @property
    def drafting_models(self) -> list[str]:
        return [name for name in self.drafters if name != WORDS and not name.startswith(COLUMN) and not is_url(name)]

    def check_urls(self) -> None:
        """A drafter's name goes into results and journals, so no message here repeats one that may hold a key."""
        for url in filter(is_url, self.drafters):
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
