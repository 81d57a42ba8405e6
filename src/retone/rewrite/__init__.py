"""Rewriting texts. `docs/extending.md` explains the words that the code uses.

`Retoner.transfer` calls `batch.py`, which takes each text through these steps:

1. Read (`work.py`): cut the text into sentences, and replace the glossary's terms.
2. Flag: pick the sentences to rewrite, by the editor's verdicts (`flagged.py`) or a user's classifier (`leaning.py`).
3. Draft and check (`drafting.py`). `waves.py` batches the sentences, and `rewrites.py` keeps the best of each.
4. Conclude (`status.py`): put the sentences together, and give each of them, and the text, a status.

Random streams are keyed by seed, row, sentence and chain, so earlier batches have no effect on a row. Other rows in the
same batch, or another machine, change the rounding, which can tip a near tie.
"""
