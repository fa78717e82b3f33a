import numpy as np
import pytest
import torch

from tests.networks import NEURAL_BASELINES, build
from tests.oracles import random_counts
from topicpiece.datamodules.batches import DocumentStore
from topicpiece.models.registry import model_spec
from topicpiece.text.corpus import Corpus
from topicpiece.training.network import Sizes

pytestmark = pytest.mark.slow


def test_a_compiled_step_is_one_graph_of_one_shape_with_the_same_gradients():
    torch.manual_seed(0)
    network, graphs = build("combined_tm", 40, 5, 6, hidden_units=16, layers=1, dropout=0.1), []

    def backend(graph, inputs):
        graphs.append(graph)
        return torch._dynamo.lookup_backend("aot_eager")(graph, inputs)

    compiled = torch.compile(network.loss, backend=backend, fullgraph=True, dynamic=False)
    vectors = np.random.default_rng(0).random((64, 6), np.float32)
    store = DocumentStore(random_counts(64, 40, 0), vectors, torch.device("cpu"))
    groups = np.split(np.arange(64), 4)
    for pair in zip(store.batches(groups), store.batches(groups, True), strict=True):
        results = []
        for terms_of, batch in zip((network.loss, compiled), pair, strict=True):
            torch.manual_seed(1)
            loss = sum(terms_of(batch).values())
            results.append((loss, torch.autograd.grad(loss, list(network.parameters()))))
        torch.testing.assert_close(*results, rtol=1e-3, atol=1e-3)
    assert len(graphs) == 1


@pytest.mark.parametrize("name", NEURAL_BASELINES)
@pytest.mark.filterwarnings("ignore:The .grad attribute")  # torch.compile reads it itself
def test_padding_and_compiling_change_no_baselines_gradients(name):
    torch.manual_seed(0)
    network, counts = (
        model_spec(name).build(Sizes(40, 5, stop_words=2), {}),
        random_counts(64, 40, 0),
    )
    texts = Corpus([], counts.indices, counts.indptr.astype(np.int64))
    store, results = DocumentStore(counts, None, torch.device("cpu"), texts), []
    whole = name != "vrtm"  # torch compiles no LSTM
    compiled = torch.compile(network.loss, backend="aot_eager", fullgraph=whole, dynamic=False)
    for padded, terms_of in ((False, network.loss), (True, compiled)):
        torch.manual_seed(1)
        batch = next(store.batches(np.split(np.arange(64), 4), padded))
        loss = sum(terms_of(batch).values())
        gradients = torch.autograd.grad(loss, [*network.parameters()], materialize_grads=True)
        results.append((len(batch.counts.ids), loss, gradients))
    assert results[0][0] < results[1][0]
    torch.testing.assert_close(results[0][1:], results[1][1:], rtol=1e-3, atol=1e-3)
