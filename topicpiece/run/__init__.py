"""A run: what it holds in memory, and its folder."""
