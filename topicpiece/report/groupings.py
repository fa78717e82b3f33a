"""Each topic's share by the columns that hold groups or dates."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow.compute as pc

from topicpiece.analyses.dates import period_of
from topicpiece.analyses.groups import (
    Groups,
    crossed,
    groupings_of,
    groups_of,
    holds_dates,
    in_periods,
    split_columns,
)
from topicpiece.analyses.prevalence import mean_shares
from topicpiece.inputs.batching import cells_of
from topicpiece.inputs.metadata import Columns, categories
from topicpiece.report.page import rounded
from topicpiece.settings import PERIODS
from topicpiece.support import mapped
from topicpiece.support.errors import InputError, TopicWarning

if TYPE_CHECKING:
    from topicpiece.run.run import Run

_COLUMNS, _CELLS = 6, 200_000  # a cell is one topic's share in one group
_MOST_VALUES = 1000  # a column with more is no grouping
_LOOKED_AT = 10_000  # values that tell whether such a column holds dates
_LINES, _LABEL = 8, 300
_SPARE_SHARES = 20_000_000  # each further view reads every share, and they may read this many
_NO_COLUMNS = (
    "This run keeps no texts, so the report shows none of their columns. `topicpiece report --by` "
    "adds those that you name, with `--date-format` for unclear dates."
)


def groupings(
    run: Run,
    notes: list[str],
    by: Sequence[str] | None,
    period: str | None,
    date_format: str | None,
    cluster: str | None,
) -> list[dict[str, Any]]:
    """A view for each column, and then longer periods and periods by group. It adds to `notes`."""
    if by:
        found = groupings_of(run.columns, by, period, date_format)
    elif run.model.record.settings.data.keep_text:
        found = _found(run, notes)
    else:  # where the texts are private, any column may tell who wrote them
        if any(_is_grouping(run.columns, name) for name in run.columns):
            notes.append(_NO_COLUMNS)
        return []
    theta = run.recoverer.document_topic
    spare = None if by else _SPARE_SHARES // theta.size
    views = [[groups] for groups in found] + list(islice(_further(found), spare))
    rooms = {}
    left = _CELLS // theta.shape[1]
    for done, at in enumerate(sorted(range(len(views)), key=lambda at: _size(views[at]))):
        rooms[at] = max(min(_size(views[at]), left // (len(views) - done)), 1)
        left -= rooms[at]
    made = []
    for at, (groups, *lines) in enumerate(views):
        if at < len(found) and groups.starts and len(groups.labels) > rooms[at]:
            groups = next((g for g in _longer(groups) if len(g.labels) <= rooms[at]), groups)
            notes.append(
                f"The column {groups.name!r} has too many periods for this page, which shows it by "
                f"{groups.period}. `topicpiece prevalence` gives any period."
            )
        if at < len(found) or _size(views[at]) <= rooms[at]:
            made.append(_view(run, groups, lines, cluster, rooms[at]))
    return list({(view["by"], view["period"]): view for view in made}.values())


def _size(view: list[Groups]) -> int:
    return int(np.prod([len(groups.labels) for groups in view]))


def _further(found: list[Groups]) -> Iterator[list[Groups]]:
    dated = [groups for groups in found if groups.starts]
    yield from ([longer] for groups in dated for longer in _longer(groups))
    few = [groups for groups in found if not groups.starts and len(groups.labels) <= _LINES]
    for groups in dated[:1]:  # several lines need calmer periods than one does
        calm = next((g for g in (groups, *_longer(groups)) if len(g.labels) <= 60), groups)
        yield from ([calm, lines] for lines in few)


def _longer(groups: Groups) -> Iterator[Groups]:
    """The same dates by each longer period. Weeks have none, since one lies across two months."""
    if not groups.starts or groups.period in (None, "week"):
        return
    for period in PERIODS[PERIODS.index(groups.period) + 1 :]:
        count = len({period_of(start, period) for start in groups.starts})
        if 2 < count < len(groups.starts):
            yield in_periods(groups.name, groups.starts, groups.members, period)


def _found(run: Run, notes: list[str]) -> list[Groups]:
    """The groups of each column that has some, periods first. Unreadable dates add a note."""
    found = []
    for name in (name for name in run.columns if _is_grouping(run.columns, name)):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", TopicWarning)
            try:
                found.append(groups_of(run.columns, name))
            except InputError as error:
                notes.append(f"{error} `topicpiece report --by` takes that option.")
    found = sorted((g for g in found if len(g.labels) > 1), key=lambda g: g.starts is None)
    if left := ", ".join(repr(groups.name) for groups in found[_COLUMNS:]):
        notes.append(f"Shares by {left} are left out. `topicpiece report --by` chooses columns.")
    return found[:_COLUMNS]


def _is_grouping(columns: Columns, name: str) -> bool:
    column, distinct = columns[name], set[str | None]([None])
    try:
        for part in cells_of(column):
            distinct.update(categories({name: part}, name).unique().to_pylist())
            if len(distinct) - 1 > min(_MOST_VALUES, len(column) // 3):
                break
        else:
            return name not in split_columns(columns)
    except InputError:  # a column of lists, say
        return False
    # It may hold a further text of each document, which is not worth reading whole.
    rows = np.arange(0, len(column), len(column) // _LOOKED_AT + 1)
    values = categories({name: mapped.rows_of(column, rows)}, name)
    # Ids can look like years.
    return holds_dates(values, name) and (
        "year" in name.lower() or not pc.all(pc.utf8_is_digit(values)).as_py()
    )


def _view(
    run: Run, groups: Groups, lines: list[Groups], cluster: str | None, room: int
) -> dict[str, Any]:
    """One chart's data. Of more groups than `room`, each topic keeps its highest."""
    both, parts = crossed([groups, *lines])
    found = mean_shares(run.recoverer.document_topic, run.columns, both, cluster)
    shares = found.shares
    margins = found.margins
    held = np.arange(len(found.labels))
    kept = None
    if len(held) > room and not groups.starts:
        highest = np.argsort(-shares, axis=0, kind="stable")[: max(room // 4, 1)]  # with labels
        shares, margins = (np.take_along_axis(a, highest, 0) for a in (shares, margins))
        held, places = np.unique(highest, return_inverse=True)
        kept = places.reshape(highest.shape).T.tolist()
    own = parts[found.groups[held]]
    return {
        "by": found.by,
        "column": groups.name,
        "period": groups.period,
        "cluster": found.cluster,
        "groups": len(found.labels),
        "undated": int((groups.members < 0).sum()),
        "labels": [groups.labels[group][:_LABEL] for group in own[:, 0]],
        "starts": groups.starts and [groups.starts[group].isoformat() for group in own[:, 0]],
        "lines": [lines[0].labels[group][:_LABEL] for group in own[:, 1]] if lines else None,
        "documents": found.documents[held].tolist(),
        "kept": kept,
        "shares": rounded(shares.T, 5),
        "margins": rounded(margins.T, 5),
    }
