"""The one schema of presets and config files. `docs/settings.md` lists the keys, and sends readers here for each."""

from __future__ import annotations

from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from retone.errors import UsageError
from retone.settings.base import Schema

IMPORT_PATH = r"[\w.]+:[\w.]+"
WORDS, COLUMN = "words", "column:"  # the drafters that are not models


def is_url(drafter: str) -> bool:
    return drafter.lower().startswith(("http://", "https://"))


class Models(Schema):
    masked: str = "distilbert/distilbert-base-uncased"  # proposes words
    reader: str = "FacebookAI/roberta-base"  # a stronger masked LM, which scores only the best trials
    causal: str = "openai-community/gpt2"  # unless it is set, `generate` writes with the first drafter that is a model
    encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    guide: str = "HuggingFaceTB/SmolLM3-3B"  # its editor reads the built-in and described styles, and marks drafts


class Weighted(Schema):
    """An expert's place in the energy. At weight 0 it is left out, and its model is not loaded."""

    weight: NonNegativeFloat = 0


class Bounded(Weighted):
    enough: float | None = None  # the word search goes on until the weighted energy is at most this


class ClassifierTerm(Bounded):
    energy: Literal["margin", "logit"] = "margin"  # strength scales a raw logit's weight by 0.5 to 1.5
    margin: float = 0  # the logits aimed at under the energy "margin", which strength moves by up to 2.5
    slope: Literal["gradient", "words", "both", "none"] = "gradient"  # what steers the choice of word
    salience: Literal["gradient", "words", "both", "none"] = "gradient"  # what steers the choice of place

    @model_validator(mode="after")
    def _margin_has_its_energy(self) -> Self:
        if self.margin and self.energy != "margin":
            raise ValueError('margin must be 0 unless energy = "margin". See CHANGELOG.md')
        return self


class ClausesTerm(Bounded):
    tolerance: float = 1.5  # how many logits a clause may lean against the aim before it costs anything


class FluencyTerm(Weighted):
    floor: float = -2  # a rewrite that is more fluent than its source by over this many nats gains little more
    masked: bool = False  # judge with `models.reader`, as `fit` does, in place of `models.causal`


class SurprisalTerm(Weighted):
    allowance: NonNegativeFloat = 0  # the nats of each token that cost nothing


class CustomTerm(Bounded):
    weight: NonNegativeFloat = 1
    path: str = Field(pattern=f"^{IMPORT_PATH}$")
    options: dict[str, Any] = Field(default_factory=dict)
    stage: NonNegativeInt = 1  # the built-in experts run from 0, the cheapest, to 4. Later stages see fewer trials
    finalists: PositiveInt | None = None
    limit: float | None = None  # a rewrite fails at this unweighted energy
    reason: str = ""  # what the result then says


class Experts(Schema):
    """The energy of the word search, the paper's samplers and generation."""

    # softplus(`margin` - the aim's logit margin). With two labels and a `margin` of 0, that is -log p(target).
    classifier: ClassifierTerm = ClassifierTerm()
    clauses: ClausesTerm = ClausesTerm()  # each clause's margin against the aim
    # For the default sentiment style: those two again, by how `models.reader` completes "I am very ..." after the text.
    adviser: Weighted = Weighted()
    masked_lm: Weighted = Weighted()  # minus the sum of each piece's raw logit, with that piece masked
    fluency: FluencyTerm = FluencyTerm()  # the surprisal under `models.causal` less the source's, plus lost words
    fit: Weighted = Weighted()  # the same, by `models.reader`'s pseudo-likelihood of new words and their neighbours
    hamming: Weighted = Weighted()  # the slots that differ from the source
    edit_distance: Weighted = Weighted()  # word edits from the source
    similarity: Weighted = Weighted()  # 1 minus the cosine of the sentence embeddings
    surprisal: SurprisalTerm = SurprisalTerm()  # in generation, the language model's surprisal
    ending: Weighted = Weighted()  # in generation, a cost for breaking off
    custom: dict[str, CustomTerm] = Field(default_factory=dict)


class Sampler(Schema):
    kernel: str = Field(default="metropolis", pattern=f"^(metropolis|keep-best|mucola|{IMPORT_PATH})$")
    options: dict[str, Any] = Field(default_factory=dict)  # for the constructor of `mucola` or a user's kernel
    proposal: Literal["langevin", "masked", "random-walk"] = "langevin"  # for metropolis
    steps: PositiveInt = 150  # a chain ends at `steps`, `sweeps` or `max_calls`, whichever comes first
    sweeps: PositiveInt | None = None  # steps for each editable slot
    max_calls: PositiveInt | None = None  # model calls for each sentence
    chains: PositiveInt = 1  # for each sentence
    # The `best` state that meets the aim, the `last` that does, or the `final` one whether it does or not.
    pick: Literal["best", "last", "final"] = "best"
    step_size: PositiveFloat = 0.07  # with the next two, equation 10. In keep-best, the draws' temperature
    min_step_size: PositiveFloat = 0.03
    cycle: NonNegativeInt = 0  # the steps in one cycle of the step size. 0: it is constant
    cap: NonNegativeInt = 0  # the most slots that a step may change. 0: any
    distance: Literal["one-hot", "embedding", "scaled"] = "scaled"
    escape: float = Field(default=0.002, ge=0, lt=1)  # the chance of drawing from all units, not the shortlist
    scale: PositiveFloat = 1  # under `scaled`, the changes expected a step are this times the step size
    spread: PositiveFloat | None = None  # each expert's slopes at a place are scaled to span at most this
    screen: NonNegativeFloat | None = None  # the bound of delayed acceptance: see sampling/metropolis.py


