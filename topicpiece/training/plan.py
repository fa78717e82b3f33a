"""The training schedule, scaled to the corpus where the settings leave it open."""

from __future__ import annotations

import math
from dataclasses import dataclass

from topicpiece.settings import Settings

_MAX_EPOCHS = 200
_MAX_HELD_OUT = 10_000
_MIN_HELD_OUT = 20  # the loss of fewer documents is mostly noise
_DECAY_SHARE = 0.3


@dataclass(frozen=True)
class Plan:
    epochs: int
    steps: int  # an epoch
    batch_size: int
    learning_rate: float
    held_out: int  # documents for validation

    @classmethod
    def scaled(cls, settings: Settings, documents: int) -> Plan:
        trainer = settings.trainer
        held_out = min(int(documents * trainer.validation_share), _MAX_HELD_OUT, documents - 2)
        held_out = held_out if held_out >= _MIN_HELD_OUT else 0
        training = documents - held_out
        batch_size = min(trainer.batch_size or 256, training)
        steps = training // batch_size
        epochs = trainer.epochs or min(_MAX_EPOCHS, math.ceil(2000 / steps))
        return cls(epochs, steps, batch_size, trainer.learning_rate or 1e-2, held_out)

    def rate(self, step: int) -> float:
        """The learning rate's factor: level, then falling to 0 over the last 30% of the steps."""
        return min(1.0, (1 - step / (self.epochs * self.steps)) / _DECAY_SHARE)
