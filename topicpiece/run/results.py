"""A run's findings and the tables that hold them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from topicpiece.run import history, layout
from topicpiece.run.arrangement import no_topic
from topicpiece.run.migrate import files as migrate
from topicpiece.support.export import write_table
from topicpiece.support.files import read_json, reading, write_json


@dataclass(frozen=True)
class Results:
    topics: list[dict[str, Any]]  # as in topics.json
    metrics: dict[str, Any]  # as in metrics.json

    @property
    def numbers(self) -> list[int]:
        return [topic["topic"] for topic in self.topics]

    def places(self, numbers: Sequence[int]) -> list[int]:
        if unknown := [number for number in numbers if number not in self.numbers]:
            into = {part: t["topic"] for t in self.topics for part in t.get("merged", ())}
            dropped = self.metrics.get("dropped", {}).get("topics", ())
            raise no_topic(unknown[0], self.numbers, into, dropped)
        return [self.numbers.index(number) for number in numbers]

    def save(self, folder: Path) -> None:
        self.save_json(folder)
        self.save_table(folder)

    def save_json(self, folder: Path) -> None:
        write_json(self.topics, folder / layout.TOPICS)
        write_json(self.metrics, folder / layout.METRICS)

    def save_table(self, folder: Path) -> None:
        rows = [
            {name: _cell(name, value) for name, value in topic.items()} for topic in self.topics
        ]
        write_table(pa.Table.from_pylist(rows), folder / layout.TOPICS_TABLE)

    @classmethod
    def load(cls, folder: Path) -> Results:
        folder = history.latest(folder)
        with reading(folder / layout.TOPICS) as path:
            topics = migrate.read(path)
        with reading(folder / layout.METRICS) as path:
            return cls(topics, read_json(path))


def _cell(name: str, value: Any) -> Any:
    if not isinstance(value, list):
        return value
    if value and isinstance(value[0], dict):
        return "; ".join(item["label"] for item in value)
    return (", " if name in ("shown", "keywords", "suggested") else " ").join(map(str, value))


def topic_columns(results: Results) -> list[str]:
    return [f"topic_{topic}" for topic in results.numbers]
