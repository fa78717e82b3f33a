import itertools
import os
from dataclasses import replace
from pathlib import Path

import pytest
from hydra import compose, initialize_config_module
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.types import RunMode
from omegaconf import OmegaConf

import topicpiece.sweep
from tests.no_card.cards import A40, GTX_1080, answer_as
from topicpiece import InputError
from topicpiece.models.registry import keys_of
from topicpiece.pipeline.request import Request
from topicpiece.run.record import Record
from topicpiece.settings import Settings
from topicpiece.sweep.job import _earlier_folder, job_request

CONF = Path(topicpiece.sweep.__file__).parents[1] / "conf"
GROUPS = ("data", "recovery", "tokenizer", "trainer")


def composed(*overrides, **options):
    with initialize_config_module("topicpiece.conf", version_base="1.3"):
        return compose("config", list(overrides), **options)


def settings(*overrides):
    return job_request(composed(*overrides), [o.partition("=")[0] for o in overrides]).settings


def test_hydra_has_the_same_defaults():
    assert settings() == Request.of(Settings.from_keys({"model.name": "prodlda"})).settings


@pytest.mark.parametrize(
    "path",
    [p for group in GROUPS for p in sorted(CONF.glob(f"{group}/*.yaml")) if p.stem != "auto"],
    ids=lambda p: p.stem,
)
def test_every_choice_reaches_the_settings(path):
    group, values = path.parent.name, OmegaConf.to_container(OmegaConf.load(path))
    found = getattr(settings(f"{group}={path.stem}"), group)
    assert {key: getattr(found, key) for key in values} == values


@pytest.mark.parametrize(
    ("corpus", "topics", "model", "tokenizer", "rare", "expected"),
    [  # cells of the paper's Table 8, and Appendix A.1's thresholds
        ("arxiv", 100, "lda", "word", 50, {"alpha": 1, "eta": 1e-4}),
        ("arxiv", 200, "combined_tm", "llama", 50, {"layers": 2, "hidden_units": 2048}),
        ("un", 100, "lda", "llama", 10, {"eta": 1e-3, "metadata": []}),
        ("un", 200, "dmr", "llama", 10, {"eta": 1e-4, "metadata": ["year"]}),
        ("un", 100, "prodlda", "word", 10, {"layers": 1, "hidden_units": 4096, "dropout": 0.1}),
        ("yahoo", 100, "dmr", "word", 20, {"alpha": 0.5, "eta": 1e-3}),
        ("yahoo", 200, "prodlda", "llama", 20, {"hidden_units": 512, "dropout": 0.2}),
        ("yelp", 100, "prodlda", "llama", 10, {"layers": 1, "hidden_units": 1536}),
    ],
)
@pytest.mark.filterwarnings("error::topicpiece.TopicWarning")
def test_the_papers_settings(corpus, topics, model, tokenizer, rare, expected):
    choices = f"model={model}", f"tokenizer={tokenizer}", f"model.topics={topics}"
    found = settings(f"experiment={corpus}", *choices)
    assert {key: keys_of(found)[f"model.{key}"] for key in expected} == expected
    assert (found.data.dataset, found.cleaning.min_word_count) == (corpus, rare)
    assert found.trainer.epochs == (1000 if model in ("lda", "dmr") else 200)


@pytest.mark.parametrize("model", ["lda", "dmr", "prodlda", "combined_tm"])
@pytest.mark.parametrize("corpus", ["arxiv", "un"])
@pytest.mark.slow
def test_table_4s_models_have_the_word_models_hyperparameters(corpus, model):
    job = f"experiment={corpus}", f"model={model}"
    found = settings(*job, "grid=table4", "tokenizer=llama")
    assert found.tokenizer.name == "llama"
    assert found.model.options == settings(*job, "tokenizer=word").model.options


def test_an_experiment_gives_way_to_the_users_values():
    own = "tokenizer.name='/my models/v1.2[a].model'", "model.topics=50", "model.dropout=0.3"
    found = settings("experiment=un", *own).model
    assert (found.options, found.topics) == (
        {"hidden_units": 1024, "layers": 2, "dropout": 0.3},
        50,
    )


@pytest.mark.parametrize(
    ("grid", "jobs"),
    [("study", 120), ("table4", 20), ("priors", 9), ("encoder", 36), ("topics", 18)],
)
def test_a_grid_spans_valid_jobs(grid, jobs):
    params = composed(f"grid={grid}", return_hydra_config=True).hydra.sweeper.params
    sweeps = OverridesParser.create().parse_overrides([f"{k}={v}" for k, v in params.items()])
    values = [s.sweep_string_iterator() if s.is_sweep_override() else [s.value()] for s in sweeps]
    axes = [[f"{key}={value}" for value in axis] for key, axis in zip(params, values, strict=True)]
    grid_points = list(itertools.product(*axes))
    assert len(grid_points) == jobs
    fixed = "experiment=un", *["model=lda"] * (grid == "priors")
    assert settings(*fixed, *grid_points[0]) != settings(*fixed, *grid_points[-1])


@pytest.mark.parametrize(
    ("overrides", "gpus"),
    [
        ("seed=0,1", 1),
        ("model=lda,prodlda", 1),
        ("model=lda trainer=cpu,cuda", 1),
        ("grid=study", 1),
        ("grid=study model=lda,dmr", None),
        ("model.name=hdp,hlda", None),
        ("model=lda", None),
        ("trainer=cpu model=lda,prodlda", None),
    ],
)
def test_a_launcher_reserves_gpus_only_if_a_job_uses_one(overrides, gpus, monkeypatch):
    def launcher(name):
        with initialize_config_module("topicpiece.conf", version_base="1.3"):
            load = GlobalHydra.instance().config_loader().load_configuration
            return load("config", [f"launcher={name}", *overrides.split()], RunMode.MULTIRUN)

    answer_as(monkeypatch, A40, GTX_1080, A40)
    monkeypatch.setattr(os, "cpu_count", lambda: 16)
    assert launcher("slurm").hydra.launcher.gpus_per_node == gpus
    assert launcher("workstation").hydra.launcher.n_jobs == (2 if gpus else 16)


def test_a_config_files_option_serves_only_the_models_that_read_it():
    config = composed("model=auto")
    config.model.dropout = 0.4
    assert job_request(config, ["model"]).settings.model.name == "admixture"
    with pytest.raises(InputError, match=r"Add model=.prodlda"):
        job_request(config, ["model", "model.dropout"])


def test_a_tokenizer_that_followed_from_one_jobs_recovery_is_no_default_for_another(neural_run):
    on_pieces = job_request(composed("recovery=hmean"), [])
    record = Record.load(neural_run / "run.json")
    record = replace(record, settings=on_pieces.settings, asked=on_pieces.asked.changed())
    assert record.settings.tokenizer.name == "bpe"
    assert job_request(composed(), []).with_defaults_of(record).settings.tokenizer.name == "word"


def test_a_job_finds_its_folder_though_the_defaults_have_changed_since():
    samples = Path(__file__).parents[1] / "released/samples"
    typed = ["model.topics=4", "model.hidden_units=4", "trainer.epochs=6", "trainer.batch_size=20"]
    typed += ["trainer.precision=float32", "data.path=[texts.csv]"]

    def folder(*more):
        found = _earlier_folder(samples, job_request(composed(*typed, *more), []))
        return found and found.name

    assert folder() == folder("trainer.start=clusters") == "format-1-unfinished-2a02a84"
    assert folder("trainer.start=random") is folder("seed=1") is folder("model=vrtm") is None
