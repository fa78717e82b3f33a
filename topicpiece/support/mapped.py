"""Arrays and tables that may be larger than memory.

They are ordinary NumPy arrays and Arrow tables whose bytes lie in a file. A page that has been read
counts as the process's memory until `release` gives it back, so whatever goes through a whole
corpus does so by `blocks` or `parts_of`, or calls `release` itself after each block. A few
scattered rows can bring in megabytes each, so those are fetched by `take` or `rows_of`.
"""

from __future__ import annotations

import io
import json
import mmap
import os
import shutil
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from itertools import chain, groupby, islice, pairwise
from math import prod
from pathlib import Path
from tempfile import TemporaryFile, gettempdir
from typing import IO, Any, TypeVar, cast
from weakref import WeakSet

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike
from safetensors import safe_open

from topicpiece.support.errors import InputError
from topicpiece.support.files import atomic, cache_folder, cache_root

SMALL_BYTES = 1 << 24  # up to which no file is needed. Each map holds one open
BLOCK_BYTES = 1 << 24

Arrow = TypeVar("Arrow", pa.Table, pa.ChunkedArray)

_CHUNK_BYTES = 256  # that Arrow spends on describing one
_TYPES = {
    "U8": "u1",
    "I8": "i1",
    "I16": "<i2",
    "I32": "<i4",
    "I64": "<i8",
    "F16": "<f2",
    "F32": "<f4",
    "F64": "<f8",
}
_maps: WeakSet[mmap.mmap] = WeakSet()
_maps_lock = threading.Lock()
_copies = ContextVar("copies", default=False)


def release() -> None:
    """Give back the pages that have been touched. Their content stays in the files."""
    if hasattr(mmap, "MADV_DONTNEED"):  # Windows takes them back by itself
        with _maps_lock:
            maps = list(_maps)
        for one in maps:
            one.madvise(mmap.MADV_DONTNEED)


def blocks(rows: int, row_bytes: float) -> Iterator[slice]:
    """Consecutive rows, `BLOCK_BYTES` at a time."""
    step = _rows_a_block(row_bytes)
    for start in range(0, rows, step):
        yield slice(start, min(start + step, rows))
        release()


def blocks_of(array: np.ndarray) -> Iterator[np.ndarray]:
    return (array[rows] for rows in blocks(len(array), array[:1].nbytes))


