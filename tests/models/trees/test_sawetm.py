"""SawETM against its dense formula, numerical integration and a planted tree."""

import numpy as np
import pytest
import torch
from scipy import stats
from sklearn.metrics import normalized_mutual_info_score
from torch.distributions import Poisson

from tests.models.trees.planted import planted_tree
from tests.networks import QUICK, build, loss_of
from tests.oracles import random_counts
from topicpiece import TopicModel
from topicpiece.datamodules.batches import Batch
from topicpiece.kernels.sparse import SparseRows
from topicpiece.models.nesting import Level
from topicpiece.models.sawetm import Weibull


def dense_loss(network, counts):
    """With the divergence as Zhang et al. (2018) print it."""
    hidden = [counts.log1p() @ network.from_counts.weight + network.from_counts.bias]
    for block in network.upward:
        hidden.append(block(hidden[-1]))
    layers = network.factors.split(network.widths)
    below = [network.tokens, *(layer.detach() for layer in layers)]
    rate, loss = torch.ones(len(counts), len(layers[-1])).double(), 0
    for level in (2, 1, 0):
        unit = (counts.sum(1, keepdim=True) + 1) / len(layers[level])
        raw = network.downward[level](torch.cat([hidden[level + 1], rate / unit], 1))
        k, mean = raw.exp().log1p().chunk(2, 1)
        k = k + 0.1
        growth = torch.lgamma(1 + 1 / k).exp()
        scale = mean * unit / growth
        theta = scale * (-torch.log(1 - torch.rand_like(k))) ** (1 / k)
        loss -= (
            (rate * scale.log() - np.euler_gamma * rate / k - k.log() - scale * growth)
            + (np.euler_gamma + 1 - torch.lgamma(rate))
        ).sum()
        rate = theta @ (below[level] @ layers[level].T).softmax(0).T
    return loss - Poisson(rate).log_prob(counts).sum()


@pytest.mark.parametrize("seed", range(3))
def test_loss_and_gradients_match_the_dense_formula(seed):
    torch.manual_seed(seed)
    network = build("sawetm", 40, 9, hidden_units=16, dimensions=5).double().train(seed > 0)
    for embeddings in (network.tokens, network.factors):
        torch.nn.init.normal_(embeddings, std=0.7)
    counts, results = random_counts(12, 40, seed), []
    for loss_from in (
        lambda: loss_of(network, Batch(SparseRows.from_scipy(counts, dtype=torch.float64), None)),
        lambda: dense_loss(network, torch.tensor(counts.toarray()).double()),
    ):
        torch.manual_seed(seed)
        results.append((loss := loss_from(), torch.autograd.grad(loss, [*network.parameters()])))
    torch.testing.assert_close(*results, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize(("shape", "mean", "prior"), [(0.6, 0.2, 0.05), (1, 1, 1), (9, 30, 4)])
def test_the_divergence_is_the_integral(shape, mean, prior):
    posterior = stats.weibull_min(shape, scale=mean / stats.weibull_min(shape).mean())
    expected = -posterior.entropy() - posterior.expect(stats.gamma(prior).logpdf)
    shape, mean, prior = torch.tensor([shape, mean, prior], dtype=torch.float64)
    assert Weibull(shape, mean).divergence(prior) == pytest.approx(expected, abs=1e-5)


def test_it_finds_the_planted_subjects_and_their_families(monkeypatch):
    """The start is made to put one subject under a wrong branch, which training must mend."""
    grouping = Level.grouping

    def one_misplaced(level, groups):
        found = grouping(level, groups)
        row = (found @ found.sum(0)).argmax()
        found[row] = found[row].roll(1)
        return found

    monkeypatch.setattr(Level, "grouping", one_misplaced)
    tree = planted_tree(inner_words=False)
    model = TopicModel(9, model="sawetm", levels=2, hidden_units=32, pretokenized=True, **QUICK)
    model.set_params(epochs=20, learning_rate=0.02)
    shares = model.fit_transform(tree.texts)
    found = list(map(tree.node_of, model.topics_))
    assert sorted(found) == tree.leaves
    branches = [topic["branches"][0] for topic in model._run.results.topics]
    assert normalized_mutual_info_score([node[0] for node in found], branches) == pytest.approx(1)
    assert normalized_mutual_info_score(tree.subjects, shares.argmax(1)) > 0.75
