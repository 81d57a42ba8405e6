"""Finding a text's sentences, words and protected parts, and turning changed words back into edits."""
