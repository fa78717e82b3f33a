"""What can be checked of the GPU path without a GPU.

Meta tensors hold no data. Mixing one with a CPU tensor fails as it would on a GPU, and so does any
attempt to read a value on the host.
"""

import numpy as np
import pytest
import torch
from torch.fx.experimental import _config as fx_config

from tests.oracles import random_counts
from topicpiece.datamodules.batches import Batch, DocumentStore
from topicpiece.evaluation.coherence import WordPairs
from topicpiece.kernels.decoder import Kernel
from topicpiece.kernels.sparse import SparseRows
from topicpiece.models import NETWORKS
from topicpiece.models.network import Sizes
from topicpiece.recovery import attribution
from topicpiece.recovery.means import word_scores
from topicpiece.settings import MEANS, NEURAL_MODELS, ModelSettings

META, CPU = torch.device("meta"), torch.device("cpu")


class OneDevice(torch.utils._python_dispatch.TorchDispatchMode):
    """Stricter than meta tensors alone, which let some operations take a CPU operand."""

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        tensors = torch.utils._pytree.tree_leaves((args, kwargs))
        devices = {t.device for t in tensors if isinstance(t, torch.Tensor) and t.dim()}
        assert len(devices) <= 1 or operation is torch.ops.aten.copy_.default, operation
        return operation(*args, **kwargs or {})


def store(device):
    vectors = np.random.default_rng(0).random((64, 6), np.float32)
    return DocumentStore(random_counts(64, 40, 0), vectors, device)


@pytest.mark.parametrize("name", NEURAL_MODELS)
@pytest.mark.parametrize("padded", [False, True])
def test_a_step_stays_on_its_device_and_never_waits_for_it(name, padded):
    network = NETWORKS[name](40, 5, 16, 2, 0.1, 6).to(META)
    with OneDevice():
        (batch,) = store(META).batches([np.arange(8)], padded)
        network(batch, Kernel(dtype=torch.bfloat16)).backward()
        assert network.eval()(batch).device == META
    assert {parameter.grad.device for parameter in network.parameters()} == {META}


def sampled_product(pattern, left, right):  # sparse CSR tensors have no meta version
    return (left[pattern.rows] * right[pattern.ids]).sum(1)


def test_recovery_stays_on_its_device(monkeypatch):
    monkeypatch.setattr(SparseRows, "sampled_product", sampled_product)
    p, word_token = torch.empty(3, 40, device=META), random_counts(20, 40, 0)
    with OneDevice():
        scores = [word_scores(p, word_token, method, 10) for method in MEANS]
        attributed = attribution.attribute(p, word_token, random_counts(9, 20, 0), torch.ones(9, 3))
        scores.append(attribution.relevance(attributed))
    assert {(score.device, score.shape) for score in scores} == {(META, (3, 20))}


def test_gibbs_inference_stays_on_its_device(monkeypatch):
    monkeypatch.setattr(SparseRows, "sampled_product", sampled_product)
    network = NETWORKS["dmr"].build(ModelSettings(topics=5), Sizes(40, 0, 3)).to(META)
    counts = SparseRows.from_scipy(random_counts(8, 40, 0), META)
    with OneDevice():
        shares = network.document_topic(Batch(counts, None, torch.ones(8, 2, device=META).int()))
    assert (shares.device, shares.shape) == (META, (8, 5))


def test_npmi_stays_on_its_device():
    pairs = WordPairs([["a", "b", "c"], ["b", "d"]], None)
    with OneDevice(), fx_config.patch(meta_nonzero_assume_all_nonzero=True):
        scores = pairs.npmi(*pairs.count([list("abcabd"), list("da")], 3, META))
    assert (scores.device, scores.shape) == (META, (2,))


def test_a_compiled_step_is_one_graph_of_one_shape_with_the_same_gradients():
    torch.manual_seed(0)
    network, graphs = NETWORKS["combined_tm"](40, 5, 16, 1, 0.1, 6), []

    def backend(graph, inputs):
        graphs.append(graph)
        return torch._dynamo.lookup_backend("aot_eager")(graph, inputs)

    compiled = torch.compile(network.forward, backend=backend, fullgraph=True, dynamic=False)
    groups = np.split(np.arange(64), 4)
    for pair in zip(store(CPU).batches(groups), store(CPU).batches(groups, True), strict=True):
        results = []
        for loss_of, batch in zip((network.forward, compiled), pair, strict=True):
            torch.manual_seed(1)
            loss = loss_of(batch)
            results.append((loss, torch.autograd.grad(loss, list(network.parameters()))))
        torch.testing.assert_close(*results, rtol=1e-3, atol=1e-3)
    assert len(graphs) == 1
