"""One Parquet file from several of one schema, without encoding their rows again.

The files are laid end to end, and a last footer lists all their row groups. Arrow joins footers,
but cannot move the places that one states. A footer is a struct in Thrift's compact protocol, in
which those places are the only numbers that change.
"""

from __future__ import annotations

import io
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.parquet as pq

_MAGIC = b"PAR1"
# By their field numbers in parquet.thrift, from the row groups down. 0 is a place that is unset.
_PLACES = {(4, 5), *((4, 1, n) for n in (2, 4, 6)), *((4, 1, 3, n) for n in (9, 10, 11, 14))}
_TRUE, _FALSE, _BYTE, _DOUBLE, _BINARY, _LIST, _SET, _STRUCT = 1, 2, 3, 7, 8, 9, 10, 12


def moved_footer(file: bytes | memoryview, start: int) -> pq.FileMetaData:
    """The footer of a file that will begin `start` bytes into another."""
    size = int.from_bytes(file[-8:-4], "little")
    footer = _Mover(bytes(file[-8 - size : -8]), start).moved()
    return pq.read_metadata(
        pa.BufferReader(_MAGIC + footer + len(footer).to_bytes(4, "little") + _MAGIC)
    )


def ending(footers: Sequence[pq.FileMetaData]) -> bytes:
    """What follows the last of the files. The first footer is used up."""
    first, *others = footers
    for other in others:
        first.append_row_groups(other)
    first.write_metadata_file(written := io.BytesIO())
    return written.getvalue()


class _Mover:
    """Copies a footer value by value."""

    def __init__(self, footer: bytes, by: int) -> None:
        self._source, self._copy, self._by = io.BytesIO(footer), bytearray(), by

    def moved(self) -> bytes:
        self._value(_STRUCT, ())
        return bytes(self._copy)

    def _value(self, kind: int, path: tuple[int, ...]) -> None:
        if kind == _STRUCT:
            field = 0
            while header := self._bytes(1)[0]:
                field = field + (header >> 4) if header >> 4 else self._number() // 2
                if header & 15 not in (_TRUE, _FALSE):  # whose value is in the header
                    self._value(header & 15, (*path, field))
        elif kind in (_LIST, _SET):
            header = self._bytes(1)[0]
            for _ in range(header >> 4 if header >> 4 < 15 else self._number()):
                self._value(header & 15, path)
        elif kind == _BINARY:
            self._bytes(self._number())
        elif kind in (_TRUE, _FALSE, _BYTE, _DOUBLE):
            self._bytes(8 if kind == _DOUBLE else 1)
        else:  # a signed number, which is stored doubled
            self._number(2 * self._by if path in _PLACES else 0)

    def _bytes(self, count: int) -> bytes:
        self._copy += (some := self._source.read(count))
        return some

    def _number(self, more: int = 0) -> int:
        """Seven bits a byte, the lowest first. The eighth says that another byte follows."""
        number = shift = 0
        while (byte := self._source.read(1)[0]) > 127:
            number, shift = number | (byte & 127) << shift, shift + 7
        number |= byte << shift
        left = number and number + more
        while left > 127:
            self._copy.append(left & 127 | 128)
            left >>= 7
        self._copy.append(left)
        return number
