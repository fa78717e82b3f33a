"""A paper's table: which rows differ from the user's model by more than their seeds do."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from topicpiece.analyses.compare.groups import Group
from topicpiece.analyses.compare.labels import MODEL
from topicpiece.output.tables import Column, Spread, Table, styled
from topicpiece.support.errors import InputError

LEVEL = 0.05


def group_named(name: str, groups: Sequence[Group]) -> Group:
    """By its row's name, or by its model if that has one row."""
    found = [group for group in groups if group.label == name]
    found = found or [group for group in groups if group.settings[MODEL] == name]
    if len(found) != 1:
        rows = ", ".join(repr(group.label) for group in found or groups)
        raise InputError(f"{name!r} does not name one row to test against. Choose from {rows}.")
    return found[0]


def tested(table: Table, own: int) -> list[Table]:
    """The table with its significant differences from row `own` marked, and all the tests."""
    rows, tests = [list(row) for row in table.rows], list[list[Any]]()
    for place, column in enumerate(table.columns):
        ours = rows[own][place]
        found = {n: _welch(row[place], ours) for n, row in enumerate(rows) if n != own}
        made = {n: test for n, test in found.items() if test is not None}
        adjusted = _holm([p for _, p in made.values()])
        for (n, (t, p)), holm in zip(made.items(), adjusted, strict=True):
            theirs = rows[n][place]
            tests.append([column.name, rows[n][0], theirs.mean - ours.mean, t, p, holm])
            rows[n][place] = replace(theirs, mark="*" if holm < LEVEL else "")
    name = rows[own][0]
    method = "Welch's two-sided t-test over the seeds, with Holm's correction in each column"
    note = f"A star marks a difference from {name} at p < {LEVEL} by {method}."
    if not tests:
        note = f"Nothing is tested against {name}: a test needs two seeds whose scores differ."
    rows.append(rows.pop(own))
    styles = {"difference": "+.3f", "t": ".2f", "p": ".2g", "Holm's p": ".2g"}
    columns = [Column("measure"), table.columns[0], *styled(styles)]
    return [
        replace(table, rows=rows, note=f"{table.note} {note}"),
        Table("tests", f"Against {name}: {method}", columns, tests),
    ]


def _welch(one: object, other: object) -> tuple[float, float] | None:
    """t and p, if both have several seeds and either varies."""
    from scipy import stats  # slow to import

    if not (isinstance(one, Spread) and isinstance(other, Spread)):
        return None
    if min(one.size, other.size) < 2 or not (one.deviation or other.deviation):
        return None
    both = (value for each in (one, other) for value in (each.mean, each.deviation, each.size))
    t, p = stats.ttest_ind_from_stats(*both, equal_var=False)
    return float(t), float(p)


def _holm(values: Sequence[float]) -> list[float]:
    order = np.argsort(values)
    raised = np.maximum.accumulate(np.take(values, order) * np.arange(len(order), 0, -1))
    return raised.clip(max=1)[np.argsort(order)].tolist()
