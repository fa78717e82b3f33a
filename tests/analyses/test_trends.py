import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from topicpiece import InputError, TopicModel, TopicWarning


@pytest.fixture(scope="module")
def model(run_folder):
    return TopicModel.load(run_folder)


def trends(model, shares, dates, **options):
    table = model.trends(list(dates), documents=shares, refits=0, **options)
    return table.set_index("topic")


def drawn(rng, means):
    draws = rng.gamma(2 * means)
    return draws / draws.sum(1, keepdims=True)


def test_the_change_is_that_of_a_line_through_the_documents(model):
    rng = np.random.default_rng(0)
    years = rng.choice([2001, 2002, 2005, 2006], 900)
    time = (years - 2001) / 5
    shares = drawn(rng, 0.25 + np.outer(time - 0.5, [0, -0.3, 0.3, 0]))
    table = trends(model, shares, years)
    assert table["trend"].tolist() == ["rising", "unclear", "unclear", "falling"]
    assert table.index[[0, -1]].tolist() == [2, 1]
    fit = sm.OLS(shares[:, 2], sm.add_constant(time)).fit(cov_type="HC2", use_t=True)
    expected = [fit.params[0], fit.params.sum(), fit.params[1], *fit.conf_int()[1]]
    found = table.loc[2, ["start", "end", "change", "low", "high"]].astype(float)
    np.testing.assert_allclose(found, expected, atol=1e-4)


@pytest.mark.parametrize("months", [5, 18])
def test_a_short_last_period_is_no_trend(model, months):
    rng = np.random.default_rng(months)
    dates = pd.period_range("2020-01", periods=months + 1, freq="M").astype(str)
    shares = np.vstack([drawn(rng, np.full((100 * months, 4), 0.25)), np.eye(4)[[0] * 4]])
    table = trends(model, shares, np.repeat(dates, [100] * months + [4]))
    assert table["trend"][0] == "unclear" and abs(table["change"][0]) < 0.08


def test_periods_that_differ_by_chance_are_no_trend(model):
    """With documents taken as independent, most of these would be called one."""
    rng, years, called = np.random.default_rng(0), np.repeat(np.arange(1990, 2010), 100), []
    for _ in range(10):
        shares = drawn(rng, 10 * rng.dirichlet([5] * 4, 20)[years - 1990])
        for cluster in (None, "none"):
            table = trends(model, shares, years, cluster=cluster)
            called.append((table["low"] * table["high"] > 0).mean())
    assert np.mean(called[::2]) < 0.12 and np.mean(called[1::2]) > 0.5


@pytest.mark.parametrize(
    "labels",
    [
        ["H2 2019", "H1 2020", "H2 2020"],
        ["8", "9", "10"],
        ["-1,5", "0,5", "2,5"],
        ["Wave 9", "Wave 10", "Wave 11"],
        ["2008/09", "2009/10", "2010/11"],
    ],
)
def test_other_columns_that_count_time(model, labels):
    shares = np.repeat([[0.1, 0.3, 0.3, 0.3], [0.25] * 4, [0.4, 0.2, 0.2, 0.2], [1, 0, 0, 0]], 5, 0)
    with pytest.warns(TopicWarning, match="Left out 5 documents"):
        table = trends(model, shares, np.repeat([*labels, ""], 5))
    assert table.loc[0, ["start", "end"]].tolist() == pytest.approx([0.1, 0.4])


def test_the_command_draws_its_table_and_names_mistakes(hostile_run, model, cli, tmp_path):
    cli("trends", hostile_run, "--by", "year", "--out", tmp_path / "a.csv", tmp_path / "a.tex")
    table = pd.read_csv(tmp_path / "a.csv")
    assert table["trend"].tolist() == ["rising", "falling", "falling", "falling"]
    points = TopicModel.load(hostile_run).plot_trends("year").axes[0].lines[1].get_xdata()
    np.testing.assert_allclose(points, 100 * table["change"])
    for values, message in ((["a", "b"], "neither dates nor"), (["2020", "2020"], "two periods")):
        with pytest.raises(InputError, match=message):
            model.trends(values * 241)
