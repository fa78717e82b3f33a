from types import SimpleNamespace

import numpy as np
import pytest
import torch

from tests.oracles import random_counts
from topicpiece.datamodules import order
from topicpiece.datamodules.batches import DocumentStore
from topicpiece.datamodules.datamodule import TopicDataModule
from topicpiece.support import mapped

CPU = torch.device("cpu")


@pytest.mark.parametrize("padded", [False, True])
@pytest.mark.parametrize(("seed", "block_bytes"), [(0, 1 << 20), (1, 200), (2, 1)])
def test_batches_hold_the_rows_asked_for(seed, block_bytes, padded, monkeypatch):
    monkeypatch.setattr(mapped, "BLOCK_BYTES", block_bytes)
    rng = np.random.default_rng(seed)
    counts, embeddings = random_counts(50, 12, seed, 0.1), rng.random((50, 3), np.float32)
    groups = np.split(rng.permutation(50), [1, 9, 30])
    batches = DocumentStore(counts, embeddings, CPU).batches(groups, padded)
    for rows, batch in zip(groups, batches, strict=True):
        np.testing.assert_array_equal(batch.counts.times(torch.eye(12)), counts[rows].toarray())
        np.testing.assert_array_equal(batch.embeddings, embeddings[rows])


@pytest.mark.parametrize("window", [1000, 13])
def test_epochs_shuffle_and_never_train_on_validation(window, monkeypatch):
    monkeypatch.setattr(order, "WINDOW", window)
    numbers = np.arange(100, dtype=np.float32)[:, None]
    data = TopicDataModule(random_counts(100, 5, 0), numbers, np.arange(0, 100, 2), 10, 8, seed=0)
    data.trainer = SimpleNamespace(strategy=SimpleNamespace(root_device=CPU), current_epoch=0)
    data.setup("fit")

    def seen(loader):
        return [int(number) for batch in loader for number in batch.embeddings]

    first, held_out = seen(data.train_dataloader()), seen(data.val_dataloader())
    data.trainer.current_epoch = 1
    second = seen(data.train_dataloader())
    assert len(held_out) == 10
    assert sorted(first + held_out) == sorted(second + held_out) == list(range(0, 100, 2))
    assert first != second

    # One of several processes.
    told = np.array([4, 2])
    part = TopicDataModule(random_counts(100, 5, 0), numbers, np.arange(42), told, 8, 0, steps=4)
    part.trainer = data.trainer
    part.setup("fit")
    assert seen(part.val_dataloader()) == [4, 2]
    assert len(set(seen(part.train_dataloader())) & set(range(42)) - {2, 4}) == 4 * 8
