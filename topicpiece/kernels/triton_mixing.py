"""`Mixer.fitted` as one Triton kernel: a program takes a document through all its steps.

Its shares stay in registers. The sums over documents are left to torch's bag sum, which needs no
atomics, so every run gives the same bits.
"""

from __future__ import annotations

from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

from topicpiece.kernels.mixing import TINY, Mixer
from topicpiece.kernels.sparse import SparseRows


def launch_options(topics: int) -> dict[str, Any]:
    """A tile of BLOCK tokens by WIDTH topics takes at most 32 registers of each thread."""
    width = max(16, triton.next_power_of_2(topics))
    block = min(32, 4096 // width)
    return {"WIDTH": width, "BLOCK": block, "num_warps": max(1, block * width // 1024)}


@triton.jit(do_not_specialize=["prior_stride", "steps"])  # or each use would be compiled apart
def _fit(
    offsets: tl.tensor,
    ids: tl.tensor,
    counts: tl.tensor,
    phi: tl.tensor,
    background: tl.tensor,
    priors: tl.tensor,
    thetas: tl.tensor,
    ratios: tl.tensor,
    topics: tl.tensor,
    prior_stride: tl.tensor,
    steps: tl.tensor,
    tiny: tl.tensor,
    WIDTH: tl.constexpr,
    BLOCK: tl.constexpr,
) -> None:
    document, columns = tl.program_id(0).to(tl.int64), tl.arange(0, WIDTH)
    first, stop, real = (
        tl.load(offsets + document),
        tl.load(offsets + document + 1),
        columns < topics,
    )
    theta = tl.load(thetas + document * topics + columns, mask=real, other=0.0)
    prior = tl.load(priors + document * prior_stride + columns, mask=real, other=0.0)
    for step in range(steps + 1):
        pull = tl.zeros([WIDTH], tl.float32)
        for start in range(first, stop, BLOCK):
            places = start + tl.arange(0, BLOCK)
            inside = places < stop
            tokens = tl.load(ids + places, mask=inside, other=0)
            cells = phi + tokens[:, None] * topics + columns[None, :]
            rows = tl.load(cells, mask=real[None, :], other=0.0)
            chances = tl.sum(rows * theta[None, :], 1) + tl.load(background + tokens)
            quotients = tl.load(counts + places, mask=inside, other=0.0) / chances
            if step == steps:  # as part of the mask, Triton 3.9's interpreter refuses it
                tl.store(ratios + places, quotients, mask=inside)
            pull += tl.sum(rows * quotients[:, None], 0)
        moved = theta * pull + prior
        theta = tl.where(step < steps, moved / tl.maximum(tl.sum(moved, 0), tiny), theta)
    tl.store(thetas + document * topics + columns, theta, mask=real)


class TritonMixer(Mixer):
    """For float32, and up to 512 topics."""

    def fitted(
        self, counts: SparseRows, theta: Tensor, prior: Tensor, steps: int
    ) -> tuple[Tensor, Tensor]:
        theta, topics = theta.clone(memory_format=torch.contiguous_format), theta.shape[1]
        prior = prior.expand(-1 if prior.dim() == 2 else 1, topics).contiguous()
        prior_stride = topics if len(prior) > 1 else 0
        ratios = torch.empty_like(counts.values)
        _fit[(len(counts),)](
            counts.offsets,
            counts.ids,
            counts.values,
            self.token_topic,
            self.background,
            prior,
            theta,
            ratios,
            topics,
            prior_stride,
            steps,
            TINY,
            **launch_options(topics),
        )
        return theta, ratios
