import pytest

from retone.text.wording import whole_word

CONTRACTIONS = ["don't", "don’t", "do n't", "don 't", "DON'T"]


@pytest.mark.parametrize("asked", CONTRACTIONS)
def test_a_contraction_is_found_however_either_side_types_it(asked):
    assert all(whole_word(asked).search(f"I {typed} mind.") for typed in CONTRACTIONS)
    assert not whole_word(asked).search("I do mind, and I won't go.")
