"""The benchmark sets: where they come from, and the tables that are made of them."""
