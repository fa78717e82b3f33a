"""Estimates with their errors, their intervals and p-values, and the table of them."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from topicpiece.analyses.finding import Chosen, title_of
from topicpiece.output.tables import Column, Table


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
        within = self.std_error**2
        between = np.var([self.estimate, *others], axis=0, ddof=1)
        with np.errstate(invalid="ignore"):  # where nothing varies
            part = np.nan_to_num(between / (within + between))
        freedom = 1 / ((1 - part) ** 2 / self.freedom + part**2 / len(others))
        return replace(self, std_error=np.sqrt(within + between), freedom=freedom)


def effects_table(
    terms: list[str], found: Estimates, shown: Chosen, confidence: float, title: str
) -> Table:
    parts = found.estimate, found.std_error, *found.bounds(confidence), found.adjusted
    values = np.ma.masked_invalid(np.stack([*parts, found.p_values, found.freedom], 2))
    rows = [
        [topic["topic"], title_of(topic), term, *numbers]
        for place, topic in shown.items()
        for term, numbers in zip(terms, values[:, place].tolist(), strict=True)
    ]
    columns = [Column("topic", "d"), Column("label"), Column("term")]
    untested = bool(np.isnan(found.std_error).all())
    columns += [Column("estimate", _difference)]
    columns += [Column(name, _difference, untested) for name in ("std_error", "low", "high")]
    columns += [Column("p_value", shown_p_value, untested)]
    columns += [Column(name, "g", detail=True) for name in ("p_unadjusted", "df")]
    return Table("effects", title, columns, rows, headed=2)


def _difference(value: float) -> str:
    """The number as text, with enough digits that a small slope does not look like none."""
    return f"{value:.4f}" if abs(value) >= 1e-4 or value == 0 else f"{value:.1e}"


def shown_p_value(value: float) -> str:
    return f"{value:.3f}" if value >= 0.001 else "<0.001"
