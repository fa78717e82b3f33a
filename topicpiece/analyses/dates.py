"""Dates and years in their usual spellings, and the calendar periods that hold them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from datetime import date, datetime

from dateutil import parser

from topicpiece.errors import InputError
from topicpiece.settings import PERIODS
from topicpiece.spelling import spelled

# The day is taken as written, in whatever time zone follows it.
TIME_OF_DAY = (
    r"(?i)(T|,?\s+(at\s+)?)\d{1,2}:\d\d(:\d\d([.,]\d+)?)?"
    r"(\s*[ap]\.?m\.?)?(\s*[a-z]{1,4})?(\s*[+-]\d\d:?\d*)?"
)
_YEAR = r"(?:1\d|2[01])\d\d"
_QUARTER = re.compile(rf"({_YEAR})[ -]?Q([1-4])|Q([1-4])[ /-]?({_YEAR})", re.IGNORECASE)
_NUMERIC = re.compile(r"(\d\d?)([./ -])(\d\d?)\2(\d\d|\d{4})")
_MONTH_NAME = rf"(?i:{'|'.join(name for names in parser.parserinfo.MONTHS for name in names)})"
_SEASON = re.compile(rf"({_YEAR})[/-](\d\d)")
_DATE_LIKE = re.compile(
    rf"{_NUMERIC.pattern}|{_YEAR}([./-]\d\d?){{0,2}}|{_YEAR}[01]\d[0-3]\d|\d\d?[./-]{_YEAR}"
    rf"|(?i:{_QUARTER.pattern})|(?=.*\d\d).{{0,16}}\b{_MONTH_NAME}\b.{{0,16}}"
)


def look_like_dates(values: Sequence[str]) -> bool:
    seasons = (_SEASON.fullmatch(value) for value in values)
    if all(found and (int(found[1]) + 1) % 100 == int(found[2]) for found in seasons):
        return False  # fiscal years, such as 2008/09
    return sum(bool(_DATE_LIKE.fullmatch(value)) for value in values) >= 0.8 * max(len(values), 1)


def read_dates(values: Sequence[str], column: str, pattern: str | None) -> tuple[list[date], str]:
    """The first day of each value, and the shortest period that all of them are precise to."""
    day_first = pattern is None and _is_day_first(values, column)
    found = []
    for value in values:
        try:
            found.append(_formatted(value, pattern) if pattern else _guessed(value, day_first))
        except (ValueError, OverflowError, re.error):
            form = f"of the form {pattern}" if pattern else "with a four-digit year"
            raise InputError(
                f"{value!r} in the column {column!r} is not a date {form}. Correct it, say how "
                f"dates are written with {spelled('date_format')}, such as %d/%m/%y, or pass "
                f"{spelled('period', 'none')}."
            ) from None
    return [day for day, _ in found], max((unit for _, unit in found), key=PERIODS.index)


def period_of(day: date, period: str) -> tuple[date, str]:
    """Its first day and its name."""
    if period == "week":
        year, week, _ = day.isocalendar()
        return date.fromisocalendar(year, week, 1), f"{year}-W{week:02}"
    quarter, decade = (day.month - 1) // 3, day.year // 10 * 10
    return {
        "day": (day, day.isoformat()),
        "month": (day.replace(day=1), day.isoformat()[:7]),
        "quarter": (date(day.year, 3 * quarter + 1, 1), f"{day.year}-Q{quarter + 1}"),
        "year": (date(day.year, 1, 1), str(day.year)),
        "decade": (date(decade or 1, 1, 1), f"{decade}s"),
    }[period]


def _is_day_first(values: Sequence[str], column: str) -> bool:
    """One order for the whole column. A number over 12 settles it, and so do full stops."""
    dates = [match for value in values if (match := _NUMERIC.fullmatch(value))]
    first, second = ([m[0] for m in dates if int(m[place]) > 12] for place in (1, 3))
    open_ones = [m[0] for m in dates if m[2] != "." and int(m[1]) != int(m[3])]
    if (first and second) or (open_ones and not first and not second):
        shown = f"{first[0]!r} and {second[0]!r} disagree" if first else f"see {open_ones[0]!r}"
        raise InputError(
            f"It is not clear whether the column {column!r} has the day or the month first "
            f"({shown}). Say which with {spelled('date_format')}, such as %d/%m/%Y or %m/%d/%Y."
        )
    return not second


def _formatted(value: str, pattern: str) -> tuple[date, str]:
    unit = (
        "day"
        if re.search("%[dj]", pattern)
        else "month"
        if re.search("%[mbB]", pattern)
        else "year"
    )
    return datetime.strptime(value, pattern).date(), unit


def _guessed(value: str, day_first: bool) -> tuple[date, str]:
    if match := _QUARTER.fullmatch(value):
        return date(int(match[1] or match[4]), 3 * int(match[2] or match[3]) - 2, 1), "quarter"
    if not re.search(rf"(?<!\d){_YEAR}(\d{{4}})?(?!\d)", value):
        raise ValueError
    day_first = day_first and bool(_NUMERIC.fullmatch(value))
    value = re.sub(r"(?<=\d)\.(?=\d)", "/", value)  # or 03.2020 would be a decimal
    # What the text leaves out follows the default, and so differs between two of them.
    one, other = (
        parser.parse(value, default=default, dayfirst=day_first, ignoretz=True).date()
        for default in (datetime(2000, 1, 1), datetime(2000, 3, 3))
    )
    return one, "year" if one.month != other.month else "month" if one != other else "day"
