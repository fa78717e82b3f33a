"""Raw texts with the columns that came beside them."""

from __future__ import annotations

from dataclasses import dataclass

import pyarrow as pa


@dataclass(frozen=True)
class Documents:
    """One entry a document, in input order."""

    texts: pa.ChunkedArray  # large_string, no nulls: a missing text is ""
    columns: dict[str, pa.ChunkedArray]  # the input's other columns, each as long as `texts`
    text_column: str | None = None  # the name of the column that held the texts, if any

    def __len__(self) -> int:
        return len(self.texts)
