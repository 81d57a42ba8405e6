"""What a user needs to add an expert of their own."""

from retone.checks.check import Check
from retone.sampling import Expert, Term
from retone.sampling.black_box import BlackBox

__all__ = ["BlackBox", "Check", "Expert", "Term"]
