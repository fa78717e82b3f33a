"""`curation.json`: what is laid over a model's topics. Names, and the user's labels and merges.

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
from topicpiece.files import read_json, write_json
from topicpiece.knowledge.naming import Name, told_apart
from topicpiece.run import layout


@dataclass(frozen=True)
class Curation:
    names: dict[int, Name] = field(default_factory=dict)  # from a knowledge source
    labels: dict[int, str] = field(default_factory=dict)  # the user's, which win over those
    merged_into: dict[int, int] = field(default_factory=dict)
    shares: list[float] = field(default_factory=list)  # before any merge; they weigh the members

    def numbers(self, topics: int) -> list[int]:
        """Those that remain of a model's."""
        return [topic for topic in range(topics) if topic not in self.merged_into]

    def members(self, topics: int) -> sparse.csr_array:
        """Shape (the model's topics, the remaining ones)."""
        targets = [self.merged_into.get(topic, topic) for topic in range(topics)]
        columns = np.searchsorted(self.numbers(topics), targets)
        return sparse.csr_array((np.ones(topics, np.float32), (np.arange(topics), columns)))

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
        given |= {merged.get(t, t): " ".join(str(label).split()) for t, label in labels.items()}
        return replace(
            self,
            labels={int(topic): label for topic, label in given.items() if label},
            merged_into={int(topic): int(into) for topic, into in merged.items()},
            shares=self.shares or [topic["share"] for topic in topics],
        )

    def applied(self, topics: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
        """The topics with their names, labels and members."""
        found = told_apart([{**topic, **self.names.get(topic["topic"], {})} for topic in topics])
        for topic in found:
            number = topic["topic"]
            topic["label"] = self.labels.get(number, topic["label"])
            if self.merged_into:
                topic["merged"] = sorted(
                    t for t, into in self.merged_into.items() if into == number
                )
        return found

    def save(self, folder: Path) -> None:
        write_json(asdict(self), folder / layout.CURATION)

    @classmethod
    def load(cls, folder: Path) -> Curation:
        with layout.reading(folder / layout.CURATION) as path:
            values = read_json(path)
            shares = values.pop("shares")
            numbered = {name: {int(k): v for k, v in part.items()} for name, part in values.items()}
            return cls(**numbered, shares=shares)


def check_topics(wanted: Iterable[int], topics: Sequence[Mapping[str, Any]]) -> None:
    numbers = [topic["topic"] for topic in topics]
    for number in (number for number in wanted if number not in numbers):
        into = [topic["topic"] for topic in topics if number in topic.get("merged", ())]
        cause = f"it was merged into {into[0]}" if into else f"they run from 0 to {numbers[-1]}"
        raise InputError(f"There is no topic {number!r}: {cause}.")
