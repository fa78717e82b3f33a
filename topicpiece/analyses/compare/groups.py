"""Finding runs, and grouping those that differ only in their seed."""

from __future__ import annotations

import hashlib
import json
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from topicpiece.analyses.compare import labels
from topicpiece.analyses.compare.labels import INPUT, MODEL, TOKENIZER, TOPICS
from topicpiece.run import layout
from topicpiece.run.curation import Curation
from topicpiece.run.record import Record
from topicpiece.run.results import Results
from topicpiece.run.steady import is_finished, steadily
from topicpiece.settings import DATA
from topicpiece.support.errors import InputError, TopicWarning
from topicpiece.support.files import read_json, reading


@dataclass
class Member:
    """One run. `scoring.py` fills in what is asked for beyond its stored results."""

    folder: Path
    record: Record
    results: Results
    is_edited: bool = False  # by a merge, a split or a drop
    vocabulary: dict[str, str] = field(default_factory=dict)  # digests of its words and its tokens
    scores: dict[str, float] = field(default_factory=dict)
    variants: dict[str, dict[str, float]] = field(default_factory=dict)  # by recovery
    ranking: list[float] = field(default_factory=list)  # each topic's NPMI, on the reference if any

    @classmethod
    def read(cls, folder: Path) -> Member:
        record, results = Record.load(folder / layout.RECORD), Results.load(folder)
        with reading(folder / layout.VOCABULARY) as path:
            stored = read_json(path)
            lists = {name: json.dumps(sorted(stored[name])) for name in ("words", "tokens")}
        digests = {name: hashlib.sha256(text.encode()).hexdigest() for name, text in lists.items()}
        return cls(folder, record, results, any(Curation.load(folder).changes), digests)

    @property
    def seed(self) -> int:
        return self.record.settings.seed

    @property
    def words(self) -> list[list[str]]:
        return [topic["words"] for topic in self.results.topics]


@dataclass
class Group:
    settings: dict[str, Any]  # those that its model reads, by dotted key
    members: list[Member]
    label: str = ""
    # Another tool's group has the record of the run whose texts it is scored on.
    is_ours: bool = True

    @property
    def on_words(self) -> bool:
        return bool(self.settings[TOKENIZER] == "word")

    @property
    def corpus(self) -> str:
        """A key that groups share if their NPMI is counted on the same words and texts."""
        metrics = self.members[0].results.metrics
        counted, window = metrics["corpus"], metrics["parameters"]["window"]
        return f"{counted['documents']} {counted['words']} {window} {self._vocabulary['words']}"

    @property
    def tokens(self) -> str:
        """A key that groups share if their perplexity is of the same tokens."""
        return f"{self._vocabulary['words']} {self._vocabulary['tokens']}"

    @property
    def test_rows(self) -> str:
        """A key that groups share if their runs have held out the same texts."""
        return self.members[0].record.data.held_out_fingerprint

    def differences(self, other: Group) -> set[str]:
        return {k for k, v in self.settings.items() if v != other.settings.get(k, v)} - {INPUT}

    def word_model(self, groups: Sequence[Group]) -> Group | None:
        """For a group on pieces, the nearest on words with the same model, K and corpus."""
        fixed = {DATA, MODEL, TOPICS}
        found = [g for g in groups if g.on_words and not self.differences(g) & fixed]
        found = [group for group in found if group.corpus == self.corpus]
        found.sort(key=lambda group: len(self.differences(group)))
        return found[0] if found and not self.on_words else None

    @property
    def _vocabulary(self) -> dict[str, str]:
        return self.members[0].vocabulary


def read_groups(paths: Sequence[Path]) -> list[Group]:
    return grouped(read_members(paths))


def read_members(paths: Sequence[Path]) -> list[Member]:
    return [steadily(partial(Member.read, folder), folder) for folder in _finished(paths)]


def grouped(members: Sequence[Member]) -> list[Group]:
    groups: dict[str, Group] = {}
    for member in members:
        folder = member.folder
        if member.is_edited:
            cause = "its topics were merged, split or dropped"
            message = f"Skipped the scores of {folder}: {cause}. `edit --reset` undoes that."
            warnings.warn(message, TopicWarning, stacklevel=2)
            continue
        settings = labels.read_settings(member.record)
        work = json.dumps(settings | {INPUT: None}, sort_keys=True)  # a file may be renamed
        group = groups.setdefault(work, Group(settings, []))
        if twins := [other for other in group.members if other.seed == member.seed]:
            message = f"Skipped {folder}: it has the settings and the seed of {twins[0].folder}."
            warnings.warn(message, TopicWarning, stacklevel=2)
        else:
            group.members.append(member)
    if not groups:
        raise InputError("Only runs whose topics are as they were fitted can be compared.")
    rows = [group.settings for group in groups.values()]
    for group in groups.values():
        group.members.sort(key=lambda member: member.seed)
        group.label = labels.label(group.settings, rows, labels.departures(group.members[0].record))
    return list(groups.values())


def _finished(paths: Sequence[Path]) -> list[Path]:
    folders: dict[Path, Path] = {}
    for path in paths:
        if not path.is_dir():
            raise InputError(f"{path} is not a folder. Name run folders, or the folder of a sweep.")
        inside = list(_run_folders(path))
        finished = [folder for folder in inside if is_finished(folder)]
        if not inside:
            raise InputError(f"{path} holds no run. Name run folders, or the folder of a sweep.")
        if skipped := [str(folder) for folder in inside if folder not in finished]:
            message = f"Skipped what is unfinished or has failed: {', '.join(skipped)}."
            warnings.warn(message, TopicWarning, stacklevel=2)
        folders |= {folder.resolve(): folder for folder in finished}
    if not folders:
        raise InputError("None of the runs is finished. Repeat the sweep to finish them.")
    return list(folders.values())


def _run_folders(folder: Path) -> Iterator[Path]:
    marks = (layout.UNFINISHED_RECORD, layout.ERROR)
    if is_finished(folder) or any((folder / name).exists() for name in marks):
        yield folder
        return
    inside = [p for p in folder.iterdir() if p.is_dir() and not p.name.startswith(".")]
    for child in sorted(inside, key=lambda path: (len(path.name), path.name)):  # 9 before 10
        if not child.is_symlink() or is_finished(child):
            yield from _run_folders(child)
