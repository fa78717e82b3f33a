"""Keeping a step's buffers for the next."""

import torch

_LARGE_BLOCK = 31 << 20  # just under the most that glibc adapts to


def keep_freed_buffers() -> None:
    """glibc hands each step's buffers back to the system, and the next step faults them in again,
    until it has seen a larger block freed. Showing it one makes small steps up to twice as fast."""
    torch.empty(_LARGE_BLOCK, dtype=torch.uint8)
