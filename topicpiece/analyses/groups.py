"""Documents in groups: by the values of a column, or by the calendar periods of its dates."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topicpiece.analyses import dates
from topicpiece.errors import InputError, TopicWarning
from topicpiece.inputs.metadata import Columns, categories
from topicpiece.settings import PERIODS
from topicpiece.spelling import spelled

BLANK = "(blank)"
_SAMPLE = 500
_MOST_PERIODS = 120  # when the period is left to us


@dataclass(frozen=True)
class Groups:
    name: str
    labels: list[str]  # in order
    members: np.ndarray  # each document's group, or -1
    starts: list[date] | None = None  # if they are periods


def groups_of(
    columns: Columns, name: str, period: str | None = None, date_format: str | None = None
) -> Groups:
    """A column of dates gives periods unless `period` is "none"."""
    if period not in (None, "none", *PERIODS):
        raise InputError(f"Unknown period {period!r}. Choose from none, {', '.join(PERIODS)}.")
    values = categories(columns, name)
    if period != "none" and (period or date_format or holds_dates(values)):
        timed = date_format and any(code in date_format for code in ("%H", "%I"))
        return _periods(name, *_numbered(values if timed else _days(values)), period, date_format)
    labels, members = _numbered(values.fill_null(BLANK))
    order = sorted(range(len(labels)), key=lambda group: _natural(labels[group]))
    return Groups(name, [labels[group] for group in order], np.argsort(order)[members])


def holds_dates(values: pa.ChunkedArray) -> bool:
    spread = pc.drop_null(values[:: len(values) // _SAMPLE + 1])
    return dates.look_like_dates(_days(spread).to_pylist())


def _days(values: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.replace_substring_regex(values, dates.TIME_OF_DAY, "")


def _numbered(values: pa.ChunkedArray) -> tuple[list[str], np.ndarray]:
    encoded = values.combine_chunks().dictionary_encode()
    return encoded.dictionary.to_pylist(), encoded.indices.fill_null(-1).to_numpy()


def _natural(label: str) -> tuple[int, float, str]:
    try:
        return 0, np.nan_to_num(float(label)), label
    except ValueError:
        return 1 + (label == BLANK), 0, label.casefold()


def _periods(
    name: str, values: list[str], members: np.ndarray, period: str | None, date_format: str | None
) -> Groups:
    if not values:
        raise InputError(f"The column {name!r} is empty.")
    days, precision = dates.read_dates(values, name, date_format)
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
    found = [dates.period_of(day, period) for day in days]
    numbers = {item: number for number, item in enumerate(sorted(set(found)))}
    members = np.array([*map(numbers.__getitem__, found), -1])[members]
    return Groups(name, [label for _, label in numbers], members, [start for start, _ in numbers])
