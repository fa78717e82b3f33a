import pytest
import torch

from tests.oracles import random_counts
from topicpiece.kernels import decoder
from topicpiece.kernels.sparse import SparseRows


def problem(documents, topics, tokens, seed=0, dtype=torch.float64, device="cpu"):
    generator = torch.Generator().manual_seed(seed)
    theta = (2 * torch.randn(documents, topics, generator=generator)).softmax(1)
    beta = torch.randn(tokens, topics, generator=generator)
    counts = random_counts(documents, tokens, seed)
    rows = SparseRows.from_scipy(counts, device, dtype)
    theta, beta = theta.to(device, dtype), beta.to(device, dtype)
    return theta.requires_grad_(), beta.requires_grad_(), rows, torch.tensor(counts.toarray())


def dense_loss(theta, beta, counts):
    logits = torch.nn.functional.batch_norm(theta @ beta.T, None, None, training=True)
    return -(counts * logits.log_softmax(1)).sum()


def with_gradients(loss, *inputs):
    return loss, *torch.autograd.grad(0.7 * loss, inputs)


@pytest.mark.parametrize("shape", [(2, 2, 3), (7, 20, 50), (65, 5, 33), (200, 3, 40), (4100, 4, 9)])
@pytest.mark.parametrize("seed", range(3))
def test_loss_gradients_and_statistics_match_the_dense_formula(shape, seed, monkeypatch):
    monkeypatch.setattr(decoder, "tile_rows", lambda k: 64)
    theta, beta, rows, dense = problem(*shape, seed)
    loss, mean, variance = decoder.training_loss(theta, beta, rows)
    expected = with_gradients(dense_loss(theta, beta, dense), theta, beta)
    torch.testing.assert_close(with_gradients(loss, theta, beta), expected, rtol=1e-9, atol=1e-9)
    logits = (theta @ beta.T).detach()
    torch.testing.assert_close((mean, variance), (logits.mean(0), logits.var(0, correction=0)))


@pytest.mark.parametrize("documents", [4096, 9000])
def test_one_outlier_in_a_large_batch_does_not_overflow(documents):
    _, beta, rows, dense = problem(documents, 2, 6, dtype=torch.float32)
    theta = torch.tensor([[1.0, 0.0]] + [[0.0, 1.0]] * (documents - 1))
    loss = decoder.training_loss(theta, 100 * beta, rows)[0]
    torch.testing.assert_close(loss, dense_loss(theta, 100 * beta, dense), rtol=1e-3, atol=0)


def test_bfloat16_products_stay_close():
    theta, beta, rows, dense = problem(256, 20, 500, dtype=torch.float32)
    kernel = decoder.Kernel(dtype=torch.bfloat16)
    found = with_gradients(decoder.training_loss(theta, beta, rows, kernel)[0], theta, beta)
    expected = with_gradients(dense_loss(theta, beta, dense), theta, beta)
    for ours, exact in zip(found, expected, strict=True):
        assert ours.dtype == torch.float32
        assert (ours - exact).norm() < 0.02 * exact.norm()


@pytest.mark.parametrize("seed", range(3))
def test_sparse_product_and_its_gradient(seed):
    _, beta, rows, dense = problem(30, 4, 25, seed)
    expected = with_gradients((dense.double() @ beta).square().sum(), beta)
    torch.testing.assert_close(with_gradients(rows.project(beta).square().sum(), beta), expected)
    torch.testing.assert_close(rows.row_sums(), dense.sum(1).double())
