"""The table of `effects`, by term and topic."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING, Any

from topicpiece.support.errors import TopicWarning

if TYPE_CHECKING:
    from topicpiece.run.run import Run

_CELLS = 30_000  # terms times topics
_NUMBERS = ("estimate", "std_error", "low", "high", "p_value")


def effects_of(
    run: Run, formula: str | None, cluster: str | None, date_format: str | None
) -> dict[str, Any] | None:
    """The formula's effects, or else those that the model learned, unless they are private."""
    record = run.model.record
    learned = record.settings.data.keep_text and run.model.network.metadata_effects() is not None
    if not (formula or learned):
        return None
    from topicpiece.analyses.effects import effects, prior
    from topicpiece.analyses.effects.formula import sides

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", TopicWarning)
        cluster = cluster if formula else None
        table = effects(run, formula or None, cluster=cluster, date_format=date_format).table()
    notes = [str(note.message) for note in caught if note.category is TopicWarning]
    names = [column.name for column in table.columns]
    terms: dict[str, list[list[float | None]]] = {}
    rows = [dict(zip(names, row, strict=True)) for row in table.rows]
    for row in sorted(rows, key=lambda row: row["topic"]):
        values = [row[name] and float(f"{row[name]:.4g}") for name in _NUMBERS]
        terms.setdefault(row["term"], []).append(values)
    most = max(_CELLS // len(run.results.topics), 2)
    if len(terms) > most:
        notes.append(f"The first {most} of {len(terms):,} terms. `topicpiece effects` gives all.")
    outcome = sides(formula or "")[0] and f"difference in {rows[0]['term']}"
    return {
        "caption": table.title,
        "ofPrior": not formula,
        "ofOutcome": bool(outcome),
        "unit": (outcome or None) if formula else prior.UNIT,  # where it is not a share
        "notes": [note for note in notes if not note.startswith("Weak topics")],  # said above
        "terms": [{"name": name, "topics": terms[name]} for name in list(terms)[:most]],
    }
