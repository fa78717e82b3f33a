"""The rows of totals that end a spreadsheet."""

from __future__ import annotations

import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice, takewhile, zip_longest
from pathlib import Path

from topicpiece.inputs.headers import Row, is_blank
from topicpiece.support.errors import TopicWarning

_MOST = 4  # such as a count, a sum and an average
_BATCH = 256
_LONGEST_FIGURE = 40  # characters
_LABEL = re.compile(
    r"(?i)(?:(?:grand|sub)[ -]?)?(?:tota(?:ls?|les?|ux|al|lt)|sum(?:me|ma|a|a total)?|som[am]e?"
    r"|gesamt(?:summe|ergebnis)?|insgesamt|ergebnis|eindtotaal|razem|celkem|toplam|yhteensä|i alt"
    r"|итого|всего|合计|总计|合計|總計|総計|합계|average|mean|count)"
    r"(?: (?:g[ée]n[ée]ral|geral|complessivo|count))?"
    r"[\W\d]*(?:(?:rows|records|responses|respondents|answers|items)[\W\d]*)?"
)
_FIGURE = re.compile(r"(?:[nN] ?=)?[\W\d_]+(?:(?<=[\d ])[^\W\d]+)?|=.*|#.*[!?]")
_NUMBER = re.compile(r"[^\d-]{0,4}(-?\d[\d.,'’\s]*)\D{0,12}")
_PLAIN = re.compile(r"-?\d+(?:\.\d+)?")
_MEAN = re.compile(r"(?i)average|mean")


def without_totals(rows: Iterable[Row], path: Path) -> Iterator[Row]:
    rows, last, columns = iter(rows), list[Row](), defaultdict[int, _Column](_Column)

    def counted(some: list[Row]) -> list[Row]:
        for place, cells in enumerate(zip_longest(*(row[2] for row in some))):
            columns[place].add(cells)
        return some

    while batch := list(islice(rows, _BATCH)):
        last += batch
        yield from counted(last[:-_MOST])
        last = last[-_MOST:]
    alike = len(list(takewhile(lambda row: _looks_like_totals(row[2]), reversed(last[1:]))))
    # An answer such as "Average,3" looks the same, so one of these rows must add up.
    while last and (len(last) > alike or not any(_adds_up(row[2], columns) for row in last)):
        yield from counted([last.pop(0)])
    if last:
        message = f"Left out the totals that end {path}, from line {last[0][1]}."
        warnings.warn(message, TopicWarning, stacklevel=2)


class _Column:
    """Its cells so far. Numbers are added up twice: with a decimal point, and with a comma."""

    def __init__(self) -> None:
        self.rows = self.filled = 0
        self.sums, self.numbers = defaultdict[str, float](float), Counter[str]()
        self.some: set[float] = set()  # enough to tell whether its numbers vary

    def add(self, cells: Sequence[object]) -> None:
        self.rows += len(cells)
        filled = [cell for cell in cells if not is_blank(cell)]
        self.filled += len(filled)
        texts = [text for text in map(str, filled) if len(text) <= _LONGEST_FIGURE]
        if all(map(_PLAIN.fullmatch, texts)):  # the usual case, which is far quicker
            numbers = {".": [*map(float, texts)], ",": [float(t.replace(".", "")) for t in texts]}
        else:
            found = [reading for cell in filled for reading in _readings(cell)]
            numbers = {mark: [n for own, n, _ in found if own == mark] for mark in ".,"}
        for mark, some in numbers.items():
            self.sums[mark] += sum(some)
            self.numbers[mark] += len(some)
        self.some.update(numbers["."] if len(self.some) < 2 else ())

    def comes_to(self, cell: object, is_mean: bool) -> bool:
        """Whether the cell is its mean, or else its sum or its count."""
        for mark, number, rounding in _readings(cell):
            total, count = self.sums[mark], self.numbers[mark]
            results = [] if is_mean else [total, self.filled, self.rows]
            results += [total / count] if count and len(self.some) > 1 else []
            if any(abs(number - result) <= rounding + 1e-9 * abs(number) for result in results):
                return True
        return False


def _readings(cell: object) -> Iterator[tuple[str, float, float]]:
    """A decimal mark, the cell's number by it, and how far that may have been rounded."""
    text = "" if cell is None else str(cell)
    if len(text) > _LONGEST_FIGURE or not (found := _NUMBER.fullmatch(text)):
        return
    for mark in ".,":
        whole, _, decimals = found[1].partition(mark if isinstance(cell, str) else ".")
        whole, decimals = re.sub(r"[^\d-]", "", whole), decimals.strip()
        with suppress(ValueError):
            number = float(f"{whole}.{decimals}")
            # A rating would often be its column's mean, if that were rounded to a whole number.
            yield mark, number, 0.5 / 10 ** len(decimals) if decimals or abs(number) > 10 else 0


def _adds_up(cells: Sequence[object], columns: defaultdict[int, _Column]) -> bool:
    """Whether at least half of a row's figures are formulas, or what their columns come to."""
    (_, label), *others = ((n, cell) for n, cell in enumerate(cells) if not is_blank(cell))
    is_mean = bool(_MEAN.search(str(label)))
    if not others and (number := re.search(r"\d+", str(label))):  # as in "Total: 20 answers"
        return int(number[0]) == columns[0].rows
    right = [
        str(cell).startswith("=") or columns[place].comes_to(cell, is_mean)
        for place, cell in others
        if re.search(r"^=|\d", str(cell))
    ]
    return any(right) and 2 * sum(right) >= len(right)


def _looks_like_totals(cells: Sequence[object]) -> bool:
    """Whether a label such as Total comes first, and the rest are figures."""
    label, *others = (str(cell).strip() for cell in cells if not is_blank(cell))
    figures = all(_FIGURE.fullmatch(cell) or _LABEL.fullmatch(cell) for cell in others)
    return figures and bool(_LABEL.fullmatch(label))
