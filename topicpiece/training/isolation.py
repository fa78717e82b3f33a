"""What Lightning and training do to the process, kept from reaching the caller."""

from __future__ import annotations

import logging
import signal
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import torch
from pytorch_lightning.utilities.exceptions import SIGTERMException

from topicpiece.support import console, patching
from topicpiece.support.devices import matmul_precision


@contextmanager
def isolated(device: torch.device, precision: str) -> Iterator[None]:
    """Lightning's chatter and signal handling, our seeds and TF32 last as long as the block."""
    on_interrupt = signal.getsignal(signal.SIGINT)
    on_card = device.type == "cuda"
    hides_cards = not on_card and torch.cuda.is_available()  # unless another thread hides them
    hidden = patching.attribute(torch.cuda, "is_available", lambda: False)
    try:
        with (
            console.silenced("pytorch_lightning", "lightning_fabric", level=logging.ERROR),
            warnings.catch_warnings(),
            torch.random.fork_rng([device.index] if on_card else []),
            matmul_precision("high" if on_card and precision == "bfloat16" else "highest"),
            # Even on the CPU, Lightning starts CUDA on all cards to read their random states.
            # That fails on a card or a driver that this torch cannot use.
            hidden if hides_cards else nullcontext(),
        ):
            warnings.filterwarnings("ignore", module="pytorch_lightning|lightning_fabric")
            yield
    except SIGTERMException:  # which would exit with status 0
        raise SystemExit(128 + signal.SIGTERM) from None
    except SystemExit as stop:
        if not isinstance(stop.__context__, KeyboardInterrupt):
            raise
        signal.signal(signal.SIGINT, on_interrupt)  # Lightning leaves Ctrl-C switched off
        raise KeyboardInterrupt from None
