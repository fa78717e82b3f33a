"""The loop of `consensus.ward`, compiled."""

from __future__ import annotations

import math

import numpy as np
from numba import njit


@njit(cache=True, nogil=True, error_model="numpy")
def join(
    dots: np.ndarray,
    costs: np.ndarray,
    lengths: np.ndarray,
    partners: np.ndarray,
    least: np.ndarray,
    labels: np.ndarray,
    joins: int,
) -> None:
    """Join the cheapest pair so many times. Each part's `partners` costs it `least`.

    A part that has been joined to another has an infinite length and no partner.
    """
    size = len(dots)
    for _ in range(joins):
        a = _cheapest(least)
        b = partners[a]
        square = abs(dots[a, a] + dots[b, b] + 2 * dots[a, b])
        lengths[a], lengths[b] = math.sqrt(square), np.inf
        partners[b], least[b] = -1, np.inf
        for other in range(size):
            labels[other] = a if labels[other] == b else labels[other]
            costs[other, b] = np.inf
            if other != a and partners[other] >= 0:
                dots[a, other] = dots[other, a] = dot = dots[a, other] + dots[b, other]
                together = math.sqrt(abs(square + dots[other, other] + 2 * dot))
                costs[a, other] = costs[other, a] = lengths[a] + lengths[other] - together
        dots[a, a] = square
        for other in range(size):
            partner = partners[other]
            if partner >= 0 and (partner in (a, b) or costs[a, other] < least[other]):
                partners[other] = _cheapest(costs[other])
                least[other] = costs[other, partners[other]]


@njit
def _cheapest(costs: np.ndarray) -> int:
    found, least = 0, np.inf
    for place in range(len(costs)):
        if costs[place] < least:
            found, least = place, costs[place]
    return found
