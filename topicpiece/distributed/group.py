"""The processes of a fit, and what they send each other. One process is a group of one."""

from __future__ import annotations

import pickle
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, TypeVar

import pyarrow as pa
import torch
import torch.distributed as dist
from torch import Tensor

from topicpiece.settings import differences
from topicpiece.support.devices import CPU, threads
from topicpiece.support.errors import InputError
from topicpiece.support.spelling import spelled

T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True)
class Group:
    """All its processes must make the same calls in the same order. Alone, none sends anything."""

    rank: int = 0
    size: int = 1
    cores: int | None = None  # that the first may use while the others wait

    @property
    def is_first(self) -> bool:
        return self.rank == 0

    def on_first(self, work: Callable[[], T]) -> T | None:
        """Do the work in the first process alone. The others wait, and get None.

        A user's mistake is raised in all of them.
        """
        result, mistake = None, None
        try:
            if self.is_first:
                with threads(self.cores):
                    result = work()
        except (InputError, OSError) as error:
            mistake = error
        if mistake := self.broadcast(mistake):
            raise mistake
        return result

    def from_first(self, work: Callable[[], T]) -> T:
        """The same, but all get the result."""
        result: Any = self.broadcast(self.on_first(work))
        return result

    def broadcast(self, value: T) -> T:
        """The first process's value, in every process. Its tensors must be on the CPU."""
        held = [value]
        if self.size > 1:
            dist.broadcast_object_list(held, 0, device=CPU)
        return value if self.is_first else held[0]

    def gathered(self, value: T) -> list[T]:
        """Every process's value, in order, in every process."""
        values = [value] * self.size
        if self.size > 1:
            dist.all_gather_object(values, value)
        return values

    def before(self, count: int) -> int:
        """The sum of the counts of the processes before this one."""
        return sum(self.gathered(count)[: self.rank])

    def require_same(self, work: Mapping[str, Any]) -> None:
        """`work` has settings by their keys, or a digest of the input as `settings.DATA`."""
        first, *others = self.gathered(work)
        if differing := sorted({name for other in others for name in differences(first, other)}):
            raise InputError(
                f"The processes differ in {', '.join(differing)}. Give all one command. If tasks "
                f"of srun are separate fits, each with {spelled('trainer.devices')}, unset "
                "SLURM_STEP_NUM_TASKS in them."
            )

    def summed(self, values: Tensor) -> Tensor:
        """The sum over the processes, in place."""
        if self.size > 1:
            dist.all_reduce(values)
        return values

    def dealt(self, rounds: Iterable[Sequence[T | None]]) -> Iterator[T]:
        """This process's blocks. Only the first reads `rounds`, which have one each, or None."""
        if not self.is_first:
            yield from _stream(0)
            return
        for own, *blocks in rounds:
            for rank, block in enumerate(blocks, 1):
                if block is not None:
                    _send(block, rank)
            if own is not None:
                yield own
        for rank in range(1, self.size):
            _send(None, rank)

    def collected(self, blocks: Iterable[T]) -> Iterator[T]:
        """For the first process, everyone's in order. The others get none, but must iterate."""
        if self.is_first:
            yield from chain(blocks, *map(_stream, range(1, self.size)))
            return
        for block in chain(blocks, [None]):
            _send(block, 0)

    def in_turns(self, work: Callable[[T], R], tasks: Iterator[T], count: int) -> list[R]:
        """The processes take the `count` tasks in turn. Only the first reads `tasks`, and only it
        gets the results, in their order."""
        numbered = enumerate(tasks)
        rounds = iter(lambda: list(islice(numbered, self.size)), [])
        # Those that have a task also take the cores of those that have none.
        with threads(self.cores and max(self.cores // count, torch.get_num_threads())):
            own = [(number, work(task)) for number, task in self.dealt(rounds)]
        results = dict(self.collected(own))
        return [results[number] for number in sorted(results)]


ALONE = Group()


def _send(value: Any, rank: int) -> None:
    """Arrays and tables go beside the pickle as they are. Inside it they would be copied often."""
    buffers: list[pickle.PickleBuffer] = []
    pickled = pickle.dumps(_Table.of(value), 5, buffer_callback=buffers.append)
    contents = [buffer.raw() for buffer in buffers]
    dist.send_object_list([(pickled, [*map(len, contents)])], rank, device=CPU)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # that it is read-only
        for content in filter(len, contents):
            dist.send(torch.frombuffer(content, dtype=torch.uint8), rank)


def _stream(rank: int) -> Iterator[Any]:
    while True:
        header: list[Any] = [None]
        dist.recv_object_list(header, rank, device=CPU)
        pickled, sizes = header[0]
        contents = [torch.empty(size, dtype=torch.uint8) for size in sizes]
        for content in filter(len, contents):
            dist.recv(content, rank)
        if (value := pickle.loads(pickled, buffers=[c.numpy() for c in contents])) is None:
            return
        yield value.opened() if isinstance(value, _Table) else value


@dataclass(frozen=True)
class _Table:
    """In Arrow's stream format. A slice itself would be pickled with all that it was cut from."""

    content: pa.Buffer

    @classmethod
    def of(cls, value: Any) -> Any:
        if not isinstance(value, pa.Table):
            return value
        with pa.ipc.new_stream(written := pa.BufferOutputStream(), value.schema) as writer:
            writer.write_table(value)
        return cls(written.getvalue())

    def opened(self) -> pa.Table:
        return pa.ipc.open_stream(self.content).read_all()
