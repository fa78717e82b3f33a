"""One call that trains a network."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pytorch_lightning as pl
import torch
from scipy import sparse

from topicpiece.datamodules.datamodule import TopicDataModule
from topicpiece.devices import gpu_memory
from topicpiece.errors import InputError
from topicpiece.models.autoencoder import TopicAutoencoder
from topicpiece.models.start import start
from topicpiece.run import layout
from topicpiece.run.record import Record
from topicpiece.training.callbacks import Progress, Supervisor
from topicpiece.training.checkpoints import read_weights
from topicpiece.training.containment import contained
from topicpiece.training.module import TopicModule
from topicpiece.training.processes import Place, gathered, on_every_device

log = logging.getLogger(__name__)

_LARGE_BLOCK = 31 << 20  # just under the most that glibc adapts to
_LESS_MEMORY = "Lower --batch-size, --hidden-units or --topics, or raise --min-word-count."


@dataclass(frozen=True)
class Job:
    network: TopicAutoencoder
    counts: sparse.csr_array
    embeddings: np.ndarray | None
    rows: np.ndarray  # the documents to train and validate on
    record: Record
    device: torch.device
    folder: Path | None  # for checkpoints and the log; training goes on from a last checkpoint


def train(job: Job, callbacks: Sequence[pl.Callback] = ()) -> dict[str, Any]:
    """Leave the best epoch's weights in the network. Returns the losses and the best epoch."""
    work = partial(_fit, callbacks=callbacks)
    supervisor = on_every_device(work, job, job.record.settings.trainer, job.device)
    job.network.load_state_dict(supervisor.best_weights)
    job.network.eval()
    return {"best_epoch": supervisor.best_epoch, "history": supervisor.history}


def _fit(job: Job, place: Place, callbacks: Sequence[pl.Callback]) -> Supervisor:
    first = place.node_rank() == place.local_rank() == 0
    settings = job.record.settings.trainer
    last = job.folder and job.folder / layout.LAST_CHECKPOINT
    last = last if last and last.exists() else None
    views = gathered((job.record, job.folder, last)) if settings.processes > 1 else []
    record, folder, last = views[0] if views else (job.record, job.folder, last)
    if differences := {name for other, *_ in views for name in record.differences(other)}:
        raise InputError(f"The nodes differ in {', '.join(differences)}. Give all one command.")

    plan, seed = record.neural_plan, record.settings.seed
    data = TopicDataModule(
        job.counts, job.embeddings, job.rows, plan.held_out, plan.batch_size, seed, settings.compile
    )
    supervisor = Supervisor(settings.patience, folder, record.key)
    callbacks = [*callbacks, supervisor]
    if first and log.isEnabledFor(logging.INFO):
        callbacks.append(Progress(supervisor, plan.epochs * plan.steps))
    if last:
        read_weights(last, record.key)  # Lightning would meet a damaged file with a traceback
        log.info("Resuming from %s", last)

    # glibc hands each step's buffers back to the system, and the next step faults them in again,
    # until it has seen a larger block freed. Showing it one makes small steps up to twice as fast.
    torch.empty(_LARGE_BLOCK, dtype=torch.uint8)

    device = job.device
    if views and device.type == "cuda":
        device = torch.device("cuda", place.local_rank())
    with contained(device, plan.precision), gpu_memory("training", _LESS_MEMORY):
        if first and not last:  # DDP hands its weights to the others
            clustered = settings.start == "clusters"
            start(job.network, job.counts, job.embeddings, data.training_rows, clustered, device)
        trainer = pl.Trainer(
            accelerator=device.type,
            devices=[device.index] if device.index and not views else settings.devices,
            num_nodes=settings.nodes,
            strategy="ddp" if views else "auto",
            use_distributed_sampler=False,
            max_epochs=plan.epochs,
            limit_val_batches=None if plan.held_out else 0,
            num_sanity_val_steps=0,
            callbacks=callbacks,
            plugins=[supervisor.checkpoints, place],
            logger=False,
            enable_progress_bar=False,
            enable_model_summary=False,
        )
        module = TopicModule(job.network.train(), record, device)
        try:
            trainer.fit(module, datamodule=data, ckpt_path=last, weights_only=True)
        finally:  # an interrupted or failed run keeps its last whole epoch too
            supervisor.checkpoints.write()
    return supervisor
