import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from topicpiece import InputError, TopicModel, TopicWarning
from topicpiece.inputs.covariates import Covariates

WORDS = np.array([[f"{stem}{letter}" for letter in "abcdefgh"] for stem in ("sea", "sky", "oak")])


@pytest.fixture(scope="module")
def drawn():
    """From DMR itself. Age moves the first topic, a tag the second, and a party the third."""
    rng, size = np.random.default_rng(0), 1200
    age, tagged, party = (
        rng.uniform(20, 80, size),
        rng.random((size, 2)) < 0.4,
        rng.integers(2, size=size),
    )
    log_alpha = np.column_stack([0.03 * (age - 50), tagged[:, 0], party - 0.5]) - 0.5
    topics = (rng.choice(3, 40, p=rng.dirichlet(alpha)) for alpha in np.exp(log_alpha))
    texts = [" ".join(WORDS[some, rng.integers(8, size=40)]) for some in topics]
    tags = ["; ".join(np.array(["space, outer", "other"])[row]) for row in tagged]
    return pd.DataFrame({"text": texts, "age": age.round(), "tags": tags, "party": party})


def test_planted_effects_come_back_labelled(drawn, cli, tmp_path):
    drawn.to_csv(tmp_path / "in.csv", index=False)
    run, out = tmp_path / "run", tmp_path / "effects.csv"
    options = "--metadata", "party", "--option", "numbers=age", "--option", "lists=tags"
    options += "--model", "dmr", "--topics", 3, "--pretokenized", "--epochs", 300
    cli("fit", tmp_path / "in.csv", "--out", run, *options, "--prior-interval", 20)
    cli("effects", run, "--out", out, tmp_path / "effects.png")
    table = pd.read_csv(out)
    found = table.pivot_table("estimate", "term", table["label"].str[:3].str.lower())[
        ["sea", "sky", "oak"]
    ]
    np.testing.assert_allclose(found.loc["age"], [0.03, 0, 0], atol=0.006)
    terms = ["tags[space, outer]", "tags[other]", "party[0]", "party[1]"]
    truth = [[0, 1, 0], [0, 0, 0], [0, 0, -0.5], [0, 0, 0.5]]
    np.testing.assert_allclose(found.loc[terms], truth, atol=0.2)

    model = TopicModel.load(run)
    stored = model.document_table().filter(regex=r"^topic_\d")
    np.testing.assert_allclose(model.transform(drawn["text"], metadata=drawn), stored, atol=1e-5)
    new = {"age": [20, 50.5, 80, 1e9], "tags": [[], [], [], None], "party": [0] * 4}
    sea = [words[0][:3] for words in model.topics_].index("sea")
    assert (np.diff(model.transform(["oaka"] * 4, metadata=new)[:, sea]) > 0.01).all()
    merged = model.merge_topics(0, 1).effects().query("term == 'age'")["estimate"]
    own = table.query("term == 'age'")["estimate"].to_numpy()
    assert own[:2].min() < merged.iloc[0] < own[:2].max()
    assert merged.iloc[1] == pytest.approx(own[2])


@pytest.mark.parametrize(
    "cells",
    [
        [["b", "a", "a"], [], ["c"]],
        ["b; a;", "", "c"],
        ["b|a", None, "c"],
        ["b, a", "", "c"],
        ['["b", "a"]', "[]", "['c']"],
    ],
    ids=str,
)
def test_lists_as_files_hold_them(cells):
    columns = {"kind": pa.chunked_array([["x", "y", "x"]]), "Tags": pa.chunked_array([cells])}
    covariates = Covariates.of(columns, ["kind"], lists="tags")
    assert covariates.values["tags"] == ["a", "b", "c"]
    assert covariates.encode(columns)[..., 0].tolist() == [[1, 4, 3], [2, 0, 0], [1, 5, 0]]


def test_numbers_stay_categories_where_they_were():
    def values(count, **named):
        return Covariates.of(
            {"n": pa.chunked_array([np.arange(count) / 2])}, ["n"], **named
        ).values["n"]

    assert [len(values(50)), len(values(50, numbers=["n"])), len(values(1001))] == [50, 1, 1]
    with pytest.warns(TopicWarning, match="a category of its own"):
        assert len(values(300)) == 300
    with pytest.raises(InputError, match="no number in 1 of 2 rows"):
        Covariates.of({"n": pa.chunked_array([["1", "NA"]])}, [], numbers="n")
