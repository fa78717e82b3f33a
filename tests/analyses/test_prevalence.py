from datetime import date, datetime
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import statsmodels.api as sm

from topicpiece import InputError, TopicModel, TopicWarning
from topicpiece.analyses.groups import groups_of
from topicpiece.analyses.prevalence import mean_shares


def periods(values, *options):
    groups = groups_of({"when": pa.chunked_array([values])}, "when", *options)
    return [groups.labels[member] if member >= 0 else None for member in groups.members]


@pytest.mark.parametrize("cluster", [None, "country"])
@pytest.mark.parametrize("seed", range(3))
def test_intervals_agree_with_statsmodels(seed, cluster):
    rng = np.random.default_rng(seed)
    group, country = rng.integers(3, size=200), rng.integers(9, size=200)
    theta = rng.dirichlet([1] * 10, 200) / 2 + rng.dirichlet([1] * 10, 9)[country] / 2
    theta[::17] = np.nan
    columns = {"group": pa.chunked_array([group]), "country": pa.chunked_array([country])}
    found = mean_shares(theta, columns, groups_of(columns, "group"), cluster, 0.9)
    for value, topic in np.ndindex(3, 10):
        rows = (group == value) & ~np.isnan(theta[:, 0])
        kind = {"cov_type": "cluster", "cov_kwds": {"groups": country[rows]}} if cluster else {}
        fit = sm.OLS(theta[rows, topic], np.ones(rows.sum())).fit(use_t=True, **kind)
        share, margin = found.shares[value, topic], found.margins[value, topic]
        np.testing.assert_allclose([share - margin, share + margin], fit.conf_int(0.1)[0])
        assert found.documents[value] == rows.sum()


def test_one_cluster_gives_no_interval_and_blanks_are_a_group():
    columns = {
        "g": pa.chunked_array([["10", "9", "9", "", None]]),
        "c": pa.chunked_array([[1] * 5]),
    }
    found = mean_shares(np.eye(5, 2), columns, groups_of(columns, "g"), "c")
    assert (found.labels, found.documents.tolist()) == (["9", "10", "(blank)"], [2, 1, 2])
    assert np.isnan(found.margins).all()


@pytest.mark.parametrize(
    "values",
    [
        ["2020-03-04", "2021-12-31"],
        ["2020/3/4", "2021.12.31"],
        ["2020-03-04T00:10:00Z", "2021-12-31 23:59:59.5-08:00"],
        ["04/03/2020", "31/12/2021 11:59 PM"],
        ["3/4/2020", "12-31-2021"],
        ["4 March 2020", "Friday, Dec 31st, 2021 at 9:00"],
        ["Wed Mar 04 10:00:00 +0000 2020", "31-Dec-2021"],
        [20200304, 20211231],
        [date(2020, 3, 4), date(2021, 12, 31)],
        [
            datetime(*at, tzinfo=ZoneInfo("Asia/Tokyo"))
            for at in ((2020, 3, 4, 1), (2021, 12, 31, 23))
        ],
    ],
    ids=str,
)
def test_dates_in_their_usual_spellings(values):
    assert periods(values) == ["2020-03-04", "2021-12-31"]
    assert periods(values, "week") == ["2020-W10", "2021-W52"]
    assert periods(values, "quarter") == ["2020-Q1", "2021-Q4"]
    assert periods(values, "decade") == ["2020s", "2020s"]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([1790.0, 2022.0], ["1790", "2022"]),
        ([" 1970", "1970.0", "1971-05-06"], ["1970", "1970", "1971"]),
        (
            ["2020-03", "Apr 2020", "05.2020", "6/2020"],
            ["2020-03", "2020-04", "2020-05", "2020-06"],
        ),
        (["2020Q1", "q4 2021"], ["2020-Q1", "2021-Q4"]),
        (["04.03.2020", "05.03.2020"], ["2020-03-04", "2020-03-05"]),
        (["May", "June"], ["May", "June"]),
    ],
    ids=str,
)
def test_periods_are_as_fine_as_the_column(values, expected):
    assert periods(values) == expected


def test_every_period_is_kept_the_last_one_too():
    days = pd.date_range("2019-01-01", "2021-01-01")
    found = pd.Series(periods(days.strftime("%Y-%m-%d").tolist())).value_counts()
    assert found.to_dict() == days.strftime("%Y-%m").value_counts().to_dict()
    with pytest.warns(TopicWarning, match="1 documents that have no date"):
        assert periods(["2020", "", "2021"]) == ["2020", None, "2021"]


@pytest.mark.parametrize(
    ("values", "period", "message"),
    [
        (["01/02/2024", "03/04/2024"], None, "day or the month first"),
        (["13/02/2024", "02/13/2024"], None, "disagree"),
        (["25/12/24", "26/12/24"], None, "four-digit year"),
        (["2024-02-30", "2024-02-01"], None, "'2024-02-30'"),
        (["2024", "soon"], "year", "'soon'"),
        ([45000, 45001], "year", "'45000'"),
        (["2024", "2025"], "month", "give only the year"),
    ],
)
def test_unclear_dates_get_a_message(values, period, message):
    with pytest.raises(InputError, match=message):
        periods(values, period)


def test_a_format_settles_them():
    assert periods(["01/02/24 10:00"], "month", "%d/%m/%y") == ["2024-02"]
    assert periods(["01/02/2024 10:00"], "month", "%m/%d/%Y %H:%M") == ["2024-01"]


def test_the_command_and_the_estimator_agree_with_pandas(hostile_run, cli, tmp_path):
    outputs = [tmp_path / f"shares{suffix}" for suffix in (".csv", ".svg", ".pdf")]
    assert cli("prevalence", hostile_run, "--by", "Year", "--topics", 2, "--out", *outputs)[0] == 0
    documents = pd.read_parquet(hostile_run / "documents.parquet")
    expected = documents.groupby("year")["topic_2"].agg(["mean", "size"]).to_numpy()
    model = TopicModel.load(hostile_run)
    for table in (pd.read_csv(outputs[0]), model.prevalence(documents["year"], topics=[2])):
        np.testing.assert_allclose(table[["share", "documents"]], expected, rtol=1e-5)
    assert (b"<svg" in outputs[1].read_bytes(), outputs[2].read_bytes()[:4]) == (True, b"%PDF")
    (line,) = model.plot_prevalence("year", topics=[2]).axes[0].lines
    np.testing.assert_allclose(line.get_ydata(), expected[:, 0], rtol=1e-5)
    assert "no column 'day'" in cli("prevalence", hostile_run, "--by", "day")[2]
    assert "no topic 9" in cli("prevalence", hostile_run, "--by", "year", "--topics", 9)[2]


@pytest.mark.parametrize("values", [["2008/09", "2009/10"], ["Decision 10", "Marketing 101"]])
def test_what_only_resembles_dates_stays_groups(values):
    groups = groups_of({"x": pa.chunked_array([values])}, "x")
    assert (groups.labels, groups.starts) == (values, None)


def test_paragraphs_cluster_by_their_record():
    numbers = {"all": [0] * 60, "record": np.arange(60) // 6, "paragraph": np.arange(60) % 6}
    columns = {name: pa.chunked_array([values]) for name, values in numbers.items()}
    theta = np.random.default_rng(0).dirichlet([1, 1], 60)
    found = mean_shares(theta, columns, groups_of(columns, "all"))
    assert (found.cluster, found.clusters.tolist()) == ("record", [10])
