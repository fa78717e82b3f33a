"""One call that trains a network."""

from __future__ import annotations

import logging
import signal
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pytorch_lightning as pl
import torch
from pytorch_lightning.plugins.environments import LightningEnvironment
from pytorch_lightning.utilities.exceptions import SIGTERMException
from scipy import sparse

from topicpiece.datamodules.datamodule import TopicDataModule
from topicpiece.models.autoencoder import TopicAutoencoder
from topicpiece.models.start import start
from topicpiece.run import layout
from topicpiece.run.checkpoints import read_weights
from topicpiece.run.record import Record
from topicpiece.training.callbacks import AtomicCheckpointIO, Progress, Supervisor
from topicpiece.training.module import TopicModule

log = logging.getLogger(__name__)


def train(
    network: TopicAutoencoder,
    counts: sparse.csr_array,
    embeddings: np.ndarray | None,
    rows: np.ndarray,
    record: Record,
    device: torch.device,
    folder: Path | None,
) -> dict[str, Any]:
    """Train on the documents numbered in `rows`, and leave the best epoch's weights in `network`.

    Checkpoints and the log go to `folder`. If it holds a last checkpoint, training goes on from
    there. Returns each epoch's losses and the best epoch.
    """
    plan, seed = record.plan, record.settings.seed
    data = TopicDataModule(counts, embeddings, rows, plan.held_out, plan.batch_size, seed)
    supervisor = Supervisor(record.settings.trainer.patience, folder, record.key)
    callbacks: list[pl.Callback] = [supervisor]
    if log.isEnabledFor(logging.INFO):
        callbacks.append(Progress(supervisor, plan.epochs * plan.steps))
    last = None
    if folder and (folder / layout.LAST_CHECKPOINT).exists():
        last = folder / layout.LAST_CHECKPOINT
        read_weights(last, record.key)  # Lightning would meet a damaged file with a traceback
        log.info("Resuming from %s", last)
    else:
        clustered = record.settings.trainer.start == "clusters"
        start(network, counts, embeddings, data.training_rows, clustered)

    with _contained(device):
        trainer = pl.Trainer(
            accelerator=device.type,
            devices=[device.index] if device.type == "cuda" else 1,
            max_epochs=plan.epochs,
            limit_val_batches=None if plan.held_out else 0,
            num_sanity_val_steps=0,
            callbacks=callbacks,
            plugins=[AtomicCheckpointIO(), LightningEnvironment()],
            logger=False,
            enable_progress_bar=False,
            enable_model_summary=False,
        )
        module = TopicModule(network.train(), record)
        trainer.fit(module, datamodule=data, ckpt_path=last, weights_only=True)
    network.load_state_dict(supervisor.best_weights)
    network.eval()
    return {"best_epoch": supervisor.best_epoch, "history": supervisor.history}


@contextmanager
def _contained(device: torch.device) -> Iterator[None]:
    """Keep Lightning's chatter, seeding and signal handling from reaching the caller."""
    loggers = [logging.getLogger(name) for name in ("pytorch_lightning", "lightning_fabric")]
    levels = [logger.level for logger in loggers]
    on_interrupt = signal.getsignal(signal.SIGINT)
    try:
        for logger in loggers:
            logger.setLevel(logging.ERROR)
        with (
            warnings.catch_warnings(),
            torch.random.fork_rng([device] if device.type == "cuda" else []),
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
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)
