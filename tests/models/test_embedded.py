"""ETM, ECRTM and FASTopic: their papers' dense formulas, and the contract that they keep to."""

import ast
import inspect
import re
import signal
import sys

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import sparse
from torch.distributions import Normal, kl_divergence
from torch.nn.functional import batch_norm, normalize

import topicpiece
from tests.networks import EMBEDDED, build, loss_of
from tests.test_docs import ROOT
from tests.training.test_loop import at_step
from topicpiece import Network, TopicModel, Transport
from topicpiece.datamodules.batches import Batch
from topicpiece.kernels.sparse import SparseRows
from topicpiece.models.registry import model_spec
from topicpiece.settings import Settings
from topicpiece.support.devices import CPU

pytestmark = pytest.mark.filterwarnings("ignore::topicpiece.TopicWarning")

DOCUMENTS, TOKENS, TOPICS, WIDTH = 9, 30, 4, 6


def distances(rows, columns):
    return (rows[:, None] - columns).square().sum(2)


def sinkhorn(cost, sharpness, rows=None, columns=None):
    """Autograd goes through all its steps."""
    rows = 1 / cost.shape[0] if rows is None else rows
    columns = 1 / cost.shape[1] if columns is None else columns
    kernel, u = (-sharpness * cost).exp(), cost.new_ones(len(cost))
    for _ in range(300):
        v = columns / (u @ kernel)
        u = rows / (kernel @ v)
    return u[:, None] * kernel * v


def sampled(both, variance):
    mean, log_variance = both.chunk(2, 1)
    posterior = Normal(mean, (log_variance / 2).exp())
    return posterior.rsample().softmax(1), kl_divergence(posterior, Normal(0, variance**0.5)).sum(1)


def dense_etm(model, x, _):
    first = normalize(x, p=1) @ model.weight + model.bias
    theta, divergence = sampled(model.encoder(first), 1)
    beta = (model.topics @ model.words.T).softmax(1)
    return (divergence - (x * (theta @ beta).log()).sum(1)).mean()


def dense_ecrtm(model, x, _):
    both = model.encoder(x @ model.weight + model.bias) + model.posterior_bias
    theta, divergence = sampled(both, 1 - 1 / TOPICS)
    cost = distances(model.topics, model.words)
    logits = theta @ (-cost / 0.2).softmax(0)
    logits = batch_norm(logits, None, None, None, model.token_bias, training=True)
    words = (divergence - (x * logits.log_softmax(1)).sum(1)).mean()
    return words + 100 * (sinkhorn(cost, 20) * cost).sum()


def dense_fastopic(model, x, embeddings):
    to_topics, to_words = distances(embeddings, model.topics), distances(model.topics, model.words)
    pi = sinkhorn(to_topics, 3, columns=model.topic_weights.softmax(0))
    phi = sinkhorn(to_words, 2, columns=model.word_weights.softmax(0))
    rebuilt = -(x * (DOCUMENTS * pi @ (TOPICS * phi)).log()).sum(1).mean()
    return rebuilt + (pi * to_topics).sum() + (phi * to_words).sum()


def case(name):
    torch.manual_seed(0)
    options = {} if name == "fastopic" else {"dimensions": WIDTH, "hidden_units": 5}
    model = build(name, TOKENS, TOPICS, WIDTH, **options).double()
    for weights in model.parameters():
        torch.nn.init.normal_(weights, std=0.15)
    x = np.random.default_rng(0).poisson(0.5, (DOCUMENTS, TOKENS))
    counts = SparseRows.from_scipy(sparse.csr_array(x), dtype=torch.float64)
    return model, Batch(counts, normalize(torch.randn(DOCUMENTS, WIDTH).double()))


@pytest.mark.parametrize(
    ("name", "dense"), [("etm", dense_etm), ("ecrtm", dense_ecrtm), ("fastopic", dense_fastopic)]
)
def test_the_loss_and_its_gradients_are_the_dense_formulas(name, dense):
    model, batch = case(name)
    for _ in range(5):  # each call's transport goes on from the last one's
        model.loss(batch)
    weights = [one for one in model.parameters() if one.requires_grad]
    torch.manual_seed(1)
    found = loss_of(model, batch)
    torch.manual_seed(1)
    expected = dense(model, batch.counts.to_dense(), batch.embeddings)
    torch.testing.assert_close(found, expected, rtol=1e-8, atol=0)
    both = (torch.autograd.grad(loss, weights) for loss in (found, expected))
    for ours, theirs in zip(*both, strict=True):
        assert (ours - theirs).norm() < 1e-3 * theirs.norm()  # the transport's has a ridge


