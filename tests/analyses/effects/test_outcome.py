import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from tests.oracles import dense_cr2
from topicpiece import InputError, TopicModel
from topicpiece.analyses.effects.formula import sides
from topicpiece.analyses.effects.outcome import Outcome
from topicpiece.analyses.refits import Mapping
from topicpiece.inputs.metadata import from_python
from topicpiece.report.content import content
from topicpiece.support import mapped


def reviews(seed, size=120):
    rng = np.random.default_rng(seed)
    shares, shop = rng.dirichlet([0.5] * 4, size).astype(np.float32), rng.integers(3, size=size)
    rating = shares @ [1, 4, 4, 5] + shop / 2 + rng.normal(size=size)
    frame = pd.DataFrame({"Star rating": rating, "shop": np.array([*"abc"])[shop]})
    return shares, frame.assign(back=np.where(rating < 3, "yes", "no")), rng


@pytest.mark.parametrize("seed", range(3))
def test_effects_agree_with_statsmodels_and_the_dense_formula(seed, monkeypatch):
    monkeypatch.setattr(mapped, "BLOCK_BYTES", 4000)
    shares, frame, rng = reviews(seed)
    columns, y = from_python(frame, 120), frame["Star rating"].to_numpy()
    design = np.column_stack([shares, frame["shop"] == "b", frame["shop"] == "c"])
    contrasts = np.pad(np.eye(4) - shares.mean(0, dtype=float), ((0, 0), (0, 2)))
    test = sm.OLS(y, design).fit(cov_type="HC2").t_test(contrasts)
    found = Outcome(shares, columns, "Star rating", "shop + topics").found
    np.testing.assert_allclose(
        [found.estimate[0], found.std_error[0]], [test.effect, test.sd], 1e-5
    )

    clusters, weights = (15 * rng.random(120) ** 2).astype(int), rng.lognormal(size=120)
    contrasts[:, :4] = np.eye(4) - np.average(shares, 0, weights)
    estimate, errors, freedom = dense_cr2(design, y[:, None], clusters, weights, contrasts)
    found = Outcome(shares, columns, "star_rating", "topics + shop", clusters, weights).found
    expected = [estimate[:, 0], np.ravel(errors), freedom]
    np.testing.assert_allclose(np.vstack([*vars(found).values()]), expected, 1e-5)


def test_an_outcome_may_be_one_of_two_values_or_a_comparison():
    shares, frame, _ = reviews(0)
    one, other = (
        Outcome(shares, from_python(frame, 120), left, "topics")
        for left in ("back", "`Star rating` < 3")
    )
    assert (one.name, other.name) == ("back[T.yes]", "I(Star rating < 3)")
    assert "probability that back is yes" in one.finding({}, 0.95, "").table().title
    np.testing.assert_allclose(one.found.estimate, other.found.estimate)


def test_a_refit_that_swaps_two_topics_widens_only_those():
    shares, frame, _ = reviews(0)
    given, swap = (shares, from_python(frame, 120), "back", "topics"), np.eye(4)[[1, 0, 2, 3]]
    plain = Outcome(*given).found
    exact, mapping = (
        Outcome(*given, refits=[r]).found for r in (shares @ swap, Mapping(swap, swap))
    )
    added = np.array([1, 1, 0, 0]) * np.var(plain.estimate[0, :2], ddof=1)
    for found in (exact, mapping):
        np.testing.assert_allclose(found.std_error[0] ** 2, plain.std_error[0] ** 2 + added, 1e-4)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("back ~ shop", "needs the term topics"),
        ("back ~ topics * shop", "needs the term topics"),
        ("shop ~ topics", "one of two values"),
        ("back + shop ~ topics", "one column"),
        ("back ~ topics + back:shop", "both sides"),
        ("back ~ topics + back", "both sides"),
        ("stars ~ topics", "no column 'stars'"),
    ],
)
def test_mistakes_are_named(formula, message):
    shares, frame, _ = reviews(0)
    with pytest.raises(InputError, match=message):
        Outcome(shares, from_python(frame, 120), *sides(formula))


def test_only_a_bare_tilde_parts_the_sides():
    assert sides("I(a == '~') + `b~c`") == ("", "I(a == '~') + `b~c`")
    assert sides("topics ~ a") == sides("~a") == ("", "a")
    assert sides("`b~c`~topics") == ("`b~c`", "topics")


def test_the_topic_that_lowers_the_rating_comes_first(planted):
    noise = np.random.default_rng(0).normal(0, 0.3, 480)
    ratings = pd.DataFrame({"rating": 5 - 3 * planted.shares[:, 2] + noise})
    model = TopicModel(4).fit(planted.texts, metadata=ratings)
    table = model.effects("rating ~ topics")
    assert model.topics_[table["topic"][0]][0] in planted.topics[2]
    # A text's shares are themselves estimates, which draws an effect a little towards 0.
    assert table["estimate"][0] == pytest.approx(-3 * (1 - planted.shares[:, 2].mean()), 0.15)
    drawn = model.plot_effects("rating ~ topics").axes[0].lines[1].get_xdata()
    np.testing.assert_allclose(drawn[::-1], table["estimate"])
    shown = content(model._run, formula="rating ~ topics")["effects"]
    by_topic = [values[0] for values in shown["terms"][0]["topics"]]
    np.testing.assert_allclose(by_topic, table.sort_values("topic")["estimate"], 1e-3)
    assert shown["unit"] == "difference in rating"
