"""The rows that a fit left out, for `evaluate` and `compare` to score."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from topicpiece.inputs.documents import Documents, free_name
from topicpiece.inputs.tables import parquet_parts
from topicpiece.run import layout
from topicpiece.support import mapped
from topicpiece.support.export import write_table
from topicpiece.support.files import reading


@dataclass(frozen=True)
class HeldOut:
    read: Callable[[], pa.Table]  # the texts, and then the input's other columns
    embeddings: np.ndarray | None = None  # the user's own

    @classmethod
    def of(cls, documents: Documents, embeddings: np.ndarray | None = None) -> HeldOut:
        columns = {free_name("text", documents.columns): documents.texts, **documents.columns}
        return cls(lambda: mapped.beside(columns), embeddings)

    @cached_property
    def documents(self) -> Documents:
        table = self.read()
        return Documents(table[0], {name: table[name] for name in table.column_names[1:]})

    def save(self, folder: Path) -> None:
        write_table(self.read(), folder / layout.HELD_OUT)
        if self.embeddings is not None:
            mapped.save({"embeddings": self.embeddings}, folder / layout.HELD_OUT_EMBEDDINGS)

    @classmethod
    def load(cls, folder: Path) -> HeldOut | None:
        """No text is read until it is asked for."""
        path, embeddings = folder / layout.HELD_OUT, None
        if not path.exists():
            return None
        with reading(path):
            content = mapped.content(path)
        if (folder / layout.HELD_OUT_EMBEDDINGS).exists():
            with reading(folder / layout.HELD_OUT_EMBEDDINGS) as stored:
                embeddings = mapped.load(stored)["embeddings"]

        def read() -> pa.Table:
            with reading(path):
                return mapped.table(parquet_parts(pq.ParquetFile(pa.BufferReader(content))))

        return cls(read, embeddings)
