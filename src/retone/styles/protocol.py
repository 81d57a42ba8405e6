"""What the rest of retone asks of a style."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from retone.results import Edit
from retone.styles.aims import Aim
from retone.text.prose import Message, Sentence


class Verdict(NamedTuple):
    """How a whole text stands toward an aim."""

    probability: float
    fault: str | None  # why the aim is not met
    windowed: bool = False
    neutral: bool = False  # it has no style to reverse

    @property
    def met(self) -> bool:
        return self.fault is None


class Reading(NamedTuple):
    """How one sentence stands toward an aim."""

    probability: float  # that it meets the aim
    margin: float  # how far past the aim's threshold it is, in logits
    flagged: bool = False  # it is worth a rewrite, whatever the rest of its text is like
    wrong: bool = False  # it probably misses the aim. If it is flagged and no rewrite passes, its text fails
    foreign: bool = False  # it is in a language that the style cannot read
    neutral: bool = False  # it has no style to reverse
    borderline: bool = False  # it is worth a rewrite only if its text has a sentence that is flagged
    unproven: bool = False  # it is never rewritten, but its text cannot be said to meet the aim already


class StyleModel(ABC):
    """Judges sentences and whole texts against one aim. It remembers its answers, so use one for each batch."""

    heeds_strength = True  # a larger margin means a stronger style, so `strength` moves the margin that is wanted
    known_to_critic = False  # the editor can tell when a draft keeps some of the old style
    needs_proof = False  # a text that gets no edit fails if any of its sentences is flagged or unproven
    bends_facts = False  # a rewrite may do what the check of facts would doubt, such as turn a question into an order
    banned_words: Sequence[str] = ()  # a local drafter may not write these
    favours_copying = False  # only the banned words need to change, so a local drafter is rewarded for copying

    def __init__(self, aim: Aim) -> None:
        self.aim = aim

    @abstractmethod
    def read(self, sentences: Sequence[Sentence]) -> list[Reading]: ...

    @abstractmethod
    def verdicts(self, messages: Sequence[Message]) -> list[Verdict]: ...

    @abstractmethod
    def offending(self, message: Message) -> list[Sentence]:
        """The sentences that `check` reports."""

    def margins(self, texts: Sequence[str]) -> list[float]:
        """The margin of each text, read with no sentences before it."""
        return [reading.margin for reading in self.read([Sentence(0, text) for text in texts])]

    def reversed_signs(self, message: Message) -> list[Edit]:
        """The edits that reverse each rating, emoji, emoticon and hashtag that is against the aim."""
        return []
