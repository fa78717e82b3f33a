"""VRTM, and the sequences that it reads, on a card that is simulated or holds no data."""

import numpy as np
import pytest
import torch

from tests.networks import loss_of
from tests.no_card.cards import CUDA, simulated_card
from tests.no_card.test_tensors import BATCH, META, TOKENS, TOPICS, Memory, counts, fake_cuda
from topicpiece import TopicModel
from topicpiece.datamodules import batches
from topicpiece.kernels.sparse import SparseRows
from topicpiece.models.vrtm import VRTM
from topicpiece.models.vrtm.context import Context
from topicpiece.text.corpus import Corpus
from topicpiece.training.module import TopicModule
from topicpiece.training.network import Sizes


@pytest.mark.parametrize("resident", [True, False])
def test_no_step_waits_and_the_shares_are_the_cpus(resident, planted, tmp_path, monkeypatch):
    (path := tmp_path / "glove.txt").write_text("harbour 1 0\nviolin 0 1\nthe 1 1\n")
    options = {"word_vectors": path, "window": 3}
    model = TopicModel(4, model="vrtm", epochs=1, batch_size=200, device="cuda", options=options)
    model.set_params(start="clusters")
    monkeypatch.setattr(batches, "_fits", lambda size, device: resident)
    # On a card torch takes cuDNN's LSTM by itself, and never the CPU's library's.
    monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)
    with simulated_card(monkeypatch) as card, pytest.warns(UserWarning, match="vectors for 2 of"):
        on_card = model.fit_transform(planted.texts)
    assert all(card.work[step] for step in (VRTM.start, Context._gains, VRTM.document_topic))
    assert not (card.waits[TopicModule.training_step] or card.waits[batches.DocumentStore._send])
    on_cpu = model.set_params(device="cpu").transform(planted.texts)
    np.testing.assert_allclose(on_card, on_cpu, atol=1e-5)


@pytest.fixture
def at_full_size(monkeypatch):
    """For a device without data, a network and a batch."""
    monkeypatch.setattr(SparseRows, "sampled_product", lambda s, *_: torch.empty_like(s.values))
    monkeypatch.setattr(torch.Tensor, "pin_memory", lambda tensor: tensor)
    texts = Corpus([], counts(BATCH).indices, counts(BATCH).indptr.astype(np.int64))

    def made(device):
        with device:
            network = VRTM(Sizes(TOKENS, TOPICS, stop_words=300))
        store = batches.DocumentStore(counts(BATCH), None, device, texts)
        return network, next(store.batches([np.arange(BATCH)]))

    return made


def test_a_step_at_full_size_fits_a_small_card_and_reads_no_value(at_full_size):
    with Memory() as memory:
        network, batch = at_full_size(META)
        loss_of(network, batch).backward()
        torch.optim.Adam(network.parameters(), foreach=True).step()
    assert 0.05 < memory.peak / 1e9 < 2


def test_the_loss_and_the_shares_keep_to_one_device(at_full_size, monkeypatch):
    with fake_cuda(monkeypatch):
        network, batch = at_full_size(CUDA)
        assert (loss_of(network, batch) + network.eval().document_topic(batch)).device == CUDA
