"""Each stage at full size on tensors without data: where they are, and how much memory they take.

Meta tensors have sizes and a backward pass. Fake CUDA tensors keep torch's own rules on devices.
"""

import ctypes
import sys
import weakref
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from scipy import sparse
from torch._subclasses import FakeTensorMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from tests.networks import build, loss_of
from tests.no_card.cards import A40, CUDA, answer_as
from topicpiece.datamodules import batches
from topicpiece.datamodules.batches import Batch, Blocks, DocumentStore
from topicpiece.evaluation.coherence import WordPairs
from topicpiece.kernels import consensus
from topicpiece.kernels.decoder import Kernel
from topicpiece.kernels.sparse import SparseRows
from topicpiece.models.layers import CountLayer
from topicpiece.recovery import attribution
from topicpiece.recovery.means import word_scores
from topicpiece.settings import MEANS, Settings
from topicpiece.text.corpus import Corpus
from topicpiece.training import clusters
from topicpiece.training.data import TrainingData
from topicpiece.training.em import expected_counts

META = torch.device("meta")
DOCUMENTS, TOKENS, TOPICS, BATCH = 100_000, 50_000, 500, 1024


@cache
def counts(rows=DOCUMENTS, each=40):
    ids = np.random.default_rng(0).integers(TOKENS, size=rows * each, dtype=np.int32)
    arrays = np.ones(len(ids), np.float32), ids, np.arange(0, len(ids) + 1, each, dtype=np.int32)
    return sparse.csr_array(arrays, shape=(rows, TOKENS))


def vectors():
    return np.zeros((DOCUMENTS, 384), np.float32)


def network(device, name="combined_tm"):
    with device:
        return build(name, TOKENS, TOPICS, 384, 3)


def batch(device, padded=False):
    store = DocumentStore(counts(), vectors(), device)
    return next(store.batches([np.arange(BATCH)], padded))


def starting(device):
    model = network(device)
    model.to = lambda device: model  # it is there, and a fake parameter cannot be moved
    settings = Settings.from_keys({"trainer.start": "clusters"})
    job = SimpleNamespace(counts=counts(), embeddings=vectors(), settings=settings, device=device)
    job.meaning, job.short = 0, False
    with pytest.MonkeyPatch.context() as patch:  # weighing reads a few numbers, of 5,000 documents
        patch.setattr(clusters, "weights_of", lambda *_: np.array([0.3, 0, 0.7]))
        model.prepare(TrainingData(job, np.arange(DOCUMENTS)))
    return model.beta


def passes(device):
    model, store = network(device, "admixture"), DocumentStore(counts(), vectors(), device)
    blocks = list(Blocks(store, np.arange(DOCUMENTS)))
    model.topics.renew(expected_counts(model, blocks, "torch")[0])
    model.topics.explain(lambda: ((b.counts, model.document_topic(b)) for b in blocks[:1]))
    return model.topic_token()


def training(device, model=None, state=None):
    model = model or network(device)
    optimizer = torch.optim.Adam(model.parameters(), foreach=True)
    model.kernel = Kernel(dtype=torch.bfloat16)
    if state:
        optimizer.load_state_dict(state)
    for padded in (False, True):
        loss = loss_of(model, batch(device, padded))
        if device == META:  # on "cuda", a backward pass needs a driver
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
    return loss + loss_of(model.eval(), batch(device))


def trees(device):
    return sum(training(device, network(device, name)) for name in ("sawetm", "ntsntm"))


def resuming(device):
    """From a checkpoint, which is read on the CPU."""
    model = network(device)
    stored = {name: torch.empty(t.shape, dtype=t.dtype) for name, t in model.state_dict().items()}
    model.load_state_dict(stored)
    state = torch.optim.Adam(model.parameters()).state_dict()
    for number, weights in enumerate(model.parameters()):
        moments = dict.fromkeys(("exp_avg", "exp_avg_sq"), torch.empty(weights.shape))
        state["state"][number] = {"step": torch.tensor(1.0), **moments}
    return training(device, model, state)


@torch.no_grad()
def inference(device):
    rows = batch(device)
    rows = Batch(rows.counts, rows.embeddings, torch.ones(BATCH, 2, device=device).int())
    names = "prodlda", "zeroshot_tm", "dmr"
    return sum(network(device, name).eval().document_topic(rows) for name in names)


def recovery(device):
    p, word_token = torch.empty(TOPICS, TOKENS, device=device), counts(TOKENS, 2)
    scores = sum(word_scores(p, word_token, method, 100) for method in MEANS)
    attributed = attribution.attribute(p, word_token, counts(), torch.empty(DOCUMENTS, TOPICS))
    return scores + attribution.relevance(attributed)


