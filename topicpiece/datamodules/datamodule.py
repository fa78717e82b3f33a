"""The validation split and each epoch's order of batches."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pytorch_lightning as pl
import torch
from scipy import sparse

from topicpiece.datamodules import order
from topicpiece.datamodules.batches import Batch, Blocks, DocumentStore, row_bytes
from topicpiece.text.corpus import Corpus

_VALIDATION_BATCH = 2048


@dataclass
class _Loader:
    """All that Lightning needs of a data loader. Workers and collation would only slow it."""

    steps: int
    batches: Callable[[], Iterator[Any]]

    def __len__(self) -> int:
        return self.steps

    def __iter__(self) -> Iterator[Any]:
        return self.batches()


class TopicDataModule(pl.LightningDataModule):
    """Batches of the documents numbered in `rows`, of which `held_out` go to validation.

    An epoch's order depends only on the seed and the epoch, so a resumed run repeats it. All its
    batches have one size; the few documents left over differ from epoch to epoch. One of several
    processes is told which rows are held out, and how many `steps` they all take.
    """

    def __init__(
        self,
        counts: sparse.csr_array,
        embeddings: np.ndarray | None,
        rows: np.ndarray,
        held_out: int | np.ndarray,
        batch_size: int,
        seed: int,
        padded: bool = False,
        sequences: Corpus | None = None,
        steps: int | None = None,
    ) -> None:
        super().__init__()
        self._counts, self._embeddings, self._sequences = counts, embeddings, sequences
        self._seed, self._padded = seed, padded
        self._window = order.window_of(row_bytes(counts, embeddings))
        if isinstance(held_out, np.ndarray):
            self.validation_rows, self._drawn = held_out, rows[:0]
            self._in_one_window = False
        else:
            drawn = order.starting(rows, held_out, seed)
            self.validation_rows, self._drawn = np.split(drawn, [held_out])
            self._in_one_window = len(rows) <= self._window
        self.training_rows = (
            self._drawn if self._in_one_window else order.without(rows, self.validation_rows)
        )
        self.batch_size = batch_size
        self.steps = steps or len(self.training_rows) // batch_size

    @property
    def starting_rows(self) -> np.ndarray:
        """Shuffled, for the first weights. Of a large corpus they are a sample."""
        return self._drawn

    def setup(self, stage: str) -> None:
        assert self.trainer is not None
        device = self.trainer.strategy.root_device
        self._store = DocumentStore(self._counts, self._embeddings, device, self._sequences)

    def train_dataloader(self) -> _Loader:
        return _Loader(self.steps, self._training_batches)

    def val_dataloader(self) -> _Loader:
        if not len(rows := self.validation_rows):  # DDP needs a step of every process
            return _Loader(1, lambda: iter([()]))
        groups = np.array_split(rows, math.ceil(len(rows) / _VALIDATION_BATCH))
        return _Loader(len(groups), lambda: self._store.batches(groups))

    def transfer_batch_to_device(
        self, batch: Any, device: torch.device, dataloader_idx: int
    ) -> Any:
        return batch  # it was cut there

    def _training_batches(self) -> Iterator[Batch]:
        assert self.trainer is not None
        generator = np.random.default_rng([self._seed, self.trainer.current_epoch + 1])
        windows = order.shuffled(self.training_rows, self._window, generator)
        groups = islice(order.groups_of(windows, self.batch_size), self.steps)
        yield from self._store.batches(groups, self._padded)


class PassDataModule(TopicDataModule):
    """An epoch has one batch: all of this process's documents, as blocks to go through."""

    @property
    def starting_rows(self) -> np.ndarray:
        return np.concatenate([self._drawn, self.validation_rows])

    def train_dataloader(self) -> _Loader:
        rows = self.training_rows
        return self._whole(np.sort(rows) if self._in_one_window else rows)

    def val_dataloader(self) -> _Loader:
        return self._whole(np.sort(self.validation_rows))

    def _whole(self, rows: np.ndarray) -> _Loader:
        blocks = Blocks(self._store, rows)
        return _Loader(1, lambda: iter([blocks]))
