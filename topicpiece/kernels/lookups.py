"""Passes over texts of numbered strings that look each string up in a table.

Text `t` is `ids[offsets[t]:offsets[t + 1]]`. NumPy would first make a 64-bit copy of all the ids.
"""

from __future__ import annotations

import numpy as np
from numba import njit

_at = np.uint64  # an index that cannot be negative needs no test for that
_NONE, _SEVERAL = -1, -2


def counts(ids: np.ndarray, size: int) -> np.ndarray:
    """How often each of `size` strings occurs."""
    found = np.zeros(size, np.int64)
    _count(ids, found)
    return found


def sums(values: np.ndarray, ids: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """For each text, the sum of its strings' values."""
    found = np.empty(len(offsets) - 1, np.int64)
    _sum(values.astype(np.int32), ids, offsets, found)
    return found


def expanded(
    ids: np.ndarray, offsets: np.ndarray, values: np.ndarray, starts: np.ndarray, uses: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Texts in which each id gives way to `values[starts[id]:starts[id + 1]]`, and their lengths.

    `uses` are the ids' `counts`, and no value is negative.
    """
    sizes = np.diff(starts)
    only = np.where(sizes > 1, _SEVERAL, _NONE).astype(np.int32)
    only[sizes == 1] = values[starts[:-1][sizes == 1]]
    found, ends = np.empty(uses @ sizes + 1, np.int32), np.zeros(len(offsets), np.int64)
    _expand(ids, offsets, only, values.astype(np.int32), starts.astype(np.int64), found, ends)
    return found[:-1], np.diff(ends)


def pairs(
    opens: np.ndarray, closes: np.ndarray, ids: np.ndarray, offsets: np.ndarray
) -> np.ndarray:
    """The places of the strings that open a pair, before one in the same text that closes it."""
    found, roles = np.empty(len(ids), np.int64), (2 * opens + closes).astype(np.uint8)
    return found[: _pair(roles, ids, offsets, found)]


@njit(cache=True, nogil=True)
def _count(ids: np.ndarray, found: np.ndarray) -> None:
    for place in range(len(ids)):
        found[_at(ids[place])] += 1


@njit(cache=True, nogil=True)
def _sum(values: np.ndarray, ids: np.ndarray, offsets: np.ndarray, found: np.ndarray) -> None:
    for text in range(len(found)):
        total = 0
        for place in range(offsets[text], offsets[text + 1]):
            total += values[_at(ids[_at(place)])]
        found[text] = total


@njit(cache=True, nogil=True)
def _expand(
    ids: np.ndarray,
    offsets: np.ndarray,
    only: np.ndarray,
    values: np.ndarray,
    starts: np.ndarray,
    found: np.ndarray,
    ends: np.ndarray,
) -> None:
    """`found` has a place to spare, so that the processor need not guess which ids give nothing."""
    count = 0
    for text in range(len(offsets) - 1):
        for place in range(offsets[text], offsets[text + 1]):
            number = ids[_at(place)]
            value = only[_at(number)]
            if value == _SEVERAL:
                for row in range(starts[number], starts[number + 1]):
                    found[count] = values[row]
                    count += 1
            else:
                found[_at(count)] = value
                count += value != _NONE
        ends[text + 1] = count


@njit(cache=True, nogil=True)
def _pair(roles: np.ndarray, ids: np.ndarray, offsets: np.ndarray, found: np.ndarray) -> int:
    count = np.int64(0)
    for text in range(len(offsets) - 1):
        is_open = np.int64(0)
        for place in range(offsets[text], offsets[text + 1]):
            role = np.int64(roles[_at(ids[_at(place)])])
            found[_at(count)] = place - 1
            count, is_open = count + (is_open & role), role >> 1
    return int(count)
