"""The hot loops of the HDP's direct-assignment sampler, compiled with numba.

They hold no lock on the interpreter, so threads run them side by side. A topic lives in a *slot*,
a column of the count matrix. Its prior is a *component* of the base measure: a source, and a point
of the grid over which that source's weight is integrated.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numba
import numpy as np

# Sums may be reordered, which vectorises them. Infinities keep their meaning.
_compiled: Any = numba.njit(
    nogil=True, cache=True, fastmath={"reassoc", "contract"}, error_model="numpy"
)


class Priors(NamedTuple):
    """delta[w] = floors[s, g] + extras[g, i] for source s's entries i. The last source is free."""

    offsets: np.ndarray  # of each source's entries
    tokens: np.ndarray  # of each entry
    extras: np.ndarray  # (points, entries)
    floors: np.ndarray  # (sources, points)
    totals: np.ndarray  # of delta, likewise
    point_weights: np.ndarray


class Births(NamedTuple):
    """The articles' probabilities of each token, as running sums for a new topic to draw from."""

    floor_sums: np.ndarray  # over the articles and their points
    offsets: np.ndarray  # of each token's postings
    entries: np.ndarray  # of each posting, in `Priors`
    sums: np.ndarray  # over the postings, with a 0 in front


class Slots(NamedTuple):
    """Shared by the workers. Each writes only to the slots that it owns."""

    sources: np.ndarray
    points: np.ndarray
    extras: np.ndarray  # (tokens, slots)


@_compiled
def fill_slot(slots: Slots, slot: int, source: int, point: int, priors: Priors) -> None:
    old = slots.sources[slot]
    for entry in range(priors.offsets[old], priors.offsets[old + 1]):
        slots.extras[priors.tokens[entry], slot] = 0
    for entry in range(priors.offsets[source], priors.offsets[source + 1]):
        slots.extras[priors.tokens[entry], slot] = priors.extras[point, entry]
    slots.sources[slot], slots.points[slot] = source, point


@numba.njit(inline="always")
def another(odds: np.ndarray, old: int, rest: float) -> int:
    """The topic at `rest` along the odds, which start with the `old` one's. Those are cleared."""
    rest -= odds[old]
    odds[old], found = 0, old
    for k in range(len(odds)):
        rest -= odds[k]
        if rest < 0:
            found = k
            break
    return found


@_compiled
def sweep(
    tokens: np.ndarray,
    offsets: np.ndarray,
    assigned: np.ndarray,
    counts: np.ndarray,
    sizes: np.ndarray,
    weights: np.ndarray,
    new_weight: float,
    owned: np.ndarray,
    zeta: float,
    xi: float,
    slots: Slots,
    priors: Priors,
    births: Births,
    rng: np.random.Generator,
) -> np.ndarray:
    """Redraw the topic of each token of some documents (Eq. 26 to 29), and return the tables.

    `weights` and `new_weight` are gamma tau. A slot of weight 0 is vacant. Topics are born and die
    only in `owned` slots.
    """
    width, vocabulary = len(sizes), len(counts)
    floors, masses = np.zeros(width, np.float32), np.ones(width)
    for k in range(width):
        floors[k] = priors.floors[slots.sources[k], slots.points[k]]
        masses[k] = priors.totals[slots.sources[k], slots.points[k]]
    vacant = [k for k in range(width - 1, -1, -1) if owned[k] and weights[k] == 0]
    in_document, tables = np.zeros(width, np.int32), np.zeros(width, np.int64)
    factors = (weights / (sizes + masses)).astype(np.float32)
    odds, extras = np.zeros(width, np.float32), slots.extras
    floor_sum, postings, sums = births.floor_sums[-1], births.offsets, births.sums

    for document in range(len(offsets) - 1):
        places = range(offsets[document], offsets[document + 1])
        for i in places:
            k = assigned[i]
            in_document[k] += 1
            factors[k] = (in_document[k] + weights[k]) / (sizes[k] + masses[k])
        for i in places:
            token, k = tokens[i], assigned[i]
            counts[token, k] -= 1
            in_document[k] -= 1
            sizes[k] -= 1
            if sizes[k] == 0 and owned[k]:
                new_weight += weights[k]
                weights[k] = 0
                vacant.append(k)
            factors[k] = (in_document[k] + weights[k]) / (sizes[k] + masses[k])

            total = np.float32(0)
            for j in range(width):
                odds[j] = factors[j] * (np.float32(counts[token, j]) + extras[token, j] + floors[j])
                total += odds[j]
            free = (1 - xi) / vocabulary
            labelled = floor_sum + sums[postings[token + 1]] - sums[postings[token]]
            birth = new_weight * (free + xi * labelled) if len(vacant) else 0.0
            rest = rng.random() * (total + birth)
            if rest >= total and birth > 0:
                k = vacant.pop()
                source, point = newborn(token, xi, priors, births, rng)
                fill_slot(slots, k, source, point, priors)
                floors[k], masses[k] = priors.floors[source, point], priors.totals[source, point]
                weights[k] = max(new_weight * rng.beta(1.0, zeta), 1e-30)
                new_weight = max(new_weight - weights[k], 0.0)
            elif rest >= odds[k]:  # most tokens stay where they were, so that is tried first
                k = another(odds, k, rest)
                if weights[k] == 0:  # rounding ran past the end, and the old topic has died
                    k = int(odds.argmax())

            assigned[i] = k
            counts[token, k] += 1
            in_document[k] += 1
            sizes[k] += 1
            factors[k] = (in_document[k] + weights[k]) / (sizes[k] + masses[k])
        # The Antoniak draw: a topic's n-th token opens a table with probability a / (a + n - 1).
        for i in places:
            k = assigned[i]
            in_document[k] -= 1
            if in_document[k] == 0:
                tables[k] += 1
                factors[k] = weights[k] / (sizes[k] + masses[k])
            elif rng.random() * (weights[k] + in_document[k]) < weights[k]:
                tables[k] += 1
    return tables


