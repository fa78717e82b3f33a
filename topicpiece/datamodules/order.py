"""Random orders of documents, in memory that does not grow with their number.

A corpus that fits in one window gets a plain permutation.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator

import numpy as np

from topicpiece.support import mapped

WINDOW = 1 << 19  # documents
MOST_SAMPLED = 100_000  # for a start or a refit
_WINDOW_BYTES = 1 << 30  # which are read several times, and should stay in the system's cache
_RUNS = 4096  # in a window: more than a batch has documents, so that few of those share one


def window_of(row_bytes: float) -> int:
    return max(1, min(WINDOW, int(_WINDOW_BYTES / row_bytes)))


def sample(rows: np.ndarray, size: int, generator: np.random.Generator) -> np.ndarray:
    """Up to `size` of `rows`, shuffled."""
    if len(rows) <= WINDOW:
        return generator.permutation(rows)[:size]
    return mapped.take(rows, generator.choice(len(rows), min(size, len(rows)), replace=False))


def starting(rows: np.ndarray, held_out: int, seed: int) -> np.ndarray:
    """Shuffled: all of an ordinary corpus, and of a large one enough to hold out and start from."""
    size = len(rows) if len(rows) <= WINDOW else held_out + MOST_SAMPLED
    return sample(rows, size, np.random.default_rng(seed))


def without(rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    parts = (block[~np.isin(block, others)] for block in mapped.blocks_of(rows))
    return mapped.joined(parts, rows.dtype)


def shuffled(rows: np.ndarray, window: int, generator: np.random.Generator) -> Iterator[np.ndarray]:
    """All of `rows`, about `window` at a time.

    A window has a short run of neighbours from each stretch of the corpus. So it mirrors a corpus
    that is sorted by year, and yet lies on a small part of the file's pages.
    """
    if (windows := math.ceil(len(rows) / window)) <= 1:
        yield generator.permutation(rows)
        return
    runs = min(_RUNS, window)
    turns = generator.integers(windows, size=runs)  # at which a stretch's first run comes
    for number in generator.permutation(windows):
        chosen = np.arange(runs) * windows + (number + turns) % windows
        starts, stops = (ends * len(rows) // (runs * windows) for ends in (chosen, chosen + 1))
        places = np.concatenate(list(map(np.arange, starts, stops)))
        yield generator.permutation(mapped.take(rows, places))


def groups_of(windows: Iterable[np.ndarray], size: int) -> Iterator[np.ndarray]:
    """`size` at a time. Those left at the very end are dropped."""
    left = np.zeros(0, np.int64)
    for window in windows:
        rows = np.concatenate([left, window])
        whole, left = np.split(rows, [len(rows) - len(rows) % size])
        yield from whole.reshape(-1, size)
