"""Finding a point's nearest among many others, by looking only in the cells that are nearest.

All coordinates are whole numbers, whose products float32 holds exactly. So a point's result depends
neither on the points beside it nor on the machine.
"""

from __future__ import annotations

import numpy as np

_POINTS_A_CELL, _SEARCHED, _ROUNDS = 64, 16, 3
_FEW = 4000  # points, which make one cell
_BLOCK = 1024


class Cells:
    """Of points that all have about this `length`."""

    def __init__(self, points: np.ndarray, length: int) -> None:
        self._points = points = points.astype(np.float32)
        centres = points[:: _POINTS_A_CELL if len(points) > _FEW else _FEW]
        for _ in range(_ROUNDS):
            labels = (points @ centres.T).argmax(1)
            self._members = [points[labels == cell] for cell in np.unique(labels)]
            sums = np.array([some.sum(0, np.float64) for some in self._members])
            lengths = np.linalg.norm(sums, axis=1, keepdims=True).clip(min=1)
            centres = (length * sums / lengths).round().astype(np.float32)
        self._centres = centres

    def largest_products(self, points: np.ndarray, enough: float) -> np.ndarray:
        """Each point's with those in its nearest cells, or if that is not `enough`, with all."""
        closeness = self._centres @ points.T
        searched = min(_SEARCHED, len(closeness))
        are_near = closeness >= np.partition(closeness, -searched, axis=0)[-searched]
        found = np.full(len(points), -np.inf, np.float32)
        for cell in np.flatnonzero(are_near.any(1)):
            rows = np.flatnonzero(are_near[cell])
            found[rows] = np.maximum(found[rows], (self._members[cell] @ points[rows].T).max(0))
        far = np.flatnonzero((found <= enough) & ~are_near.all(0))
        for start in range(0, len(far), _BLOCK):
            rows = far[start : start + _BLOCK]
            found[rows] = (points[rows] @ self._points.T).max(1)
        return found
