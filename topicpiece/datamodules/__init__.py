"""Sparse counts to batches on the device."""
