"""Estimates from answers, of which many are by one participant and many are to one question."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

import numpy as np

from topicpiece.analyses.effects.estimates import Estimates
from topicpiece.analyses.effects.regression import Regression, in_cluster_order


def crossed(
    design: np.ndarray,
    right: np.ndarray,
    contrasts: np.ndarray,
    participants: Sequence[Hashable],
    questions: Sequence[Hashable],
) -> Estimates:
    """Least squares, with errors that are clustered both ways. Each array is (contrasts,).

    The variance is that by participants plus that by questions, less that of independent answers,
    which both hold (Cameron, Gelbach and Miller 2011). It is never under any of the three. The
    answers of a single participant, such as a model, speak only of that one.
    """
    alone = range(len(right))
    ways = participants if len(set(participants)) > 1 else alone, questions, alone
    people, asked, plain = (_clustered(design, right, contrasts, way) for way in ways)
    parts = np.square([people.std_error, asked.std_error, plain.std_error])
    variance = np.maximum(parts[0] + parts[1] - parts[2], parts.max(0))
    variance[variance < 1e-20] = np.nan  # answers that are all alike say nothing of their error
    freedom = variance**2 / (
        parts[0] ** 2 / people.freedom + parts[1] ** 2 / asked.freedom + 1e-300
    )
    freedom = freedom.clip(np.minimum(people.freedom, asked.freedom), plain.freedom)
    return Estimates(plain.estimate[:, 0], np.sqrt(variance[:, 0]), freedom[:, 0])


def _clustered(
    design: np.ndarray, right: np.ndarray, contrasts: np.ndarray, clusters: Sequence[Hashable]
) -> Estimates:
    order, sizes = in_cluster_order(np.unique(np.array(clusters), return_inverse=True)[1])
    regression = Regression(design[order].__getitem__, np.ones(len(order)).__getitem__, sizes)
    outcome = right[order, None].__getitem__
    return regression.estimates(contrasts, outcome, regression.solved(outcome, 1), 1)
