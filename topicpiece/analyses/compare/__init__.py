"""Runs side by side: means over seeds, the BPE paper's tables, stability, and the choice of K."""
