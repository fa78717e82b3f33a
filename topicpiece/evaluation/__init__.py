"""Measures of topics: coherence, diversity, agreement with labels, and matching between fits.

They are functions that know no model. `metrics` wraps some of them for torchmetrics.
"""
