"""The processes of a fit, and what they send each other."""

from __future__ import annotations

import pickle
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from typing import Any, TypeVar

import numpy as np
import torch
import torch.distributed as dist
from torch import Tensor

from topicpiece.support import mapped
from topicpiece.support.errors import InputError

T = TypeVar("T")

_CPU = torch.device("cpu")


@dataclass(frozen=True)
class Group:
    """All its processes must make the same calls in the same order. Alone, none sends anything."""

    rank: int = 0
    size: int = 1

    @property
    def is_first(self) -> bool:
        return self.rank == 0

    def of_first(self, value: T) -> T:
        """The first process's value, in every process. Its tensors must be on the CPU."""
        if self.size == 1:
            return value
        with _pickling():
            held = [pickle.dumps(value, protocol=5) if self.is_first else b""]
        dist.broadcast_object_list(held, 0, device=_CPU)
        with _pickling():
            return value if self.is_first else pickle.loads(held[0])

    def gathered(self, value: T) -> list[T]:
        """Every process's value, in order, in every process."""
        values = [value] * self.size
        if self.size > 1:
            dist.all_gather_object(values, value)
        return values

    def summed(self, values: Tensor) -> Tensor:
        """In place."""
        if self.size > 1:
            dist.all_reduce(values)
        return values

    def at_first(self, value: T) -> list[T]:
        """Every process's value, in order. The others get an empty list."""
        if not self.is_first:
            _send(value, 0)
            return []
        return [value, *map(_received, range(1, self.size))]

    def dealt(self, rounds: Iterable[Sequence[T | None]], among: range) -> Iterator[T]:
        """This process's blocks. The first `among` them has the rounds: one each, or None."""
        if self.rank != among[0]:
            yield from _stream(among[0])
            return
        for own, *blocks in rounds:
            for rank, block in zip(among[1:], blocks, strict=True):
                if block is not None:
                    _send(block, rank)
            if own is not None:
                yield own
        for rank in among[1:]:
            _send(None, rank)

    def collected(self, blocks: Iterable[T]) -> Iterator[T]:
        """For the first process, everyone's in order. The others must go through it too."""
        if self.is_first:
            yield from chain(blocks, *map(_stream, range(1, self.size)))
            return
        for block in chain(blocks, [None]):
            _send(block, 0)

    def whole(self, part: np.ndarray) -> np.ndarray:
        """For the first process, the rows of all the parts. The others get no rows."""
        return mapped.joined(self.collected(mapped.blocks_of(part)), part.dtype, part.shape[1:])


ALONE = Group()


def _send(value: Any, rank: int) -> None:
    dist.send_object_list([value], rank, device=_CPU)


def _received(rank: int) -> Any:
    dist.recv_object_list(held := [None], rank, device=_CPU)
    return held[0]


def _stream(rank: int) -> Iterator[Any]:
    while (block := _received(rank)) is not None:
        yield block


@contextmanager
def _pickling() -> Iterator[None]:
    try:
        yield
    except (pickle.PickleError, AttributeError, TypeError, ImportError) as error:
        raise InputError(
            "Several devices need a model, callbacks and loggers that can be pickled. "
            f"Define their classes at the top of a module. ({error})"
        ) from error
