"""The networks against ProdLDA as it is usually written: dense, with torch's own layers."""

import copy

import pytest
import torch
from torch.distributions import Normal, kl_divergence
from torch.nn.functional import softplus

from tests.networks import NEURAL_MODELS, build, loss_of
from tests.oracles import random_counts
from topicpiece.datamodules.batches import Batch
from topicpiece.kernels.sparse import SparseRows


def dense_loss(network, logit_norm, counts, embeddings):
    hidden = 0
    if network.reads_counts:
        hidden = counts @ network.from_counts.weight + network.from_counts.bias
    if network.reads_embeddings:
        hidden = hidden + embeddings @ network.from_embeddings.weight + network.from_embeddings.bias
    hidden = softplus(network.hidden[0](softplus(hidden)))
    mean, log_variance = network.posterior_norm(network.posterior(hidden)).chunk(2, 1)
    posterior = Normal(mean, log_variance.exp().sqrt())
    prior = Normal(network.prior_mean, network.prior_log_variance.exp().sqrt())
    theta = (mean + posterior.scale * torch.randn_like(mean)).softmax(1)
    log_p = logit_norm(theta @ network.beta.T).log_softmax(1)
    return kl_divergence(posterior, prior).sum() - (counts * log_p).sum()


@pytest.mark.parametrize("name", NEURAL_MODELS)
def test_training_then_evaluation_match_the_dense_model(name):
    torch.manual_seed(0)
    ours = build(name, 40, 5, 6, hidden_units=16, layers=2, dropout=0.0).double()
    twin, logit_norm = copy.deepcopy(ours), torch.nn.BatchNorm1d(40, affine=False).double()
    optimizer = torch.optim.SGD([*ours.parameters(), *twin.parameters()], lr=1e-3)
    for step in range(5):
        for module in (ours, twin, logit_norm):
            module.train(step < 4)
        counts, embeddings = random_counts(12, 40, step), torch.randn(12, 6).double()
        torch.manual_seed(step)
        loss = loss_of(ours, Batch(SparseRows.from_scipy(counts, dtype=torch.float64), embeddings))
        torch.manual_seed(step)
        expected = dense_loss(twin, logit_norm, torch.tensor(counts.toarray()).double(), embeddings)
        torch.testing.assert_close(loss, expected, rtol=1e-9, atol=0)
        if ours.training:
            optimizer.zero_grad()
            (loss + expected).backward()
            gradients = [[p.grad for p in network.parameters()] for network in (ours, twin)]
            torch.testing.assert_close(*gradients)
            optimizer.step()
    torch.testing.assert_close(ours.logit_mean, logit_norm.running_mean)
    torch.testing.assert_close(ours.logit_variance, logit_norm.running_var)


def test_dropout_zeroes_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    network = build("prodlda", 4, 2, hidden_units=4, layers=1, dropout=0.25)
    dropped = network._drop(torch.ones(100_000))
    assert (dropped == 0).float().mean() == pytest.approx(0.25, abs=0.01)
    assert dropped.mean() == pytest.approx(1, abs=0.01)
    assert network.eval()._drop(torch.ones(9)).tolist() == [1] * 9
