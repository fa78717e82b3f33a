"""A run's column of texts, from which a few are fetched without reading the rest."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain, pairwise
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from topicpiece.inputs.tables import parquet_parts
from topicpiece.support import mapped, parquet_joining
from topicpiece.support.errors import InputError
from topicpiece.support.export import write_parquet, write_tables
from topicpiece.support.files import atomic, reading

if TYPE_CHECKING:
    from topicpiece.distributed.group import Group

GROUP_BYTES = 1 << 18  # of a row group, all of which is unpacked for one of its texts
_OFFSET = 8  # bytes that even an empty text takes
_SCHEMA = pa.schema({"text": pa.large_string()})
# Statistics would repeat two texts of every group in the footer.
_OPTIONS: dict[str, Any] = {"use_dictionary": False, "write_statistics": False}

Rows = Sequence[int] | np.ndarray


@dataclass(frozen=True)
class Held:
    """The characters of each text from `start` to `stop`. They are cut out only when needed."""

    column: pa.ChunkedArray
    start: int = 0
    stop: int | None = None
    encoded: pa.Buffer | None = None  # the file that `save` would write

    def take(self, rows: Rows) -> list[str | None]:
        return self._cut(mapped.rows_of(self.column, rows)).to_pylist()

    def parts(self) -> Iterator[pa.ChunkedArray]:
        return map(self._cut, mapped.parts_of(self.column))

    def save(self, path: Path) -> None:
        if self.encoded is None:
            write_tables(self._groups(), path, **_OPTIONS)
        else:
            _copy(self.encoded, path)

    def encoded_by(self, group: Group, own: pa.ChunkedArray) -> Held:
        """Each process encodes its `own` rows of the column, and the first gets the whole file."""
        groups = replace(self, column=own)._groups()
        part = mapped.written(partial(write_parquet, groups, _SCHEMA, **_OPTIONS))
        start = group.before(len(part))
        footers = list(group.collected([parquet_joining.moved_footer(memoryview(part), start)]))

        def write(file: IO[bytes]) -> None:
            file.writelines(group.collected(part[some] for some in mapped.blocks(len(part), 1)))
            file.write(parquet_joining.ending(footers) if footers else b"")

        return replace(self, encoded=mapped.written(write))

    def _groups(self) -> Iterator[pa.Table]:
        return (
            pa.table([group], schema=_SCHEMA) for part in self.parts() for group in _grouped(part)
        )

    def _cut(self, texts: pa.ChunkedArray) -> pa.ChunkedArray:
        texts = texts.cast(pa.large_string())
        if (self.start, self.stop) == (0, None):
            return texts
        # Counting characters is slow, and a text with few bytes lies wholly before the cut.
        long = pc.greater(pc.binary_length(texts), self.start or self.stop)
        cut = pc.utf8_slice_codeunits(pc.if_else(long, texts, ""), self.start, self.stop)
        return cut if self.start else pc.if_else(long, cut, texts)


class Stored:
    """The same in a Parquet file. It stays readable when the run's folder is replaced."""

    def __init__(self, path: Path, rows: int) -> None:
        with reading(path):
            self._path, self._content = path, mapped.content(path)
            self._footer = footer = pq.read_metadata(pa.BufferReader(self._content))
            if footer.num_rows != rows or footer.schema.names != ["text"]:
                raise ValueError("the table does not match the corpus")
        sizes = [footer.row_group(number).num_rows for number in range(footer.num_row_groups)]
        self._starts = np.cumsum([0, *sizes])

    def take(self, rows: Rows) -> list[str | None]:
        rows = np.asarray(rows, np.int64)
        groups = np.searchsorted(self._starts, rows, side="right") - 1
        found = np.empty(len(rows), object)
        with self._opened() as file:
            for number in np.unique(groups).tolist():
                group = self._footer.row_group(number)
                if group.num_rows > 1 and group.total_byte_size > 4 * GROUP_BYTES:
                    return self._unpacked.take(rows)
                texts = file.read_row_group(number, use_threads=False)[0]
                wanted = np.flatnonzero(groups == number)
                found[wanted] = texts.take(rows[wanted] - self._starts[number]).to_pylist()
                mapped.release()
        return found.tolist()

    def parts(self) -> Iterator[pa.ChunkedArray]:
        with self._opened() as file:
            for part in parquet_parts(file):
                yield part[0].cast(pa.large_string())
                mapped.release()

    def save(self, path: Path) -> None:
        _copy(self._content, path)

    @cached_property
    def _unpacked(self) -> Held:
        """For a file whose row groups are too large to unpack for each text."""
        return Held(mapped.column(self.parts(), pa.large_string()))

    @contextmanager
    def _opened(self) -> Iterator[pq.ParquetFile]:
        try:
            yield pq.ParquetFile(
                pa.BufferReader(self._content), metadata=self._footer, pre_buffer=False
            )
        except (pa.ArrowInvalid, OSError, UnicodeError) as error:
            if getattr(error, "errno", None):  # the system's fault, such as too many open files
                raise
            cure = "Restore it from a copy, or fit again."
            raise InputError(f"{self._path} is damaged. {cure}") from error


Texts = Held | Stored


def joined(first: Texts, second: Texts) -> Held:
    return Held(mapped.column(chain(first.parts(), second.parts()), pa.large_string()))


def _copy(content: pa.Buffer, path: Path) -> None:
    with atomic(path) as draft, draft.open("wb") as file:
        file.writelines(content[some] for some in mapped.blocks(len(content), 1))


def _grouped(texts: pa.ChunkedArray) -> Iterator[pa.ChunkedArray]:
    """None has more than twice `GROUP_BYTES`, unless it is a single text."""
    sizes = pc.binary_length(texts).fill_null(0).to_numpy() + _OFFSET
    last = (np.diff(np.cumsum(sizes) // GROUP_BYTES) > 0) | (sizes[:-1] > GROUP_BYTES)
    return (texts[a:b] for a, b in pairwise([0, *np.flatnonzero(last) + 1, len(texts)]))
