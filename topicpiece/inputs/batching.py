"""Python's objects go to Arrow a few at a time, since they take many times the room."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import pyarrow as pa

from topicpiece.support import mapped

T = TypeVar("T")

_OBJECT = 128  # what the smallest item costs, counted in characters


def batches(items: Iterable[T], characters: Callable[[T], int]) -> Iterator[list[T]]:
    """Lists of consecutive items, with about a quarter of a block's characters in each."""
    batch: list[T] = []
    room = whole = mapped.BLOCK_BYTES // 4
    for item in items:
        batch.append(item)
        if (room := room - _OBJECT - characters(item)) <= 0:
            yield batch
            batch, room = [], whole
    if batch:
        yield batch


def cells_of(column: pa.ChunkedArray) -> Iterator[pa.ChunkedArray]:
    """Blocks with few enough rows that work on them may make several copies, or objects."""
    for part in mapped.parts_of(column) if len(column) else [column]:
        yield from (part[rows] for rows in mapped.blocks(len(part) or 1, _OBJECT))


def collect(texts: Iterable[str]) -> pa.ChunkedArray:
    kind = pa.large_string()
    return mapped.column((pa.array(batch, kind) for batch in batches(texts, len)), kind)
