"""Where the tensors go, and what the user is told when a card cannot take them."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

import torch

from topicpiece.support.errors import InputError, TopicWarning
from topicpiece.support.spelling import spelled

CPU = torch.device("cpu")
# Only torch's own allocator raises OutOfMemoryError. The driver and the libraries say it so.
_NO_MEMORY = re.compile(r"(?i:cuda).*out of memory|_STATUS_ALLOC_FAILED")


class GpuMemoryError(InputError, torch.OutOfMemoryError):
    """Programs that catch torch's error catch this one too."""


def choose_device(name: str) -> torch.device:
    """The current card or, if this torch cannot use it, the first that it can."""
    if name not in ("auto", "cpu", "cuda"):
        raise InputError(
            f"Unknown {spelled('trainer.device')} {name!r}. Choose from auto, cpu, cuda."
        )
    if name == "cuda" and not torch.cuda.is_available():
        raise InputError(
            f"CUDA was asked for, but torch finds no GPU. Use {spelled('trainer.device', 'cpu')}, "
            "or install a CUDA build of torch."
        )
    if name == "cpu" or not torch.cuda.is_available():
        return CPU
    usable, fault = survey_cards()
    if not usable:
        on_cpu = spelled("trainer.device", "cpu")
        cure = f"Install a build of torch that suits the card and its driver, or use {on_cpu}."
        if name == "cuda":
            raise InputError(f"{fault} {cure}")
        warnings.warn(f"{fault} The CPU is used instead. {cure}", TopicWarning, stacklevel=2)
        return CPU
    if (current := torch.cuda.current_device()) in usable:
        return torch.device("cuda", current)
    warnings.warn(f"{fault} GPU {usable[0]} is used instead.", TopicWarning, stacklevel=2)
    return torch.device("cuda", usable[0])


def survey_cards() -> tuple[list[int], str]:
    """The cards that this torch can use, and what is wrong with the others. No memory is taken."""
    try:
        faults = [card_fault(index) for index in range(torch.cuda.device_count())]
    except RuntimeError as error:  # such as a driver that is too old
        return [], f"torch cannot start CUDA: {str(error).partition('. ')[0].rstrip('.')}."
    usable = [index for index, fault in enumerate(faults) if not fault]
    return usable, " ".join(filter(None, faults))


def card_fault(index: int) -> str:
    """Why this torch cannot use a card, or an empty string.

    Machine code runs on later cards of its own generation, and PTX on all later cards.
    """
    major, minor = torch.cuda.get_device_capability(index)
    built = re.findall(r"(sm|compute)_(\d+)", " ".join(torch.cuda.get_arch_list()))
    if not built or any(
        int(level) <= 10 * major + minor and (kind == "compute" or int(level) // 10 == major)
        for kind, level in built
    ):
        return ""
    return (
        f"torch {torch.__version__} has no kernels for GPU {index} "
        f"({torch.cuda.get_device_name(index)}, compute capability {major}.{minor})."
    )


def runs_triton(device: torch.device, topics: int) -> bool:
    return device.type == "cuda" and topics <= 512 and find_spec("triton") is not None


def device_name(device: torch.device) -> str:
    return f"cuda ({torch.cuda.get_device_name(device)})" if device.type == "cuda" else "cpu"


def has_fast_bfloat16(device: torch.device) -> bool:
    """Whether the hardware multiplies bfloat16 itself. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    capabilities = torch.cpu.get_capabilities()
    return bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))


@contextmanager
def gpu_memory(work: str, cure: str = "") -> Iterator[None]:
    """Explain a GPU that runs out of memory in the block, or in the function that this wraps."""
    try:
        yield
    except RuntimeError as error:
        if isinstance(error, GpuMemoryError) or not is_out_of_memory(error):
            raise
        cause = f"The GPU ran out of memory while {work}. {cure}".strip()
        raise GpuMemoryError(
            f"{cause} If nvidia-smi shows another program on the card, stop it. "
            f"{spelled('trainer.device', 'cpu')} needs no GPU memory."
        ) from error


def is_out_of_memory(error: Exception) -> bool:
    return isinstance(error, torch.OutOfMemoryError) or bool(_NO_MEMORY.search(str(error)))


@contextmanager
def matmul_precision(level: str) -> Iterator[None]:
    """Make float32 products in TF32 (`high`) or in full (`highest`), and then as the caller did.

    torch has an older and a newer switch, and raises when one is read that the other contradicts.
    Lightning reads the older, so this sets both, whichever the caller used.
    """
    backends: Any = torch.backends
    switches = backends.cuda.matmul, backends.mkldnn.matmul
    newer = [switch.fp32_precision for switch in switches]
    for switch in switches:
        switch.fp32_precision = "ieee"  # with which the older can always be read
    older = torch.get_float32_matmul_precision()
    torch.set_float32_matmul_precision(level)
    try:
        yield
    finally:
        torch.set_float32_matmul_precision(older)
        for switch, value in zip(switches, newer, strict=True):
            switch.fp32_precision = value


@contextmanager
def threads(number: int | None) -> Iterator[None]:
    """torch uses this many threads in the block. None leaves it as it is."""
    if number is None:
        yield
        return
    before = torch.get_num_threads()
    torch.set_num_threads(number)
    try:
        yield
    finally:
        torch.set_num_threads(before)
