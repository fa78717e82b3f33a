"""The records in a JSON object: an array as an API wraps it, or a table as pandas lays it out."""

from __future__ import annotations

import json
import warnings
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from topicpiece.inputs import columns
from topicpiece.support.errors import InputError, TopicWarning
from topicpiece.support.spelling import spelled

_HEADERS, _BODIES = ("columns", "header", "headers", "fields"), ("data", "rows", "values")


def unwrapped(value: Any, path: Path, names: Sequence[str]) -> list[Any]:
    """The object's table, or its array that names the text column, or else the fullest."""
    keys = set(map(columns.key, names))

    def names_text(item: Any) -> bool:
        return isinstance(item, dict) and not keys.isdisjoint(map(columns.key, item))

    if (records := _declared(value)) is not None:
        return records
    arrays = dict(_arrays(value, ""))
    named = [key for key, items in arrays.items() if any(map(names_text, items[:50]))]
    if not named and _is_grid(value):
        inner = next(iter(value.values()))
        if names_text(value) or names_text(inner) or not arrays or _has_prose(value):
            return _from_grid(value, names_text(value), names_text(inner), path)
    if not named and names_text(value):
        return _by_row(value)
    if not arrays:
        if isinstance(value, dict) and value and _are_numbers(value):  # a pandas Series
            return list(value.values())
        raise InputError(
            f'{path} holds no array of records. Give one such as [{{"text": "..."}}], by itself '
            "or inside an object."
        )
    chosen = max(named or arrays, key=lambda key: len(json.dumps(arrays[key])))
    if others := [key for key in arrays if key != chosen]:
        message = f"Read the array {chosen!r} of {path} and skipped {', '.join(map(repr, others))}."
        warnings.warn(message, TopicWarning, stacklevel=2)
    return arrays[chosen]


def _declared(value: Any) -> list[Any] | None:
    """A table whose column names stand apart from its rows: pandas' `table` and `split`."""
    match value:
        case {"schema": {"fields": list()}, "data": list(records)}:
            return records
        case {"name": name, "index": list(index), "data": list(data)} if len(index) == len(data):
            return _labelled([{"text" if name is None else str(name): c} for c in data], index)
        case dict():
            header = next(filter(None, map(value.get, _HEADERS)), None)
            rows = next(filter(None, map(value.get, _BODIES)), None)
            if not (isinstance(header, list) and isinstance(rows, list)):
                return None
            if all(isinstance(row, list) and len(row) == len(header) for row in rows):
                header = columns.tidy_names(header)
                records = [dict(zip(header, row, strict=True)) for row in rows]
                return _labelled(records, value.get("index"))
    return None


def _arrays(value: Any, place: str) -> Iterator[tuple[str, list[Any]]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _arrays(inner, f"{place}.{key}" if place else key)
    elif isinstance(value, list) and any(isinstance(item, dict | str) for item in value):
        yield place, value


def _is_grid(value: Any) -> bool:
    """Whether it is an object of objects that all have the same keys."""
    parts = list(value.values()) if isinstance(value, dict) else []
    return any(parts) and all(isinstance(p, dict) and p.keys() == parts[0].keys() for p in parts)


def _has_prose(grid: dict[str, Any]) -> bool:
    """Whether a cell is prose. A grid with arrays and no prose only wraps the arrays."""
    cells = (cell for part in grid.values() for cell in part.values() if isinstance(cell, str))
    return len(grid) > 1 and any(columns.count_words(c) >= columns.PROSE_WORDS for c in cells)


def _from_grid(grid: dict[str, Any], outer_named: bool, inner_named: bool, path: Path) -> list[Any]:
    """pandas' `columns` and `index`. The columns' keys name the text, and the rows' are numbers."""
    inner = next(iter(grid.values()))
    if outer_named or inner_named:
        by_column = outer_named
    elif _are_numbers(grid) != _are_numbers(inner) or (len(grid) == 1 and _are_numbers(inner)):
        by_column = _are_numbers(inner)
    else:
        raise InputError(
            f"It is not clear whether the keys of {path} ({columns.listing(list(grid)[:5])}) are "
            f"its columns or its rows. Name the text column with {spelled('data.text_column')}, "
            'or give an array of records, as pandas writes with orient="records".'
        )
    if by_column:
        return _labelled([{name: grid[name][row] for name in grid} for row in inner], list(inner))
    return _labelled(list(grid.values()), list(grid))


def _labelled(records: list[Any], labels: Any) -> list[Any]:
    """Row labels other than numbers are ids, and become the column `index`."""
    if not isinstance(labels, list) or len(labels) != len(records) or _are_numbers(labels):
        return records
    return [{"index": label} | record for label, record in zip(labels, records, strict=True)]


def _are_numbers(keys: Iterable[Any]) -> bool:
    return all(str(key).removeprefix("-").isdecimal() for key in keys)


def _by_row(value: dict[str, Any]) -> list[Any]:
    """An object of arrays, as R writes a table. Any other object is one record."""
    cells = list(value.values())
    if all(isinstance(cell, list) and len(cell) == len(cells[0]) for cell in cells):
        return [dict(zip(value, row, strict=True)) for row in zip(*cells, strict=True)]
    return [value]
