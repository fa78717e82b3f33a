import json
import os
import signal
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import torch
from safetensors.torch import load_file

from tests.networks import QUICK, QUICK_FLAGS
from topicpiece import TopicModel
from topicpiece.settings import TrainerSettings
from topicpiece.support.devices import CPU
from topicpiece.training import checkpoints, saving
from topicpiece.training.module import TopicModule
from topicpiece.training.plan import Plan


@pytest.fixture
def fit(cli, planted_csv):
    options = "--model", "prodlda", "--tokenizer", "bpe", "--topics", 4, *QUICK_FLAGS

    def fitted(out, *more, status=0):
        return cli("fit", planted_csv, "--out", out, *options, *more, status=status)

    return fitted


def at_step(patch, step, action):
    original = TopicModule.training_step

    def training_step(self, batch, index):
        if self.global_step == step:
            action(self)
        return original(self, batch, index)

    patch.setattr(TopicModule, "training_step", training_step)


def seeds(count):
    return [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, count))]


def read(folder, name="metrics.json"):
    return json.loads((folder / name).read_text())


def test_early_stopping_keeps_the_best_epoch(fit, tmp_path):
    fit(tmp_path, "--epochs", 200, "--patience", 2)
    log = pd.read_csv(tmp_path / "logs/metrics.csv")
    best = log["val_loss"][read(tmp_path, "run.json")["plan"]["warm_up"] :].idxmin() + 1
    assert len(log) == best + 2 < 200
    assert read(tmp_path)["training"]["best_epoch"] == best
    weights = load_file(tmp_path / "weights.safetensors")
    for name, epoch in (("best", best), ("last", len(log))):
        checkpoint = torch.load(tmp_path / f"checkpoints/{name}.ckpt", weights_only=True)
        assert checkpoint["epoch"] == epoch - 1
        same = torch.equal(checkpoint["state_dict"]["network.beta"].cpu(), weights["beta"])
        assert same == (name == "best")


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
@pytest.mark.parametrize("step", [2, 7, 31])
def test_resuming_ends_bit_identical(number, status, step, fit, neural_run, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        at_step(patch, step, lambda _: os.kill(os.getpid(), number))
        fit(tmp_path, "--epochs", 15, status=status)
    assert not (tmp_path / "run.json").exists()
    fit(tmp_path, "--epochs", 15, "--resume")
    for name in ("weights.safetensors", "topics.json", "logs/metrics.csv"):
        assert (tmp_path / name).read_bytes() == (neural_run / name).read_bytes()


@pytest.mark.parametrize("options", [("--epochs", 3), ("--epochs", 200, "--patience", 1)])
def test_resuming_after_the_last_epoch_trains_no_more(options, fit, tmp_path):
    fit(tmp_path, *options)
    before = read(tmp_path)["training"], read(tmp_path, "topics.json")
    (tmp_path / "run.json").rename(tmp_path / "unfinished.json")
    assert "--resume" in fit(tmp_path, *options, status=2).errors
    assert "seed changed" in fit(tmp_path, *options, "--resume", "--seed", 1, status=2).errors
    fit(tmp_path, *options, "--resume")
    assert (read(tmp_path)["training"], read(tmp_path, "topics.json")) == before


def test_checkpoints_reach_the_disk_by_time_and_at_the_end(fit, tmp_path, monkeypatch):
    clock, written, write = SimpleNamespace(now=0), [], checkpoints.write

    def record(checkpoint, path):
        written.extend([checkpoint["epoch"] + 1] * (path.name == "last.ckpt"))
        write(checkpoint, path)

    monkeypatch.setattr(checkpoints, "write", record)
    monkeypatch.setattr(saving, "time", SimpleNamespace(monotonic=lambda: clock.now))
    at_step(monkeypatch, 16, lambda _: setattr(clock, "now", saving.SECONDS))
    fit(tmp_path, "--epochs", 6)
    assert written == [3, 6]


def test_a_loss_that_is_not_finite_keeps_the_last_good_checkpoint(fit, cli, tmp_path, monkeypatch):
    at_step(monkeypatch, 16, lambda module: module.network.beta.data.fill_(np.nan))
    errors = fit(tmp_path, status=2).errors
    assert "finite in epoch 3" in errors
    output = cli("evaluate", tmp_path / "checkpoints/last.ckpt", "--json").output
    assert json.loads(output)["topic_uniqueness"] == 1


@pytest.mark.parametrize(
    "parameters",
    [
        {"start": "random", "epochs": 40},
        {"layers": 2, "epochs": 10},
        {"precision": "bfloat16", "validation_share": 0, "epochs": 10},
        {"recovery": "hmean", "epochs": 10},
    ],
    ids=str,
)
@pytest.mark.parametrize("seed", seeds(3))
def test_other_settings_find_the_planted_topics_too(parameters, seed, planted):
    model = TopicModel(4, model="prodlda", seed=seed, **QUICK | parameters).fit(planted.texts)
    assert min(planted.matches(model.topics_)) >= 9


@pytest.mark.parametrize("seed", seeds(5))
def test_an_encoder_narrower_than_the_topics_still_separates_them(seed, planted):
    model = TopicModel(4, model="prodlda", hidden_units=3, epochs=60, seed=seed, **QUICK)
    model.fit(planted.texts)
    assert min(planted.matches(model.topics_)) >= 9


@pytest.mark.parametrize("documents", [2, 3, 65, 500, 22_000, 3_000_000])
def test_the_plan_fits_any_corpus(documents):
    plan = Plan.scaled(TrainerSettings(), documents, torch.device("cpu"))
    left_over = documents - plan.held_out - plan.steps * plan.batch_size
    assert 0 <= left_over < plan.batch_size
    assert 2 <= plan.batch_size <= 1024
    assert 1 <= plan.epochs <= 200
    assert (plan.rate(0), plan.rate(1)) == (1, 0)


@pytest.mark.parametrize(
    ("documents", "topics", "batch_size", "learning_rate", "epochs"),
    [
        (2_200, 20, 64, 0.002, 50),  # the reference implementation's batch and rate
        (4_000, 100, 256, 0.008, 108),  # a batch has documents of each topic
        (320_000, 100, 1024, 0.01, 20),
    ],
)
def test_prodlda_from_a_random_start_is_planned_by_its_topics(
    documents, topics, batch_size, learning_rate, epochs
):
    trainer = TrainerSettings(start="random")
    plan = Plan.of_autoencoder(trainer, documents, 4 * topics, CPU)
    assert (plan.batch_size, plan.learning_rate, plan.epochs) == (batch_size, learning_rate, epochs)
    assert plan.warm_up == epochs  # no validation loss cuts it short, unless the user asks
    patient = Plan.of_autoencoder(replace(trainer, patience=3), documents, 4 * topics, CPU)
    assert patient.warm_up * patient.steps <= 200
