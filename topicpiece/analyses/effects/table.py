"""Estimates as a table, with a row for each topic and term."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from topicpiece.analyses.finding import Chosen, title_of
from topicpiece.output.tables import Column, Table

if TYPE_CHECKING:
    from topicpiece.analyses.effects.estimates import Estimates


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
    columns += [Column("p_value", _chance, untested)]
    columns += [Column(name, "g", detail=True) for name in ("p_unadjusted", "df")]
    return Table("effects", title, columns, rows, headed=2)


def _difference(value: float) -> str:
    """The number as text, with enough digits that a small slope does not look like none."""
    return f"{value:.4f}" if abs(value) >= 1e-4 or value == 0 else f"{value:.1e}"


def _chance(value: float) -> str:
    return f"{value:.3f}" if value >= 0.001 else "<0.001"
