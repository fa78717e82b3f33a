"""The training schedule, scaled to the corpus where the settings leave it open."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import torch

from topicpiece.datamodules.order import MOST_SAMPLED
from topicpiece.settings import AUTO, TrainerSettings
from topicpiece.support.devices import has_fast_bfloat16
from topicpiece.support.errors import InputError
from topicpiece.support.spelling import spelled

# Topics improve with the number of steps, not of epochs. Both figures depend on the start.
_STEPS = {"clusters": 800, "random": 6000}
_LEARNING_RATE = {"clusters": 3e-3, "random": 1e-2}
_MAX_EPOCHS = 200
_MOST_OWN_STEPS = 50_000  # a paper's epochs were not meant for millions of documents
_REFERENCE_RATE, _ENOUGH_EPOCHS, _FEWEST_STEPS = 2e-3, 50, 1500  # for ProdLDA and its kin
_DECAY_SHARE = 0.3
_MAX_HELD_OUT = 10_000
_MIN_HELD_OUT = 20  # the loss of fewer documents is mostly noise
# Steps. From a random start the validation loss first stays level or rises, while batch norm's
# running variances settle. On a small corpus that takes more epochs than the patience.
_WARM_UP = 200
_DOCUMENTS_A_WORKER = 500


@dataclass(frozen=True)
class Plan:
    epochs: int
    steps: int  # an epoch
    batch_size: int
    learning_rate: float
    held_out: int  # documents for validation
    precision: str
    warm_up: int = 0  # epochs whose validation loss is not judged

    @classmethod
    def scaled(cls, trainer: TrainerSettings, documents: int, device: torch.device) -> Plan:
        held_out = _held_out(trainer, documents)
        training = documents - held_out
        batch_size = min(trainer.batch_size or _batch_size(2 * math.sqrt(training)), training)
        batch_size -= batch_size % trainer.processes
        if batch_size < 2 * trainer.processes:
            raise InputError(
                f"Each of {trainer.processes} devices needs at least 2 documents of a batch. "
                f"Raise {spelled('trainer.batch_size')}, or use fewer devices."
            )
        steps = training // batch_size
        precision = trainer.precision
        start = "random" if trainer.start == AUTO else trainer.start
        if precision == "auto":
            precision = "bfloat16" if has_fast_bfloat16(device) else "float32"
        return cls(
            epochs=trainer.epochs or min(_MAX_EPOCHS, math.ceil(_STEPS[start] / steps)),
            steps=steps,
            batch_size=batch_size,
            learning_rate=trainer.learning_rate or _LEARNING_RATE[start],
            held_out=held_out,
            precision=precision,
            warm_up=0 if trainer.start == "clusters" else _WARM_UP // steps,
        )

    @classmethod
    def of_autoencoder(
        cls, trainer: TrainerSettings, documents: int, least_batch: int, device: torch.device
    ) -> Plan:
        """From a random start. A small corpus gets the reference implementation's batch and rate.

        The rate grows with the batch. Topics go on improving after the validation loss has turned,
        so the schedule is followed to its end, unless the user sets a rule for stopping.
        """
        training = documents - _held_out(trainer, documents)
        wanted = max(2 * math.sqrt(training), min(least_batch, training / 8))
        sized = replace(trainer, batch_size=trainer.batch_size or _batch_size(wanted))
        plan = cls.scaled(sized, documents, device)
        rate = min(_REFERENCE_RATE * max(plan.batch_size / 64, 1), _LEARNING_RATE["random"])
        epochs = min(plan.epochs, max(_ENOUGH_EPOCHS, math.ceil(_FEWEST_STEPS / plan.steps)))
        rate, epochs = trainer.learning_rate or rate, trainer.epochs or epochs
        stops_early = trainer.epochs or trainer.patience != TrainerSettings.patience
        warm_up = plan.warm_up if stops_early else epochs
        return replace(plan, learning_rate=rate, epochs=epochs, warm_up=warm_up)

    @classmethod
    def of_schedule(
        cls, trainer: TrainerSettings, documents: int, own: Mapping[str, Any], device: torch.device
    ) -> Plan:
        """A model's `own` values where the user gives none. Only a patience stops it early."""
        filled = replace(trainer, **{name: getattr(trainer, name) or own[name] for name in own})
        plan = cls.scaled(filled, documents, device)
        epochs = trainer.epochs or min(plan.epochs, math.ceil(_MOST_OWN_STEPS / plan.steps))
        stops_early = trainer.patience != TrainerSettings.patience
        return replace(plan, epochs=epochs, warm_up=plan.warm_up if stops_early else epochs)

    @classmethod
    def of_passes(cls, trainer: TrainerSettings, documents: int, passes: int) -> Plan:
        """EM takes one whole step on all the documents."""
        held_out = _held_out(trainer, documents)
        if documents - held_out < trainer.processes:
            raise InputError("There are more devices than documents. Use fewer devices.")
        return cls(trainer.epochs or passes, 1, documents - held_out, 1.0, held_out, "float32")

    @staticmethod
    def rate(done: float) -> float:
        """The learning rate's factor: level, then falling to 0 over the last 30% of the steps."""
        return min(1.0, (1 - done) / _DECAY_SHARE)


def _batch_size(wanted: float) -> int:
    """The power of two below it, from 64 to 1,024."""
    return min(max(2 ** int(math.log2(wanted)), 64), 1024)


def _held_out(trainer: TrainerSettings, documents: int) -> int:
    held_out = min(int(documents * trainer.validation_share), _MAX_HELD_OUT, documents - 2)
    return held_out if held_out >= max(_MIN_HELD_OUT, trainer.processes) else 0


def sample_size(topics: int) -> int:
    """Documents that are enough to find this many topics in, for a start or a refit."""
    return min(max(300 * topics, 30_000), MOST_SAMPLED)


@dataclass(frozen=True)
class SamplingPlan:
    """A model has its usual one, from which a run's is scaled."""

    sweeps: int = 300
    workers: int | None = None  # a model may fix them
    prior_interval: int = 10

    def scaled(self, trainer: TrainerSettings, documents: int) -> SamplingPlan:
        sweeps = trainer.epochs or self.sweeps
        workers = min(torch.get_num_threads(), math.ceil(documents / _DOCUMENTS_A_WORKER))
        interval = min(self.prior_interval, math.ceil(sweeps / 4))
        return SamplingPlan(
            sweeps,
            self.workers or trainer.workers or workers,
            interval if trainer.prior_interval is None else trainer.prior_interval,
        )
