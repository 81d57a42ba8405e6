"""The terms of the energy."""

from retone.experts.black_box import BlackBox

__all__ = ["BlackBox"]
