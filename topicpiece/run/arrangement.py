"""How the topics that a user sees are made of a model's own: by splits, merges and drops.

A topic keeps its number through every change. Topics that are merged go by the lowest of theirs.
The model's own topics and the new half of each split are the parts, and a topic is a sum of parts.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypedDict

import numpy as np
from scipy import sparse

from topicpiece.support.errors import InputError


class Split(TypedDict):
    parts: list[int]  # of the topic when it was split, with its own number first
    new: int  # the number of the smaller half
    fraction: float  # of the topic's share, which that half took
    stability: list[float]  # of the two halves, given the topic


@dataclass(frozen=True, kw_only=True)
class Arrangement:
    """`topics` is always the number of the model's own."""

    merged_into: dict[int, int] = field(default_factory=dict)
    splits: list[Split] = field(default_factory=list)  # in order
    dropped: list[int] = field(default_factory=list)
    shares: list[float] = field(default_factory=list)  # of the model's own; they weigh the parts
    skipped: list[int] = field(default_factory=list)  # by an update, since halves had these numbers

    @property
    def changes(self) -> tuple[Any, ...]:
        return self.merged_into, self.splits, self.dropped

    def own(self, topics: int) -> list[int]:
        return [n for n in range(topics + len(self.skipped)) if n not in self.skipped]

    def parts(self, topics: int) -> list[int]:
        return [*self.own(topics), *(split["new"] for split in self.splits)]

    def numbers(self, topics: int) -> list[int]:
        """The numbers of the topics that remain."""
        return sorted(set(self.parts(topics)) - {*self.merged_into, *self.dropped})

    def next_number(self, topics: int) -> int:
        return max([*self.parts(topics), *self.skipped]) + 1

    def merged(self, number: int) -> list[int]:
        return sorted(topic for topic, into in self.merged_into.items() if into == number)

    def place(self, number: int) -> int:
        """Its place among the model's own topics, or that of the one that it was split from."""
        for split in reversed(self.splits):
            number = split["parts"][0] if number == split["new"] else number
        return number - sum(skipped < number for skipped in self.skipped)

    def arranged(self, values: np.ndarray, fractions: Sequence[Any]) -> np.ndarray:
        """From a column for each of the model's topics to one for each that remains.

        `fractions` has, for each split, the new half's part of each row. If topics are dropped,
        a last column has their sum.
        """
        numbers = self.numbers(values.shape[1])
        parts = self.parts(values.shape[1])
        values = self._divided(values, fractions)
        places = {number: place for place, number in enumerate(numbers)}
        columns = [places.get(self.merged_into.get(part, part), len(numbers)) for part in parts]
        ones = np.ones(len(parts), np.float32)
        return values @ sparse.csr_array((ones, (np.arange(len(parts)), columns)))

    def part_shares(self) -> dict[int, float]:
        shares = self._divided(np.array([self.shares]), [s["fraction"] for s in self.splits])
        return dict(zip(self.parts(len(self.shares)), shares[0].tolist(), strict=True))

    def _divided(self, values: np.ndarray, fractions: Sequence[Any]) -> np.ndarray:
        parts = self.parts(values.shape[1])
        values = np.pad(values, ((0, 0), (0, len(self.splits))))
        for split, fraction in zip(self.splits, fractions, strict=True):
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
