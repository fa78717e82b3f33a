"""A column as a formula reads it: as numbers, as dates in years, or as categories."""

from __future__ import annotations

import calendar
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topicpiece.analyses import strings
from topicpiece.analyses.cells import counted
from topicpiece.analyses.groups import BLANK, days_of, groups_of, have_format, holds_dates
from topicpiece.inputs.metadata import MAX_VALUES, categories
from topicpiece.inputs.values import share_of_numbers
from topicpiece.support.errors import InputError

Kind = Literal["number", "date", "category"]

_MARKS = r"^(#?N/A|n/a|NA|<NA>|NaN|nan|null|NULL)$"
_COUNTRY_CODE = r"^[A-Z][A-Z]$"
_LOOKED_AT = 100_000  # values that tell whether a column holds numbers


@dataclass(frozen=True, eq=False)
class Variable:
    name: str
    kind: Kind
    values: np.ndarray  # distinct and in order: numbers, years with their fractions, or labels
    codes: np.ndarray  # each document's place among them, or -1

    def among(self, rows: np.ndarray) -> Variable:
        """A copy in which other documents have the code -1, without the values only they have."""
        used = counted(self.codes[rows]) > 0
        present = np.flatnonzero(used)
        if len(present) < 2:
            raise InputError(
                f"The column {self.name!r} has only the value {self.label(present[0])!r} in these "
                "documents, so it can have no effect. Leave it out of the formula."
            )
        codes = np.full(len(self.codes), -1, np.min_scalar_type(-len(present) - 1))
        codes[rows] = (np.cumsum(used) - 1).astype(codes.dtype)[self.codes[rows]]
        return Variable(self.name, self.kind, self.values[present], codes)

    @cached_property
    def counts(self) -> np.ndarray:
        """The documents with each value."""
        return counted(self.codes[self.codes >= 0])

    def label(self, code: int) -> str:
        value = self.values[code]
        if self.kind == "date":
            return str(days_at(np.array([value]))[0])
        return f"{value:.10g}" if self.kind == "number" else value


def measured(column: pa.ChunkedArray, name: str, date_format: str | None) -> Variable:
    """The column as a variable of the kind that its values have."""
    values = categories({name: column}, name)
    numeric = share_of_numbers(strings.spread(values, _LOOKED_AT))
    compact = strings.all_match(values, r"^(\d{8}|\D*)$")  # 20200315
    spelt = (numeric < 1 or compact) and holds_dates(values, name)  # 2020.5 is a number
    if spelt or (date_format and have_format(values, date_format)):
        days, members, _ = days_of(values, name, date_format)
        return _numbered(name, "date", np.array([*map(in_years, days), np.nan]), members)
    if numeric < 0.8:
        return categorical(column, name)
    cure = f", or write C({name}) to read the column as categories"
    return _numbered(name, "number", *strings.numbers_of({name: column}, name, cure))


def categorical(
    column: pa.ChunkedArray, name: str, period: str | None = None, date_format: str | None = None
) -> Variable:
    values = categories({name: column}, name)
    is_country = strings.all_match(_unmarked(values), _COUNTRY_CODE)
    values = _unmarked(values, "NA" if is_country else "")  # which is Namibia
    groups = groups_of({name: values}, name, period or "none", date_format)
    labels = groups.labels[: -1 if groups.labels[-1] == BLANK else None]
    if len(labels) > MAX_VALUES:
        raise InputError(
            f"The column {name!r} has {len(labels):,} distinct values, and a formula takes up to "
            f"{MAX_VALUES:,} categories. Group them, or make it the cluster."
        )
    codes = np.where(groups.members < len(labels), groups.members, -1)
    return Variable(name, "category", np.array(labels, object), codes)


def _unmarked(values: pa.ChunkedArray, kept: str = "") -> pa.ChunkedArray:
    def change(some: pa.ChunkedArray) -> pa.ChunkedArray:
        marked = pc.and_(pc.match_substring_regex(some, _MARKS), pc.not_equal(some, kept))
        return pc.if_else(marked, None, some)

    return strings.changed(values, change)


def in_years(day: date) -> float:
    return day.year + (day.timetuple().tm_yday - 1) / (365 + calendar.isleap(day.year))


def days_at(years: np.ndarray) -> np.ndarray:
    whole = (np.floor(years) - 1970).astype("datetime64[Y]")
    first, following = (start.astype("datetime64[D]") for start in (whole, whole + 1))
    return first + np.round(years % 1 * (following - first).astype(int)).astype(int)


def _numbered(name: str, kind: Kind, numbers: np.ndarray, places: np.ndarray) -> Variable:
    """A variable in which each document has the value at its place among `numbers`."""
    values = np.unique(numbers[~np.isnan(numbers)])
    codes = np.where(np.isnan(numbers), -1, np.searchsorted(values, numbers))
    return Variable(name, kind, values, codes.astype(np.int32)[places])
