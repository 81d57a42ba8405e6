"""Editing a file in place, so that only its prose changes. The document formats share this code."""
