"""Timing on a machine whose speed drifts: sides take turns, and each one's best time counts."""

from __future__ import annotations

import multiprocessing
import re
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

import torch

T = TypeVar("T")


def now() -> float:
    """The time, once the GPU has done all that it was given."""
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return time.perf_counter()


def timed(work: Callable[[], T]) -> tuple[float, T]:
    began = now()
    result = work()
    return now() - began, result


def best_seconds(sides: Sequence[Callable[[], Any]], rounds: int = 3) -> list[float]:
    turns = [[timed(side)[0] for side in sides] for _ in range(rounds)]
    return [min(seconds) for seconds in zip(*turns, strict=True)]


def isolated(work: Callable[[], T]) -> tuple[T, float]:
    """The result from a fresh process, and its peak resident memory in GB. Needs Linux."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["topicpiece.training.loop", "topicpiece.pipeline.fit"])
    with ProcessPoolExecutor(1, context) as pool:
        return pool.submit(_with_peak, work).result()


def _with_peak(work: Callable[[], T]) -> tuple[T, float]:
    result = work()
    (kilobytes,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return result, int(kilobytes) * 1024 / 1e9


def peak_gflops(device: torch.device, dtype: torch.dtype) -> float:
    """The best rate of a large square matrix product."""
    size = 8192 if device.type == "cuda" else 1024
    matrix = torch.randn(size, size, device=device, dtype=dtype)
    return 2 * size**3 / best_seconds([lambda: matrix @ matrix], rounds=50)[0] / 1e9
