"""The table of `effects`, by term and topic."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from topicpiece.report.notes import noted

if TYPE_CHECKING:
    from topicpiece.run.run import Run

_CELLS = 30_000  # terms times topics
_FLAG = re.compile(r"--[a-z]|`|\w=")
_NUMBERS = ("estimate", "std_error", "low", "high", "p_value")


def effects_of(
    run: Run, formula: str | None, cluster: str | None, date_format: str | None
) -> dict[str, Any]:
    """Without a formula, those that the model learned."""
    from topicpiece.analyses.effects import effects, prior
    from topicpiece.analyses.effects.formula import sides

    with noted() as notes:
        cluster = cluster if formula else None
        table = effects(run, formula or None, cluster=cluster, date_format=date_format).table()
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
    # A warning's first sentence is what every reader of a figure should know. The rest is its cure.
    kept = (note for note in notes if not note.startswith("Weak topics"))  # which is said above
    causes, advice = list[str](), list[str]()
    for note in kept:
        for at, sentence in enumerate(re.split(r"(?<=\.) (?=[A-Z`])", note)):
            (advice if at or _FLAG.search(sentence) else causes).append(sentence)
    return {
        "caption": " ".join([f"{table.title}.", *causes]),
        "advice": " ".join(advice),
        "ofPrior": not formula,
        "ofOutcome": bool(outcome),
        "unit": (outcome or None) if formula else prior.UNIT,  # where it is not a share
        "terms": [{"name": name, "topics": terms[name]} for name in list(terms)[:most]],
    }