def take(array: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`array[rows]`. Plain indexing would bring in every page around each of the rows."""
    taken = np.empty((len(rows), *array.shape[1:]), array.dtype)
    for places in by_block(rows, array[:1].nbytes):
        taken[places] = array[rows[places]]
    return taken


def by_block(rows: np.ndarray, row_bytes: float) -> Iterator[np.ndarray]:
    """The places in `rows` of those that lie in one block. A block that has none costs nothing."""
    numbers = rows // _rows_a_block(row_bytes)
    order = np.argsort(numbers, kind="stable")
    for places in np.split(order, np.flatnonzero(np.diff(numbers[order])) + 1):
        yield places
        release()


def _rows_a_block(row_bytes: float) -> int:
    return max(1, int(BLOCK_BYTES / max(1, row_bytes)))


def in_memory(array: np.ndarray) -> np.ndarray:
    """A copy that rests on no file, for the user. `np.array` would hold both at once."""
    copy = np.empty_like(array)
    for rows in blocks(len(array), array[:1].nbytes):
        copy[rows] = array[rows]
    return copy


class Spool:
    """An array that grows by rows. Its file has no name, so even a kill leaves nothing behind."""

    def __init__(self, dtype: DTypeLike, row_shape: tuple[int, ...] = (), coming: int = 0) -> None:
        """If many rows are known to be `coming`, even the first go straight to the file."""
        self._dtype, self._row_shape = np.dtype(dtype), row_shape
        self._scratch, self.rows = _Scratch(coming * prod(row_shape) * self._dtype.itemsize), 0

    def append(self, rows: np.ndarray) -> None:
        for block in blocks_of(rows):
            self._scratch.write(np.ascontiguousarray(block, self._dtype).ravel().data)
        self.rows += len(rows)

    def array(self) -> np.ndarray:
        """Ends the spool. The array can be written to."""
        with self._scratch as scratch:
            flat = np.frombuffer(_bytes_of(scratch.file, mmap.ACCESS_WRITE), self._dtype)
        return flat.reshape(self.rows, *self._row_shape)


def joined(
    parts: Iterable[np.ndarray], dtype: DTypeLike, row_shape: tuple[int, ...] = ()
) -> np.ndarray:
    """`np.concatenate`, one part at a time."""
    spool = Spool(dtype, row_shape)
    for part in parts:
        spool.append(part)
    return spool.array()


def table(parts: Iterable[pa.Table]) -> pa.Table:
    """`pa.concat_tables`, one part at a time. There is at least one, and all have its schema."""
    (whole,) = tables(parts)
    return whole


def tables(parts: Iterable[pa.Table]) -> list[pa.Table]:
    """The parts in one file. Neighbours that have the same schema become one table."""
    ends = []

    def write(file: IO[bytes]) -> None:
        for schema, alike in groupby(parts, lambda part: part.schema):
            with pa.ipc.new_stream(pa.PythonFile(file, mode="w"), schema) as writer:
                for some in _gathered(block for part in alike for block in parts_of(part)):
                    writer.write_table(some.combine_chunks())
            ends.append(file.tell())

    content, stored = written(write), []
    for start, end in pairwise([0, *ends]):
        reader, batches = pa.ipc.open_stream(content[start:end]), []
        for batch in reader:
            batches.append(batch)
            release()
        stored.append(pa.Table.from_batches(batches, reader.schema))
    return stored


def written(write: Callable[[IO[bytes]], object]) -> pa.Buffer:
    """What the function writes to a file."""
    with _Scratch() as scratch:
        write(cast(IO[bytes], scratch))
        return pa.py_buffer(_bytes_of(scratch.file, mmap.ACCESS_READ))


def column(parts: Iterable[pa.Array | pa.ChunkedArray], kind: pa.DataType) -> pa.ChunkedArray:
    """`pa.chunked_array`, one part at a time."""
    schema = pa.schema({"": kind})
    typed = (pa.table([part], schema=schema) for part in parts)
    first = list(islice(typed, 2))
    if len(first) == 1 and len(first[0]) and first[0].nbytes <= SMALL_BYTES // 256:
        return pa.chunked_array([pa.concat_arrays(first[0][0].chunks)])
    held = (first.pop(0) for _ in range(len(first)))  # and so let go, one after the other
    return table(chain([pa.table([pa.nulls(0, kind)], schema=schema)], held, typed))[0]


def beside(columns: Mapping[str, pa.ChunkedArray]) -> pa.Table:
    """`pa.table(columns)`, which would touch every chunk to check it."""
    whole = pa.table([pa.nulls(len(next(iter(columns.values()), ())))], [""])
    for name, values in columns.items():
        whole = whole.append_column(name, values)
    return whole.remove_column(0)


def parts_of(whole: Arrow) -> Iterator[Arrow]:
    """Consecutive rows of a table or a column, about `BLOCK_BYTES` at a time."""
    if isinstance(whole, pa.ChunkedArray):
        yield from (part[0] for part in parts_of(beside({"": whole})))
        return

    def pieces() -> Iterator[pa.Table]:
        for batch in whole.to_batches():
            step = max(1, len(batch) * BLOCK_BYTES // max(1, batch.nbytes))
            for start in range(0, len(batch), step):
                yield pa.Table.from_batches([batch.slice(start, step)])

    for part in _gathered(pieces()):
        yield part
        release()


def rows_of(whole: Arrow, rows: Sequence[int] | np.ndarray) -> Arrow:
    """`whole.take(rows)`, which would first join all the chunks in memory."""
    if isinstance(whole, pa.ChunkedArray):
        return rows_of(beside({"": whole}), rows)[0]
    rows = np.asarray(rows, np.int64)
    order = np.argsort(rows, kind="stable")
    ascending, start, taken = rows[order], 0, []
    if len(rows) and not 0 <= ascending[0] <= ascending[-1] < len(whole):
        raise IndexError(f"There are {len(whole)} rows.")
    for batch in whole.to_batches():
        first, last = np.searchsorted(ascending, (start, start + len(batch)))
        if first < last:
            taken.append(batch.take(ascending[first:last] - start))
            release()
        start += len(batch)
    return pa.Table.from_batches(taken, whole.schema).take(np.argsort(order))


def _gathered(parts: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """Small neighbours as one, since each chunk of a table costs memory of its own."""
    waiting: list[pa.Table] = []
    size = 0
    for part in parts:
        waiting.append(part)
        size += part.nbytes + _CHUNK_BYTES * part.num_columns
        if 2 * size >= BLOCK_BYTES:
            yield pa.concat_tables(waiting)
            waiting, size = [], 0
    if waiting:
        yield pa.concat_tables(waiting)


@contextmanager
def copying(wanted: bool = True) -> Iterator[None]:
    """While the block runs, `content` and `load` map a working copy, and leave the file free.

    Windows lets nobody delete or replace a file that is mapped.
    """
    token = _copies.set(wanted or _copies.get())
    try:
        yield
    finally:
        _copies.reset(token)


def content(path: Path) -> pa.Buffer:
    """A file's bytes. They outlast its removal, or its replacement by another file."""
    return pa.py_buffer(_bytes_in(path))


def save(arrays: Mapping[str, np.ndarray], path: Path, like: os.stat_result | None = None) -> None:
    """As safetensors. That library would hold all the bytes at once."""
    ordered = sorted(arrays.items(), key=lambda item: -item[1].itemsize)  # which aligns each
    names = {np.dtype(code): name for name, code in _TYPES.items()}
    header, end = {}, 0
    for name, array in ordered:
        places = [end, end + array.nbytes]
        end += array.nbytes
        header[name] = {"dtype": names[array.dtype], "shape": array.shape, "data_offsets": places}
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    with atomic(path, like) as draft, draft.open("wb") as file:
        file.write(len(text).to_bytes(8, "little") + text)
        for block in chain.from_iterable(blocks_of(array) for _, array in ordered):
            file.write(np.ascontiguousarray(block).ravel().data)


def load(path: Path) -> dict[str, np.ndarray]:
    """The arrays of a safetensors file. Those of a large one cannot be written to."""
    with safe_open(path, "numpy"):  # which checks the header
        content = _bytes_in(path)
    start = 8 + int.from_bytes(content[:8], "little")
    header: dict[str, Any] = json.loads(content[8:start])
    header.pop("__metadata__", None)
    body = memoryview(content)[start:]
    arrays = {}
    for name, entry in header.items():
        first, end = entry["data_offsets"]
        arrays[name] = np.frombuffer(body[first:end], _TYPES[entry["dtype"]]).reshape(
            entry["shape"]
        )
    return arrays


class _Scratch(io.IOBase):
    """Held in memory while it is small, so that small work needs no disk."""

    def __init__(self, coming: int = 0) -> None:
        self.file: IO[bytes] = io.BytesIO()
        self._coming = coming  # bytes
        self._folder: Path | None = None

    def write(self, data: Any) -> int:
        try:
            size = max(self._coming, self.file.tell() + memoryview(data).nbytes)
            if isinstance(held := self.file, io.BytesIO) and size > SMALL_BYTES:
                self._move_to_disk(held)
            written = self.file.write(data)
            self.file.flush()
        except OSError as error:  # for which a caller would blame the file that it is reading
            raise InputError(
                f"Cannot write a working file in {self._folder}: {error.strerror or error}. Make "
                "room there, or set TOPICPIECE_CACHE to a folder on a disk that has more."
            ) from error
        return written

    def _move_to_disk(self, held: io.BytesIO) -> None:
        """The cache's comes first, since the system's temporary folder is often held in memory."""
        self._folder = cache_root() / "scratch"
        try:
            self.file = TemporaryFile(dir=cache_folder("scratch"))  # noqa: SIM115
        except OSError:  # a run must open even where the cache is read-only
            self._folder = Path(gettempdir())
            self.file = TemporaryFile()  # noqa: SIM115
        self.file.write(held.getvalue())

    def writable(self) -> bool:
        return True

    def tell(self) -> int:
        return self.file.tell()

    def close(self) -> None:
        with suppress(OSError):  # of a write that has failed already
            self.file.close()


def _bytes_in(path: Path) -> mmap.mmap | bytearray:
    with path.open("rb") as file, _Scratch() as scratch:
        if not _copies.get():
            return _bytes_of(file, mmap.ACCESS_READ)
        shutil.copyfileobj(file, scratch)
        return _bytes_of(scratch.file, mmap.ACCESS_READ)


def _bytes_of(file: IO[bytes], access: int) -> mmap.mmap | bytearray:
    size = file.seek(0, os.SEEK_END)
    if size <= SMALL_BYTES:
        file.seek(0)
        held = bytearray(size)
        cast(io.BufferedIOBase, file).readinto(held)
        return held
    whole = mmap.mmap(file.fileno(), 0, access=access)
    with _maps_lock:
        _maps.add(whole)
    return whole
