"""Rewriting texts: their sentences, the drafts and checks of each, and the status."""
