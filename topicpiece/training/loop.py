"""One call that trains a network with Lightning."""

from __future__ import annotations

import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pytorch_lightning as pl
import torch
from pytorch_lightning.callbacks import EarlyStopping, ProgressBar
from pytorch_lightning.utilities.exceptions import MisconfigurationException

from topicpiece.datamodules.datamodule import TopicDataModule
from topicpiece.support import progress
from topicpiece.support.devices import gpu_memory
from topicpiece.support.errors import InputError
from topicpiece.support.spelling import spelled
from topicpiece.training import checkpoints
from topicpiece.training.buffers import keep_freed_buffers
from topicpiece.training.callbacks import Progress, Supervisor
from topicpiece.training.data import TrainingData
from topicpiece.training.isolation import isolated
from topicpiece.training.job import Job, Trained
from topicpiece.training.network import Network
from topicpiece.training.outputs import prepare
from topicpiece.training.plan import Plan
from topicpiece.training.ranks import Ranks, ranked

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Recipe:
    """What differs between the trainers."""

    module: Callable[[Network, Job], pl.LightningModule]
    data: type[TopicDataModule]
    divide: Callable[[Job, np.ndarray, np.ndarray], tuple[Job, np.ndarray]]  # see `division`
    patience: int | None  # None keeps the last epoch
    to_lower: str  # the settings that make it need less memory


def train(network: Network, job: Job, recipe: Recipe) -> Trained:
    """Leave the best epoch's weights in the network."""
    with ranked(job) as own:
        supervisor = _fit(network, own, recipe)
    if not supervisor.history:
        raise InputError("Training ended before its first epoch. Check the trainer's arguments.")
    # The first process's, since batch norm's means differ between them.
    best = {name: values.cpu() for name, values in supervisor.best_weights.items()}
    network.load_state_dict(job.group.broadcast(best))
    network.eval()
    return Trained(supervisor.best_epoch, supervisor.history)


def _fit(network: Network, job: Job, recipe: Recipe) -> Supervisor:
    last = checkpoints.last_in(job.folder)
    if last and job.group.is_first:
        checkpoints.read(last, job.key)  # Lightning would meet a damaged file with a traceback
        log.info("Resuming from %s", last)

    plan = Plan(**job.plan)
    supervisor = Supervisor(recipe.patience, plan.warm_up, job.folder, job.key)
    keep_freed_buffers()

    cure = f"Lower {recipe.to_lower}, or raise {spelled('cleaning.min_word_count')}."
    with isolated(job.device, plan.precision), gpu_memory("training", cure):
        data = _data(network, job, recipe, starts=not last)
        try:
            with network.train().tuned_for(job):
                trainer = _trainer(job, supervisor)
                trainer.fit(
                    recipe.module(network, job), datamodule=data, ckpt_path=last, weights_only=True
                )
        except MisconfigurationException as error:
            raise InputError(f"Lightning refuses its set-up: {error}") from error
        except RuntimeError as error:
            if not str(error).startswith("Early stopping conditioned"):
                raise
            needs = f"npmi needs {spelled('trainer.score_epochs', True)}, and val_loss needs 20"
            raise InputError(f"{error}. {needs} documents held out for validation.") from error
        finally:  # an interrupted or failed run keeps its last whole epoch too
            supervisor.checkpoints.held.write()
    return supervisor


def _data(network: Network, job: Job, recipe: Recipe, starts: bool) -> TopicDataModule:
    """This process's batches, once the network has its first weights.

    The first process draws the start and the held-out documents from the whole corpus, so that
    neither depends on the number of processes. DDP hands its weights to the others.
    """
    plan, group = Plan(**job.plan), job.group
    split = job.rows[:0], job.rows[:0]

    def batches(of: Job, held_out: Any, size: int, steps: int | None = None) -> TopicDataModule:
        seed, compiles = job.settings.seed, job.settings.trainer.compile
        return recipe.data(
            of.counts, of.embeddings, of.rows, held_out, size, seed, compiles,
            sequences=of.sequences, steps=steps,
        )  # fmt: skip

    if group.is_first:
        data = batches(job, plan.held_out, plan.batch_size)
        if starts:
            with torch.random.fork_rng([]):  # for a model that draws its start
                torch.default_generator.manual_seed(job.settings.seed + 1)
                prepare(network, TrainingData(job, data.starting_rows))
        if group.size == 1:
            return data
        split = data.validation_rows, data.training_rows
    return batches(*recipe.divide(job, *split), plan.batch_size // group.size, plan.steps)


def _trainer(job: Job, supervisor: Supervisor) -> pl.Trainer:
    settings, plan, device = job.settings.trainer, Plan(**job.plan), job.device
    own = job.hooks.callbacks
    for stopper in (callback for callback in own if isinstance(callback, EarlyStopping)):
        # It would remember an earlier fit. A resumed one loads its state after this.
        stopper.wait_count = stopper.stopped_epoch = 0
        stopper.best_score = torch.tensor(torch.inf if stopper.mode == "min" else -torch.inf)
    arguments: dict[str, Any] = {
        "strategy": "ddp" if job.group.size > 1 else "auto",
        "use_distributed_sampler": False,
        "limit_val_batches": None if plan.held_out else 0,
        "num_sanity_val_steps": 0,
        "enable_progress_bar": any(isinstance(callback, ProgressBar) for callback in own),
        "enable_model_summary": False,
        "log_every_n_steps": min(50, plan.steps),  # Lightning's 50 is more than a small epoch
        "default_root_dir": job.folder and job.folder / "logs",  # apart from our checkpoints
    }
    arguments |= settings.arguments | job.hooks.arguments
    arguments.pop("enable_checkpointing", None)  # Lightning adds none of its own beside ours
    plugins = arguments.pop("plugins", None) or []
    if type(plugins) is not list:
        plugins = [plugins]
    callbacks = [*own, supervisor]
    if job.group.is_first and progress.is_shown() and not arguments["enable_progress_bar"]:
        callbacks.append(Progress(supervisor))
    if wrong := [callback for callback in callbacks if not isinstance(callback, pl.Callback)]:
        raise InputError(f"A callback must be a pytorch_lightning.Callback, not {wrong[0]!r}.")
    try:
        return pl.Trainer(
            accelerator=device.type,
            devices=[device.index] if device.index else 1,
            num_nodes=job.group.size,
            max_epochs=plan.epochs,
            callbacks=callbacks,
            logger=job.hooks.loggers or False,
            plugins=[supervisor.checkpoints, Ranks(job.group), *plugins],
            **arguments,
        )
    except (TypeError, ValueError) as error:
        raise MisconfigurationException(error) from error
