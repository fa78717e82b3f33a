"""Fast topic models on BPE pieces, with real words recovered from them."""

__version__ = "0.1.0"
