"""The passes of EM in a plain loop, for a fit that needs nothing of Lightning's.

Lightning takes longer to import than a small fit takes. Both ways give the same weights, and each
resumes from the other's checkpoints.
"""

from __future__ import annotations

import logging
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any, cast

import numpy as np
from torch import Tensor

from topicpiece.datamodules import order
from topicpiece.datamodules.batches import Blocks, DocumentStore
from topicpiece.support import progress
from topicpiece.support.devices import gpu_memory, matmul_precision
from topicpiece.support.spelling import spelled
from topicpiece.training import checkpoints
from topicpiece.training.buffers import keep_freed_buffers
from topicpiece.training.data import TrainingData
from topicpiece.training.em import Anchors, Expecting, expected_counts
from topicpiece.training.job import Job, Trained
from topicpiece.training.network import Network
from topicpiece.training.saving import Held

log = logging.getLogger(__name__)


def are_enough(job: Job) -> bool:
    hooks, trainer = job.hooks, job.settings.trainer
    brought = hooks.callbacks, hooks.loggers, hooks.arguments, trainer.arguments
    return not (any(brought) or trainer.score_epochs or job.group.size > 1)


def train(network: Network, job: Job) -> Trained:
    """The validation documents are scored by topics that were renewed without them. Their counts
    are added afterwards, so that the result leaves no document out."""
    keep_freed_buffers()
    cure = f"Lower {spelled('model.topics')}, or raise {spelled('cleaning.min_word_count')}."
    work = "refitting" if job.is_refit else "training"
    with gpu_memory(work, cure), matmul_precision("highest"), _exiting_on_sigterm():
        held_out = 0 if job.is_refit else job.plan["held_out"]
        drawn = order.starting(job.rows, held_out, job.settings.seed)
        if not (history := _resumed(network, job)):
            network.prepare(TrainingData(job, np.roll(drawn, -held_out)))
        validation = np.sort(drawn[:held_out])
        rows = {"train_loss": order.without(job.rows, validation), "val_loss": validation}
        store = DocumentStore(job.counts, job.embeddings, job.device)
        parts = {name: Blocks(store, some) for name, some in rows.items() if len(some)}
        _run(network.to(job.device), job, parts, history)
        network.cpu().eval()
    return Trained(len(history), history)


@contextmanager
def _exiting_on_sigterm() -> Iterator[None]:
    """In place of dying at once, so that the held checkpoints get written."""
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _resumed(network: Network, job: Job) -> list[dict[str, float]]:
    """The epochs that a checkpoint has behind it. The network gets its weights."""
    if not (last := checkpoints.last_in(job.folder)):
        return []
    checkpoint = checkpoints.read(last, job.key)
    log.info("Resuming from %s", last)
    network.load_state_dict(checkpoints.weights_of(checkpoint))
    return list(checkpoint["callbacks"]["Supervisor"]["history"])


def _run(
    network: Network, job: Job, parts: dict[str, Blocks], history: list[dict[str, float]]
) -> None:
    model, kernel, held = cast(Expecting, network), job.settings.trainer.kernel, Held()
    anchors = {name: Anchors() for name in parts}
    done, epochs = len(history), job.plan["epochs"]
    try:
        with progress.bar("Training", "step", total=epochs, initial=done, mininterval=1) as bar:
            for epoch in range(done + 1, epochs + 1):
                counted: Tensor | float = 0.0
                losses = {}
                for name, blocks in parts.items():
                    own, loss = expected_counts(model, blocks, kernel, anchors[name])
                    model.topics.renew(counted := counted + own)
                    losses[name] = float(np.float32(loss.item()) / np.float32(blocks.documents))
                history.append({"epoch": epoch, **losses})
                if job.folder:
                    _keep(network, history, job.folder, job.key, held)
                bar.set_postfix({name: f"{v:.6g}" for name, v in history[-1].items()}, False)
                bar.update()
    finally:  # an interrupted or failed run keeps its last whole epoch too
        held.write()


def _keep(
    network: Network, history: list[dict[str, float]], folder: Path, key: str, held: Held
) -> None:
    """In Lightning's layout, with the counters by which its loop would go on."""
    epochs = len(history)
    steps = dict.fromkeys(("ready", "completed"), epochs)
    rounds = steps | dict.fromkeys(("started", "processed"), epochs)
    counters = {
        "epoch_progress": {"total": rounds, "current": rounds},
        "epoch_loop.manual_optimization.optim_step_progress": {"total": steps, "current": steps},
        "epoch_loop.state_dict": {"_batches_that_stepped": epochs},
    }
    best: dict[str, Any] = {
        "epoch": epochs - 1,
        "global_step": epochs,
        "pytorch-lightning_version": version("pytorch-lightning"),
        "state_dict": {f"network.{name}": v.clone() for name, v in network.state_dict().items()},
        "loops": {"fit_loop": counters},
    }
    checkpoints.stamp(best, key)
    callbacks = {"Supervisor": {"history": list(history)}}
    last = best | {"callbacks": callbacks, "optimizer_states": [{}], "lr_schedulers": []}
    # The last checkpoint goes last: resuming from it then always finds the other two.
    checkpoints.write_history(history, folder)
    held.hold({folder / checkpoints.BEST: best, folder / checkpoints.LAST: last})
    held.write_if_due()
