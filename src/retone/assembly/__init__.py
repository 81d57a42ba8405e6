"""From settings to models, an energy and a kernel: what rewriting, generating and the word search share."""
