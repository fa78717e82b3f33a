"""Which of a fit's processes this one is, by its launcher's variables, and so which device."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace

import torch

from topicpiece.settings import AUTO, Settings, TrainerSettings
from topicpiece.support.devices import CPU, card_fault, choose_device, runs_triton
from topicpiece.support.errors import InputError
from topicpiece.support.spelling import spelled


@dataclass(frozen=True)
class Place:
    node: int = 0
    local: int = 0  # among the node's processes
    address: str = ""  # where they meet; none if one command starts them all
    port: int = 0
    starts_others: bool = True  # of its node, since no launcher has


def place_of(trainer: TrainerSettings) -> Place:
    """A fit on one device never joins others, so `srun -n 4` of such fits gives four runs."""
    if trainer.processes == 1:
        return Place()
    if sizes := _torchrun_sizes():
        if sizes != (trainer.devices, trainer.nodes):
            raise InputError(
                f"torchrun started {sizes[0]} processes on each of {sizes[1]} nodes. Give the same "
                f"numbers as {spelled('trainer.devices')} and {spelled('trainer.nodes')}."
            )
        return Place(_number("GROUP_RANK"), _number("LOCAL_RANK"), *_meeting(), False)
    step = _number("SLURM_STEP_NUM_TASKS"), _number("SLURM_STEP_NUM_NODES")
    if step == (trainer.processes, trainer.nodes) and trainer.devices > 1:
        if (local := _number("SLURM_LOCALID")) >= trainer.devices:
            raise InputError(f"Give srun --ntasks-per-node={trainer.devices}, a task a device.")
        return Place(_number("SLURM_NODEID"), local, *_slurm_meeting(), False)
    if trainer.nodes == 1:
        return Place()
    if step == (trainer.nodes, trainer.nodes) and "NODE_RANK" not in os.environ:
        return Place(_number("SLURM_NODEID"), 0, *_slurm_meeting())
    place = Place(_number("NODE_RANK"), 0, *_meeting())
    if not (place.address and place.port > 0 and 0 <= place.node < trainer.nodes):
        raise InputError(
            f"On each of {trainer.nodes} nodes, set NODE_RANK (from 0), and MASTER_ADDR and "
            "MASTER_PORT (node 0's address and a free port there). Or use torchrun, or srun with "
            "a task for each node or for each device."
        )
    return place


def is_first(settings: Settings) -> bool:
    """Whether this command writes the run and prints its results."""
    place = place_of(settings.trainer)
    return place.node == place.local == 0


def as_launched(settings: Settings) -> Settings:
    """For a command, whose copies under torchrun can only be meant as one fit."""
    if settings.trainer.processes > 1 or not (sizes := _torchrun_sizes()):
        return settings
    return replace(settings, trainer=replace(settings.trainer, devices=sizes[0], nodes=sizes[1]))


def _torchrun_sizes() -> tuple[int, int] | None:
    """Processes a node, and nodes."""
    if "TORCHELASTIC_RUN_ID" not in os.environ or _number("WORLD_SIZE") < 2:
        return None
    devices, nodes = _number("LOCAL_WORLD_SIZE"), _number("GROUP_WORLD_SIZE")
    if devices * nodes != _number("WORLD_SIZE"):
        raise InputError("Give torchrun the same --nproc-per-node on every node.")
    return devices, nodes


def _meeting() -> tuple[str, int]:
    return os.environ.get("MASTER_ADDR", ""), _number("MASTER_PORT")


def _slurm_meeting() -> tuple[str, int]:
    from lightning_fabric.plugins.environments import SLURMEnvironment  # slow to import

    address, port = _meeting()
    first = SLURMEnvironment.resolve_root_node_address(os.environ["SLURM_STEP_NODELIST"])
    # Lightning's port goes by the job alone, whose steps may run side by side.
    usual = 15_000 + (101 * _number("SLURM_JOB_ID") + _number("SLURM_STEP_ID")) % 15_000
    return address or first, port if port > 0 else usual


def _number(name: str) -> int:
    value = os.environ.get(name, "")
    return int(value) if value.isdecimal() else -1


def training_device(settings: Settings, wants_gpu: bool) -> torch.device:
    """This process's device, once the hardware is known to suit the settings."""
    trainer = settings.trainer
    device = choose_device(trainer.device) if wants_gpu else CPU
    place = place_of(trainer)
    if device.type == "cuda" and trainer.processes > 1:
        found = torch.cuda.device_count()
        # A scheduler may show each task only its own card.
        cards = 1 if found == 1 and not place.starts_others else trainer.devices
        if cards > found:
            raise InputError(f"{trainer.devices} GPUs were asked for, but torch finds {found}.")
        if fault := next(filter(None, map(card_fault, range(cards))), ""):
            raise InputError(f"{fault} Name the other cards in CUDA_VISIBLE_DEVICES.")
        device = torch.device("cuda", place.local % cards)
    topics = 0 if settings.model.topics == AUTO else settings.model.topics
    if trainer.kernel == "triton" and not runs_triton(device, topics):
        raise InputError(
            "The Triton kernel needs a GPU, the triton package and at most 512 topics. "
            f"Use {spelled('trainer.kernel', 'torch')}."
        )
    return device
