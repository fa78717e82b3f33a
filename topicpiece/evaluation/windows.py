"""Exact sliding-window co-occurrence counts, without building the windows.

A document of L words has max(1, L - W + 1) windows, and a word counts once in a window. Number
the windows through the whole corpus. Each occurrence is then its word's first in an interval of
windows, and two words share as many windows as their intervals overlap.
"""

from __future__ import annotations

from collections.abc import Callable

import torch
from torch import Tensor


def count_windows(
    ids: Tensor,
    offsets: Tensor,
    slots_of: Callable[[Tensor, Tensor], Tensor],
    singles: Tensor,
    pairs: Tensor,
    window: int,
) -> Tensor:
    """Add the windows that hold each word to `singles`, and each pair to `pairs`.

    Args:
        ids: each position's word, from 0, or -1 for a word that only takes up room. (positions,)
        offsets: where each document starts. (documents + 1,)
        slots_of: the places in `pairs` of the pairs that two rows of words make, in either order.

    Returns:
        The number of windows.
    """
    lengths = offsets.diff()
    windows = (lengths - window + 1).clamp(min=1) * (lengths > 0)
    ends = windows.cumsum(0)

    positions = (ids >= 0).nonzero().squeeze(1)
    word = ids.index_select(0, positions)
    per_document = torch.searchsorted(positions, offsets).diff()
    document = torch.repeat_interleave(per_document, output_size=len(positions))
    first_window = (ends - windows).int().index_select(0, document)
    # The window that starts at this position, if the document were long enough.
    own = positions.int() + (ends - windows - offsets[:-1]).int().index_select(0, document)
    low = torch.maximum(own - (window - 1), first_window)
    high = torch.minimum(own + 1, ends.int().index_select(0, document))  # exclusive

    shifts = range(1, min(window, len(word)))
    for shift in shifts:
        # Windows that hold an earlier occurrence belong to that occurrence.
        repeat = word[shift:] == word[:-shift]
        low[shift:].clamp_(min=high[:-shift] * repeat)
    singles.index_add_(0, word, (high - low).to(singles.dtype))

    for shift in shifts:
        overlap = (high[:-shift] - torch.maximum(low[:-shift], low[shift:])).clamp_(min=0)
        pairs.index_add_(0, slots_of(word[:-shift], word[shift:]), overlap.to(pairs.dtype))
    return windows.sum()
