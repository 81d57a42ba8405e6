"""Rewriting texts: their sentences, the drafts and checks of each, and the status.

`Retoner.transfer` calls `batch.py`, which reads each text (`work.py`) and picks the sentences to rewrite: by the
editor's flags (`flagged.py`), or for a user's classifier (`leaning.py`). `waves.py` hands those to `rewrites.py`, which
has them drafted and checked (`drafting.py`). `status.py` gives the result.

The code uses these words:

- An aim is one label to reach, or some to avoid. A tone is a style that must keep the meaning.
- The guide says whether a text meets an aim. It is the editor, or the user's classifier.
- A margin is how far a text is past the guide's threshold, in logits.
- A mark is the editor's verdict on a rewrite. The critic is the editor when it gives one.
- A brief is what a drafter is told of a sentence, and a trial is one scored draft.
- A version is the text with one rewrite for each sentence.
- A sign is a rating, emoji or hashtag. Ratings and emoji are reversed by rule, and hashtags are removed.
- Frozen text must not be edited.
- A setup is resolved once for a set of styles, a plan for texts with the same aims, and a work for one text.

Random streams are keyed by seed, row, sentence and chain, so earlier batches have no effect on a row. Other rows in the
same batch, or another machine, change the rounding, which can tip a near tie.
"""
