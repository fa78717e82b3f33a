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


def has_fast_bfloat16(device: torch.device) -> bool:
    """Whether the hardware multiplies bfloat16 itself. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    capabilities = torch.cpu.get_capabilities()
    return bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))
