"""A run's findings and the tables that hold them."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from topicpiece.corpus.documents import free_name
from topicpiece.export import write_table
from topicpiece.files import read_json, write_json
from topicpiece.run import layout


@dataclass(frozen=True)
class Results:
    topics: list[dict[str, Any]]  # as in topics.json
    metrics: dict[str, Any]  # as in metrics.json

    def save(self, folder: Path) -> None:
        write_json(self.topics, folder / layout.TOPICS)
        write_json(self.metrics, folder / layout.METRICS)
        rows = [{name: _cell(value) for name, value in topic.items()} for topic in self.topics]
        write_table(pa.Table.from_pylist(rows), folder / layout.TOPICS_TABLE)

    @classmethod
    def load(cls, folder: Path) -> Results:
        with layout.reading(folder / layout.TOPICS) as path:
            topics = read_json(path)
        with layout.reading(folder / layout.METRICS) as path:
            return cls(topics, read_json(path))


def _cell(value: Any) -> Any:
    if not isinstance(value, list):
        return value
    if value and isinstance(value[0], dict):
        return "; ".join(item["label"] for item in value)
    return " ".join(value)


def topic_columns(topics: int) -> list[str]:
    return [f"topic_{topic}" for topic in range(topics)]


def document_table(columns: dict[str, pa.ChunkedArray], document_topic: np.ndarray) -> pa.Table:
    """`row`, the input's other columns, and each topic's share.

    An input column that has one of our names is kept, with `input_` in front.
    """
    shares = topic_columns(document_topic.shape[1])
    table = {"row": pa.array(np.arange(len(document_topic)))}
    ours = {"row", *shares}
    for name, values in columns.items():
        table[free_name(f"input_{name}", columns) if name in ours else name] = values
    unusable = np.isnan(document_topic[:, 0])
    for name, values in zip(shares, document_topic.T, strict=True):
        table[name] = pa.array(values, mask=unusable)
    return pa.table(table)


def split_document_table(
    table: pa.Table, topics: int
) -> tuple[dict[str, pa.ChunkedArray], np.ndarray]:
    """The inverse of `document_table`."""
    shares = topic_columns(topics)
    columns = {name: table[name] for name in table.column_names if name not in ("row", *shares)}
    return columns, np.column_stack([table[name] for name in shares])
