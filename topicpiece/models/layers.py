"""What the neural models' encoders share: the two ways in which a document enters one."""

from __future__ import annotations

from typing import Annotated

import torch
from torch import Tensor, nn

from topicpiece.kernels.sparse import SparseRows
from topicpiece.support.options import About

HiddenUnits = Annotated[int, About("the width of the encoder", least=1, shortcut=True)]


def full_precision(weights: Tensor) -> torch.autocast:
    """Mixed precision switched off: it is too coarse for posteriors, and sparse ops lack it."""
    return torch.autocast("cuda" if weights.is_cuda else "cpu", enabled=False)


def _uniform(*shape: int, inputs: int) -> nn.Parameter:
    """As nn.Linear starts."""
    return nn.Parameter(torch.empty(shape).uniform_(-(inputs**-0.5), inputs**-0.5))


class CountLayer(nn.Module):
    """A linear layer over sparse token counts."""

    def __init__(self, tokens: int, units: int) -> None:
        super().__init__()
        self.weight = _uniform(tokens, units, inputs=tokens)
        self.bias = _uniform(units, inputs=tokens)

    def forward(self, counts: SparseRows) -> Tensor:
        return counts.project(self.weight) + self.bias


class EmbeddingLayer(nn.Module):
    """A linear layer over embeddings, centred and scaled so that any encoder's train alike."""

    centre: Tensor
    scale: Tensor

    def __init__(self, size: int, units: int) -> None:
        super().__init__()
        self.weight = _uniform(size, units, inputs=size)
        self.bias = _uniform(units, inputs=size)
        self.register_buffer("centre", torch.zeros(size))
        self.register_buffer("scale", torch.ones(()))

    def calibrate(self, sample: Tensor) -> Tensor:
        """Give the sample a mean of 0 and a mean length of 1, and return it that way."""
        self.centre.copy_(sample.mean(0))
        self.scale.copy_((sample - self.centre).norm(dim=1).mean().clamp(min=1e-12))
        return (sample - self.centre) / self.scale

    def forward(self, embeddings: Tensor) -> Tensor:
        return torch.addmm(self.bias, (embeddings - self.centre) / self.scale, self.weight)
