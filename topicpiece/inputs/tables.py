"""What a table of any format is read into, and Parquet, which is that already."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from functools import reduce
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from topicpiece.inputs import columns
from topicpiece.settings import DataSettings
from topicpiece.support import mapped
from topicpiece.support.export import is_string

_BUFFER = 1 << 20  # without one, Arrow reads a whole row group's bytes first
_MOST_ROWS = 1 << 15  # of a batch. Repeated cells are far larger than the file says


class Records(NamedTuple):
    table: pa.Table  # with tidy column names
    rows: np.ndarray  # each record's row or line, as the user's own program numbers it

    @classmethod
    def none(cls) -> Records:
        return cls(pa.table({}), np.empty(0, np.int64))

    @classmethod
    def of(
        cls,
        records: Sequence[Mapping[str, str | None]],
        rows: Sequence[int],
        always: Container[str],
    ) -> Records:
        """Records with the same keys. A column with no value is left out, unless in `always`."""
        names = records[0] if records else ()
        cells = {name: [record[name] or None for record in records] for name in names}
        kept = {n: columns.strings(c) for n, c in cells.items() if n in always or any(c)}
        return cls(pa.table(kept), np.array(rows, np.int64))

    @classmethod
    def join(cls, batches: Iterable[Records], absent: str | None = None) -> Records:
        """`absent` is for the cells of a column that a batch lacks."""
        tables, rows = cls.stored(batches)
        return cls(columns.stacked(tables, absent), rows) if tables else cls.none()

    @staticmethod
    def stored(batches: Iterable[Records]) -> tuple[list[pa.Table], np.ndarray]:
        rows = mapped.Spool(np.int64)

        def tables() -> Iterator[pa.Table]:
            for batch in batches:
                rows.append(batch.rows)
                yield batch.table

        return mapped.tables(tables()), rows.array()

    def without_null_rows(self) -> Records:
        """Drop wholly blank rows. A null in a table's only column is a missing text, and stays."""
        cells = self.table.columns
        if len(cells) < 2 or not all(column.null_count for column in cells):
            return self
        if all(_filled(part).all() for part in mapped.parts_of(self.table)):
            return self

        def kept() -> Iterator[Records]:
            end = 0
            for part in mapped.parts_of(self.table):
                start, end = end, end + len(part)
                filled = _filled(part)
                yield Records(part.filter(filled), self.rows[start:end][filled])

        return Records.join(kept())


def _filled(table: pa.Table) -> np.ndarray:
    return reduce(pc.or_, map(pc.is_valid, table.columns)).to_numpy()


def read_parquet(
    path: Path, settings: DataSettings, names: Sequence[str], row_groups: range | None = None
) -> Records:
    def batches() -> Iterator[Records]:
        file = pq.ParquetFile(stream, buffer_size=_BUFFER, pre_buffer=False)
        before = range(row_groups.start if row_groups else 0)
        first = 1 + sum(file.metadata.row_group(number).num_rows for number in before)
        labels = columns.tidy_names(file.schema_arrow.names)
        for part in parquet_parts(file, row_groups):
            # One layout for strings: it joins with the other formats' and has no limit at 2 GB.
            kinds = (pa.large_string() if is_string(k) else _viewless(k) for k in part.schema.types)
            cells = [cell.cast(kind) for cell, kind in zip(part.columns, kinds, strict=True)]
            yield Records(pa.table(cells, labels), np.arange(first, first + len(part)))
            first += len(part)

    with path.open("rb") as stream:
        return Records.join(batches()).without_null_rows()


def _viewless(kind: pa.DataType) -> pa.DataType:
    """The type without views of strings and bytes, from which Arrow cannot take rows."""
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_viewless(field.type)) for field in kind])
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        item = kind.value_field.with_type(_viewless(kind.value_type))
        return pa.list_(item) if pa.types.is_list(kind) else pa.large_list(item)
    return {"string_view": pa.large_string(), "binary_view": pa.large_binary()}.get(str(kind), kind)


def parquet_parts(file: pq.ParquetFile, row_groups: range | None = None) -> Iterator[pa.Table]:
    """In blocks, however large its row groups are."""
    for number in row_groups or range(file.num_row_groups):
        group = file.metadata.row_group(number)
        rows = group.num_rows * mapped.BLOCK_BYTES * 2 // max(1, 3 * group.total_byte_size)
        for batch in file.iter_batches(min(rows + 1, _MOST_ROWS), [number], use_threads=False):
            yield pa.Table.from_batches([batch])
