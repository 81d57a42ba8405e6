"""An expert of your own: prefer short words.

PYTHONPATH=examples retone transfer "The soup was cold." --to positive --config examples/short_words.toml
"""

import torch

from retone.sampling import Expert


class ShortWords(Expert):
    def __init__(self, longest=5):
        self.longest = longest

    def energy(self, states):
        return torch.tensor([sum(self._excess(state.space, unit) for unit in state.units) for state in states])

    def slopes(self, places, units):
        """Optional: with it, the proposal draws short words in the first place."""
        return [
            torch.tensor([self._excess(place.state.space, unit) for unit in listed.tolist()])
            for place, listed in zip(places, units, strict=True)
        ]

    def _excess(self, space, unit):
        return float(max(len(space.spell(unit)) - self.longest, 0))
