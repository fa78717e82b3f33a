"""Columns of any format: their names, their types, and which of them holds the texts."""

from __future__ import annotations

import json
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from datetime import date, datetime, time
from itertools import chain, islice, zip_longest
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from topicpiece.inputs.documents import as_texts, places_of, repeated
from topicpiece.support import mapped
from topicpiece.support.errors import InputError
from topicpiece.support.export import is_string
from topicpiece.support.spelling import spelled

PROSE_WORDS = 4
# In scripts written without spaces (Thai to Khmer, kana, Han), two characters count as a word.
_WORD = re.compile(r"[\u0e00-\u109f\u1780-\u17ff\u3040-\u9fff]{2}|[^\W\d_]\S*")
_CHOICES, _FEWEST_IDS = 12, 5
_ID_NAME = re.compile(r"(.* )?(ids?|key|uuid|guid|doi|url|identifier)")
_TOKEN = re.compile(r"[!-~]+( [!-~]+)?")
_CODE = re.compile(r"(?=.*(\d|://))[!-~]+")


def key(name: object) -> str:
    """A column's name without the differences that a reader overlooks."""
    return re.sub(r"[\s_-]+", " ", unicodedata.normalize("NFKC", str(name))).strip().casefold()


def count_words(text: str) -> int:
    return len(_WORD.findall(text[:500]))


def tidy_names(header: Iterable[object]) -> list[str]:
    """Distinct, non-empty names for the cells of a header."""
    names: list[str] = []
    last: dict[str, int] = {}  # for each name that is taken, the last suffix tried on it
    for number, cell in enumerate(header, 1):
        name = stem = " ".join((as_string(cell) or "").split()) or f"column_{number}"
        while name.casefold() in last:
            last[stem.casefold()] += 1
            name = f"{stem}_{last[stem.casefold()]}"
        last[name.casefold()] = 1
        names.append(name)
    return names


def as_string(value: Any) -> str | None:
    if isinstance(value, dict | list | bool):
        value = json.dumps(value, ensure_ascii=False, default=str)
    # JSON can hold half of an emoji, which Arrow's UTF-8 cannot.
    return None if value is None else str(value).encode(errors="replace").decode()


def typed(values: Sequence[Any]) -> pa.Array:
    """An array of the values' own type if they share one, else of strings."""
    array = inferred(values)
    return array if is_storable(array.type) else strings(values)


def inferred(values: Sequence[Any]) -> pa.Array:
    """The same for a part of a column, whose empty objects may get keys from the other parts."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {date, datetime}:  # a spreadsheet gives midnight as a date
        return typed([datetime.combine(v, time()) if type(v) is date else v for v in values])
    if len(kinds) <= 1 or kinds == {int, float}:
        with suppress(pa.ArrowException, OverflowError, UnicodeError):
            return pa.array(values, pa.large_string() if kinds == {str} else None)
    return strings(values)


def is_storable(kind: pa.DataType) -> bool:
    return "struct<>" not in str(kind)  # Parquet cannot store an empty struct


def strings(values: Iterable[Any]) -> pa.Array:
    return pa.array(map(as_string, values), pa.large_string())


def join(tables: Iterable[pa.Table]) -> pa.Table:
    """Stack tables, one at a time. A lone one is not copied."""
    tables = iter(tables)
    first = list(islice(tables, 2))
    if len(first) == 1:
        return first[0]
    return stacked(mapped.tables(chain((first.pop(0) for _ in range(len(first))), tables)))


def stacked(tables: Sequence[pa.Table], absent: str | None = None) -> pa.Table:
    """A column is `absent` where a table lacks it, and strings where its types clash."""
    if len(tables) == 1:
        return tables[0]
    columns = {}
    for name, parts in by_column(tables).items():
        if (whole := alike(parts, absent)) is None:
            whole = _converted(parts, pa.large_string(), _strings, absent)
        columns[name] = whole
    return mapped.beside(columns)


def by_column(tables: Sequence[pa.Table]) -> dict[str, list[pa.ChunkedArray]]:
    """Each column's part of every table. That of a table which lacks it has no type."""
    held = [dict(zip(table.column_names, table.columns, strict=True)) for table in tables]
    nothing = [pa.chunked_array([pa.nulls(len(table))]) for table in tables]
    names = dict.fromkeys(chain.from_iterable(held))
    return {n: [own.get(n, no) for own, no in zip(held, nothing, strict=True)] for n in names}


def alike(parts: Sequence[pa.ChunkedArray], absent: str | None = None) -> pa.ChunkedArray | None:
    """The parts as one column, or None if no type holds them all."""
    schemas = [pa.schema({"": kind}) for kind in dict.fromkeys(part.type for part in parts)]
    try:
        kind = pa.unify_schemas(schemas, promote_options="permissive").field(0).type
        return _converted(parts, kind, lambda part: part.cast(kind), absent)
    except pa.ArrowException:
        return None