class Search(Schema):
    """The effort of the keep-best kernel."""

    beam: PositiveInt = 2  # the best states that each step goes on from
    slots: PositiveInt = 3  # the places that are tried in each of them
    draws: PositiveInt = 5  # the replacements that are drawn for each place. In generation, the block moves of a step
    side_draws: NonNegativeInt = 2  # the words that are drawn for an insertion, or to replace two
    survivors: tuple[PositiveInt, ...] = (14,)  # how many trials each of the last, most expensive stages scores
    restarts: float = Field(default=0.3, ge=0, le=1)  # the share of block moves that redraw everything


class Words(Schema):
    shortlist: NonNegativeInt = 200  # the language model's likeliest units at each place. 0: all
    temperature: PositiveFloat = 1  # of the causal LM, in generation
    variety: NonNegativeFloat = 0  # the penalty on a prompt's later samples for reusing the earlier ones' words
    use_cues: bool = True  # the language model first reads a sentence in the target style
    cues: dict[str, str] = Field(default_factory=dict)  # your own, by label
    allow_profanity: bool = False  # true in `paper` and its baselines. The list of words is short, and no guarantee


class Drafts(Schema):
    width: PositiveInt = 3  # the most first drafts of a sentence
    redrafts: NonNegativeInt = 2  # the most rounds of further drafts, for a sentence that has no good one
    redraft_width: PositiveInt = 6  # the most drafts in the first such round. The second has twice as many
    redraft_gap: NonNegativeFloat = 7  # one of those is given up once it is this many nats behind the best
    loyal_width: NonNegativeInt = 0  # further drafts in that first round, which are rewarded for copying the source


class Remote(Schema):
    model: str = ""
    timeout: PositiveFloat = 60  # seconds for one request
    retries: NonNegativeInt = 4
    in_flight: PositiveInt = 8  # the most requests that are open at once


class CheckWeight(Schema):
    """Overrides one check. At weight 0 it is left out, and its model is not loaded."""

    weight: NonNegativeFloat | None = None  # by default, the one that was fitted to the editor


class FluencyCheck(CheckWeight):
    limit: float = 10  # a draft fails if it is this many nats more surprising than its source


class SimilarityCheck(CheckWeight):
    limit: float = 0.75  # a draft fails once 1 minus its cosine with the source reaches this


class Checks(Schema):
    min_confidence: float = Field(default=0.7, ge=0, le=1)  # where the editor marks drafts, one under this fails
    classifier: CheckWeight = CheckWeight()  # softplus(3 - the guide's margin)
    clauses: CheckWeight = CheckWeight()  # as in `experts`, for a classifier with two opposite labels
    edit_distance: CheckWeight = CheckWeight()  # word edits
    critic: CheckWeight = CheckWeight()  # -log of the chance that the editor finds no fault in the draft
    likelihood: CheckWeight = CheckWeight()  # the draft's surprisal under the editor
    length: CheckWeight = CheckWeight()  # the draft's length, as a share of the source's
    fluency: FluencyCheck = FluencyCheck()
    similarity: SimilarityCheck = SimilarityCheck()


Drafters = Annotated[tuple[Annotated[str, Field(min_length=1)], ...], Field(min_length=1)]


class Tone(Schema):
    sure: NonNegativeFloat = 1.1  # the editor's margin, in logits, under which a sentence is rewritten
    # The logits by which a described style's rewrite may fall short of an even chance, and still pass.
    leeway: float = Field(default=0, ge=0, le=10)


class Protect(Schema):
    """Each kind of text is never edited, unless its key is false."""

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


class Sentences(Schema):
    """Which sentences are rewritten for a classifier."""

    floor: NonNegativeFloat = 2  # under a classifier, a sentence that leans against the aim by fewer logits is neutral
    # With two labels, a sentence is always rewritten if it leans at least this share as far as the worst one.
    share: float = Field(default=0.8, ge=0, le=1)
    sure: NonNegativeFloat = 0  # a text that meets its aim is still rewritten unless a sentence has this margin


class Settings(Schema):
    units: Literal["words", "pieces"] = "words"  # or the masked LM's word pieces
    precision: Literal["auto", "fp32", "bf16", "int8"] = "auto"
    batch_size: PositiveInt = 32  # rows, and sentences, that advance together
    on_fail: Literal["leave", "best"] = "leave"  # what becomes of a sentence that fails, unless the call says
    drafters: Drafters = (WORDS,)
    models: Models = Models()
    drafts: Drafts = Drafts()
    remote: Remote = Remote()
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
