"""Where the tensors go."""

from __future__ import annotations

import torch

from topicpiece.errors import InputError
from topicpiece.settings import TrainerSettings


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


def device_name(device: torch.device) -> str:
    return f"cuda ({torch.cuda.get_device_name(device)})" if device.type == "cuda" else "cpu"
