"""`.edits/history.json`: the states that a run has had since it was last written whole.

A state is a folder of the small files that an edit changes. An edit writes a new one, and takes
effect in one step, when this list is replaced. The run's own files follow afterwards, and until
they have, readers take the latest state's.
"""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from pathlib import Path

from topicpiece.run import layout
from topicpiece.support.errors import check_version
from topicpiece.support.files import read_json, reading

FORMAT_VERSION = 1
FIRST = "first"  # the state before any edit


@dataclass(frozen=True)
class History:
    states: list[str] = field(default_factory=lambda: [FIRST])  # the latest last
    edits: list[str] = field(default_factory=list)  # what led to each state but the first
    behind: bool = False  # whether the run's own files may show an earlier state

    @classmethod
    def load(cls, folder: Path) -> History:
        if not (folder / layout.HISTORY).exists():
            return cls()
        with reading(folder / layout.HISTORY) as path:
            values = read_json(path)
            check_version(values.pop("format_version"), FORMAT_VERSION, path)
            history = cls(**values)
            if len(history.states) != len(history.edits) + 1:
                raise ValueError("the edits do not match the states")
            if not all(state.isalnum() for state in history.states):
                raise ValueError("a state is not a folder's name")
            return history

    def as_json(self) -> dict[str, object]:
        return {"format_version": FORMAT_VERSION, **asdict(self)}


def latest(folder: Path) -> Path:
    """Where this run's `layout.EDITED` files are to be read."""
    history = History.load(folder)
    return folder / layout.EDITS / history.states[-1] if history.behind else folder
