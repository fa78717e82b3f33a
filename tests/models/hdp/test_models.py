import json

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.spatial.distance import jensenshannon

from tests.warned import may_find_no_structure, may_repeat_topics
from topicpiece import TopicModel
from topicpiece.models.hdp import trainer as hdp
from topicpiece.models.hdp.sampler import Sampler


def drawn_texts(topics, concentration, seed=0):
    rng = np.random.default_rng(seed)
    return [
        " ".join(f"w{k}x{rng.integers(30)}" for k in rng.choice(topics, 40, p=shares))
        for shares in rng.dirichlet([concentration] * topics, 600)
    ]


@pytest.mark.parametrize("workers", [1, 3])
@pytest.mark.parametrize(("topics", "concentration"), [(2, 0.3), (3, 1), (7, 0.1), (12, 0.05)])
def test_finds_the_number_of_topics(topics, concentration, workers):
    model = TopicModel(model="hdp", pretokenized=True, tokenizer="word", workers=workers)
    model.fit(drawn_texts(topics, concentration))
    themes = [{word.partition("x")[0] for word in words[:10]} for words in model.topics_]
    assert sorted(map(sorted, themes)) == sorted([f"w{k}"] for k in range(topics))


@pytest.mark.parametrize(("eta", "expected"), [(None, 200 / 60), (0.1, 0.1)])
@may_repeat_topics
def test_eta_can_be_given_as_its_sum(eta, expected):
    model = TopicModel(model="hdp", eta=eta, options={"eta_sum": 200}, epochs=1, pretokenized=True)
    np.testing.assert_allclose(model.fit(drawn_texts(2, 1))._run.model.network.eta, expected, 1e-6)


def test_several_workers_repeat():
    texts, model = drawn_texts(5, 0.2), TopicModel(model="hdp", workers=3, epochs=20)
    model.set_params(pretokenized=True)
    np.testing.assert_array_equal(model.fit(texts).components_, model.fit(texts).components_)


@pytest.mark.parametrize("prior", ["smoothed", "paper"])
@pytest.mark.parametrize("xi", [0, 0.25, 0.6, 1])
@pytest.mark.slow
def test_the_labelled_share_is_xi(xi, prior, tmp_path):
    """In the chain. The names are cut to that share afterwards, so they would prove nothing."""
    articles = {f"t{k}": " ".join(f"w{k}x{n}" for n in range(20)) for k in range(20)}
    pd.DataFrame(articles.items(), columns=["title", "text"]).to_csv(tmp_path / "a.csv")
    model = TopicModel(model="inttm", knowledge=tmp_path / "a.csv", xi=xi, source_prior=prior)
    model.set_params(pretokenized=True, tokenizer="word").fit(drawn_texts(12, 0.05))
    shares = [row["labelled_share"] for row in model.metrics_["training"]["history"]]
    assert np.mean(shares[10:]) == pytest.approx(xi, abs=0.1)
    if prior == "smoothed":
        named = [
            (label, words[0])
            for label, words in zip(model.labels_, model.topics_, strict=True)
            if label
        ]
        assert all(word.startswith(f"w{label[1:]}x") for label, word in named)


@pytest.mark.slow
@may_repeat_topics
@may_find_no_structure  # every document has most of the 25 words
@pytest.mark.parametrize("model", ["inttm", "source_lda"])
def test_the_pixel_test(model, real_data):
    """A chain now and then ends in a poorer mode, so most of five must pass."""
    folder, passed = real_data / "source_lda", 0
    found = TopicModel(model=model, knowledge=folder / "graphical_ks.dat", pretokenized=True)
    found.set_params(tokenizer="word", **{"n_topics": 10} if model == "source_lda" else {})
    for seed in range(5):
        found.set_params(seed=seed).fit((folder / "graphical_input.dat").read_text().splitlines())
        truth, lines = {}, (folder / "graphical_phi.dat").read_text().splitlines()
        for label, *pairs in map(str.split, lines):
            truth[label] = [float(pairs[pairs.index(token) + 1]) for token in found.tokens_]
        if sorted(found.labels_) == sorted(truth):
            expected = [truth[label] for label in found.labels_]
            passed += (jensenshannon(found.components_, expected, axis=1) ** 2).mean() <= 0.02
        if passed == 3:
            break
    assert passed == 3


@pytest.mark.parametrize("model", ["inttm", "hlda"])
@pytest.mark.slow
def test_resuming_ends_as_an_unbroken_run(
    model, planted_csv, articles_csv, cli, tmp_path, monkeypatch
):
    command = "fit", planted_csv, "--model", model, "--knowledge", articles_csv, "--xi", 0.5
    command += "--epochs", 65, "--workers", 2, "--out"
    cli(*command, tmp_path / "whole")
    original, rounds = Sampler.round, iter(range(3))

    def interrupted(*arguments):
        if next(rounds, None) is None:
            raise KeyboardInterrupt
        return original(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(hdp, "_CHECKPOINT_SECONDS", 0)
        patch.setattr(Sampler, "round", interrupted)
        cli(*command, tmp_path / "run", status=130)
    checkpoint = tmp_path / "run/checkpoints/last.ckpt"
    assert torch.load(checkpoint, weights_only=True)["history"][-1]["epoch"] == 30
    cli("evaluate", checkpoint)
    assert "Resuming" in cli(*command, tmp_path / "run", "--resume").errors
    for name in ("weights.safetensors", "topics.json", "logs/metrics.csv"):
        assert (tmp_path / "run" / name).read_bytes() == (tmp_path / "whole" / name).read_bytes()


def test_hlda_gives_a_tree_and_each_document_one_path(planted_csv, cli, tmp_path):
    cli("fit", planted_csv, "--model", "hlda", "--epochs", 30, "--out", tmp_path)
    parents = [topic["parent"] for topic in json.loads((tmp_path / "topics.json").read_text())]
    assert parents[0] is None
    assert all(parent < topic for topic, parent in enumerate(parents) if topic)
    for shares in TopicModel.load(tmp_path).transform(["violin piano harvest", "comet"]):
        path = np.flatnonzero(shares).tolist()
        assert [parents[topic] for topic in path] == [None, *path[:-1]]


@pytest.mark.parametrize("levels", [2, 3, 5])
def test_no_node_of_the_tree_has_an_only_child(levels, planted_csv, cli, tmp_path):
    options = "--model", "hlda", "--levels", levels, "--epochs", 20, "--out", tmp_path
    cli("fit", planted_csv, *options)
    parents = [topic["parent"] for topic in json.loads((tmp_path / "topics.json").read_text())]
    assert min(map(parents.count, parents[1:])) >= 2


def test_a_tree_that_never_branches_is_one_topic(planted):
    model = TopicModel(model="hlda", tokenizer="word", zeta=1e-30, eta=1000, epochs=20)
    np.testing.assert_array_equal(model.fit_transform(planted.texts), np.ones((480, 1)))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--model", "inttm"), "--knowledge"),
        (("--model", "hlda", "--xi", 0.5), "--knowledge"),
        (("--knowledge", "nowhere.csv"), "nowhere.csv does not exist"),
        (("--model", "hdp", "--zeta", 0), "--zeta must be above 0"),
    ],
)
def test_mistakes(options, message, planted_csv, cli, tmp_path):
    errors = cli("fit", planted_csv, "--out", tmp_path / "run", *options, status=2).errors
    assert message in errors
    assert not (tmp_path / "run").exists()