def test_ecrtm_predicts_with_batch_norms_running_moments():
    model, batch = case("ecrtm")
    norm, theta = torch.nn.BatchNorm1d(TOKENS).double(), torch.randn(DOCUMENTS, TOPICS).double()
    logits = theta.softmax(1) @ (-distances(model.topics, model.words) / 0.2).softmax(0)
    for training in (True, True, False):
        logs = (norm.train(training)(logits) + model.token_bias).log_softmax(1)
        found = model.train(training).log_likelihood(theta.softmax(1), batch.counts)
        torch.testing.assert_close(found, (batch.counts.to_dense() * logs).sum())


def test_fastopics_shares_are_beside_the_training_documents_nearness():
    model, batch = case("fastopic")
    model.loss(batch)
    new = normalize(torch.randn(DOCUMENTS, WIDTH).double())
    nearness = (-distances(batch.embeddings, model.topics)).exp().sum(0)
    expected = normalize((-distances(new, model.topics)).exp() / nearness, p=1)
    torch.testing.assert_close(model.eval().document_topic(Batch(batch.counts, 7 * new)), expected)
    assert not any(DOCUMENTS in values.shape for values in model.state_dict().values())


def test_a_topic_far_from_every_point_still_gets_its_mass():
    points, layer = torch.linspace(0, 1, 40).unsqueeze(1), Transport(2, sharpness=20)
    topics = torch.tensor([[0.0], [5.0]], requires_grad=True)
    for _ in range(25):
        plan, cost = layer(topics, points)
    torch.testing.assert_close(plan.sum(1), torch.full((2,), 0.5), atol=0.01, rtol=0)
    (gradient,) = torch.autograd.grad((plan * cost).sum(), topics)
    torch.testing.assert_close(
        gradient, topics - points.view(2, 20).mean(1, True), atol=0.05, rtol=0
    )


@pytest.mark.parametrize("name", EMBEDDED)
def test_only_the_public_contract_is_used(name):
    network, page = model_spec(name).network, (ROOT / "docs/own-models.md").read_text("utf-8")
    public = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", page))))
    tree = ast.parse(inspect.getsource(sys.modules[network.__module__]))
    tree.body = [node for node in tree.body if not isinstance(node, ast.If)]  # for a type checker
    used = vars(network).keys() & vars(Network).keys()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom) and "topicpiece" in ast.unparse(node):
            assert node.module == "topicpiece"
            assert {alias.name for alias in node.names} <= set(topicpiece.__all__)
        if isinstance(node, ast.Attribute):
            owner = ast.unparse(node.value).rpartition(".")[2]
            if owner in ("sizes", "data", "batch", "counts") or node.attr in vars(Network):
                used.add(node.attr)
    assert network.__bases__ == (Network,)
    assert {"loss", "counts", "tokens"} < {one for one in used if one[:2] != "__"} <= public


def test_a_papers_schedule_holds_unless_it_is_changed():
    def plan(documents, **given):
        keys = {f"trainer.{name}": value for name, value in given.items()}
        found = model_spec("etm").trainer.plan(Settings.from_keys(keys), documents, CPU)
        return [found[key] for key in ("epochs", "batch_size", "learning_rate", "warm_up")]

    assert plan(2000) == [200, 200, 0.002, 200]
    assert plan(2000, epochs=500, batch_size=95, learning_rate=0.1) == [500, 95, 0.1, 500]
    assert plan(2000, patience=3)[3] < 200
    assert plan(1_010_000)[0] == 10  # of 5,000 steps each


def test_a_run_on_pieces_resumes_and_is_used_without_its_vectors(
    planted, planted_csv, cli, tmp_path, monkeypatch
):
    lines = (f"{w} {k % 2} {k // 2} 1\n" for k, theme in enumerate(planted.topics) for w in theme)
    (path := tmp_path / "glove.txt").write_text("".join(lines))
    fit = "fit", planted_csv, "--model", "ecrtm", "--topics", 4, "--pieces", 110, "--epochs", 3
    fit = *fit, "--hidden-units", 8, "--option", f"word_vectors={path}", "--out"
    cut, whole = tmp_path / "cut", tmp_path / "whole"
    cli(*fit, whole)
    with monkeypatch.context() as patch:
        at_step(patch, 3, lambda _: signal.raise_signal(signal.SIGINT))
        cli(*fit, cut, status=130)
    path.unlink()
    cli(*fit, cut, "--resume")
    assert (cut / "weights.safetensors").read_bytes() == (
        whole / "weights.safetensors"
    ).read_bytes()
    stored = pd.read_parquet(cut / "documents.parquet").filter(regex=r"^topic_\d")
    np.testing.assert_array_equal(TopicModel.load(cut).transform(planted.texts), stored[:480])
    cli("compare", cut, "--out", tmp_path / "tables")
    assert "word_vectors=glove.txt" in (tmp_path / "tables/summary.csv").read_text()
