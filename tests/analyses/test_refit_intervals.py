"""Intervals include the variation among the refits that a run keeps."""

import copy
import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tests.warned import may_have_short_topics, may_repeat_topics, may_warn
from topicpiece import TopicModel
from topicpiece.report.content import content
from topicpiece.run.refits import RefitShares
from topicpiece.topics.refitting import matched_shares

pytestmark = [may_warn("Weak topics"), may_repeat_topics, may_have_short_topics]


@pytest.fixture(scope="module")
def model(planted):
    """Five topics for four themes, so that fits differ in which one they divide."""
    columns = pd.DataFrame({"theme": np.array([*"abcd"])[planted.main_topics]})
    return TopicModel(5).fit(planted.texts, metadata=columns)


def errors(model, **options):
    return model.effects("theme - 1", **options)["std_error"].to_numpy()


def test_the_variance_among_the_runs_refits_is_added(model):
    themes = model.document_table()["theme"]
    fits = [model._run.recoverer.document_topic, *matched_shares(model._run, 3)]
    means = [pd.DataFrame(shares).groupby(themes).mean().to_numpy().T.ravel() for shares in fits]
    expected = np.sqrt(errors(model, refits=0) ** 2 + np.var(means, 0, ddof=1))
    np.testing.assert_allclose(errors(model), expected, atol=1e-3)
    assert (errors(model) > 3 * errors(model, refits=0)).any()


def test_prevalence_and_the_report_have_the_same_intervals(model):
    expected = model.effects("theme - 1")
    found = model.prevalence("theme")[["low", "high"]]
    np.testing.assert_allclose(found, expected[["low", "high"]].clip(0, 1), atol=1e-6)
    (view,) = content(model._run)["prevalence"]
    margins = expected["high"] - expected["estimate"]
    np.testing.assert_allclose(np.ravel(view["margins"]), margins, atol=1e-4)


def test_other_documents_get_theirs_from_a_map(model):
    """Where a refit is a mixture of the run's topics, the map loses nothing."""
    run, rng = model._run, np.random.default_rng(0)
    own = run.recoverer.document_topic
    fits = np.array([own, *(own @ rng.dirichlet([1] * 5, 5) for _ in range(3))])
    whole, sampled = (
        copy.copy(model)._hold(replace(run, refits=RefitShares(rows, fits[:, rows])))
        for rows in (np.arange(480), np.arange(0, 480, 2))
    )
    np.testing.assert_allclose(errors(sampled), errors(whole), 0.01)
    reversed_table = model.document_table()[::-1]
    np.testing.assert_allclose(errors(whole, documents=reversed_table), errors(whole), 0.01)


def test_they_follow_edits_updates_and_pickles(model, planted):
    edited = copy.copy(model).split_topic(0).merge_topics(1, 5).drop_topic(2)
    np.testing.assert_allclose(errors(edited), errors(edited, refits=3), 0.2, 0.01)
    frame = model.document_table()
    opened = pickle.loads(pickle.dumps(model))
    np.testing.assert_allclose(errors(opened, documents=frame), errors(model), 1e-5)
    cooking = np.random.default_rng(0).choice([f"oven{c}" for c in "abcdefghijkl"], (80, 20))
    grown = copy.copy(model).partial_fit([*map(" ".join, cooking)], metadata={"theme": ["e"] * 80})
    ratios = (errors(grown) / errors(grown, refits=0)).reshape(-1, 5)
    assert len(ratios) > 5 and ratios[:5].max() > 3
    np.testing.assert_allclose(ratios[5:], 1, 1e-3)
