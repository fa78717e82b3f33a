"""Each topic's share by the columns that hold groups or dates."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topicpiece.analyses.dates import may_be_dates, period_of
from topicpiece.analyses.finding import given_to_model
from topicpiece.analyses.groups import (
    BLANK,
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
from topicpiece.report.notes import noted
from topicpiece.report.page import rounded
from topicpiece.settings import PERIODS
from topicpiece.support import mapped
from topicpiece.support.errors import InputError

if TYPE_CHECKING:
    from topicpiece.run.run import Run

_COLUMNS, _CELLS = 6, 200_000  # a cell is one topic's share in one group
_MOST_VALUES = 1000  # a column with more is no grouping
_LOOKED_AT = 10_000  # values that tell whether such a column holds dates
_TRIED, _NAMED = 30, 10  # values that get a first look, and columns that a note names
_LINES, _LABEL = 8, 300
_CALM = 60  # periods, of which several lines need fewer than one does
_MOST_CHOICES = 5000  # in a list from which a search's filter is chosen
_SPARE_SHARES = 20_000_000  # each further view reads every share, and they may read this many
_NUMBER = re.compile(r"-?\d+([.,]\d+)?")
_NO_COLUMNS = (
    "This run keeps no texts, so the report shows none of their columns. `topicpiece report --by` "
    "adds those that you name, with `--date-format` for unclear dates."
)


@dataclass(frozen=True)
class View:
    """What one chart is by: groups or periods, and for periods any groups that get a line each."""

    groups: Groups
    lines: Groups | None = None

    @property
    def columns(self) -> list[Groups]:
        return [self.groups, self.lines] if self.lines else [self.groups]

    @cached_property
    def crossing(self) -> tuple[Groups, np.ndarray]:
        return crossed(self.columns)

    @property
    def size(self) -> int:
        return len(self.crossing[0].labels)

    def names(self) -> dict[str, Any]:
        return {
            "by": " and ".join(groups.name for groups in self.columns),
            "column": self.groups.name,
            "period": self.groups.period,
            "linesBy": self.lines and self.lines.name,
        }


@dataclass(frozen=True)
class Shown:
    """The groups of the columns that the page shows. No edit changes them."""

    found: list[Groups]
    notes: list[str]
    were_named: bool = False

    @property
    def filters(self) -> list[Groups]:
        return [groups for groups in self.found if len(groups.labels) <= _MOST_CHOICES]

    @cached_property
    def views(self) -> list[View]:
        """One for each column, and then longer periods and periods by group."""
        crossings = (View(periods, lines) for lines in self.plain for periods in self.periods)
        return [*map(View, self.found), *self.longer(), *crossings]

    @property
    def plain(self) -> list[Groups]:
        return [groups for groups in self.found if not groups.starts]

    @cached_property
    def periods(self) -> list[Groups]:
        """The first column of dates, by ever longer periods."""
        dated = next((groups for groups in self.found if groups.starts), None)
        return [dated, *_longer(dated)] if dated else []

    def longer(self) -> Iterator[View]:
        return (View(longer) for groups in self.found for longer in _longer(groups))


class Means:
    """A view's shares and margins, for all topics."""

    def __init__(self, run: Run, view: View, cluster: str | None, refits: list[Refit]) -> None:
        both, sample = view.crossing[0], sample_of(run)
        columns, cluster = sample.clusters(cluster)
        found = mean_shares(sample.shares, columns, both, cluster, refits=refits)
        self._found = found.as_given(given_to_model(run, [each.name for each in view.columns]))
        counts = sample.counts(both.members, len(both.labels))
        self._texts, self._no_topic, self._left_out = (part[found.groups] for part in counts)
        self._view = view

    def values(self, topics: slice = slice(None), room: int | None = None) -> dict[str, Any]:
        """Of more groups than `room`, each topic keeps its highest and its lowest."""
        found, groups, lines = self._found, self._view.groups, self._view.lines
        numbers = [part[:, topics] for part in (found.shares, found.margins, self._texts)]
        held, kept = np.arange(len(found.labels)), None
        if room and len(held) > max(room, 2) and not groups.starts:
            order = np.argsort(-numbers[0], axis=0, kind="stable")
            most = max(room // 8, 1)  # at each end, which leaves room for their labels
            ends = np.vstack([order[:most], order[-most:]])
            numbers = [np.take_along_axis(part, ends, 0) for part in numbers]
            held, places = np.unique(ends, return_inverse=True)
            kept = places.reshape(ends.shape).T.tolist()
        shares, margins, texts = numbers
        own = self._view.crossing[1][found.groups[held]]
        return self._view.names() | {
            "cluster": found.cluster,
            "refits": refits_note(found.refits),
            "untested": found.given and without_intervals(found.given),
            "groups": len(found.labels),
            "numeric": all(_NUMBER.fullmatch(label) or label == BLANK for label in groups.labels),
            "undated": int((groups.members < 0).sum()),
            "labels": [groups.labels[group][:_LABEL] for group in own[:, 0]],
            "starts": groups.starts and [groups.starts[group].isoformat() for group in own[:, 0]],
            "lines": lines and [lines.labels[group][:_LABEL] for group in own[:, 1]],
            "documents": found.documents[held].tolist(),
            "noTopic": self._no_topic[held].tolist(),
            "leftOut": self._left_out[held].tolist(),
            "kept": kept,
            "texts": texts.T.tolist(),
            "shares": rounded(shares.T, 5),
            "margins": rounded(margins.T, 5),
        }


def shown_columns(
    run: Run, by: Sequence[str] | None, period: str | None, date_format: str | None
) -> Shown:
    if by:
        return Shown(groupings_of(run.columns, by, period, date_format), [], were_named=True)
    if run.model.record.settings.data.keep_text:
        notes: list[str] = []
        return Shown(_found(run, notes), notes)
    # Where the texts are private, any column may tell who wrote them.
    return Shown([], [_NO_COLUMNS] if next(_candidates(run.columns), None) else [])


def stored_refits(run: Run) -> list[Refit]:
    return list(refits_of(run, sample_of(run))[0])


def as_filter(groups: Groups) -> dict[str, Any]:
    labels = [label[:_LABEL] for label in groups.labels]
    return {"column": groups.name, "dated": bool(groups.starts), "labels": labels}


def held(run: Run, shown: Shown, cluster: str | None, notes: list[str]) -> list[dict[str, Any]]:
    """The views that `report.html` has room for. It adds to `notes`."""
    theta, found = run.recoverer.document_topic, shown.found
    spare = _CELLS if shown.were_named else _SPARE_SHARES // theta.size
    calm = [groups for groups in shown.periods if len(groups.labels) <= _CALM] or shown.periods
    few = (View(g, lines) for g in calm[:1] for lines in shown.plain if len(lines.labels) <= _LINES)
    further = [*shown.longer(), *few][:spare]
    views = [*map(View, found), *further]
    rooms, left = {}, _CELLS // theta.shape[1]
    for done, at in enumerate(sorted(range(len(views)), key=lambda at: views[at].size)):
        rooms[at] = max(min(views[at].size, left // (len(views) - done)), 1)
        left -= rooms[at]

    fitting = []
    for at, view in enumerate(views):
        groups = view.groups
        if at < len(found) and groups.starts and view.size > rooms[at]:
            view = View(next((g for g in _longer(groups) if len(g.labels) <= rooms[at]), groups))
            notes.append(
                f"The column {groups.name!r} has too many periods for this page, which shows it by "
                f"{view.groups.period}. `topicpiece open` shows any period."
            )
        if at < len(found) or view.size <= rooms[at]:
            fitting.append((view, rooms[at]))
    many = (lines for lines in shown.plain if len(lines.labels) > _LINES)
    for lines in islice(many, spare - len(further)):  # they get the room that is left
        if wide := next((v for g in calm if (v := View(g, lines)).size <= left), None):
            fitting.append((wide, wide.size))
            left -= wide.size
    refits = stored_refits(run) if fitting else []
    made = (Means(run, view, cluster, refits).values(room=room) for view, room in fitting)
    return list({(view["by"], view["period"]): view for view in made}.values())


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
            with noted():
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