@_compiled
def newborn(
    token: int, xi: float, priors: Priors, births: Births, rng: np.random.Generator
) -> tuple[int, int]:
    """A new topic's source and point, given its first token."""
    first, last = births.offsets[token], births.offsets[token + 1] - 1
    free = (1 - xi) / (len(births.offsets) - 1)
    labelled = births.floor_sums[-1] + births.sums[last + 1] - births.sums[first]
    if rng.random() * (free + xi * labelled) < free:
        return len(priors.floors) - 1, 0
    rest = rng.random() * labelled
    if rest < births.floor_sums[-1] or last < first:
        flat = np.searchsorted(births.floor_sums[:-1], rest, "right")
        return divmod(int(flat), len(priors.point_weights))
    rest += births.sums[first] - births.floor_sums[-1]
    entry = births.entries[
        first + np.searchsorted(births.sums[first + 1 : last + 1], rest, "right")
    ]
    source = np.searchsorted(priors.offsets, entry, "right") - 1
    sums = np.cumsum(priors.point_weights * priors.extras[:, entry] / priors.totals[source])
    return int(source), int(np.searchsorted(sums[:-1], rng.random() * sums[-1], "right"))


@_compiled
def count(tokens: np.ndarray, assigned: np.ndarray, vocabulary: int, width: int) -> np.ndarray:
    counts = np.zeros((vocabulary, width), np.int32)
    for i in range(len(tokens)):
        counts[tokens[i], assigned[i]] += 1
    return counts


@_compiled
def log_evidence(counts: np.ndarray, sources: np.ndarray, priors: Priors) -> np.ndarray:
    """The Dirichlet-multinomial likelihood of one topic's counts (Eq. 30), (sources, points)."""
    repeats = np.bincount(counts)
    values, size = np.flatnonzero(repeats[1:]) + 1, counts.sum()
    found = np.zeros((len(sources), len(priors.point_weights)))
    for point in range(found.shape[1]):
        floor, of_floor = -1.0, 0.0
        for row, source in enumerate(sources):
            if priors.floors[source, point] != floor:
                floor = priors.floors[source, point]
                of_floor = 0.0
                for value in values:
                    of_floor += repeats[value] * _log_rising(floor, value)
            total = of_floor - _log_rising(priors.totals[source, point], size)
            for entry in range(priors.offsets[source], priors.offsets[source + 1]):
                n = counts[priors.tokens[entry]]
                if n:
                    total += _log_rising(floor + priors.extras[point, entry], n)
                    total -= _log_rising(floor, n)
            found[row, point] = total
    return found


@_compiled
def log_split(
    tokens: np.ndarray,
    offsets: np.ndarray,
    assigned: np.ndarray,
    one: int,
    other: int,
    smoothed: np.ndarray,
    uses: np.ndarray,
) -> float:
    """The chance that each of two topics' tokens, redrawn alone between them, stays where it is.

    `smoothed` (2, tokens) and `uses` (2, documents) are their counts with the priors added.
    """
    sizes, total = smoothed.sum(axis=1), 0.0
    for document in range(len(offsets) - 1):
        for i in range(offsets[document], offsets[document + 1]):
            if assigned[i] == one or assigned[i] == other:
                own = int(assigned[i] == other)
                stay = (uses[own, document] - 1) * (smoothed[own, tokens[i]] - 1) / sizes[own]
                move = uses[1 - own, document] * smoothed[1 - own, tokens[i]] / sizes[1 - own]
                total -= math.log1p(move / max(stay, 1e-300))
    return total


@_compiled
def _log_rising(start: float, steps: int) -> float:
    if steps > 12:
        return math.lgamma(start + steps) - math.lgamma(start)
    product = 1.0
    for step in range(steps):
        product *= start + step
    return math.log(product)
