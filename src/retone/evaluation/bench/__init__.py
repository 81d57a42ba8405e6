"""Benchmarks: presets run on public data, and scored beside people and published systems."""
