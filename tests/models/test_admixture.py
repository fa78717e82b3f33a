import itertools
import os
import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import torch
from pytorch_lightning.callbacks import ModelCheckpoint
from pytorch_lightning.loggers import CSVLogger

from tests.networks import QUICK
from tests.planted import THEMES, planted_corpus
from topicpiece import TopicModel, TopicWarning
from topicpiece.datamodules import batches
from topicpiece.kernels.sparse import SparseRows
from topicpiece.training import plain_passes


def in_planted_order(model, shares):
    themes = [set(theme.split()) for theme in THEMES]
    return shares[:, [np.argmax([len(t & set(w[:10])) for w in model.topics_]) for t in themes]]


def interrupt_at(patch, step, number=signal.SIGINT):
    """In that pass over the training documents, each of which one over the held-out follows."""
    original, calls = plain_passes.expected_counts, itertools.count()

    def expected_counts(*arguments):
        if next(calls) == 2 * step:
            os.kill(os.getpid(), number)
        return original(*arguments)

    patch.setattr(plain_passes, "expected_counts", expected_counts)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", ["admixture", "prodlda"])
def test_shares_are_the_planted_ones_and_show_a_whole_difference(name, seed):
    planted = planted_corpus(seed=seed)
    model = TopicModel(4, model=name, seed=seed, refits=0, epochs=10, **QUICK)
    shares = in_planted_order(model, model.fit_transform(planted.texts))
    assert np.abs(shares - planted.shares).sum(1).mean() / 2 < 0.12
    inside = planted.main_topics == 0
    ours, true = (s[inside, 0].mean() - s[~inside, 0].mean() for s in (shares, planted.shares))
    assert ours == pytest.approx(true, rel=0.12)


def test_a_text_on_two_subjects_gets_both_by_their_length(run_folder):
    model, (sea, music) = TopicModel.load(run_folder), THEMES[:2]
    shares = in_planted_order(model, model.transform([f"{sea} {sea} {sea} {music}"]))
    np.testing.assert_allclose(shares, [[0.75, 0.25, 0, 0]], atol=0.05)


def test_validation_documents_count_in_the_result(planted):
    texts = [f"{text} {f'own{number} ' * 3}" for number, text in enumerate(planted.texts)]
    options = {"model": "admixture", "pretokenized": True, "validation_share": 0.3, "refits": 0}
    model = TopicModel(4, **options).fit(texts)
    own = model.components_[:, [token.startswith("own") for token in model.tokens_]]
    assert (own.max(0) > 5 * own.min(0)).mean() > 0.95  # and not just 0.7
    last = model.metrics_["training"]["history"][-1]
    assert last["val_loss"] > last["train_loss"] + 5  # since each own word was unknown to it


def test_small_blocks_give_the_same_topics(planted, run_folder, monkeypatch):
    monkeypatch.setitem(batches._BLOCK_COUNTS, "cpu", 300)
    model = TopicModel(4, epochs=15, refits=0).fit([*planted.texts, "", "it is what it is"])
    np.testing.assert_allclose(model.components_, TopicModel.load(run_folder).components_, 1e-4)


@pytest.mark.parametrize(
    ("step", "number"), [(0, signal.SIGINT), (1, signal.SIGTERM), (14, signal.SIGINT)]
)
def test_resuming_ends_bit_identical(
    step, number, cli, planted_csv, run_folder, tmp_path, monkeypatch
):
    command = "fit", planted_csv, "--out", tmp_path, "--topics", 4, "--epochs", 15
    with monkeypatch.context() as patch:
        interrupt_at(patch, step, number)
        cli(*command, status=128 + number)
    monkeypatch.setattr(plain_passes, "are_enough", lambda job: step < 14)  # or Lightning goes on
    errors = cli(*command, "--resume").errors
    assert ("Resuming" in errors) == (step > 0)
    for name in ("weights.safetensors", "topics.json", "logs/metrics.csv"):
        assert (tmp_path / name).read_bytes() == (run_folder / name).read_bytes()


@pytest.mark.slow
def test_a_default_fit_imports_no_library_that_it_does_not_need(planted_csv, tmp_path):
    script = "import sys; from topicpiece.cli import main; main(sys.argv[1:]); print(*sys.modules)"
    line = sys.executable, "-c", script, "fit", planted_csv, "--out", tmp_path, "--topics", "4"
    imported = subprocess.run(line, capture_output=True, text=True, check=True).stdout.split()
    assert "torch" in imported
    assert not {"pytorch_lightning", "sklearn", "scipy.stats", "matplotlib"} & set(imported)


@pytest.mark.slow
@pytest.mark.usefixtures("forked_devices")
def test_two_devices_resume_to_the_topics_of_one(
    cli, planted_csv, run_folder, tmp_path, monkeypatch
):
    command = "fit", planted_csv, "--out", tmp_path, "--topics", 4, "--epochs", 15
    with monkeypatch.context() as patch:
        interrupt_at(patch, 3)
        cli(*command, "--device", "cpu", status=130)
    cli(*command, "--device", "cpu", "--devices", 2, "--resume")
    two, one = TopicModel.load(tmp_path), TopicModel.load(run_folder)
    np.testing.assert_allclose(two.components_, one.components_, rtol=1e-3)
    logs = (pd.read_csv(folder / "logs/metrics.csv") for folder in (tmp_path, run_folder))
    np.testing.assert_allclose(*logs, rtol=1e-4)


def test_lightnings_loggers_and_callbacks_see_each_pass(planted, tmp_path):
    keeper = ModelCheckpoint(tmp_path / "kept", monitor="val_loss", save_top_k=-1)
    options = {"logger": CSVLogger(tmp_path), "callbacks": [keeper], "score_epochs": True}
    model = TopicModel(4, trainer={"num_sanity_val_steps": 1}, **options).fit(planted.texts)
    logged = pd.read_csv(tmp_path / "lightning_logs/version_0/metrics.csv")
    assert logged[["train_loss", "val_loss", "npmi"]].count().tolist() == [6] * 3
    assert len(list((tmp_path / "kept").iterdir())) == 6
    np.testing.assert_array_equal(model.components_, TopicModel(4).fit(planted.texts).components_)


def test_embeddings_sort_texts_whose_words_cannot(planted):
    texts = [*planted.texts, *["thing people year"] * 4]
    vectors = np.concatenate([planted.embeddings(), np.eye(4, 8, dtype=np.float32)])
    model = TopicModel(4, refits=0)
    shares = in_planted_order(model, model.fit_transform(texts, embeddings=vectors))
    assert (model.model_, shares[-4:].argmax(1).tolist()) == ("admixture", [0, 1, 2, 3])
    np.testing.assert_array_equal(
        in_planted_order(model, model.transform(texts[-2:], embeddings=vectors[-2:])), shares[-2:]
    )
    with pytest.warns(TopicWarning, match="texts alone"):
        assert in_planted_order(model, model.transform([THEMES[2]])).argmax() == 2


def test_the_likelihood_is_of_a_distribution_over_the_tokens(run_folder):
    network = TopicModel.load(run_folder)._run.model.network
    tokens, shares = len(network.salience), torch.tensor([[0.7, 0.1, 0.2, 0.0]])
    each = (
        SparseRows(torch.tensor([n]).int(), torch.ones(1), torch.tensor([0, 1]).int(), tokens)
        for n in range(tokens)
    )
    total = sum(network.log_likelihood(shares, one).exp().item() for one in each)
    assert total == pytest.approx(1, abs=1e-5)
