"""Which kernel is the fastest for a piece of work."""

from __future__ import annotations

import torch
from torch import Tensor

from topicpiece.kernels import threads
from topicpiece.kernels.decoder import BOUNDED_BATCH, Kernel
from topicpiece.kernels.mixing import Mixer
from topicpiece.support.devices import runs_triton

_LEAST_LOGITS = 1 << 16  # a smaller step would never win back the time to load numba
_MOST_LOGITS = 1 << 26  # the fused kernel keeps a batch's exponentials


def cpu_kernel(documents: int, tokens: int, dtype: torch.dtype) -> Kernel:
    """Our fused one where it can run, unless torch has matrix units for the products."""
    has = torch.cpu.get_capabilities()
    vectors = has.get("avx512_bf16") and not has.get("amx_bf16")
    suits = vectors if dtype == torch.bfloat16 else has.get("avx2")
    sized = documents <= BOUNDED_BATCH and _LEAST_LOGITS <= documents * tokens <= _MOST_LOGITS
    if not (suits and sized and threads.SHARED):
        return Kernel(dtype=dtype)
    from topicpiece.kernels.cpu_decoder import CpuKernel

    return CpuKernel(dtype=dtype)


def mixer(token_topic: Tensor, background: Tensor | None = None, kernel: str = "torch") -> Mixer:
    """The fastest for these topics. `kernel` is the run's choice, followed where it can run."""
    token_topic = token_topic.detach()
    if kernel == "triton" and runs_triton(token_topic.device, token_topic.shape[1]):
        from topicpiece.kernels.triton_mixing import TritonMixer

        return TritonMixer(token_topic, background)
    if token_topic.is_cpu and token_topic.dtype == torch.float32:
        from topicpiece.kernels.cpu_mixing import CpuMixer

        return CpuMixer(token_topic, background)
    return Mixer(token_topic, background)
