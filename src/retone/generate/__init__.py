"""Continuing prompts, and the experts that are used only for that task."""
