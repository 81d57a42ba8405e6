"""Guessing how a rewrite goes on. It is mostly a copy, so one pass can confirm a whole span of its source."""

from __future__ import annotations

from retone.models.language_model import Row

# The chance that the editor writes the source's next token, after it has copied one token, and two or more in a row.
# They were counted on its drafts of dev messages. After a token that is not in the source, the chance is 0.09.
_COPIES, _GOES_ON_COPYING = 0.75, 0.89


def guessed(source: Row, written: Row, worth: float) -> Row:
    """The tokens that follow the last ones `written` in the source, for as long as they are worth reading.

    A wrong guess wastes a token. A right one saves its line a pass, and `worth` is that line's share of a pass's cost.
    """
    places = [at + 1 for at, token in enumerate(source) if written[-1:] == (token,)] if written else [0]
    surer = [at for at in places if at > 1 and source[at - 2 : at] == written[-2:]]
    start = end = min(surer or places, key=lambda at: abs(at - len(written)), default=len(source))
    chance = _GOES_ON_COPYING if surer else _COPIES
    while end < len(source) and chance * worth > 1 - chance:
        end, chance = end + 1, chance * _GOES_ON_COPYING
    return source[start:end]
