"""`curation.json`: what is laid over a model's topics. Names, stability, and the user's edits."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from topicpiece.knowledge.naming import Name, laid_over
from topicpiece.run import history, layout
from topicpiece.run.arrangement import Arrangement
from topicpiece.run.migrate import files as migrate
from topicpiece.run.moves import Move
from topicpiece.support.errors import InputError
from topicpiece.support.files import reading, write_json


@dataclass(frozen=True)
class Curation(Arrangement):
    names: dict[int, Name] = field(default_factory=dict)  # from articles or a language model
    labels: dict[int, str] = field(default_factory=dict)  # the user's, which win over those
    merged_names: dict[int, Name] = field(default_factory=dict)  # given since a merge or a split
    sampled_names: dict[int, Name] = field(default_factory=dict)  # IntTM's own, for `reset`
    keywords: dict[int, dict[str, Any]] = field(default_factory=dict)  # each one's label and words
    report: dict[str, Any] = field(default_factory=dict)  # the options of `topicpiece report`
    stability: list[float] = field(default_factory=list)  # of the model's own, if there were refits
    npmi: list[list[Any]] = field(default_factory=list)  # words and their score, if order was lost

    @property
    def state(self) -> str:
        """A digest of the user's edits."""
        splits = [(split["parts"], split["new"]) for split in self.splits]
        labels, merged = sorted(self.labels.items()), sorted(self.merged_into.items())
        edits = [labels, merged, splits, self.dropped, *self.placed]
        return hashlib.sha256(json.dumps(edits).encode()).hexdigest()[:16]

    def named(self, names: Mapping[int, Name]) -> Curation:
        """A merged topic's name is not that of its first member, nor a half's that of the whole."""
        changed = {*self.merged_into.values(), *(split["parts"][0] for split in self.splits)}
        merged = {t: name for t, name in self.merged_names.items() if t in self.dropped}
        merged |= {t: name for t, name in names.items() if t in changed}
        single = {t: name for t, name in names.items() if t not in merged}
        return replace(self, names=self.names | single, merged_names=merged)

    def reset(self) -> Curation:
        """A copy without the user's edits."""
        made = [edit["new"] for edit in self.made]
        return replace(
            self,
            names=self.sampled_names or _without(self.names, made),
            labels={topic: given["label"] for topic, given in self.keywords.items()},
            merged_names={},
            merged_into={},
            splits=[],
            added=[],
            moves=[],
            dropped=[],
            shares=[],
        )

    def edited(
        self,
        topics: int,
        labels: Mapping[int, str],
        merges: Iterable[Sequence[int]],
    ) -> Curation:
        """A blank label takes the user's away."""
        merges = [list(group) for group in merges]
        self.check([*labels, *(topic for group in merges for topic in group)], topics)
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
        )

    def with_topics(self, topics: int, shares: list[float], stability: list[float]) -> Curation:
        """With new topics of the model's own after these. They pass over the edits' numbers."""
        passed = range(self.own(topics)[-1] + 1, self.next_number(topics)) if shares else ()
        return replace(
            self,
            shares=[*self.shares, *shares] if any(self.changes) else [],
            stability=[*self.stability, *stability],
            skipped=sorted({*self.skipped, *passed}),
        )

    def restored(self, number: int) -> Curation:
        """With a dropped topic back, or else without the last edit that made this topic."""
        if number in self.dropped:
            return replace(self, dropped=[topic for topic in self.dropped if topic != number])
        touching = [s for s in self.splits if number in (s["parts"][0], s["new"])]
        if not touching:
            return self._without_added(number)
        split = touching[-1]
        kept, *_ = split["parts"]
        new = split["new"]
        for later in self.splits[self.splits.index(split) + 1 :]:
            if {kept, new} & set(later["parts"]):
                raise InputError(f"A half was split again. Restore topic {later['new']} first.")
        if dropped := {kept, new} & set(self.dropped):
            raise InputError(f"A half was dropped. Restore topic {min(dropped)} first.")
        if new in self.merged_into or self.merged(new) or kept in self.merged_into:
            raise InputError("A half has been merged since. Only a reset of all edits undoes that.")
        return replace(
            self,
            splits=[other for other in self.splits if other != split],
            names=_without(self.names, [new]),
            labels=_without(self.labels, [new]),
            merged_names=_without(self.merged_names, [kept, new]),
            moves=self._moves_without(new, kept),
        )

    def _without_added(self, number: int) -> Curation:
        if all(added["new"] != number for added in self.added):
            raise InputError(
                f"Topic {number!r} was neither dropped nor split, nor added. Nothing is undone."
            )
        if number in self.merged_into or self.merged(number):
            raise InputError(f"Topic {number} has been merged since. Undo that first, or reset.")
        return replace(
            self,
            added=[added for added in self.added if added["new"] != number],
            names=_without(self.names, [number]),
            labels=_without(self.labels, [number]),
            merged_names=_without(self.merged_names, [number]),
            moves=self._moves_without(number, None),
        )

    def _moves_without(self, gone: int, instead: int | None) -> list[Move]:
        """Where a part is gone, its texts go to the one `instead`, or else back."""
        moves = []
        for move in (move.copy() for move in self.moves):
            if move["source"] == gone:
                move["source"] = instead
            if move["to"] == gone:
                if instead is None:
                    continue
                move["to"] = instead
            moves.append(move)
        return moves

    def applied(self, topics: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
        """The topics with their names, labels and members."""
        found = laid_over(topics, [self.name_of(topic["topic"]) for topic in topics], self.labels)
        for topic in found:
            number = topic["topic"]
            if self.stability:
                topic["stability"] = self._stability(number)
            if self.keywords:
                members = (
                    self.keywords.get(member, {}) for member in (number, *self.merged(number))
                )
                topic["keywords"] = [word for given in members for word in given.get("words", ())]
            if self.merged_into:
                topic["merged"] = self.merged(number)
            if self.splits:
                origins = (s["parts"][0] for s in self.splits if s["new"] == number)
                topic["split_from"] = next(origins, None)
            if self.added:
                topic["added"] = any(added["new"] == number for added in self.added)
        return found

    def kept_parents(self, parents: Sequence[int | None]) -> list[int | None]:
        """Each of a model's topics goes under its nearest ancestor that was not dropped."""

        def kept(parent: int | None) -> int | None:
            if parent is None:
                return None
            into = self.merged_into.get(parent, parent)
            return kept(parents[parent]) if into in self.dropped else into

        return list(map(kept, parents))

    def label(self, number: int) -> str | None:
        return self.labels.get(number, self.name_of(number).get("label"))

    def _stability(self, number: int) -> float:
        """A half is no steadier than the topic that it came from, or than the split."""
        found = dict(zip(self.own(len(self.stability)), self.stability, strict=True))
        found |= {added["new"]: added["stability"] for added in self.added}
        for split in self.splits:
            kept, new = split["stability"] or (1, 1)
            found[split["new"]] = min(found[split["parts"][0]], new)
            found |= {part: min(found[part], kept) for part in split["parts"]}
        if not (others := self.merged(number)):
            return float(found[number])
        members, shares = [number, *others], self.part_shares()
        weights = [shares[member] + 1e-9 for member in members]
        return float(np.average([found[member] for member in members], weights=weights))

    def name_of(self, number: int) -> Name:
        """Until it is named again, a merged topic goes by its largest member that has a name.

        That member's description is not true of the whole, and goes.
        """
        members = [number, *self.merged(number)]
        if len(members) > 1:
            members.sort(key=self.part_shares().__getitem__, reverse=True)
        names = [self.names[topic] for topic in members if topic in self.names]
        names.sort(key=lambda name: name.get("label") is None)
        name = names[0] if names else {}
        if len(members) > 1 and "description" in name:
            name = name | {"description": None}
        return self.merged_names.get(number, name)

    def save(self, folder: Path) -> None:
        write_json(asdict(self) | {"state": self.state}, folder / layout.CURATION)

    @classmethod
    def load(cls, folder: Path) -> Curation:
        with reading(history.latest(folder) / layout.CURATION) as path:
            values = migrate.read(path)
            values.pop("state", None)
            for name in (n for n in values if isinstance(values[n], dict) and n != "report"):
                values[name] = {int(topic): value for topic, value in values[name].items()}
            return cls(**values)


def _without(by_topic: dict[int, Any], numbers: list[int]) -> dict[int, Any]:
    return {topic: value for topic, value in by_topic.items() if topic not in numbers}
