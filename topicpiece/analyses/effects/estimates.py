"""Estimates with their errors, and what follows from the two."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy import special


@dataclass(frozen=True)
class Estimates:
    """Each of shape (contrasts, topics). NaN where the documents cannot tell."""

    estimate: np.ndarray
    std_error: np.ndarray
    freedom: np.ndarray  # may have one column for all topics

    def margins(self, confidence: float) -> np.ndarray:
        """Half the width of each interval."""
        return self.std_error * special.stdtrit(self.freedom, (1 + confidence) / 2)

    def bounds(self, confidence: float) -> tuple[np.ndarray, np.ndarray]:
        margin = self.margins(confidence)
        return self.estimate - margin, self.estimate + margin

    @property
    def p_values(self) -> np.ndarray:
        return 2 * special.stdtr(self.freedom, -np.abs(self.estimate) / self.std_error)

    @property
    def adjusted(self) -> np.ndarray:
        """The p-values adjusted across the topics for each contrast, by Benjamini and Hochberg."""
        from scipy.stats import false_discovery_control  # slow to import

        found = self.p_values
        for row, known in zip(found, ~np.isnan(found), strict=True):
            if known.any():
                row[known] = false_discovery_control(row[known])
        return found

    def widened(self, others: np.ndarray) -> Estimates:
        """A copy whose errors add the variance among it and `others` (fits, contrasts, topics)."""
        within, between = self.std_error**2, np.var([self.estimate, *others], axis=0, ddof=1)
        freedom = (within + between) ** 2 / (within**2 / self.freedom + between**2 / len(others))
        return replace(self, std_error=np.sqrt(within + between), freedom=freedom)
