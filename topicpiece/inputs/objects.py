"""JSON: an object a line, or an array of them, bare or wrapped as an API gives it."""

from __future__ import annotations

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import chain, filterfalse, islice
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from topicpiece.inputs import columns
from topicpiece.inputs.batching import batches
from topicpiece.inputs.opening import open_text
from topicpiece.inputs.tables import Records
from topicpiece.inputs.wrappers import unwrapped
from topicpiece.settings import DataSettings
from topicpiece.support import mapped
from topicpiece.support.errors import InputError

DEPTH = 32  # a run stores its columns as Parquet, whose readers stop not far beyond
_DECODER = json.JSONDecoder(parse_constant=lambda _: None)  # NaN is a missing value

Numbered = tuple[int, dict[str, Any], int]  # a record between its number and its length


def read_json_lines(path: Path, settings: DataSettings, names: Sequence[str]) -> Records:
    def read() -> Iterator[list[Numbered]]:
        with open_text(path, settings.encoding) as lines:
            yield from batches(_lines(lines, path), itemgetter(2))

    return _table(read)


def read_json(path: Path, settings: DataSettings, names: Sequence[str]) -> Records:
    if _has_lines(path, settings.encoding):  # JSON Lines is often called .json
        return read_json_lines(path, settings, names)
    with open_text(path, settings.encoding) as stream:
        text = stream.read()
    if not text.strip():
        return Records.none()
    try:
        value = _DECODER.decode(text)
    except RecursionError:
        raise _too_deep(str(path)) from None
    except ValueError as error:
        if getattr(error, "msg", "") == "Extra data":  # whose reader names the line
            return read_json_lines(path, settings, names)
        raise InputError(f"{path} is not JSON ({error}). Correct it, or export it again.") from None
    _check_depth(value, str(path))
    items = value if isinstance(value, list) else unwrapped(value, path, names)
    if all(isinstance(item, str | None) for item in items):
        items = [{"text": item} for item in items]
    for number, item in enumerate(items, 1):
        if isinstance(item, list):
            raise InputError(
                f"Item {number} of {path} is an array, so its cells have no column names. Give an "
                'array of texts or of objects, as pandas writes with orient="records".'
            )
        if not isinstance(item, dict | None):
            raise InputError(
                f"Item {number} of {path} is not an object. Give an array of texts, or of objects "
                'such as [{"text": "..."}].'
            )
    records = [(number, item, 0) for number, item in enumerate(items, 1) if item]
    return _table(lambda: filter(None, [records]))


def _has_lines(path: Path, encoding: str) -> bool:
    """Whether the first line is a whole object, and another follows."""
    with open_text(path, encoding) as stream:
        first = list(islice(filterfalse(str.isspace, stream), 2))
    try:
        return len(first) == 2 and isinstance(_DECODER.decode(first[0]), dict)
    except (ValueError, RecursionError):
        return False


def _lines(lines: Iterable[str], path: Path) -> Iterator[Numbered]:
    cure = 'JSON Lines has one whole object a line, such as {"text": "..."}; an array is .json.'
    for number, line in enumerate(lines, 1):
        if line.isspace():
            continue
        try:
            record, end = _DECODER.raw_decode(line := line.strip(" \t\n"))  # quicker than `decode`
            if end < len(line):
                raise ValueError("Extra data")
        except RecursionError:
            raise _too_deep(f"Line {number} of {path}") from None
        except ValueError as error:
            cause = getattr(error, "msg", error)
            raise InputError(f"Line {number} of {path} is not JSON ({cause}). {cure}") from None
        if not isinstance(record, dict):
            raise InputError(f"Line {number} of {path} is not an object. {cure}")
        if line.count("{") + line.count("[") > DEPTH:
            _check_depth(record, f"Line {number} of {path}")
        if record:
            yield number, record, len(line)


def _check_depth(value: Any, place: str) -> None:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(DEPTH):
        inner = chain.from_iterable(v.values() if isinstance(v, dict) else v for v in level)
        if not (level := [v for v in inner if isinstance(v, dict | list)]):
            return
    raise _too_deep(place)


def _too_deep(place: str) -> InputError:
    return InputError(
        f"{place} nests objects and arrays too deeply: the limit is {DEPTH} levels. Remove or "
        "flatten the deep value."
    )


def _table(read: Callable[[], Iterable[list[Numbered]]]) -> Records:
    """Arrow's own reader turns strings into timestamps, and stops at a key of mixed types."""
    tables, rows = Records.stored(_batch(batch) for batch in read())
    cells = {key: columns.alike(parts) for key, parts in columns.by_column(tables).items()}
    # What a batch made of such a key cannot be undone: 1 beside 1.5 has become 1.0.
    if mixed := {k for k, v in cells.items() if v is None or not columns.is_storable(v.type)}:
        again = mapped.table(_strings(batch, mixed) for batch in read())
        cells |= {key: again[key] for key in mixed}
    table = mapped.beside(dict(zip(columns.tidy_names(cells), cells.values(), strict=True)))
    return Records(table, rows).without_null_rows()


def _batch(batch: list[Numbered]) -> Records:
    cells = {key: columns.inferred(values) for key, values in _by_key(batch)}
    return Records(pa.table(cells), np.array([number for number, *_ in batch], np.int64))


def _strings(batch: list[Numbered], keys: Collection[str]) -> pa.Table:
    cells = {key: values for key, values in _by_key(batch) if key in keys}
    return pa.table({key: columns.strings(cells.get(key, [None] * len(batch))) for key in keys})


def _by_key(batch: list[Numbered]) -> Iterator[tuple[str, list[Any]]]:
    records = [record for _, record, _ in batch]
    for key in dict.fromkeys(chain.from_iterable(records)):
        yield columns.as_string(key) or "", [record.get(key) for record in records]
