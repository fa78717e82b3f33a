"""Tables for the user's other programs."""

from __future__ import annotations

import io
import json
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from topicpiece.support import mapped
from topicpiece.support.errors import InputError
from topicpiece.support.files import atomic

_FORMULA = r"^[=+\-@\t\r]"
_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"


def is_string(kind: pa.DataType) -> bool:
    """Whether `kind` is any of Arrow's layouts for strings."""
    if pa.types.is_dictionary(kind):
        return is_string(kind.value_type)
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def check_table_path(path: Path) -> None:
    """Refuse a path that `write_table` could not write, before the work that fills the table."""
    if path.suffix.lower() not in (".csv", ".parquet"):
        raise InputError(f"Cannot write a table to {path}. End its name with .csv or .parquet.")
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file to write the table to.")
    if blocking := [parent for parent in path.parents if parent.is_file()]:
        raise InputError(f"Cannot write {path}: {blocking[0]} is a file. Choose another folder.")


def write_table(table: pa.Table, path: Path) -> None:
    """Write CSV or Parquet, as the suffix says. The file is whole or absent."""
    write_tables(mapped.parts_of(table) if len(table) else [table], path)


def write_tables(parts: Iterable[pa.Table], path: Path, **parquet: Any) -> None:
    """The same, one part at a time. There is at least one, and all have its schema.

    In Parquet each part is a row group, and `parquet` are its writer's options.
    """
    check_table_path(path)
    parts = iter(parts)
    first = next(parts)
    is_parquet = path.suffix.lower() == ".parquet"
    write: Callable[..., None] = partial(write_parquet, **parquet) if is_parquet else _csv
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic(path) as draft, draft.open("w+b") as stream:
            write(chain([first], parts), first.schema, stream)
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror or error}. "
            "Close any program that has it open, or choose another place."
        ) from error


def columns_with_formulas(table: pa.Table) -> list[str]:
    """Those that writing a CSV file changes."""
    texts = {name: table[name] for name in table.column_names if is_string(table[name].type)}
    return [n for n, text in texts.items() if not _defused(text).equals(text.cast("large_string"))]


def write_parquet(
    parts: Iterable[pa.Table], schema: pa.Schema, stream: IO[bytes], **options: Any
) -> None:
    # Looking for repeats among shares takes longer than writing them, and finds none.
    repeating = [field.name for field in schema if not pa.types.is_floating(field.type)]
    usual: dict[str, Any] = {"use_dictionary": repeating}
    if not any(map(pa.types.is_nested, schema.types)):  # whose leaves go by other names
        usual["compression"] = dict.fromkeys(repeating, "snappy")
    with pq.ParquetWriter(stream, schema, **usual | options) as writer:
        for part in parts:
            writer.write_table(part)


def _csv(parts: Iterable[pa.Table], schema: pa.Schema, stream: IO[bytes]) -> None:
    """Excel garbles accents without a byte-order mark. Plain ASCII is better off with none."""
    names = _defused(pa.chunked_array([schema.names], pa.string())).to_pylist()
    marked = False
    for number, part in enumerate(parts):
        options, lines = pyarrow.csv.WriteOptions(include_header=not number), io.BytesIO()
        pyarrow.csv.write_csv(pa.table([*map(_for_csv, part.columns)], names), lines, options)
        if not (marked or lines.getvalue().isascii()):
            _prepend(BOM_UTF8, stream)
            marked = True
        stream.write(lines.getvalue())


def _prepend(start: bytes, stream: IO[bytes]) -> None:
    """Move what is written so far along, a block at a time."""
    stream.seek(0)
    while block := stream.read(mapped.BLOCK_BYTES):
        stream.seek(-len(block), io.SEEK_CUR)
        moved = start + block
        stream.write(moved[: len(block)])
        start = moved[len(block) :]
    stream.write(start)


def _for_csv(column: pa.ChunkedArray) -> pa.ChunkedArray:
    kind = column.type
    if is_string(kind):
        return _defused(column)
    if pa.types.is_dictionary(kind):
        return _for_csv(column.cast(kind.value_type))
    if pa.types.is_primitive(kind) or pa.types.is_decimal(kind) or pa.types.is_null(kind):
        return column
    chunks = [[_spelled(value) for value in chunk.to_pylist()] for chunk in column.chunks]
    return _defused(pa.chunked_array(chunks, pa.large_string()))


def _spelled(value: object) -> str | None:
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=_spelled)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return None if value is None else str(value)


def _defused(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Put an apostrophe before the strings that a spreadsheet would run as formulas."""
    column = column.cast(pa.large_string())
    marked = pc.replace_substring_regex(column, _FORMULA, r"'\0", max_replacements=1)
    return pc.if_else(pc.match_substring_regex(column, _NUMBER), column, marked)