def npmi(device):
    words = list(map(str, range(TOKENS)))
    pairs = WordPairs([words[10 * topic : 10 * topic + 10] for topic in range(TOPICS)], None)
    corpus = Corpus(words, counts().indices, counts().indptr.astype(np.int64))
    return pairs.npmi(*pairs.count(corpus, 10, device))


@torch.no_grad()
def embeddings(device):
    """MiniLM's shape, on sentence-transformers' batch of the longest chunks."""
    from transformers import BertConfig, BertModel

    shape = {"hidden_size": 384, "num_hidden_layers": 6, "intermediate_size": 1536}
    with device:
        encoder = BertModel(BertConfig(**shape, attn_implementation="eager")).eval()
    vectors = encoder(inputs_embeds=torch.zeros(32, 256, 384, device=device))[0].mean(1)
    return network(device).from_embeddings(vectors)


STAGES = starting, passes, training, trees, resuming, inference, recovery, npmi, embeddings


@pytest.fixture(autouse=True)
def without_data(monkeypatch):
    """Sparse tensors have no meta or fake version, and `nonzero` is taken at its largest.

    Ward's rule reads a small matrix on the host, by design.
    """

    def sampled_product(pattern, left, right):
        assert left.device == right.device == pattern.values.device
        return torch.empty_like(pattern.values)

    monkeypatch.setattr(SparseRows, "sampled_product", sampled_product)
    monkeypatch.setattr(consensus, "ward", lambda dots, count: torch.arange(len(dots)) % count)
    monkeypatch.setitem(batches._BLOCK_COUNTS, "cpu", batches._BLOCK_COUNTS["cuda"])
    monkeypatch.setattr(torch.Tensor, "nonzero", lambda mask: mask.long().unsqueeze(1))


class Memory(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.peak, self._sizes = 0, weakref.WeakKeyDictionary()

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        result = operation(*args, **kwargs or {})
        for tensor in tree_leaves(result):
            if isinstance(tensor, torch.Tensor) and tensor.is_meta:
                self._sizes[tensor.untyped_storage()] = tensor.untyped_storage().nbytes()
        self.peak = max(self.peak, sum(self._sizes.values()))
        return result


def peak_gigabytes(stage):
    with Memory() as memory:
        assert stage(META).is_meta
    return memory.peak / 1e9


@pytest.mark.filterwarnings("ignore:.*copying from a non-meta parameter")
@pytest.mark.parametrize("stage", STAGES)
def test_a_stage_fits_a_small_card_and_reads_no_value(stage):
    assert 0.05 < peak_gigabytes(stage) < 2


def test_a_planted_dense_corpus_is_found(monkeypatch):
    times = SparseRows.times
    monkeypatch.setattr(
        SparseRows, "times", lambda s, x: times(s, x) + x.new_zeros(len(s), s.columns) @ x
    )
    assert peak_gigabytes(starting) > 20


@contextmanager
def fake_cuda(patch):
    """A CPU build has no device guard for CUDA, so it borrows the meta device's, which is idle."""
    if sys.platform != "linux":
        pytest.skip("the device guards are found by their name on Linux")
    library = ctypes.CDLL(Path(torch.__file__).parent / "lib/libc10.so")
    guards = (ctypes.c_void_p * 15).in_dll(library, "_ZN3c104impl26device_guard_impl_registryE")
    cuda, meta, before = 1, 14, guards[1]
    answer_as(patch, A40)
    patch.setattr(torch.cuda, "is_available", lambda: False)  # or fake tensors would warm it up
    patch.setattr(torch.Tensor, "pin_memory", lambda tensor: tensor)  # which has no fake version
    guards[cuda] = guards[meta]
    try:
        with FakeTensorMode(allow_non_fake_inputs=True), torch.no_grad():
            yield
    finally:
        guards[cuda] = before


@pytest.mark.parametrize("stage", STAGES)
def test_a_stage_keeps_to_one_device(stage, monkeypatch):
    with fake_cuda(monkeypatch):
        assert stage(CUDA).device == CUDA


def test_a_planted_tensor_on_the_host_is_found(monkeypatch):
    monkeypatch.setattr(CountLayer, "forward", lambda s, x: x.project(s.weight) + torch.ones(256))
    with fake_cuda(monkeypatch), pytest.raises(RuntimeError, match=r"two (different )?devices"):
        training(CUDA)
