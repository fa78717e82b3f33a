"""Documents in groups: by the values of a column, or by the calendar periods of its dates."""

from __future__ import annotations

import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from typing import Annotated, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topicpiece.analyses import dates, strings
from topicpiece.analyses.cells import paired, renumbered
from topicpiece.analyses.year_parts import year_and_part
from topicpiece.inputs.batching import cells_of
from topicpiece.inputs.metadata import Columns, categories, name_for
from topicpiece.inputs.values import SPREADSHEET_ERROR, decimal_mark, numbers_in, without_missing
from topicpiece.settings import PERIODS
from topicpiece.support.errors import InputError, TopicWarning
from topicpiece.support.options import About
from topicpiece.support.spelling import spelled

Period = Annotated[
    Literal["day", "week", "month", "quarter", "year", "decade", "none"] | None,
    About("for dates (default: gives up to 120 periods)"),
]
DateFormat = Annotated[
    str | None, About("such as %d/%m/%Y, where dates are ambiguous", metavar="FORMAT")
]

BLANK = "(blank)"
_SAMPLE, _LOOKED_AT = 500, 50_000  # values that tell what a column holds, and among how many
_MOST_PERIODS = 120  # when the period is left to us


@dataclass(frozen=True)
class Groups:
    name: str
    labels: list[str]  # in order
    members: np.ndarray  # each document's group, or -1
    starts: list[date] | None = None  # if they are periods
    period: str | None = None

    @property
    def called(self) -> str:
        """The name for a caption, with the period: decades of a column `year` are not years."""
        is_plain = self.period in (None, self.name.lower())
        return self.name if is_plain else f"{self.name} (per {self.period})"


def groups_of(
    columns: Columns, name: str, period: str | None = None, date_format: str | None = None
) -> Groups:
    """The groups that a column makes: periods if it has dates, unless `period` is "none"."""
    if period not in (None, "none", *PERIODS):
        raise InputError(f"Unknown period {period!r}. Choose from none, {', '.join(PERIODS)}.")
    values = categories(columns, name)
    if period != "none" and (period or date_format or holds_dates(values, name)):
        return _periods(name, *days_of(values, name, date_format), period)
    if period is None and _counts_time(values):
        warnings.warn(
            f"Each number in the column {name!r} is a group. If they are a spreadsheet's dates or "
            f"Unix times, pass {spelled('period', 'month')} or another period.",
            TopicWarning,
            stacklevel=2,
        )
    values = strings.changed(values, _without_errors)
    distinct, members = strings.numbered(values)
    labels = distinct.to_pylist()
    if values.null_count and BLANK not in labels:
        labels.append(BLANK)
    order = _order(labels)
    places = np.argsort(order).astype(np.int32)
    if values.null_count:
        members[members < 0] = labels.index(BLANK)
    return Groups(name, [labels[group] for group in order], places[members])


def groupings_of(
    columns: Columns, names: Sequence[str], period: str | None, date_format: str | None
) -> list[Groups]:
    """Each column's groups.

    The two date options are for the first column of dates, or else the first that they fit.
    """
    names = list(dict.fromkeys(name_for(columns, name) for name in names))
    made = {}
    errors = []
    if period or date_format:
        spelt = [n for n in names if not date_format and holds_dates(categories(columns, n), n)]
        for name in spelt or names:
            try:
                made[name] = groups_of(columns, name, period, date_format)
                break
            except InputError as error:
                errors.append(str(error))
        else:
            raise InputError(" ".join(errors))
    return [made.get(name) or groups_of(columns, name) for name in names]


