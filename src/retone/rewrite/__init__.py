"""Rewriting texts.

`Retoner.transfer` calls `batch.py`, which takes each text through these steps:

1. Read (`work.py`): cut the text into sentences, and replace the glossary's terms.
2. Flag: pick the sentences to rewrite, by the editor's verdicts (`flagged.py`) or a user's classifier (`leaning.py`).
3. Draft and check (`drafting.py`). `waves.py` batches the sentences, and `rewrites.py` keeps the best of each.
4. Conclude (`status.py`): put the sentences together, and give each of them, and the text, a status.

Random streams are keyed by seed, row, sentence and chain, so earlier batches have no effect on a row. Other rows in the
same batch, or another machine, change the rounding, which can tip a near tie.

The code uses these words:

- aim: One label to reach, or some to avoid. A result calls its name the `target`.
- critic: The editor, when it marks a draft.
- guide: What says whether a text meets an aim: the editor, or the user's classifier.
- margin: How far a text is past the guide's threshold, in logits. The aim is met above 0.
- setup, plan, work: What is prepared once for each set of styles, for each group of texts with the same options, and
  for each text.
- version: The whole text, with one rewrite for each sentence that needs it.
- lattice: A sentence with a slot wherever a draft differs from it. A *path* is one way to fill the slots.
- frozen: Not to be edited. Text that is also *hidden* is not even shown to the editor.
"""
