"""The search that edits a word at a time, under the Langevin proposal."""
