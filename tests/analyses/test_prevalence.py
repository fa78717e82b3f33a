import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import stats

from tests.oracles import dense_cr2
from topicpiece import TopicModel
from topicpiece.analyses.effects.fitting import Effects
from topicpiece.analyses.groups import groups_of
from topicpiece.analyses.prevalence import mean_shares
from topicpiece.inputs.documents import Documents
from topicpiece.report.content import content
from topicpiece.support import mapped


@pytest.mark.parametrize("cluster", [None, "country"])
@pytest.mark.parametrize("seed", range(3))
def test_intervals_agree_with_the_dense_formula_and_with_effects(seed, cluster, monkeypatch):
    if seed == 2:
        monkeypatch.setattr(mapped, "BLOCK_BYTES", 2000)
    rng = np.random.default_rng(seed)
    group, country = rng.integers(3, size=200), (9 * rng.random(200) ** 3).astype(int)
    theta = rng.dirichlet([1] * 10, 200) / 2 + rng.dirichlet([1] * 10, 9)[country] / 2
    theta[::17] = np.nan
    weights = rng.lognormal(size=200) ** seed
    columns = {"group": pa.chunked_array([group]), "country": pa.chunked_array([country])}
    found = mean_shares(theta, columns, groups_of(columns, "group"), cluster, 0.9, weights)

    rows, clusters = ~np.isnan(theta[:, 0]), country if cluster else np.arange(200)
    given = np.eye(3)[group], theta, clusters, weights
    means, errors, freedom = dense_cr2(*(array[rows] for array in given), np.eye(3))
    np.testing.assert_allclose(found.shares, means)
    np.testing.assert_allclose(found.margins, errors * stats.t.ppf(0.95, freedom)[:, None])
    assert found.documents.tolist() == np.bincount(group[rows]).tolist()
    _, effects = Effects(theta, columns, "C(group) - 1", clusters, weights).coefficients()
    np.testing.assert_allclose(found.margins, effects.margins(0.9))


