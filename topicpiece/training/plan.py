"""The training schedule, scaled to the corpus where the settings leave it open."""

from __future__ import annotations

import math
from dataclasses import dataclass

import torch

from topicpiece.devices import has_fast_bfloat16
from topicpiece.errors import InputError
from topicpiece.settings import Settings, TrainerSettings

# Topics improve with the number of steps, not of epochs. Both figures depend on the start.
_STEPS = {"clusters": 800, "random": 6000}
_LEARNING_RATE = {"clusters": 3e-3, "random": 1e-2}
_MAX_EPOCHS = 200
_DECAY_SHARE = 0.3
_MAX_HELD_OUT = 10_000
_MIN_HELD_OUT = 20  # the loss of fewer documents is mostly noise
_SWEEPS = {"lda": 1000, "dmr": 1000}  # the BPE paper's
_OTHER_SWEEPS = 300
_PRIOR_INTERVAL, _DMR_PRIOR_INTERVAL = 10, 100  # DMR's estimate costs as much as many sweeps
_DOCUMENTS_A_WORKER = 500


@dataclass(frozen=True)
class Plan:
    epochs: int
    steps: int  # an epoch
    batch_size: int
    learning_rate: float
    held_out: int  # documents for validation
    precision: str

    @classmethod
    def scaled(cls, trainer: TrainerSettings, documents: int, device: torch.device) -> Plan:
        held_out = min(int(documents * trainer.validation_share), _MAX_HELD_OUT, documents - 2)
        held_out = held_out if held_out >= max(_MIN_HELD_OUT, trainer.processes) else 0
        training = documents - held_out
        # The power of two below twice the root: 64 up to 4,000 documents, 1,024 from 262,000.
        usual_batch = min(max(2 ** int(math.log2(2 * math.sqrt(training))), 64), 1024)
        batch_size = min(trainer.batch_size or usual_batch, training)
        batch_size -= batch_size % trainer.processes
        if batch_size < 2 * trainer.processes:
            raise InputError(
                f"Each of {trainer.processes} devices needs at least 2 documents of a batch. "
                "Raise --batch-size, or use fewer devices."
            )
        steps = training // batch_size
        precision = trainer.precision
        if precision == "auto":
            precision = "bfloat16" if has_fast_bfloat16(device) else "float32"
        return cls(
            epochs=trainer.epochs or min(_MAX_EPOCHS, math.ceil(_STEPS[trainer.start] / steps)),
            steps=steps,
            batch_size=batch_size,
            learning_rate=trainer.learning_rate or _LEARNING_RATE[trainer.start],
            held_out=held_out,
            precision=precision,
        )

    def rate(self, step: int) -> float:
        """The learning rate's factor: level, then falling to 0 over the last 30% of the steps."""
        return min(1.0, (1 - step / (self.epochs * self.steps)) / _DECAY_SHARE)


@dataclass(frozen=True)
class GibbsPlan:
    sweeps: int
    workers: int
    prior_interval: int

    @classmethod
    def scaled(cls, settings: Settings, documents: int) -> GibbsPlan:
        trainer, name = settings.trainer, settings.model.name
        sweeps = trainer.epochs or _SWEEPS.get(name, _OTHER_SWEEPS)
        workers = min(torch.get_num_threads(), math.ceil(documents / _DOCUMENTS_A_WORKER))
        interval = _DMR_PRIOR_INTERVAL if name == "dmr" else _PRIOR_INTERVAL
        interval = min(interval, math.ceil(sweeps / 4))
        return cls(
            sweeps,
            1 if name == "hlda" else trainer.workers or workers,  # or hLDA would not repeat
            interval if trainer.prior_interval is None else trainer.prior_interval,
        )


def plan_for(settings: Settings, documents: int, device: torch.device) -> Plan | GibbsPlan:
    if settings.model.is_gibbs:
        return GibbsPlan.scaled(settings, documents)
    return Plan.scaled(settings.trainer, documents, device)
