"""Copies to and from a GPU that leave the host free to prepare the next block."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TypeVar

import torch
from torch import Tensor

T = TypeVar("T")


def sent(tensor: Tensor, device: torch.device) -> Tensor:
    """A host's tensor on the device. Only from pinned memory does a copy not wait for the card."""
    if device.type != "cuda":
        return tensor.to(device)
    return tensor.pin_memory().to(device, non_blocking=True)


def fetched(blocks: Iterable[tuple[T, Tensor]]) -> Iterator[tuple[T, Tensor]]:
    """The same pairs, with each tensor on the CPU.

    A card's block is handed on only after the next has been asked for, so the card works on one
    while the host prepares the following and uses the one before.
    """
    waiting: list[tuple[T, Tensor, torch.cuda.Event]] = []

    def arrived() -> tuple[T, Tensor]:
        beside, copy, done = waiting.pop(0)
        done.synchronize()
        return beside, copy

    for beside, tensor in blocks:
        if tensor.is_cuda:
            copy = tensor.to("cpu", non_blocking=True)  # into pinned memory
            waiting.append((beside, copy, torch.cuda.current_stream(tensor.device).record_event()))
            if len(waiting) > 1:
                yield arrived()
        else:
            if waiting:
                yield arrived()
            yield beside, tensor.cpu()
    if waiting:
        yield arrived()
