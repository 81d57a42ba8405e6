"""Samplers over sequences of units. Nothing here knows about text or models, so all of it can be tested exactly."""

from retone.sampling.energy import Energy, Term
from retone.sampling.protocols import (
    Candidates,
    Chain,
    Expert,
    Info,
    Kernel,
    Move,
    Place,
    Proposal,
    Shortlist,
    Space,
    State,
)

__all__ = [
    "Candidates",
    "Chain",
    "Energy",
    "Expert",
    "Info",
    "Kernel",
    "Move",
    "Place",
    "Proposal",
    "Shortlist",
    "Space",
    "State",
    "Term",
]
