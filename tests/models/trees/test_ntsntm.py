"""nTSNTM against its dense formula, numerical integration and a planted tree."""

import numpy as np
import pytest
import torch
from scipy import stats
from sklearn.metrics import normalized_mutual_info_score
from torch import distributions

from tests.models.trees.planted import planted_tree
from tests.networks import QUICK, build
from tests.oracles import random_counts
from topicpiece import TopicModel
from topicpiece.datamodules.batches import Batch
from topicpiece.kernels.sparse import SparseRows
from topicpiece.models.ntsntm.pruning import pruned
from topicpiece.models.ntsntm.sticks import Kumaraswamy


def dense_loss(network, counts, annealed):
    hidden = (counts.log1p() @ network.from_counts.weight + network.from_counts.bias).sigmoid()
    a, b = network.to_sticks(hidden).exp().chunk(2, 1)
    sticks, prior = distributions.Kumaraswamy(a, 4 * b), distributions.Beta(1.0, 4.0)
    v = (1 - torch.rand_like(a) ** (1 / (4 * b))) ** (1 / a)
    mean, log_deviation = network.to_gaussian(hidden).chunk(2, 1)
    gaussian = distributions.Normal(mean, log_deviation.exp())
    levels = network.to_levels(mean + gaussian.scale * torch.randn_like(mean)).softmax(1)

    left = (1 - v).cumprod(1)
    leaves = torch.cat([v[:, :1], v[:, 1:] * left[:, :-1], left[:, -1:]], 1)
    middle = leaves @ (network.links[0] * annealed / 0.05).softmax(1)
    topics = (network.nodes @ network.tokens.T).softmax(1)
    p = levels[:, :1] * leaves @ topics[:200] + levels[:, 1:2] * middle @ topics[200:230]
    p = p + levels[:, 2:] * topics[230]
    divergence = -(sticks.entropy() + prior.log_prob(v)).sum()
    divergence += distributions.kl_divergence(gaussian, distributions.Normal(0, 1)).sum()
    return (annealed if network.training else 1) * divergence - (counts * p.log()).sum()


@pytest.mark.parametrize(("seed", "annealed"), [(0, 0.5), (1, 0.25), (2, 1)])
def test_loss_and_gradients_match_the_dense_formula(seed, annealed):
    torch.manual_seed(seed)
    network = build("ntsntm", 40, 20, hidden_units=8, dimensions=5, concentration=4.0)
    network.double().train(seed > 0).annealed.fill_(annealed)
    for weights in network.parameters():
        torch.nn.init.normal_(weights, std=0.3)
    counts, results = random_counts(12, 40, seed), []
    batch = Batch(SparseRows.from_scipy(counts, dtype=torch.float64), None)
    for loss_from in (
        lambda: network.loss(batch)["loss"],
        lambda: dense_loss(network, torch.tensor(counts.toarray()).double(), annealed),
    ):
        torch.manual_seed(seed)
        loss = loss_from()
        results.append(
            (loss, torch.autograd.grad(loss, [*network.parameters()], None, materialize_grads=True))
        )
    torch.testing.assert_close(*results, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize(("a", "b"), [(1, 10), (0.5, 40), (3, 0.7)])
def test_the_divergence_and_the_mean_are_the_integrals(a, b, monkeypatch):
    """A Kumaraswamy variable is the `a`th root of a Beta(1, b) one."""
    power, prior = stats.beta(1, b), stats.beta(1, 10)

    def log_ratio(x):
        v = x ** (1 / a)
        return power.logpdf(x) + np.log(a * v ** (a - 1)) - prior.logpdf(v)

    quantiles = (torch.arange(100_000).double() + 0.5) / 100_000
    monkeypatch.setattr(torch, "rand_like", lambda _: quantiles)
    sticks = Kumaraswamy(*torch.tensor([a, b], dtype=torch.float64))
    divergence = sticks.divergence(10, sticks.log_sample()).mean()
    assert divergence == pytest.approx(power.expect(log_ratio), abs=1e-3)
    assert sticks.log_mean().exp() == pytest.approx(power.expect(lambda x: x ** (1 / a)))


def test_light_leaves_repeats_and_only_children_are_joined():
    parents = [6, 6, 6, 7, 7, 8, 9, 9, 9]
    mass = np.array([30, 20, 2, 15, 23, 10, 5, 5, 0, 5]) / 115
    topics = np.eye(10)[[0, 1, 2, 4, 4, 9, 6, 7, 8, 9]]  # 3 repeats 4, and 5 the root
    into, above = pruned(parents, mass, 6, topics.__getitem__)
    assert into == [2, 3, 1, 4, 4, 0, 1, 4, 0, 0]
    assert above == [None, 0, 1, 1, 0]


@pytest.mark.parametrize("seed", range(20))
def test_any_tree_keeps_95_percent_of_its_leaves_mass_in_distinct_topics(seed):
    rng = np.random.default_rng(seed)
    parents = [*rng.integers(30, 38, 30), *rng.integers(38, 41, 8), 41, 41, 41]
    mass = rng.dirichlet([0.4] * 42)
    into, above = pruned(parents, mass, 30, np.eye(42).__getitem__)
    leaves = np.argsort(-mass[:30])
    needed = 1 + (mass[leaves].cumsum() < 0.95 * mass[:30].sum()).sum()
    assert len({into[leaf] for leaf in leaves[:needed]}) == needed
    assert [into[leaf] for leaf in leaves[needed:]] == [into[parents[n]] for n in leaves[needed:]]
    assert set(into) == set(range(len(above)))
    for node, parent in enumerate(parents):
        assert into[parent] in (into[node], above[into[node]])


def test_it_finds_the_planted_tree():
    tree = planted_tree(inner_words=True)
    model = TopicModel(model="ntsntm", hidden_units=32, pretokenized=True, **QUICK)
    model.set_params(epochs=20, learning_rate=0.01)
    shares = model.fit_transform(tree.texts)
    found = list(map(tree.node_of, model.topics_))
    parents = [topic["parent"] for topic in model._run.results.topics]
    edges = [(node, found[parent]) for node, parent in zip(found[1:], parents[1:], strict=True)]
    expected = [(family, "root") for family in "abc"] + [(n, n[0]) for n in tree.leaves]
    assert sorted(edges) == sorted(expected)
    leaves = [found.index(leaf) for leaf in tree.leaves]
    assert normalized_mutual_info_score(tree.subjects, shares[:, leaves].argmax(1)) > 0.75


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*near duplicates")
def test_it_finds_the_planted_subjects_from_a_random_start():
    tree = planted_tree(inner_words=True)
    model = TopicModel(model="ntsntm", hidden_units=32, pretokenized=True, start="random")
    shares = model.set_params(epochs=60).fit_transform(tree.texts)
    assert {words[0].partition("_")[0] for words in model.topics_} >= set(tree.leaves)
    assert normalized_mutual_info_score(tree.subjects, shares.argmax(1)) > 0.75
