"""The hot loop of the nonparametric topic model's sampler (Wallach 2008), compiled with numba."""

from __future__ import annotations

import numba
import numpy as np

from topicpiece.kernels.sampling import Births, Priors, Slots, another, fill_slot, newborn


@numba.njit(nogil=True, cache=True, fastmath={"reassoc", "contract"}, error_model="numpy")
def sweep(
    tokens: np.ndarray,
    offsets: np.ndarray,
    assigned: np.ndarray,
    counts: np.ndarray,
    sizes: np.ndarray,
    holders: np.ndarray,
    alpha: float,
    zeta: float,
    xi: float,
    slots: Slots,
    priors: Priors,
    births: Births,
    rng: np.random.Generator,
) -> float:
    """Redraw each token's topic, and keep the three kinds of counts in step.

    A topic lives in a column of `counts`, and `holders` are the documents that use it. A column
    without any is vacant, and a new topic may take it, with a prior from the base measure.

    Returns the sum of w (digamma(n + w) - digamma(w)) over each document's counts n of the topics
    and their prior weights w, from which alpha is learned.
    """
    vocabulary, width = counts.shape
    vacant, held = [k for k in range(width - 1, -1, -1) if not sizes[k]], holders.sum()
    in_document, odds = np.zeros(width, np.int32), np.zeros(width, np.float32)
    floors, masses = np.zeros(width, np.float32), np.ones(width)
    for k in range(width):
        floors[k] = priors.floors[slots.sources[k], slots.points[k]]
        masses[k] = priors.totals[slots.sources[k], slots.points[k]]
    inverses, extras = (1 / (sizes + masses)).astype(np.float32), slots.extras
    floor_sum, postings, sums = births.floor_sums[-1], births.offsets, births.sums
    from_above = 0.0

    for document in range(len(offsets) - 1):
        places = range(offsets[document], offsets[document + 1])
        for i in places:
            in_document[assigned[i]] += 1
        for i in places:
            token, k = tokens[i], assigned[i]
            counts[token, k] -= 1
            in_document[k] -= 1
            sizes[k] -= 1
            inverses[k] = 1 / (sizes[k] + masses[k])
            if not in_document[k]:
                holders[k] -= 1
                held -= 1
            if not sizes[k]:
                vacant.append(k)

            scale, total = np.float32(alpha / (held + zeta)), np.float32(0)
            for j in range(width):
                use = np.float32(in_document[j]) + scale * np.float32(holders[j])
                smoothed = np.float32(counts[token, j]) + extras[token, j] + floors[j]
                odds[j] = use * smoothed * inverses[j]
                total += odds[j]
            labelled = floor_sum + sums[postings[token + 1]] - sums[postings[token]]
            birth = scale * zeta * ((1 - xi) / vocabulary + xi * labelled) if len(vacant) else 0.0
            rest = rng.random() * (total + birth)
            if rest >= total and birth > 0:
                k, source, point = vacant.pop(), len(priors.floors) - 1, 0
                if xi:
                    source, point = newborn(token, xi, priors, births, rng)
                fill_slot(slots, k, source, point, priors)
                floors[k], masses[k] = priors.floors[source, point], priors.totals[source, point]
            elif rest >= odds[k]:  # most tokens stay where they were, so that is tried first
                k = another(odds, k, rest)
                if not sizes[k]:  # rounding ran past the end, and the old topic has died
                    k = int(odds.argmax())

            if not in_document[k]:
                holders[k] += 1
                held += 1
            assigned[i] = k
            counts[token, k] += 1
            in_document[k] += 1
            sizes[k] += 1
            inverses[k] = 1 / (sizes[k] + masses[k])
        for i in places:
            k = assigned[i]
            in_document[k] -= 1
            weight = alpha * holders[k] / (held + zeta)
            from_above += weight / (weight + in_document[k])
    return from_above
