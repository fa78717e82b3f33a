"""A file of weights, held unread. It outlasts the replacement of its run."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
from safetensors import safe_open

from topicpiece.support import mapped
from topicpiece.support.files import reading

_KEY = "topicpiece"  # the only one, since safetensors writes several in any order


@dataclass(frozen=True)
class WeightFile:
    content: pa.Buffer
    # What its header says of the model, from format 2 on, so that no network is needed for these.
    topics: int | None = None
    digest: str | None = None

    @classmethod
    def load(cls, path: Path) -> WeightFile:
        with reading(path), safe_open(path, "numpy") as file:  # which checks the header
            told = json.loads((file.metadata() or {}).get(_KEY, "{}"))
            return cls(mapped.content(path), told.get("topics"), told.get("digest"))

    @staticmethod
    def header(topics: int, digest: str) -> dict[str, str]:
        return {_KEY: json.dumps({"topics": topics, "digest": digest})}
