"""Where the tensors go."""

from __future__ import annotations

import os
from importlib.util import find_spec

import torch

from topicpiece.errors import InputError
from topicpiece.settings import Settings, TrainerSettings


def choose_device(name: str) -> torch.device:
    TrainerSettings(device=name)  # checks the name
    if name == "cuda" and not torch.cuda.is_available():
        raise InputError(
            "CUDA was asked for, but torch finds no GPU. Use --device cpu, or install a CUDA "
            "build of torch."
        )
    if name == "cpu" or not torch.cuda.is_available():
        return torch.device("cpu")
    return torch.device("cuda", torch.cuda.current_device())


def training_device(settings: Settings) -> torch.device:
    """The first device to train on, once the hardware is known to suit the settings."""
    trainer = settings.trainer
    device = choose_device(trainer.device)
    if settings.model.is_gibbs and trainer.processes > 1:
        raise InputError(
            f"{settings.model.name} samples on one machine's CPU. Use --workers in place of "
            "--devices and --nodes."
        )
    node_rank(trainer)
    if device.type == "cuda" and trainer.devices > (found := torch.cuda.device_count()):
        raise InputError(f"{trainer.devices} GPUs were asked for, but torch finds {found}.")
    if trainer.kernel == "triton" and not (
        device.type == "cuda" and find_spec("triton") and settings.model.topics <= 512
    ):
        raise InputError(
            "The Triton kernel needs a GPU, the triton package and at most 512 topics. "
            "Use --kernel torch."
        )
    return device


def node_rank(trainer: TrainerSettings) -> int:
    """This machine's number among those that train together. Only number 0 writes."""
    if trainer.nodes == 1:
        return 0
    rank = os.environ.get("NODE_RANK", "")
    meeting = os.environ.get("MASTER_ADDR") and os.environ.get("MASTER_PORT", "").isdecimal()
    if not (meeting and rank.isdecimal() and int(rank) < trainer.nodes):
        raise InputError(
            f"On each of {trainer.nodes} nodes, set NODE_RANK (from 0), and MASTER_ADDR and "
            "MASTER_PORT (node 0's address and a free port there)."
        )
    return int(rank)


def device_name(device: torch.device) -> str:
    return f"cuda ({torch.cuda.get_device_name(device)})" if device.type == "cuda" else "cpu"


def has_fast_bfloat16(device: torch.device) -> bool:
    """Whether the hardware multiplies bfloat16 itself. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    capabilities = torch.cpu.get_capabilities()
    return bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))
