"""Checking files for a style, as a linter does. It imports no model until some paragraph is not in the cache."""