def test_intervals_hold_the_mean_of_twelve_unequal_clusters():
    """Each group is a corpus of its own."""
    rng = np.random.default_rng(0)
    country = np.repeat(np.arange(12 * 400), 1 + rng.lognormal(2, 1, 12 * 400).astype(int))
    theta = rng.normal(0.2, 0.02, (12 * 400, 5))[country] + rng.normal(0, 0.06, (len(country), 5))
    columns = {"group": pa.chunked_array([country // 12]), "country": pa.chunked_array([country])}
    found = mean_shares(theta, columns, groups_of(columns, "group", "none"), "country")
    assert 0.925 < (abs(found.shares - 0.2) < found.margins).mean() < 0.97


def test_one_cluster_gives_no_interval_and_blanks_are_a_group():
    columns = {
        "g": pa.chunked_array([["10", "9", "9", "", None]]),
        "c": pa.chunked_array([[1] * 5]),
    }
    found = mean_shares(np.eye(5, 2), columns, groups_of(columns, "g"), "c")
    assert (found.labels, found.documents.tolist()) == (["9", "10", "(blank)"], [2, 1, 2])
    assert np.isnan(found.margins).all()


def test_the_command_and_the_estimator_agree_with_pandas(hostile_run, cli, tmp_path):
    outputs = [tmp_path / f"shares{suffix}" for suffix in (".csv", ".svg", ".pdf")]
    cli("prevalence", hostile_run, "--by", "Year", "--topics", 2, "--out", *outputs)
    documents = pd.read_parquet(hostile_run / "documents.parquet")
    expected = documents.groupby("year")["topic_2"].agg(["mean", "size"]).to_numpy()
    model = TopicModel.load(hostile_run)
    for table in (pd.read_csv(outputs[0]), model.prevalence(documents["year"], topics=[2])):
        np.testing.assert_allclose(table[["share", "group_total"]], expected, rtol=1e-5)
    assert (b"<svg" in outputs[1].read_bytes(), outputs[2].read_bytes()[:4]) == (True, b"%PDF")
    (line,) = model.plot_prevalence("year", topics=[2]).axes[0].lines
    np.testing.assert_allclose(line.get_ydata(), expected[:, 0], rtol=1e-5)
    assert "no column 'day'" in cli("prevalence", hostile_run, "--by", "day", status=2).errors
    assert (
        "no topic 9"
        in cli("prevalence", hostile_run, "--by", "year", "--topics", 9, status=2).errors
    )


def test_paragraphs_cluster_by_their_record():
    numbers = {"all": [0] * 60, "record": np.arange(60) // 6, "paragraph": np.arange(60) % 6}
    columns = {name: pa.chunked_array([values]) for name, values in numbers.items()}
    theta = np.random.default_rng(0).dirichlet([1, 1], 60)
    found = mean_shares(theta, columns, groups_of(columns, "all"))
    assert (found.cluster, found.clusters.tolist()) == ("record", [10])


def test_they_do_so_however_few_the_records_are():
    numbers = {
        "half": np.arange(60) // 40,
        "record": np.arange(60) // 20,
        "paragraph": np.arange(60) % 20,
    }
    columns = {name: pa.chunked_array([values]) for name, values in numbers.items()}
    theta = np.random.default_rng(0).dirichlet([1, 1], 60)
    found = mean_shares(theta, columns, groups_of(columns, "half"))
    means = theta[:40, 0].reshape(2, 20).mean(1)
    assert found.margins[0, 0] == pytest.approx(stats.t.ppf(0.975, 1) * stats.sem(means))
    assert np.isnan(found.margins[1]).all()


def test_texts_that_fit_no_topic_are_counted_apart(run_folder, tmp_path):
    model = TopicModel.load(run_folder)
    model._run.main_topics[:10] = -1
    frame = model.document_table().assign(side=["a", "b"] * 241)
    expected = frame["main_topic"].value_counts().sort_index().tolist()
    assert model.topic_table()["texts"].tolist() == expected
    assert [topic["texts"] for topic in content(model._run)["topics"]] == expected
    frame.to_csv(tmp_path / "shares.csv", index=False)
    for table in (
        model.prevalence(frame["side"]),
        model.prevalence("side", documents=tmp_path / "shares.csv"),
    ):
        assert table.groupby("topic")["texts"].sum().tolist() == expected
        assert set(table["group_total"]) == {240}
        assert table["no_topic"][:2].sum() == 480 - sum(expected) >= 10


def test_texts_are_counted_by_topic_and_those_left_out_by_group(run_folder):
    model = TopicModel.load(run_folder)
    frame = model.document_table()  # whose last two texts have no usable word
    frame["side"] = ["a", "b"] * (len(frame) // 2 - 1) + ["b", "silent"]
    table = model.prevalence(frame["side"]).set_index(["side", "topic"])
    expected = frame.groupby(["side", "main_topic"]).size()
    assert table["texts"][["a", "b"]].to_dict() == expected.to_dict()
    groups = table.xs(0, level="topic")
    assert groups["left_out"].to_dict() == {"a": 0, "b": 1, "silent": 1}
    assert groups["group_total"].to_dict() == {"a": 240, "b": 240, "silent": 0}
    assert groups["share"].isna().tolist() == [False, False, True]
    caption = model.plot_effects("side", documents=frame).get_supxlabel().replace("\n", " ")
    assert "0 of 240 with side a, 1 of 241 with side b, 1 of 1 with side silent" in caption


@pytest.mark.parametrize(
    "own",
    [["Record"], ["record"], ["PARAGRAPH"], ["record", "record_2", "paragraph"], ["record_2"]],
)
def test_the_inputs_own_columns_do_not_hide_the_record(own):
    texts = pa.chunked_array([["a\n\nb\n\nc"] * 20], pa.large_string())
    columns = {name: pa.chunked_array([np.arange(20) % 2]) for name in ("half", *own)}
    columns = Documents(texts, columns).paragraphs().columns
    theta = np.random.default_rng(0).dirichlet([1, 1], 20)
    found = mean_shares(theta.repeat(3, 0), columns, groups_of(columns, "half"))
    assert found.clusters.tolist() == [10, 10]
    np.testing.assert_allclose(
        found.margins[0], 2.262157 * theta[::2].std(0, ddof=1) / 10**0.5, 1e-6
    )


def test_two_columns_are_crossed(hostile_run, cli, tmp_path):
    documents = pd.read_parquet(hostile_run / "documents.parquet")
    group, out = documents.columns[1], tmp_path / "shares.csv"
    decade = documents["year"] // 10
    expected = documents.groupby([group, decade])["topic_1"].agg(["size", "mean"])
    options = "--period", "decade", "--topics", 1, "--out", out
    for arguments in (
        (hostile_run, "--by", group, "--by", "year", *options, "--out", tmp_path / "a.png"),
        (hostile_run, "--by", group, "year", *options),
        ("--by", group, "--by", "year", hostile_run, *options),
    ):
        cli("prevalence", *arguments)
        table = pd.read_csv(out).sort_values("share")
        assert set(table["year"]) == {"2000s"}
        np.testing.assert_allclose(
            table[["group_total", "share"]], expected.sort_values("mean"), 1e-4
        )
        out.unlink()
    model = TopicModel.load(hostile_run)
    table = model.prevalence([group, "year"])
    pd.testing.assert_frame_equal(table, model.prevalence(documents[[group, "year"]]))
    assert len(table) == 4 * len(documents.groupby([group, "year"]))
    figure = model.plot_prevalence([group, "year"], topics=[1])
    assert len(figure.axes[0].lines) == len(figure.legends[0].texts) == 4


def test_a_figure_shows_the_highest_groups_and_counts_the_rest(run_folder):
    model = TopicModel.load(run_folder)
    shares = model.document_table()["topic_0"]
    # The highest are the smallest groups, and the names differ only in their middles.
    ranks = (shares.rank(ascending=False, method="first").fillna(0) ** 0.8).astype(int)
    groups = ranks.map(lambda rank: f"{'Ministry of ' * 4}{rank}{' and Trade' * 4}")
    figure = model.plot_prevalence(groups, topics=[0])
    best = shares.groupby(groups).mean().dropna().sort_values(ascending=False)
    (line,) = figure.axes[0].lines
    np.testing.assert_allclose(sorted(line.get_xdata())[::-1], best[:40], 1e-5)
    assert f"{len(best) - 40} are left out" in figure.get_supxlabel().replace("\n", " ")
    assert len({t.get_text().rpartition("(")[0] for t in figure.axes[0].get_yticklabels()}) == 40


@pytest.mark.parametrize(("period", "by"), [("decade", "Year (per decade),"), ("year", "Year,")])
def test_the_caption_names_the_period(run_folder, period, by):
    model = TopicModel.load(run_folder)
    years = pd.DataFrame({"Year": 1990 + np.arange(len(model.document_table())) % 30})
    figure = model.plot_prevalence(years, period=period, topics=[0])
    assert f"Mean share by {by}" in figure.get_supxlabel().replace("\n", " ")


def test_a_period_of_one_cluster_has_no_band_and_the_undated_are_counted(run_folder):
    model = TopicModel.load(run_folder)
    rows = np.arange(len(model.document_table()))
    years = np.where(rows < 7, "NA", (2000 + rows % 5).astype(str))
    with pytest.warns(UserWarning, match="Left out 7 documents"):
        figure = model.plot_prevalence(
            years, cluster=np.where(years == "2002", -1, rows), topics=[0]
        )
    assert len(figure.axes[0].collections[0].get_paths()) == 2
    caption = figure.get_supxlabel().replace("\n", " ")
    assert "one cluster (1 of 5). 7 documents with no date" in caption
