"""A corpus in sections, and those in the pieces that are cleaned at a time."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, starmap

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topicpiece.kernels import ragged
from topicpiece.support import mapped

# A section's words are numbered in order of appearance, and then its phrases. That breaks ties in
# the vocabulary, so a run that began with another size could not be resumed.
SECTION_BYTES = 1 << 25
_BYTES_A_TEXT = 64  # that it costs beside its own
_FEWEST_STEPS = 16


@dataclass(frozen=True)
class Piece:
    """Some texts of a section, after all the section's earlier ones."""

    section: int
    texts: pa.ChunkedArray
    first: int  # the first text that is its own


class Sections:
    def __init__(self, texts: pa.ChunkedArray, first: int = 0) -> None:
        """The texts begin where the corpus's section of the number `first` does."""
        ends, size = mapped.Spool(np.int64), 0
        ends.append(np.zeros(1))
        for part in filter(len, mapped.parts_of(texts)):
            sums = size + np.cumsum(pc.binary_length(part), dtype=np.int64)
            ends.append(sums)
            size = int(sums[-1])
        self._texts, self._offsets, self._first = texts, ends.array(), first

    def size(self, rows: range) -> int:
        return int(self._offsets[rows.stop] - self._offsets[rows.start])

    def pieces(self, rows: range, cuts: int = 1) -> Iterator[Piece]:
        """Of these texts, with each section in up to `cuts` pieces."""
        for section, (start, stop) in self._numbered():
            if own := range(max(start, rows.start), min(stop, rows.stop)):
                bounds = {own.start + len(own) * cut // cuts for cut in range(cuts + 1)}
                for first, last in pairwise(sorted(bounds)):
                    # A copy, since a slice would be pickled with all that it was cut from.
                    texts = pa.concat_arrays(self._texts[start:last].chunks)
                    mapped.release()
                    yield Piece(section, pa.chunked_array([texts]), first - start)

    def start_of(self, row: int) -> tuple[int, int]:
        """The number of this row's section, and that section's first row."""
        return next((number, start) for number, (start, stop) in self._numbered() if row < stop)

    def _numbered(self) -> Iterator[tuple[int, tuple[int, int]]]:
        return enumerate(ragged.blocks(self._offsets, SECTION_BYTES), self._first)

    def divided(self, parts: int, multiple: int) -> list[range]:
        """Rows of about equal work, none empty. Large parts begin at a `multiple`."""
        texts = len(self._texts)
        step = multiple if texts >= _FEWEST_STEPS * multiple * parts else 1
        starts = [0]

        def before(row: int) -> int:
            return int(self._offsets[row]) + _BYTES_A_TEXT * row

        for part in range(1, parts):
            row = bisect_left(range(texts), before(texts) * part // parts, key=before)
            row = round(row / step) * step
            starts.append(min(max(row, starts[-1] + 1), texts - (parts - part)))
        return list(starmap(range, pairwise([*starts, texts])))
