"""The columns that a model reads: categories, and also numbers and lists where it takes those."""

from __future__ import annotations

import json
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topicpiece.inputs import metadata
from topicpiece.inputs.batching import cells_of
from topicpiece.inputs.columns import key
from topicpiece.inputs.metadata import MAX_VALUES, Columns, categories, column_named, name_for
from topicpiece.inputs.values import decimal_mark, numbers_in, share_of_numbers
from topicpiece.support import mapped
from topicpiece.support.errors import InputError, TopicWarning
from topicpiece.support.spelling import spelled

_FARTHEST = 4.0  # standard deviations. An outlier's prior would otherwise drown its words
_LONGEST_LIST = 100
_MANY_NUMBERS = 100


@dataclass(frozen=True)
class Covariates:
    values: dict[str, list[str]]  # each column's, with an effect each; a number has one
    numbers: dict[str, list[float]] = field(default_factory=dict)  # the mean and the deviation
    lists: dict[str, str] = field(default_factory=dict)  # the mark between items
    commas: list[str] = field(default_factory=list)  # the numbers whose decimal mark is a comma

    @classmethod
    def of(
        cls, columns: Columns, names: Sequence[str], numbers: Any = None, lists: Any = None
    ) -> Covariates:
        """A column is categories unless it is named otherwise, or cannot be read as such."""
        names, numbers, lists = (
            list(dict.fromkeys(name_for(columns, name) for name in given))
            for given in (names, _named(numbers, columns), _named(lists, columns))
        )
        every = [*names, *(name for name in numbers + lists if key(name) not in map(key, names))]
        if not every:
            others = ", ".join(map(repr, columns)) or "none"
            raise InputError(
                f"This model needs {spelled('model.metadata')} with one or more columns (there "
                f"are: {others})."
            )
        found = cls({})
        for name in every:
            if key(name) in map(key, lists) or _is_list(column_named(columns, name)):
                found.lists[name] = _mark(columns, name)
                items = _items(columns, name, found.lists[name])[0]
                found.values[name] = metadata.distinct_values(items, name)
            elif key(name) in map(key, numbers) or _must_be_numbers(columns, name):
                if (mark := decimal_mark(column_named(columns, name), name)) == ",":
                    found.commas.append(name)
                found.values[name] = [""]
                found.numbers[name] = _moments(_numbers(columns, name, mark))
            else:
                found.values[name] = metadata.distinct_values(columns, name)
        return found

    def encode(self, columns: Columns) -> np.ndarray:
        """Shape (documents, places). Values are numbered from 1 through all the columns.

        A value that training never saw gets 0. A list takes several places, with 0 in the unused.
        With numbers or lists the shape is (documents, places, 2): each code, and its amount.
        """
        named = dict(columns)  # without their places: a stored name such as 3 is no number
        cells = {name: self._cells(named, name) for name in self.values}
        places = sum(own.shape[1] for own in cells.values())
        blocks = mapped.blocks(len(next(iter(cells.values()))), 64 * places)
        parts = (self._encoded({name: own[rows] for name, own in cells.items()}) for rows in blocks)
        if not (self.numbers or self.lists):
            return mapped.joined((codes for codes, _ in parts), np.int32, (places,))
        return mapped.joined((np.stack(pair, 2) for pair in parts), np.float32, (places, 2))

    def _cells(self, columns: Columns, name: str) -> np.ndarray:
        """One row a document: its number, or the codes of its values within this column."""
        if name in self.numbers:
            usual = "," if name in self.commas else "."  # a few new texts may not show theirs
            mark = decimal_mark(column_named(columns, name), name, usual)
            return _numbers(columns, name, mark)[:, None]
        if name not in self.lists:
            return metadata.encode(columns, name, self.values[name])[:, None]
        items, lengths = _items(columns, name, self.lists[name])
        codes = metadata.encode(items, name, self.values[name])
        longest = max(1, *(int(some.max()) for some in mapped.blocks_of(lengths)))
        padded, end = mapped.Spool(np.int32, (longest,)), 0
        for rows in mapped.blocks(len(lengths), 8 * longest):
            used = np.arange(longest) < lengths[rows, None]
            block = np.zeros(used.shape, np.int32)
            block[used] = codes[end : (end := end + used.sum())]
            padded.append(block)
        return padded.array()

    def _encoded(self, cells: dict[str, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        codes, amounts, first = [], [], 0
        for name, own in cells.items():
            amount = np.ones(own.shape)
            if name in self.numbers:
                mean, deviation = self.numbers[name]
                amount = (own - mean) / deviation
                own = np.ones(own.shape, np.int32)
            codes.append(np.where(own > 0, own + first, 0))
            amounts.append(amount.clip(-_FARTHEST, _FARTHEST))
            first += len(self.values[name])
        return np.hstack(codes), np.hstack(amounts)


def _named(given: Any, columns: Columns) -> list[str]:
    """A list of names, or names with commas between them."""
    if isinstance(given, list | tuple):
        return list(map(str, given))
    if given is None:
        return []
    if str(given) in columns:
        return [str(given)]
    return [name.strip() for name in str(given).split(",")]


def _is_list(column: pa.ChunkedArray) -> bool:
    return bool(pa.types.is_list(column.type) or pa.types.is_large_list(column.type))


def _must_be_numbers(columns: Columns, name: str) -> bool:
    values = categories(columns, name)
    distinct = len(metadata.distinct(cells_of(values)))
    if distinct <= _MANY_NUMBERS or share_of_numbers(values) < 1:
        return False
    if distinct <= MAX_VALUES and distinct > len(values) / 3:
        warnings.warn(
            f"Each of the {distinct:,} numbers in {name!r} is a category of its own. For one "
            f"slope, pass {spelled('model.options.numbers', name)}.",
            TopicWarning,
            stacklevel=2,
        )
    return bool(distinct > MAX_VALUES)


def _numbers(columns: Columns, name: str, mark: str) -> np.ndarray:
    found = numbers_in(categories(columns, name), name, mark)
    if missing := sum(int(np.isnan(some).sum()) for some in mapped.blocks_of(found)):
        raise InputError(
            f"The column {name!r} has no number in {missing:,} of {len(found):,} rows. Fill them "
            "in, such as with the mean."
        )
    return found


def _moments(numbers: np.ndarray) -> list[float]:
    mean = sum(some.sum() for some in mapped.blocks_of(numbers)) / len(numbers)
    squares = sum(np.square(some - mean).sum() for some in mapped.blocks_of(numbers))
    return [mean, np.sqrt(squares / len(numbers)) or 1.0]


def _mark(columns: Columns, name: str) -> str:
    """What stands between the items of a list that is written out."""
    if not _is_list(column_named(columns, name)):
        cells = categories(columns, name)
        for mark in ";|":
            if any(pc.any(pc.match_substring(some, mark)).as_py() for some in cells_of(cells)):
                return mark
    return ","


def _items(columns: Columns, name: str, mark: str) -> tuple[Columns, np.ndarray]:
    """Every document's distinct items as one column, and how many each has."""
    column, lengths = column_named(columns, name), mapped.Spool(np.int32)

    def parts() -> Iterator[pa.Array]:
        for part in cells_of(column if _is_list(column) else categories(columns, name)):
            lists = [_distinct_items(cell, mark) for cell in part.to_pylist()]
            lengths.append(np.array(list(map(len, lists)), np.int32))
            yield pa.array(chain.from_iterable(lists), pa.large_string())

    items, sizes = mapped.column(parts(), pa.large_string()), lengths.array()
    if (longest := max(some.max() for some in mapped.blocks_of(sizes))) > _LONGEST_LIST:
        raise InputError(
            f"A list in the column {name!r} has {longest:,} items, and a model takes up to "
            f"{_LONGEST_LIST} a document. Keep the most frequent."
        )
    return {name: items}, sizes


def _distinct_items(cell: Any, mark: str) -> list[str]:
    items = _split(cell, mark) if isinstance(cell, str) else cell or []
    return list(dict.fromkeys(filter(None, (str(i).strip() for i in items if i is not None))))


def _split(cell: str, mark: str) -> list[Any]:
    """A CSV file holds a list as JSON or Python writes it, or with a mark between its items."""
    if not (cell.startswith("[") and cell.endswith("]")):
        return cell.split(mark)
    with suppress(ValueError, RecursionError):
        return list(json.loads(cell))
    return [item.strip(" '\"") for item in cell[1:-1].split(",")]
