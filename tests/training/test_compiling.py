import numpy as np
import torch

from tests.networks import build
from tests.oracles import random_counts
from topicpiece.datamodules.batches import DocumentStore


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
