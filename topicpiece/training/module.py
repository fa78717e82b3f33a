"""The Lightning module that trains any of the neural models."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import pytorch_lightning as pl
import torch
from torch import Tensor
from torchmetrics import SumMetric

from topicpiece.datamodules.batches import Batch
from topicpiece.kernels.choice import cpu_kernel
from topicpiece.kernels.decoder import Kernel, tiled_normalizer
from topicpiece.models.autoencoder import TopicAutoencoder
from topicpiece.run.record import Record
from topicpiece.training.checkpoints import stamp


class TopicModule(pl.LightningModule):
    """Losses are summed on the device and read once an epoch, so no step waits for a number."""

    def __init__(self, network: TopicAutoencoder, record: Record, device: torch.device) -> None:
        super().__init__()
        self.network = network
        self._record = record
        self._plan = record.neural_plan
        self._kernel = _kernel(record, device, len(network.beta))
        self._loss: Callable[[Batch, Kernel], Tensor] = network.forward
        if record.settings.trainer.compile:
            # On a GPU this mode replays each pass as one CUDA graph.
            self._loss = torch.compile(network.forward, mode="reduce-overhead", dynamic=False)
        self._training_loss = SumMetric(nan_strategy="disable")
        self._validation_loss = SumMetric(nan_strategy="disable")

    def configure_optimizers(self) -> Any:
        optimizer = torch.optim.Adam(
            self.network.parameters(), self._plan.learning_rate, betas=(0.9, 0.99), fused=True
        )
        scheduler = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: self._plan.rate(step))
        return [optimizer], [{"scheduler": scheduler, "interval": "step"}]

    def on_train_epoch_start(self) -> None:
        # Checkpoints hold no random state. With a seed for each epoch, resuming needs none.
        self._reseed(self.current_epoch + 1)

    def training_step(self, batch: Batch, index: int) -> Tensor:
        loss = self._loss(batch, self._kernel)
        self._training_loss.update(loss.detach())
        return loss

    def on_validation_epoch_start(self) -> None:
        # The same noise every time, so that a change in the loss is a change in the model.
        self._reseed(0)

    def validation_step(self, batch: Batch, index: int) -> None:
        self._validation_loss.update(self.network(batch))

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        stamp(checkpoint, self._record.key)

    def take_losses(self) -> dict[str, float]:
        """The mean loss a document since the last call."""
        plan = self._plan
        losses = {"train_loss": self._training_loss.compute() / (plan.steps * plan.batch_size)}
        if plan.held_out:
            losses["val_loss"] = self._validation_loss.compute() / plan.held_out
        self._training_loss.reset()
        self._validation_loss.reset()
        return {name: loss.item() for name, loss in losses.items()}

    def _reseed(self, stream: int) -> None:
        entropy = [self._record.settings.seed, stream, self.global_rank]
        seed = int(np.random.SeedSequence(entropy).generate_state(1)[0])
        # torch.manual_seed would reach devices whose state is not ours to restore.
        if self.device.type == "cuda":
            torch.cuda.manual_seed(seed)
        else:
            torch.default_generator.manual_seed(seed)


def _kernel(record: Record, device: torch.device, tokens: int) -> Kernel:
    trainer, plan = record.settings.trainer, record.neural_plan
    dtype = getattr(torch, plan.precision)
    if trainer.kernel == "triton":
        from topicpiece.kernels.triton_decoder import triton_normalizer

        return Kernel(triton_normalizer, dtype)
    if device.type == "cpu" and not trainer.compile:
        return cpu_kernel(plan.batch_size // trainer.processes, tokens, dtype)
    return Kernel(tiled_normalizer, dtype)
