"""What Lightning must know of a fit's processes, which have met before it comes in."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from pytorch_lightning.plugins.environments import LightningEnvironment
from pytorch_lightning.utilities import rank_zero_only

from topicpiece.distributed.group import Group
from topicpiece.support import patching
from topicpiece.training import checkpoints
from topicpiece.training.job import Job


class Ranks(LightningEnvironment):
    """Each process is a node with one device, since a scheduler may show it no other card.

    Left to itself, Lightning would take any tasks of Slurm's for one job.
    """

    def __init__(self, group: Group) -> None:
        super().__init__()
        self._group = group

    @property
    def creates_processes_externally(self) -> bool:
        return True

    def node_rank(self) -> int:
        return self._group.rank

    def local_rank(self) -> int:
        return 0

    def teardown(self) -> None:
        """The launcher's variables stay, for the next job of a sweep."""


@contextmanager
def ranked(job: Job) -> Iterator[Job]:
    """The job, with copies of the first process's checkpoints in the others: no disk is shared."""
    group, names = job.group, (checkpoints.BEST, checkpoints.LAST)
    # Lightning takes this from a scheduler's variables on import, and silences loggers by it.
    with patching.attribute(rank_zero_only, "rank", group.rank):
        if group.size == 1:
            yield job
            return
        found = [name for name in names if job.folder and (job.folder / name).exists()]
        stored = group.broadcast(job.folder and {n: (job.folder / n).read_bytes() for n in found})
        # Without this, Lightning would take all the cores.
        threads = patching.variable("OMP_NUM_THREADS", str(torch.get_num_threads()))
        with TemporaryDirectory() as folder, threads:
            if isinstance(stored, dict) and not group.is_first:
                job = replace(job, folder=Path(folder))
                for name, content in stored.items():
                    Path(folder, name).parent.mkdir(exist_ok=True)
                    Path(folder, name).write_bytes(content)
            del stored
            yield job
