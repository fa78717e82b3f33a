"""Each topic's share by the columns that hold groups or dates."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topicpiece.analyses.dates import may_be_dates, period_of
from topicpiece.analyses.finding import given_to_model
from topicpiece.analyses.groups import (
    Groups,
    crossed,
    groupings_of,
    groups_of,
    holds_dates,
    in_periods,
    split_columns,
)
from topicpiece.analyses.prevalence import mean_shares, without_intervals
from topicpiece.analyses.refits import Refit, refits_note, refits_of
from topicpiece.analyses.sample import sample_of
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
_TRIED, _NAMED = 30, 10  # values that get a first look, and columns that a note names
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
        if next(_candidates(run.columns), None):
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
    made, refits = [], list(refits_of(run, sample_of(run))[0] if views else ())
    for at, (groups, *lines) in enumerate(views):
        if at < len(found) and groups.starts and len(groups.labels) > rooms[at]:
            groups = next((g for g in _longer(groups) if len(g.labels) <= rooms[at]), groups)
            notes.append(
                f"The column {groups.name!r} has too many periods for this page, which shows it by "
                f"{groups.period}. `topicpiece prevalence` gives any period."
            )
        if at < len(found) or _size(views[at]) <= rooms[at]:
            made.append(_view(run, groups, lines, cluster, rooms[at], refits))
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
    """The groups of the first columns that have some, periods first. Unreadable dates add a note.

    A table may have thousands of columns, so only those that will be shown are read whole.
    """
    dated: list[Groups] = []
    plain: list[Groups] = []
    left, unread = [], list[str]()
    for name, is_datelike in _candidates(run.columns):
        is_wanted = is_datelike and len(dated) + len(unread) < _COLUMNS
        if len(dated) + len(plain) >= _COLUMNS and not (
            is_wanted and holds_dates(categories(run.columns, name), name)
        ):
            left.append(name)
            continue
        try:
            with warnings.catch_warnings(action="ignore", category=TopicWarning):
                groups = groups_of(run.columns, name)
        except InputError as error:
            unread.append(f"{error} `topicpiece report --by` takes that option.")
            continue
        if len(groups.labels) > 1:
            (dated if groups.starts else plain).append(groups)
    notes += unread[:_COLUMNS]
    found = dated + plain
    if left := [*(groups.name for groups in found[_COLUMNS:]), *left]:
        named = ", ".join(map(repr, left[:_NAMED]))
        more = f" and {len(left) - _NAMED:,} more" if left[_NAMED:] else ""
        notes.append(
            f"Shares by {named}{more} are left out. `topicpiece report --by` chooses columns."
        )
    return found[:_COLUMNS]


def _candidates(columns: Columns) -> Iterator[tuple[str, bool]]:
    """The columns that hold groups or dates, each with whether it may hold dates."""
    split = split_columns(columns)
    for name, column in columns.items():
        most = min(_MOST_VALUES, len(column) // 3)
        try:
            values = _first_values(column, name, most)
        except InputError:  # a column of lists, say
            continue
        is_datelike = may_be_dates([value for value in values[:_TRIED] if value])
        if len(values) - (None in values) > most:
            if is_datelike and _has_many_dates(column, name):
                yield name, True
        elif len(values) > 1 and name not in split:
            yield name, is_datelike


def _first_values(column: pa.ChunkedArray, name: str, most: int) -> list[str | None]:
    """The distinct values, up to the block in which they come to be more than `most`."""
    distinct: dict[str | None, None] = {}
    for part in cells_of(column):
        distinct |= dict.fromkeys(categories({name: part}, name).unique()[: most + 2].to_pylist())
        if len(distinct) > most + 1:
            break
    return list(distinct)


def _has_many_dates(column: pa.ChunkedArray, name: str) -> bool:
    # It may hold a further text of each document, which is not worth reading whole.
    rows = np.arange(0, len(column), len(column) // _LOOKED_AT + 1)
    values = categories({name: mapped.rows_of(column, rows)}, name)
    # Ids can look like years.
    may_be = "year" in name.lower() or not pc.all(pc.utf8_is_digit(values)).as_py()
    return may_be and holds_dates(values, name)


def _view(
    run: Run,
    groups: Groups,
    lines: list[Groups],
    cluster: str | None,
    room: int,
    refits: list[Refit],
) -> dict[str, Any]:
    """One chart's data. Of more groups than `room`, each topic keeps its highest."""
    both, parts = crossed([groups, *lines])
    sample = sample_of(run)
    columns, cluster = sample.clusters(cluster)
    found = mean_shares(sample.shares, columns, both, cluster, refits=refits)
    found = found.as_given(given_to_model(run, [each.name for each in (groups, *lines)]))
    texts, no_topic, left_out = sample.counts(both.members, len(both.labels))
    texts = texts[found.groups]
    shares = found.shares
    margins = found.margins
    held = np.arange(len(found.labels))
    kept = None
    if len(held) > room and not groups.starts:
        highest = np.argsort(-shares, axis=0, kind="stable")[: max(room // 4, 1)]  # with labels
        shares, margins, texts = (
            np.take_along_axis(a, highest, 0) for a in (shares, margins, texts)
        )
        held, places = np.unique(highest, return_inverse=True)
        kept = places.reshape(highest.shape).T.tolist()
    own = parts[found.groups[held]]
    return {
        "by": found.by,
        "column": groups.name,
        "period": groups.period,
        "cluster": found.cluster,
        "refits": refits_note(found.refits),
        "untested": found.given and without_intervals(found.given),
        "groups": len(found.labels),
        "undated": int((groups.members < 0).sum()),
        "labels": [groups.labels[group][:_LABEL] for group in own[:, 0]],
        "starts": groups.starts and [groups.starts[group].isoformat() for group in own[:, 0]],
        "lines": [lines[0].labels[group][:_LABEL] for group in own[:, 1]] if lines else None,
        "documents": found.documents[held].tolist(),
        "noTopic": no_topic[found.groups[held]].tolist(),
        "leftOut": left_out[found.groups[held]].tolist(),
        "kept": kept,
        "texts": texts.T.tolist(),
        "shares": rounded(shares.T, 5),
        "margins": rounded(margins.T, 5),
    }
