"""The transforms that learn from the documents, such as a spline's knots.

Each takes the distinct values with their numbers of documents, and gives a function of any values.
formulaic would learn the same from a value for each document, but holds their whole basis for it.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from formulaic import transforms

from topicpiece.support import mapped

Function = Callable[[np.ndarray], np.ndarray]


def center(values: np.ndarray, counts: np.ndarray) -> Function:
    mean = np.average(values, axis=0, weights=counts)
    return lambda x: x - mean


def scale(values: np.ndarray, counts: np.ndarray) -> Function:
    centred = center(values, counts)
    spread = np.sqrt(counts @ centred(values) ** 2 / (counts.sum() - 1))
    return lambda x: centred(x) / spread


def poly(values: np.ndarray, counts: np.ndarray, degree: int = 1) -> Function:
    """Polynomials that are orthonormal over the documents, by the recurrence of three terms."""
    steps: list[tuple[float, float]] = []
    before, now, norms = np.zeros(len(values)), np.ones(len(values)), [1.0 * counts.sum()]
    for _ in range(degree):
        shift = counts @ (values * now**2) / norms[-1]
        steps.append((shift, norms[-1] / norms[-2] if steps else 0))
        before, now = now, (values - shift) * now - steps[-1][1] * before
        norms.append(counts @ now**2)

    def at(x: np.ndarray) -> np.ndarray:
        found = [np.zeros(len(x)), np.ones(len(x))]
        for shift, weight in steps:
            found.append((x - shift) * found[-1] - weight * found[-2])
        return np.column_stack(found[2:]) / np.sqrt(norms[1:])

    return at


def bs(values: np.ndarray, counts: np.ndarray, **options: Any) -> Function:
    inner = options.get("df", -1) - options.get("degree", 3)
    if inner >= 0 and "knots" not in options:  # or else formulaic says what is wrong
        del options["df"]
        steps = np.linspace(0, 1, inner + 2)[1:-1]
        options["knots"] = np.quantile(values.repeat(counts), steps, overwrite_input=True).tolist()
    return _spline(transforms.basis_spline, values, options)


def cr(values: np.ndarray, counts: np.ndarray, **options: Any) -> Function:
    """A natural cubic spline, centred on the documents."""
    if "df" in options and "knots" not in options:
        steps = np.linspace(0, 1, options.pop("df") + 1)[1:-1]
        options["knots"] = np.quantile(np.unique(values), steps).tolist()
    options["constraints"] = "center"
    _spline(transforms.natural_cubic_spline, values, options)(values[:1])  # which checks them
    free = _spline(transforms.natural_cubic_spline, values, {"knots": options["knots"]})
    sums = sum(counts[some] @ free(values[some]) for some in mapped.blocks(len(values), 1000))
    given = {"knots": options["knots"], "constraints": np.atleast_2d(sums / counts.sum())}
    return _spline(transforms.natural_cubic_spline, values, given)


def _spline(function: Any, values: np.ndarray, options: dict[str, Any]) -> Function:
    bounds = {"lower_bound": float(values.min()), "upper_bound": float(values.max())}

    def at(x: np.ndarray) -> np.ndarray:
        found = function(x, **options, **bounds, _state={}).__wrapped__
        return np.column_stack([v for k, v in found.items() if not str(k).startswith("__")])

    return at
