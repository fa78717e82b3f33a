"""Stability, and the number of topics."""

import itertools
import json

import numpy as np
import pandas as pd
import pytest

from tests.networks import QUICK
from tests.planted import planted_corpus
from topicpiece import InputError, TopicModel, TopicWarning
from topicpiece.evaluation.matching import match, stability
from topicpiece.topics import refitting
from topicpiece.topics.number import peaks

pytestmark = pytest.mark.filterwarnings("ignore::topicpiece.TopicWarning")


def texts_on(subjects, documents, seed):
    """Each subject has 40 words of its own, of falling frequency."""
    rng, chances = np.random.default_rng(seed), 0.8 ** np.arange(40)
    drawn = rng.choice(40, (documents, 25), p=chances / chances.sum())
    return [[f"s{row % subjects}w{word}" for word in words] for row, words in enumerate(drawn)]


def noise(documents, seed):
    return (
        np.random.default_rng(seed).choice([f"n{n}" for n in range(300)], (documents, 25)).tolist()
    )


@pytest.mark.parametrize("seed", range(5))
def test_partners_are_the_best_of_all_matchings(seed):
    rng = np.random.default_rng(seed)
    ours, theirs = ([list(map(str, rng.permutation(30)[:12])) for _ in range(5)] for _ in "ab")
    best = max(
        sum(len(set(a[:10]) & set(b[:10])) for a, b in zip(ours, order, strict=True))
        for order in itertools.permutations(theirs)
    )
    assert stability(ours, [theirs]).sum() == pytest.approx(best / 10)
    assert stability(ours, [ours[:2], []]).tolist() == [0.5, 0.5, 0, 0, 0]


def test_the_cosine_breaks_ties_and_never_outweighs_a_word():
    words = [f"w{number}" for number in range(60)]
    late, early = words[5:10] + words[30:35], words[:5] + words[40:45]
    assert match([words[:25]], [late, early]).partners == {0: 1}
    found = match([words[:25]], [words[:5] + words[10:25], words[50:54] + words[4:10]])
    assert (found.partners, found.cosines.argmax()) == ({0: 1}, 0)


@pytest.mark.parametrize("theirs", [3, 4, 5])
def test_a_refit_gets_the_runs_order_and_its_edits(theirs, planted, monkeypatch):
    model = TopicModel(4, refits=0).fit([*planted.texts, ""])
    other = TopicModel(theirs, refits=0, seed=5).fit(planted.texts)._run
    monkeypatch.setattr(refitting, "refitted", lambda *_: (other.model, other.recoverer))
    (shares,) = refitting.matched_shares(model._run, 1)
    np.testing.assert_allclose(shares.sum(1), [1] * len(planted.texts) + [np.nan], 1e-5)
    assert shares[:-1].any(0).sum() == min(theirs, 4)
    if theirs == 4:
        np.testing.assert_allclose(shares, model._run.recoverer.document_topic, atol=0.1)
        run = model.merge_topics(0, 1).split_topic(2).drop_topic(3)._run
        (shares,) = refitting.matched_shares(run, 1)
        assert np.nanmean(abs(shares - run.recoverer.document_topic)) < 0.01


@pytest.mark.parametrize("seed", range(2))
def test_topics_made_of_noise_are_marked_and_real_ones_are_not(seed, cli, tmp_path):
    texts = texts_on(3, 300, seed) + noise(400, seed)
    (tmp_path / "t.txt").write_text("\n".join(map(" ".join, texts)))
    options = "--pretokenized", "--topics", 7, "--seed", seed, "--out", tmp_path / "run"
    lines = cli("fit", tmp_path / "t.txt", *options).output.splitlines()[1:8]
    topics = json.loads((tmp_path / "run/topics.json").read_text())
    real = [topic["words"][0].startswith("s") for topic in topics]
    assert sum(real) == 3
    assert [topic["stability"] > 0.8 for topic in topics] == real
    assert [" weak " not in line for line in lines] == real
    with pytest.warns(TopicWarning, match=f"Weak topics: {real.index(False)}, "):
        TopicModel.load(tmp_path / "run").prevalence([row % 2 for row in range(700)])


@pytest.mark.parametrize("name", ["prodlda", "lda", "hdp"])
def test_other_models_give_it_on_request(name, planted):
    own = {} if name == "hdp" else {"n_topics": 4, "epochs": 20}  # hdp needs its sweeps to merge
    model = TopicModel(model=name, **QUICK, **own)
    assert "stability" not in model.fit(planted.texts).topic_table()
    before = model.components_
    assert model.set_params(refits=1).fit(planted.texts).topic_table()["stability"].median() > 0.6
    np.testing.assert_array_equal(model.components_, before)


def test_it_survives_edits(run, cli):
    def table():
        return pd.read_csv(run / "topics.csv")

    before = table()
    cli("edit", run, "--merge", 0, 1)
    merged = np.average(before["stability"][:2], weights=before["share"][:2])
    assert table()["stability"].tolist() == pytest.approx([merged, *before["stability"][2:]])
    cli("edit", run, "--reset")
    assert table()["stability"].equals(before["stability"])


@pytest.mark.parametrize(
    ("scores", "chosen"),
    [
        ({2: 0.5, 3: 1.2, 4: 0.9, 8: 1.25}, 3),  # the coarser of two peaks
        ({2: 0.5, 3: 1.0, 4: 0.9, 8: 1.25}, 8),
        ({10: 1.2, 11: 1.19, 12: 1.25, 30: 0.7}, 12),  # not a bump on the way up
        ({2: 0.93, 3: 0.7, 6: 0.96}, 6),
        ({15: 1.15, 18: 1.07, 25: 1.24}, 25),
        ({2: -0.3}, 2),
    ],
)
def test_the_first_high_peak_is_chosen(scores, chosen):
    assert peaks(scores)[0] == chosen


@pytest.mark.parametrize("subjects", [2, pytest.param(9, marks=pytest.mark.slow)])
def test_auto_finds_the_planted_number(subjects):
    model = TopicModel("auto").fit(texts_on(subjects, 30 * subjects, subjects))
    assert len(model.topics_) == model.metrics_["topic_choice"]["topics"] == subjects


def test_auto_serves_another_model_resumes_and_is_in_the_report(cli, open_page, tmp_path):
    (tmp_path / "t.txt").write_text("\n".join(planted_corpus(80).texts))
    command = "fit", tmp_path / "t.txt", "--topics", "auto", "--model", "lda", "--epochs", 50
    assert "Model lda, 4 topics, chosen" in cli(*command, "--out", tmp_path / "run").output
    errors = cli(*command, "--out", tmp_path / "run", "--resume").errors
    assert ("already finished" in errors, "Choosing" in errors) == (True, False)
    page = open_page(tmp_path / "run/report.html")
    assert page.locator("#choice .line").count() == 3


def test_another_word_is_refused():
    with pytest.raises(InputError, match="whole number or auto"):
        TopicModel("many").fit(["a text"])


def test_too_few_documents_to_sample_get_no_stability():
    with pytest.warns(TopicWarning, match="10 documents are too few for 10 topics"):
        assert "stability" not in TopicModel(10).fit(noise(10, 0)).topic_table()