def crossed(groupings: Sequence[Groups]) -> tuple[Groups, np.ndarray]:
    """A group for each combination that occurs, and its group in each of `groupings`."""
    found = groupings[0].members
    parts = np.arange(len(groupings[0].labels))[:, None]
    if len(groupings) == 1:
        return groupings[0], parts
    for groups in groupings[1:]:
        size = len(groups.labels)
        pairs, found = renumbered(paired(found, groups.members, size))
        parts = np.column_stack([parts[pairs // size], pairs % size])
    labels = [", ".join(g.labels[n] for g, n in zip(groupings, row, strict=True)) for row in parts]
    return Groups(" and ".join(groups.name for groups in groupings), labels, found), parts


def clusters_of(columns: Columns, name: str) -> np.ndarray:
    """A number for each document. Nothing says that those with no value belong together."""
    distinct, members = strings.numbered(categories(columns, name))
    alone = members < 0
    members[alone] = np.arange(len(distinct), len(distinct) + alone.sum(), dtype=np.int32)
    return members


def split_columns(columns: Columns) -> list[str]:
    """The record's and the paragraph's numbers, if the texts were split into paragraphs.

    They follow the input's own columns, and are `record_2` and so on where a name was taken.
    """
    found = [
        [name for name in columns if re.fullmatch(rf"{kind}(_\d+)?", name)]
        for kind in ("record", "paragraph")
    ]
    return [names[-1] for names in found] if all(found) else []


def record_column(columns: Columns) -> str | None:
    """What paragraphs cluster by. Those of a single record can speak only of that record."""
    split = split_columns(columns)
    return split[0] if split and clusters_of(columns, split[0]).any() else None


def holds_dates(values: pa.ChunkedArray, name: str = "") -> bool:
    spread = _spread(dates.respelled(_spread(values)))
    spread = pc.replace_substring_regex(spread, dates.TIME_OF_DAY, r"\1")
    return dates.look_like_dates(spread.to_pylist(), name)


def have_format(values: pa.ChunkedArray, date_format: str) -> bool:
    with suppress(InputError):
        return bool(days_of(strings.spread(values, 100), "", date_format))
    return False


def days_of(
    values: pa.ChunkedArray, name: str, date_format: str | None
) -> tuple[list[date], np.ndarray, str]:
    """Some days, each document's place among them or -1, and the period they are precise to."""
    distinct, members = strings.numbered(_days(values, date_format))
    if not len(distinct):
        raise InputError(f"The column {name!r} is empty.")
    days, precision = dates.read_dates(distinct.to_pylist(), name, date_format)
    return days, members, precision


def _spread(values: pa.ChunkedArray) -> pa.ChunkedArray:
    if len(values) > _LOOKED_AT:
        values = strings.spread(values, _LOOKED_AT)
    return strings.spread(without_missing(values), _SAMPLE)


def _counts_time(values: pa.ChunkedArray) -> bool:
    return dates.way_of_counting(_spread(values).to_pandas()) is not None


def _days(values: pa.ChunkedArray, date_format: str | None) -> pa.ChunkedArray:
    def without_time(some: pa.ChunkedArray) -> pa.ChunkedArray:
        return pc.replace_substring_regex(some, dates.TIME_OF_DAY, r"\1")

    if date_format:
        values = strings.changed(values, without_missing)
        timed = any(code in date_format for code in ("%H", "%I"))
        return values if timed else strings.changed(values, without_time)
    values = strings.changed(values, lambda some: without_missing(dates.respelled(some)))
    values = dates.without_hours(values)
    if (way := dates.way_of_counting(_spread(values).to_pandas())) and all(
        dates.are_numbers(part.unique().to_pandas()) for part in cells_of(values)
    ):
        return strings.changed(values, lambda some: dates.counted_days(some, *way))
    return strings.changed(values, without_time)


def _without_errors(values: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.if_else(pc.match_substring_regex(values, SPREADSHEET_ERROR), None, values)


def _order(labels: list[str]) -> list[int]:
    """Numbers by size, then parts of years by time, then other labels by the alphabet."""
    numbers = np.full(len(labels), np.nan)
    given = pa.chunked_array([[None if label == BLANK else label for label in labels]], "string")
    with suppress(InputError), warnings.catch_warnings(action="ignore", category=TopicWarning):
        numbers = numbers_in(given, "", decimal_mark(given, ""))
    return sorted(range(len(labels)), key=lambda group: _natural(labels[group], numbers[group]))


def _natural(label: str, number: float) -> tuple[int, float, int, str]:
    with suppress(ValueError):
        return 0, np.nan_to_num(float(label) if np.isnan(number) else number), 0, label
    if found := year_and_part(label):
        return 1, *found, label
    return (3 if label == BLANK else 2), 0, 0, label.casefold()


def _periods(
    name: str, days: list[date], members: np.ndarray, precision: str, period: str | None
) -> Groups:
    possible = PERIODS[PERIODS.index(precision) :]
    if period is None:
        usual = (p for p in possible if p in ("day", "month", "quarter"))
        few = (p for p in usual if len({dates.period_of(d, p) for d in days}) <= _MOST_PERIODS)
        period = next(few, "year")
    elif period not in possible:
        raise InputError(
            f"Some dates in the column {name!r} give only the {precision}. Choose a "
            f"{spelled('period')} from {', '.join(possible)}."
        )
    if undated := int((members < 0).sum()):
        message = f"Left out {undated:,} documents that have no date in the column {name!r}."
        warnings.warn(message, TopicWarning, stacklevel=2)
    return in_periods(name, days, members, period)


def in_periods(name: str, days: Sequence[date], members: np.ndarray, period: str) -> Groups:
    """A group for each period that has one of the days. `members` are places among the days."""
    found = [dates.period_of(day, period) for day in days]
    numbers = {item: number for number, item in enumerate(sorted(set(found)))}
    members = np.array([*map(numbers.__getitem__, found), -1], np.int32)[members]
    labels, starts = [label for _, label in numbers], [start for start, _ in numbers]
    return Groups(name, labels, members, starts, period)