def _converted(
    parts: Sequence[pa.ChunkedArray],
    kind: pa.DataType,
    convert: Callable[[pa.ChunkedArray], pa.ChunkedArray],
    absent: str | None,
) -> pa.ChunkedArray:
    """The parts as one column of `kind`. Only those of another type are written again."""
    others = (part for part in parts if part.type not in (kind, pa.null()))
    written = mapped.column(map(convert, chain.from_iterable(map(mapped.parts_of, others))), kind)
    longest_gap = max((len(part) for part in parts if part.type == pa.null()), default=0)
    filler = repeated(absent, kind, longest_gap)
    chunks, end = [], 0
    for part in parts:
        if part.type == pa.null():
            part = filler[: len(part)]
        elif part.type != kind:
            part = written[end : (end := end + len(part))]
        chunks += part.chunks
    return pa.chunked_array(chunks, kind)


def _strings(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if is_string(column.type):
        return column.cast(pa.large_string())
    return pa.chunked_array([strings(column.to_pylist())])


def named(wanted: str, names: Collection[str]) -> str | None:
    """The column with this name, however it is spelled. A run may have put `input_` before it."""
    if wanted in names:
        return wanted
    keys = key(wanted), key(f"input_{wanted}")
    return next((name for one in keys for name in names if key(name) == one), None)


def find(wanted: str | int, names: Collection[str]) -> str | None:
    """The column with this name, however it is spelled, or else with this number from 1.

    `names` are a whole header as a list, or the columns beside the texts, which know their places.
    """
    wanted = str(wanted)
    if (found := named(wanted, names)) is not None:
        return found
    places = names if isinstance(names, Sequence) else places_of(names)
    is_place = wanted.isdecimal() and 0 < int(wanted) <= len(places)
    return (places[int(wanted) - 1] or None) if is_place else None


def common_places(files: Iterable[Sequence[str]]) -> list[str]:
    """A number names a column only if it names the same in all the files that have so many."""
    places = ([name for name in names if name is not None] for names in zip_longest(*files))
    return [names[0] if len(set(map(key, names))) == 1 else "" for names in places]


def listing(names: Sequence[str]) -> str:
    shown = ", ".join(f"{number} {name[:60]!r}" for number, name in enumerate(names[:40], 1))
    return shown + (" ..." if len(names) > 40 else "")


def is_filler(table: pa.Table, name: str) -> bool:
    """Whether a column has neither name nor content, as a trailing separator leaves it."""
    if not re.fullmatch(r"column_\d+", name) or (cells := as_texts(table[name])) is None:
        return False
    return not any(pc.any(pc.not_equal(part, "")).as_py() for part in mapped.parts_of(cells))


def choose_text(table: pa.Table, wanted: str | None, usual: Sequence[str], source: object) -> str:
    """The column that the user asked for, else one of the `usual`, else the only one that fits."""
    names = table.column_names
    setting = spelled("data.text_column")
    cure = f"Its columns are {listing(names)}. Give a name or a number with {setting}."
    if wanted is not None:
        if (found := find(wanted, names)) is None:
            raise InputError(f"{source} has no column {wanted!r}. {cure}")
        return found
    for name in usual:
        if key(name) in map(key, names) and (found := find(name, names)):
            return found
    fitting = [name for name in names if not is_filler(table, name)]
    if len(fitting) > 1:
        fitting = [name for name in fitting if _is_prose(table[name])]
    if len(fitting) > 1:
        fitting = [name for name in fitting if not _is_choice(table[name])]
    if len(fitting) != 1:
        raise InputError(f"It is not clear which column of {source} holds the texts. {cure}")
    return fitting[0]


def are_ids(texts: pa.ChunkedArray, name: str | None) -> bool:
    """Whether a column holds numbers, codes or addresses where texts should be."""
    cells = _sample(texts)
    if len(set(cells)) < _FEWEST_IDS:
        return False
    pattern = _TOKEN if _ID_NAME.fullmatch(key(name)) else _CODE
    return sum(bool(pattern.fullmatch(cell.strip())) for cell in cells) >= 0.8 * len(cells)


def _is_prose(column: pa.ChunkedArray) -> bool:
    counts = [count_words(text) for text in _sample(column)] if is_string(column.type) else []
    return bool(counts) and sum(counts) >= PROSE_WORDS * len(counts)


def _is_choice(column: pa.ChunkedArray) -> bool:
    """Whether a few wordings recur, as the answers to a closed question do."""
    cells = _sample(column)
    return len(set(cells)) <= min(_CHOICES, len(cells) / 4)


def _sample(column: pa.ChunkedArray) -> list[str]:
    # Spread over the column, because a file may be sorted with its empty answers first.
    step = len(column) // 500 + 1
    sample = mapped.rows_of(column, range(0, len(column), step))
    return [text[:500] for cell in sample if (text := cell.as_py())]
