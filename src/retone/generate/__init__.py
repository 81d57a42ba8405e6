"""Continuing prompts, and the experts that only this needs."""
