"""The terms of the energy."""

from retone.sampling.black_box import BlackBox

__all__ = ["BlackBox"]
