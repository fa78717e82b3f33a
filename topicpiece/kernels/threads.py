"""Running a compiled function on torch's own threads.

Those spin for some milliseconds after each operation, so a second pool would have to fight them
for the cores. numba's `prange` can share them too, but takes four times as long to compile.
"""

from __future__ import annotations

import ctypes
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import torch

_Task = ctypes.CFUNCTYPE(None, ctypes.c_void_p)
# On Linux, importing torch has loaded its OpenMP for all to see.
_openmp: Any = ctypes.CDLL(None) if sys.platform == "linux" else None
SHARED = torch.backends.openmp.is_available() and hasattr(_openmp, "GOMP_parallel")


def in_parallel(work: Callable[[int], None], parts: int) -> None:
    """Call `work` once with each number below `parts`. It must release the interpreter's lock."""
    waiting, errors = iter(range(parts)), list[BaseException]()

    def task(_: int | None) -> None:
        try:
            for part in waiting:
                work(part)
        except BaseException as error:  # which cannot pass through OpenMP; Ctrl-C is one
            errors.append(error)

    if SHARED:
        _openmp.GOMP_parallel(_Task(task), None, torch.get_num_threads(), 0)
    elif (threads := min(parts, torch.get_num_threads())) > 1:
        with ThreadPoolExecutor(threads) as pool:
            pool.map(task, range(threads))
    if errors:
        raise errors[0]
    for part in waiting:
        work(part)
