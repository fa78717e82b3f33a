"""With a card's answers, each stage sets itself up and gets as far as needing the driver."""

from contextlib import contextmanager

import pytest
import torch

from tests.networks import NEURAL_BASELINES
from tests.no_card.cards import A40, GTX_1080, H100, NeedsDriver, answer_as
from topicpiece import InputError, TopicWarning
from topicpiece.datamodules import batches
from topicpiece.models.admixture import Admixture
from topicpiece.models.autoencoder import TopicAutoencoder
from topicpiece.support.devices import choose_device, matmul_precision
from topicpiece.training import isolation


def enter_training(patch):
    """Past the start and the corpus, which would need the driver before Lightning has set up."""
    patch.setattr(TopicAutoencoder, "prepare", lambda *_: None)
    patch.setattr(Admixture, "prepare", lambda *_: None)
    patch.setattr(batches, "_fits", lambda size, device: False)


@pytest.mark.parametrize("card", [A40, H100], ids=lambda card: card[0])
@pytest.mark.parametrize(
    ("stage", "function"),
    [
        ("clusters", "prepare"),
        ("keywords", "prepare"),
        ("passes", "to"),
        ("resumed passes", "to"),
        ("start", "prepare"),
        ("training", "model_to_device"),
        ("resume", "model_to_device"),
        ("inference", "shares_of"),
        ("recovery", "attribution"),
        ("npmi", "count"),
        ("embeddings", "_load_encoder"),
    ],
)
def test_each_stage_gets_as_far_as_the_driver(card, stage, function, stages, cli, monkeypatch):
    command = stages(stage)
    answer_as(monkeypatch, card)
    if function in ("model_to_device", "to"):
        enter_training(monkeypatch)
    with pytest.raises(NeedsDriver) as stop:
        cli(*command)
    assert function in [entry.name for entry in stop.traceback]


@pytest.mark.parametrize("model", NEURAL_BASELINES)
def test_a_baseline_gets_as_far_as_the_driver(model, stages, cli, monkeypatch):
    command = *stages("clusters"), "--model", model, "--start", "random"
    answer_as(monkeypatch, A40)
    enter_training(monkeypatch)
    with pytest.raises(NeedsDriver) as stop:
        cli(*command)
    assert "model_to_device" in [entry.name for entry in stop.traceback]


def test_a_planted_clash_of_precision_switches_is_found(stages, cli, monkeypatch):
    @contextmanager
    def newer_switch_alone(level):
        with matmul_precision("highest"):
            torch.backends.cuda.matmul.fp32_precision = "tf32"
            yield

    command = stages("training")
    answer_as(monkeypatch, A40)
    enter_training(monkeypatch)
    monkeypatch.setattr(isolation, "matmul_precision", newer_switch_alone)
    with pytest.raises(RuntimeError, match="legacy and new APIs"):
        cli(*command)


@pytest.mark.parametrize("theirs", ["tf32", "ieee", "none"])
@pytest.mark.parametrize(("level", "switch"), [("high", "tf32"), ("highest", "ieee")])
def test_the_callers_precision_comes_back(theirs, level, switch):
    matmul = torch.backends.cuda.matmul
    with matmul_precision("highest"):
        matmul.fp32_precision = theirs
        with matmul_precision(level):
            assert (torch.get_float32_matmul_precision(), matmul.fp32_precision) == (level, switch)
        assert matmul.fp32_precision == theirs


def test_a_card_that_torch_cannot_use_is_passed_over(stages, cli, monkeypatch):
    command = stages("start")
    answer_as(monkeypatch, GTX_1080)
    errors = cli(*command).errors
    assert errors.count("no kernels for GPU 0 (GeForce GTX 1080") == 1
    with pytest.raises(InputError, match="Install a build of torch"):
        choose_device("cuda")
    answer_as(monkeypatch, GTX_1080, A40)
    with pytest.warns(TopicWarning, match="GPU 1 is used instead"):
        assert choose_device("auto") == torch.device("cuda", 1)


@pytest.mark.parametrize("options", [("--model", "lda"), ("--device", "cpu")])
def test_a_fit_on_the_cpu_leaves_the_card_alone(options, stages, cli, monkeypatch):
    command = stages("start")
    answer_as(monkeypatch, A40)
    cli(*command, *options)
