"""The experts that make up the energy of the word and word-piece searches."""
