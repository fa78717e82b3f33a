"""The processes of a run on several devices.

The user starts one command a node. It prepares the data and is the node's first process; it starts
one more for each further device, for the training alone. So a sweep, a failed check or a finished
run never leaves a second copy of the command out of step with the first.
"""

from __future__ import annotations

import multiprocessing
import os
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar
from unittest.mock import patch

import torch
import torch.distributed
from lightning_fabric.plugins.environments.lightning import find_free_network_port
from pytorch_lightning.plugins.environments import LightningEnvironment

from topicpiece.devices import GpuMemoryError, node_rank
from topicpiece.errors import InputError
from topicpiece.settings import TrainerSettings
from topicpiece.training.job import Job

T = TypeVar("T")


class Place(LightningEnvironment):
    """Tells Lightning which process this is, whatever scheduler's variables are set."""

    def __init__(self, node: int = 0, local: int = 0, address: str = "", port: int = 0) -> None:
        super().__init__()
        self._node, self._local, self._address, self._port = node, local, address, port

    @property
    def creates_processes_externally(self) -> bool:
        return True

    @property
    def main_address(self) -> str:
        return self._address

    @property
    def main_port(self) -> int:
        return self._port

    @property
    def is_first(self) -> bool:
        return self._node == self._local == 0

    def node_rank(self) -> int:
        return self._node

    def local_rank(self) -> int:
        return self._local


def on_every_device(
    work: Callable[[Job, Place], T], job: Job, trainer: TrainerSettings, device: torch.device
) -> T:
    """Call `work(job, place)` once for each of this node's devices, and give the first's result."""
    if trainer.processes == 1:
        return work(job, Place())
    if trainer.nodes > 1:
        meeting = os.environ["MASTER_ADDR"], int(os.environ["MASTER_PORT"])
    else:
        meeting = "127.0.0.1", find_free_network_port()
    places = [Place(node_rank(trainer), local, *meeting) for local in range(trainer.devices)]
    context = multiprocessing.get_context("spawn")
    with TemporaryDirectory() as folder:
        # Passed as an argument, the weights would move to memory that all the processes share.
        parcel = Path(folder) / "job"
        with parcel.open("wb") as file:
            try:
                pickle.dump((work, replace(job, scorer=None), trainer, device), file, protocol=5)
            except (pickle.PicklingError, AttributeError, TypeError) as error:
                raise InputError(
                    "Several devices need a model, callbacks and loggers that can be pickled. "
                    f"Define their classes at the top of a module. ({error})"
                ) from error
        workers = [context.Process(target=_worker, args=(parcel, place)) for place in places[1:]]
        for worker in workers:
            worker.start()
        try:
            with _joined(places[0], trainer, device):
                try:
                    return work(job, places[0])
                except BaseException:
                    for worker in workers:  # before they report the lost connection
                        worker.kill()
                    raise
        finally:
            for worker in workers:
                worker.join(timeout=60)
                worker.kill()


def gathered(value: Any) -> list[Any]:
    """Every process's value, in order, in every process."""
    values = [None] * torch.distributed.get_world_size()
    torch.distributed.all_gather_object(values, value)
    return values


def _worker(parcel: Path, place: Place) -> None:
    with parcel.open("rb") as file:
        work, job, trainer, device = pickle.load(file)
    try:
        with _joined(place, trainer, device):
            work(job, place)
    except GpuMemoryError as error:  # of this process's card alone
        sys.exit(f"error: on GPU {place.local_rank()}: {error}")
    except (InputError, KeyboardInterrupt):
        pass  # the first process meets the same, and tells the user


@contextmanager
def _joined(place: Place, trainer: TrainerSettings, device: torch.device) -> Iterator[None]:
    threads = torch.get_num_threads()
    if device.type == "cuda":
        torch.cuda.set_device(place.local_rank())
    torch.distributed.init_process_group(
        "nccl" if device.type == "cuda" else "gloo",
        f"tcp://{place.main_address}:{place.main_port}",
        rank=place.node_rank() * trainer.devices + place.local_rank(),
        world_size=trainer.processes,
    )
    torch.set_num_threads(max(1, threads // trainer.devices))
    try:
        with patch.dict(os.environ):  # Lightning sets OMP_NUM_THREADS, which later children heed
            yield
    finally:
        torch.set_num_threads(threads)
        torch.distributed.destroy_process_group()
