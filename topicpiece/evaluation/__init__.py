"""Coherence and diversity: pure functions, with torchmetrics classes on top."""
