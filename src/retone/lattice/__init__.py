"""The differences between drafts and their source, as a space of paths. Nothing here knows a model."""
