"""`curation.json`: what is laid over a model's topics. Names, stability, and the user's edits.

A topic keeps its number through every change. Topics that are merged go by the lowest of theirs.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from topicpiece.errors import InputError
from topicpiece.files import read_json, reading, write_json
from topicpiece.knowledge.naming import Name, told_apart
from topicpiece.run import layout
from topicpiece.run.results import check_topics


@dataclass(frozen=True)
class Curation:
    names: dict[int, Name] = field(default_factory=dict)  # from a knowledge source
    labels: dict[int, str] = field(default_factory=dict)  # the user's, which win over those
    merged_into: dict[int, int] = field(default_factory=dict)
    shares: list[float] = field(default_factory=list)  # before any merge; they weigh the members
    merged_names: dict[int, Name] = field(default_factory=dict)  # given since the merge
    sampled_names: dict[int, Name] = field(default_factory=dict)  # IntTM's own, for `reset`
    report: dict[str, Any] = field(default_factory=dict)  # the options of `topicpiece report`
    stability: list[float] = field(default_factory=list)  # before any merge, if there were refits

    def numbers(self, topics: int) -> list[int]:
        """Those that remain of a model's."""
        return [topic for topic in range(topics) if topic not in self.merged_into]

    def members(self, topics: int) -> sparse.csr_array:
        """Shape (the model's topics, the remaining ones)."""
        targets = [self.merged_into.get(topic, topic) for topic in range(topics)]
        columns = np.searchsorted(self.numbers(topics), targets)
        return sparse.csr_array((np.ones(topics, np.float32), (np.arange(topics), columns)))

    def named(self, names: Mapping[int, Name]) -> Curation:
        """A merged topic's name is not that of its first member."""
        merged = {t: name for t, name in names.items() if self._merged(t)}
        single = {t: name for t, name in names.items() if t not in merged}
        return replace(self, names=self.names | single, merged_names=merged)

    def reset(self) -> Curation:
        sampled = self.sampled_names
        kept: dict[str, Any] = {"report": self.report, "stability": self.stability}
        return Curation(sampled or self.names, sampled_names=sampled, **kept)

    def edited(
        self,
        topics: Sequence[Mapping[str, Any]],
        labels: Mapping[int, str],
        merges: Iterable[Sequence[int]],
    ) -> Curation:
        """`topics` are the run's as they stand. A blank label takes the user's away."""
        merges = [list(group) for group in merges]
        check_topics([*labels, *(topic for group in merges for topic in group)], topics)
        merged = dict(self.merged_into)
        for group in merges:
            if len(set(group)) < 2:
                raise InputError(f"A merge needs two or more different topics, not {group}.")
            kept, *others = sorted({merged.get(topic, topic) for topic in group})
            merged = {t: kept if into in others else into for t, into in merged.items()}
            merged |= dict.fromkeys(others, kept)
        # A merged topic takes the first label that the user gave to a member.
        given = {merged.get(t, t): label for t, label in sorted(self.labels.items(), reverse=True)}
        given |= {merged.get(t, t): " ".join(str(s or "").split()) for t, s in labels.items()}
        grown = {into for topic, into in merged.items() if self.merged_into.get(topic) != into}
        return replace(
            self,
            merged_names={t: name for t, name in self.merged_names.items() if t not in grown},
            labels={int(topic): label for topic, label in given.items() if label},
            merged_into={int(topic): int(into) for topic, into in merged.items()},
            shares=self.shares or [topic["share"] for topic in topics],
        )

    def applied(self, topics: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
        """The topics with their names, labels and members."""
        found = told_apart([{**topic, **self._name(topic["topic"])} for topic in topics])
        for topic in found:
            number = topic["topic"]
            topic["label"] = self.labels.get(number, topic["label"])
            if self.stability:
                topic["stability"] = self._stability([number, *self._merged(number)])
            if self.merged_into:
                topic["merged"] = self._merged(number)
            if (parent := topic.get("parent")) in self.merged_into:
                topic["parent"] = self.merged_into[parent]
        return found

    def _merged(self, number: int) -> list[int]:
        return sorted(topic for topic, into in self.merged_into.items() if into == number)

    def _stability(self, members: list[int]) -> float:
        shares = [self.shares[topic] + 1e-9 for topic in members] if members[1:] else None
        return float(np.average([self.stability[topic] for topic in members], weights=shares))

    def _name(self, number: int) -> Name:
        """Until it is named again, a merged topic goes by its largest member that has a name."""
        if not (others := self._merged(number)):
            return self.names.get(number, {})
        members = sorted([number, *others], key=lambda topic: -self.shares[topic])
        names = [self.names[topic] for topic in members if topic in self.names]
        names.sort(key=lambda name: name["source"] is None)
        return self.merged_names.get(number, names[0] if names else {})

    def save(self, folder: Path) -> None:
        write_json(asdict(self), folder / layout.CURATION)

    @classmethod
    def load(cls, folder: Path) -> Curation:
        with reading(folder / layout.CURATION) as path:
            values = read_json(path)
            for name in values.keys() - {"shares", "report", "stability"}:
                values[name] = {int(topic): value for topic, value in values[name].items()}
            return cls(**values)
