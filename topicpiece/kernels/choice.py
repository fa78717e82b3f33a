"""Which of the decoder's kernels is the fastest on this processor."""

from __future__ import annotations

import torch

from topicpiece.kernels import threads
from topicpiece.kernels.decoder import BOUNDED_BATCH, Kernel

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
