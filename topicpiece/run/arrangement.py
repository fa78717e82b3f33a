"""How the topics that a user sees are made of a model's own: by the user's edits.

A topic keeps its number through every change. Topics that are merged go by the lowest of theirs.
The model's own topics, the added ones and the new half of each split are the parts, and a topic is
a sum of parts. An added topic takes alike from all others, so it can be made before any split.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypedDict

import numpy as np

from topicpiece.run.moves import Move
from topicpiece.support.errors import InputError


class Split(TypedDict):
    parts: list[int]  # of the topic when it was split, with its own number first
    new: int  # the number of the smaller half
    fraction: float  # of the topic's share, which that half took
    stability: list[float]  # of the two halves, given the topic


class Added(TypedDict):
    new: int  # its number
    words: list[str]  # as the user gave them
    rows: list[int]  # of the texts that the user chose
    fraction: float  # of the corpus, which it took
    stability: float


@dataclass(frozen=True, kw_only=True)
class Arrangement:
    """`topics` is always the number of the model's own."""

    merged_into: dict[int, int] = field(default_factory=dict)
    splits: list[Split] = field(default_factory=list)  # in order
    added: list[Added] = field(default_factory=list)  # in order
    moves: list[Move] = field(default_factory=list)  # in order
    dropped: list[int] = field(default_factory=list)
    shares: list[float] = field(default_factory=list)  # of the model's own; they weigh the parts
    skipped: list[int] = field(default_factory=list)  # by an update, since edits had these numbers

    @property
    def changes(self) -> tuple[Any, ...]:
        return self.merged_into, self.splits, self.dropped, self.added, self.moves

    @property
    def made(self) -> list[Added | Split]:
        """The edits that made a part."""
        return [*self.added, *self.splits]

    @property
    def placed(self) -> list[Any]:
        """What a digest takes of the added topics and the moves. Without any it is empty."""
        added = [(each["new"], each["words"], each["rows"]) for each in self.added]
        return [*added, *((move["rows"], move["to"]) for move in self.moves)]

    def own(self, topics: int) -> list[int]:
        return [n for n in range(topics + len(self.skipped)) if n not in self.skipped]

    def parts(self, topics: int) -> list[int]:
        return [*self.own(topics), *(edit["new"] for edit in self.made)]

    def numbers(self, topics: int) -> list[int]:
        """The numbers of the topics that remain."""
        return sorted(set(self.parts(topics)) - {*self.merged_into, *self.dropped})

    def next_number(self, topics: int) -> int:
        return max([*self.parts(topics), *self.skipped]) + 1

    def merged(self, number: int) -> list[int]:
        return sorted(topic for topic, into in self.merged_into.items() if into == number)

    def place(self, number: int) -> int | None:
        """Its place among the model's own topics, or that of the one that it was split from.

        An added topic has none.
        """
        for split in reversed(self.splits):
            number = split["parts"][0] if number == split["new"] else number
        if any(added["new"] == number for added in self.added):
            return None
        return number - sum(skipped < number for skipped in self.skipped)

    def arranged(self, values: np.ndarray, fractions: Sequence[Any]) -> np.ndarray:
        """From a column for each of the model's topics to one for each that remains.

        `fractions` has, for each edit that `made` a part, its fraction of each row. If topics are
        dropped, a last column has their sum.
        """
        columns = self._columns(values.shape[1])
        values = self._divided(values, fractions)
        targets = list(columns.values())
        firsts = np.unique(targets, return_index=True)[1]
        found = values.take(firsts, axis=1)
        for part in np.setdiff1d(np.arange(len(targets)), firsts):
            found[:, targets[part]] += values[:, part]
        return found

    def destinations(self, topics: int) -> tuple[np.ndarray, np.ndarray]:
        """The moved rows in order, and for each its topic's column in `arranged`."""
        columns = self._columns(topics)
        moved = {row: columns[move["to"]] for move in self.moves for row in move["rows"]}
        pairs = np.array(sorted(moved.items()), np.int64).reshape(-1, 2)
        return pairs[:, 0], pairs[:, 1]

    def part_shares(self) -> dict[int, float]:
        shares = self._divided(np.array([self.shares]), [edit["fraction"] for edit in self.made])
        return dict(zip(self.parts(len(self.shares)), shares[0].tolist(), strict=True))

    def _columns(self, topics: int) -> dict[int, int]:
        """Each part's in `arranged`."""
        places = {number: place for place, number in enumerate(self.numbers(topics))}
        return {p: places.get(self.merged_into.get(p, p), len(places)) for p in self.parts(topics)}

    def _divided(self, values: np.ndarray, fractions: Sequence[Any]) -> np.ndarray:
        if not self.made:
            return values
        parts = self.parts(values.shape[1])
        values = np.pad(values, ((0, 0), (0, len(self.made))))
        for added, given in zip(self.added, fractions, strict=False):
            rows = np.flatnonzero(fraction := np.reshape(given, -1))
            taken = values[rows].sum(1) * fraction[rows]
            values[rows] *= 1 - fraction[rows, None]
            values[rows, parts.index(added["new"])] = taken
            values[np.isnan(values[:, 0])] = np.nan
        for split, fraction in zip(self.splits, fractions[len(self.added) :], strict=True):
            columns = [parts.index(part) for part in split["parts"]]
            values[:, parts.index(split["new"])] = values[:, columns].sum(1) * fraction
            values[:, columns] *= 1 - np.reshape(fraction, (-1, 1))
        return values

    def check(self, wanted: Iterable[Any], topics: int) -> None:
        numbers = self.numbers(topics)
        for number in wanted:
            if number not in numbers:
                raise no_topic(number, numbers, self.merged_into, self.dropped)


def no_topic(
    number: Any, numbers: list[int], merged_into: dict[int, int], dropped: Sequence[int]
) -> InputError:
    cause = f"they run from {numbers[0]} to {numbers[-1]}"
    if number in dropped:
        cause = "it was dropped"
    elif number in list(merged_into):
        cause = f"it was merged into {merged_into[number]}"
    return InputError(f"There is no topic {number!r}: {cause}.")
