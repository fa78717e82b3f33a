"""`ntm` and `hlda` with articles, as the IntTM paper's section 4.3 has them, and without."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from tests.models.hdp.test_models import drawn_texts
from tests.warned import may_repeat_topics
from topicpiece import InputError, TopicModel
from topicpiece.estimator import pickles
from topicpiece.run.record import Record

SAMPLES = Path(__file__).parents[2] / "run/samples"

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("name", ["ntm", "hlda"])]


@pytest.fixture(scope="module")
def articles(tmp_path_factory):
    """On 20 themes, each with 20 of its 30 words."""
    texts = {f"t{k}": " ".join(f"w{k}x{n}" for n in range(20)) for k in range(20)}
    path = tmp_path_factory.mktemp("articles") / "a.csv"
    pd.DataFrame(texts.items(), columns=["title", "text"]).to_csv(path)
    return path


@pytest.mark.parametrize(("xi", "prior"), [(0.5, "smoothed"), (1, "smoothed"), (0.5, "paper")])
@may_repeat_topics
def test_that_share_of_the_topics_has_its_planted_article_as_prior(name, xi, prior, articles):
    model = TopicModel(model=name, knowledge=articles, xi=xi, source_prior=prior, epochs=300)
    model.set_params(pretokenized=True).fit(drawn_texts(12, 0.05))
    shares = [row["labelled_share"] for row in model.metrics_["training"]["history"]]
    assert np.mean(shares[10:]) == pytest.approx(xi, abs=0.1)
    assert sum(map(bool, model.labels_)) == round(xi * len(model.labels_))

    eta, tokens = model._run.model.network.eta.numpy(), np.array(model.tokens_)
    assert (np.ptp(eta, axis=0) > 0).mean() == pytest.approx(
        shares[-1] if name == "ntm" else xi, abs=0.03
    )
    pure = 0
    for delta, words, label in zip(eta.T, model.topics_, model.labels_, strict=True):
        theme, *others = {word.partition("x")[0] for word in words[:10]}
        if prior == "smoothed" and not others:
            assert not label or label.partition(":")[0] == f"t{theme[1:]}"
        if np.ptp(delta) and not others:
            assert set(tokens[delta > delta.min()]) == {f"{theme}x{n}" for n in range(20)}
            pure += 1
    assert pure >= 4 * xi


@may_repeat_topics
def test_without_xi_a_source_only_names_the_topics(name, planted, articles_csv):
    model = TopicModel(model=name, epochs=20)
    plain = model.fit(planted.texts).components_
    for copy in (clone(model), TopicModel(**model.get_params()), pickle.loads(pickle.dumps(model))):
        copy.set_params(knowledge=articles_csv).fit(planted.texts)
        np.testing.assert_array_equal(copy.components_, plain)
        assert any(copy.labels_)


@may_repeat_topics
def test_xi_needs_a_source_and_survives_copying_and_saving(name, planted, articles_csv, tmp_path):
    model = TopicModel(model=name, xi=1, epochs=10, tokenizer="word")
    for copy in (clone(model), TopicModel(**model.get_params()), pickle.loads(pickle.dumps(model))):
        with pytest.raises(InputError, match="needs articles"):
            copy.fit(planted.texts)
    shares = model.set_params(knowledge=str(articles_csv)).fit_transform(planted.texts)
    model.save(tmp_path / "run")
    loaded = TopicModel.load(tmp_path / "run")
    assert loaded.get_params() == model.get_params()
    np.testing.assert_array_equal(loaded.transform(planted.texts), shares)


@pytest.mark.parametrize("unread", [{}, {"xi": 0.5}])
def test_an_older_run_had_no_articles(name, unread):
    values = json.loads((SAMPLES / f"format-1-{name}/run.json").read_text())
    assert values["settings"]["model"]["xi"] == 1
    values["settings"]["model"] |= unread
    assert Record.from_dict(values | {"unread": unread}).settings.model.options["xi"] == 0
    assert TopicModel.load(SAMPLES / f"format-1-{name}").xi is None


@pytest.mark.parametrize("xi", [1.0, 0.5])
def test_an_older_pickle_had_no_articles(name, xi):
    for model, meant in ((name, None), ("inttm", xi)):
        older = pickles.pickled_form(vars(TopicModel(model=model, xi=xi))) | {"format_version": 1}
        assert pickles.state_and_run(older)[0]["xi"] == (None if meant == 1 else meant)
