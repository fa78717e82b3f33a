"""A random order of a run's documents, of which a sample is the beginning.

A document's lot depends only on the seed and its row. So a larger sample holds a smaller one, and
an update puts its documents among the earlier ones without changing their order. Stored sheets
rest on these lots: to change them needs a new version of the sheet.
"""

from __future__ import annotations

import numpy as np

from topicpiece.support import mapped

SEEDS = 10_000  # few enough to try them all


def lots(rows: np.ndarray, seed: int) -> np.ndarray:
    """Numbers that look uniform and independent, by SplitMix64. No two rows have the same."""
    x = (rows.astype(np.uint64) + np.uint64((seed << 40) + 1)) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        x = (x ^ (x >> np.uint64(shift))) * np.uint64(factor)
    return x ^ (x >> np.uint64(31))


def drawn(documents: int, count: int, seed: int) -> np.ndarray:
    """The rows with the `count` lowest lots, lowest first."""
    found = np.zeros(0, np.int64)
    for some in mapped.blocks(documents, 64):
        found = np.append(found, np.arange(some.start, some.stop))
        found = found[np.argsort(lots(found, seed))[:count]]
    return found


def place_of(row: int, documents: int, seed: int) -> int:
    """The size of the smallest sample that has this row."""
    own, blocks = lots(np.array([row]), seed), mapped.blocks(documents, 64)
    return sum(int((lots(np.arange(b.start, b.stop), seed) <= own).sum()) for b in blocks)


def likeliest_seed(rows: np.ndarray) -> int:
    """The seed under which some of a sample's rows have the lowest lots."""
    return min(range(SEEDS), key=lambda seed: lots(rows[:500], seed).max())
