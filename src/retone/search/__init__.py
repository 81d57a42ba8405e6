"""The searches that edit a sentence one word or piece at a time: the paper's sampler, its baselines, and keep-best."""
