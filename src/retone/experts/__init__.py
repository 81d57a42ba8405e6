"""The terms of the energy, and the candidate units that proposals choose among."""

from retone.experts.black_box import BlackBox

__all__ = ["BlackBox"]
