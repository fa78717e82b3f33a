import shutil

import numpy as np
import pandas as pd
import pytest

from tests.commands import run_command
from topicpiece import InputError, TopicModel, TopicWarning
from topicpiece.report.content import content


@pytest.fixture(scope="module")
def speeches(planted, tmp_path_factory):
    """Four paragraphs a speech. Only one party speaks of the first planted topic."""
    order = np.argsort(planted.main_topics, kind="stable").reshape(-1, 4)
    frame = pd.DataFrame({"text": ["\n\n".join(planted.texts[n] for n in row) for row in order]})
    rows, first = np.arange(len(frame)), np.array(planted.main_topics)[order[:, 0]] == 0
    frame["Party name"] = np.where(first | (rows % 3 == 0), "Green", "Blue")
    frame["year"], frame["Record"], frame["weight"] = 2000 + rows % 10, "x", 1 + rows % 4
    path = tmp_path_factory.mktemp("speeches") / "speeches.csv"
    frame.to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def folder(speeches, planted, private_cache):
    run = speeches.parent / "run"
    run_command(
        "fit", speeches, "--out", run, "--topics", 4, "--split", "paragraphs", "--refits", 0
    )
    shares = pd.read_parquet(run / "documents.parquet").filter(regex=r"^topic_\d")
    run_command("edit", run, "--rename", str(shares[:20].mean().argmax()), "First theme")
    return run


def test_the_command_writes_the_planted_effect(folder, cli, tmp_path):
    outputs = [tmp_path / f"effects{suffix}" for suffix in (".csv", ".tex", ".png")]
    formula = "Party name + year"
    cli("effects", folder, "--formula", formula, "--topics", "first", "--out", *outputs)
    table, model = pd.read_csv(outputs[0]).set_index("term"), TopicModel.load(folder)
    assert list(table.index) == ["Intercept", "Party name[T.Green]", "year"]
    green = table.loc["Party name[T.Green]"]
    assert green["low"] > 0.2 and green["p_value"] < 1e-4 and table.loc["year", "p_value"] > 0.05
    assert "120 clusters by record" in outputs[1].read_text()
    whole = model.effects(formula).query("label == 'First theme'").set_index("term")
    np.testing.assert_allclose(whole[["estimate", "p_value"]], table[["estimate", "p_value"]])
    unclustered = model.effects(formula, topics="First theme", cluster="none")
    assert unclustered["std_error"][1] < 0.7 * green["std_error"]
    assert (
        "No topic is labelled 'last'" in cli("topics", folder, "--topics", "last", status=2).errors
    )


def test_figures_show_the_estimates(folder):
    model = TopicModel.load(folder)
    table = model.effects("party_name * year", contrast="party name")
    axes = model.plot_effects("party_name * year").axes[0]
    drawn = axes.lines[1].get_xdata()
    np.testing.assert_allclose(drawn, 100 * table["estimate"].sort_values(ascending=False))
    assert "First theme" in axes.get_yticklabels()[0].get_text()

    figure = model.plot_effects("party_name * bs(year, df=9)", topics=["first"])
    assert [text.get_text() for text in figure.legends[0].texts] == ["Blue", "Green"]
    means = model.prevalence(["Party name", "year"], topics=["first"])["share"].to_numpy()
    ends = [line.get_ydata()[[0, -1]] for line in figure.axes[0].lines]
    np.testing.assert_allclose(np.ravel(ends), means[[0, 9, 10, 19]], atol=1e-6)
    assert "parallel" in model.plot_effects("party_name + s(year)").get_supxlabel()


def test_refits_widen_the_intervals_and_leave_the_estimates(folder):
    model = TopicModel.load(folder)
    plain, wider = model.effects("party_name"), model.effects("party_name", refits=2)
    np.testing.assert_allclose(wider["estimate"], plain["estimate"])
    # Planted topics come back in every refit, so little is added.
    assert (wider["std_error"] / plain["std_error"]).between(1, 1.5, "neither").all()


@pytest.mark.parametrize("weights", ["length", "weight"])
def test_weights(folder, weights):
    model = TopicModel.load(folder)
    frame = model.document_table().assign(length=model._run.data.corpus.lengths)
    frame = frame[frame["Party name"] == "Blue"]
    expected = np.average(frame["topic_1"], weights=frame[weights].astype(float))
    means = model.prevalence("Party name", topics=[1], weights=weights)
    assert means["share"][0] == pytest.approx(expected)
    assert model.effects("party_name", topics=[1], weights=weights)["estimate"][0] == pytest.approx(
        expected
    )
    with pytest.raises(InputError, match="missing or negative"):
        model.prevalence("year", weights=[-1.0] * 480)


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_both_read_the_output_of_transform(folder, speeches, cli, tmp_path, suffix):
    new, shares, out = tmp_path / "new.csv", tmp_path / f"shares{suffix}", tmp_path / "out.csv"
    pd.read_csv(speeches)[::2].rename(columns={"Party name": "side"}).to_csv(new, index=False)
    cli("transform", folder, new, "--out", shares)
    frame = pd.read_csv(shares) if suffix == ".csv" else pd.read_parquet(shares)
    blue, green = frame.groupby("side")["topic_2"].mean()
    given = "--documents", shares, "--topics", 2, "--out"
    cli("prevalence", folder, "--by", "side", *given, out)
    table = pd.read_csv(out)
    assert table["share"].tolist() == pytest.approx([blue, green], 1e-5)
    assert table["clusters"].sum() == 60
    cli("effects", folder, "--formula", "side", *given, out)
    assert pd.read_csv(out)["estimate"].tolist() == pytest.approx([blue, green - blue], 1e-4)
    cli("effects", folder, "--formula", "side", *given, shares, status=2)
    model = TopicModel.load(folder)
    for changed, options, message in (
        (frame.drop(columns="topic_3"), {}, "one column for each"),
        (frame, {"weights": "length"}, "lengths"),
        (frame, {"cluster": ["side", "year"]}, "one column, not 2"),
        (frame, {"refits": 3}, "own documents"),
    ):
        with pytest.raises(InputError, match=message):
            model.effects("side", documents=changed, **options)
    frame = frame.drop(columns="from_run", errors="ignore")  # as a release wrote it
    frame.attrs.clear()
    with pytest.warns(TopicWarning, match="may be another run's"):
        model.effects("side", documents=frame.assign(main_label="Football"))


def test_a_contrast_is_given_for_each_value_of_by(folder):
    model = TopicModel.load(folder)
    means = model.document_table().groupby(["weight", "Party name"])["topic_1"].mean().unstack()
    # The first formula has no such difference for each, and so is crossed with the column.
    for formula in ("party_name", "party_name + C(weight)", "party_name * C(weight)"):
        table = model.effects(formula, contrast="party_name", by="weight", topics=[1])
        assert table["term"][2] == "Party name[Green - Blue] at weight[3]"
        np.testing.assert_allclose(table["estimate"], means["Green"] - means["Blue"], atol=1e-6)
    figure = model.plot_effects("party_name", contrast="party_name", by="weight")
    assert len(figure.axes) == 4
    with pytest.raises(InputError, match="Name one with contrast"):
        model.effects("party_name * C(weight)", by="weight")


def test_a_figures_csv_holds_what_was_drawn(folder, cli, tmp_path):
    model, files = TopicModel.load(folder), [tmp_path / n for n in ("a.svg", "a.csv", "b.csv")]
    formula = "party_name * bs(year, df=3)"
    cli("effects", folder, "--formula", formula, "--topics", 1, "--out", *files)
    drawn, lines = pd.read_csv(files[1]), model.plot_effects(formula, topics=[1]).axes[0].lines
    np.testing.assert_allclose(drawn[["year", "share"]], np.vstack([n.get_xydata() for n in lines]))
    assert drawn["Party name"].unique().tolist() == ["Blue", "Green"]
    assert pd.read_csv(files[2])["term"][0] == "Intercept"
    pd.testing.assert_frame_equal(model.effects(formula, topics=[1], trend="year"), drawn)
    cli("effects", folder, "--formula", "party_name * year", "--out", *files[:2])
    points = model.plot_effects("party_name * year").axes[0].lines[1].get_xdata()
    np.testing.assert_allclose(sorted(100 * pd.read_csv(files[1])["estimate"]), sorted(points))


def test_a_column_that_the_model_was_given_is_not_tested(planted):
    columns = pd.DataFrame({"Side": np.arange(480) % 2, "year": 2000 + np.arange(480) % 7})
    model = TopicModel(4, model="dmr", epochs=20).fit(planted.texts, metadata=columns[["Side"]])
    frame = model.document_table().assign(year=columns["year"])
    for ask in (
        lambda: model.effects("year + side", documents=frame),
        lambda: model.effects("year", contrast="year", by="side", documents=frame),
        lambda: model.effects("side ~ topics"),
        lambda: model.trends("side"),
    ):
        with pytest.raises(InputError, match=r"was given '[Ss]ide'.*default model"):
            ask()
    assert model.effects("year", documents=frame)["p_value"].notna().all()
    table = model.prevalence("side")
    assert (table["share"].notna().all(), table["low"].isna().all()) == (True, True)
    assert content(model._run)["prevalence"][0]["untested"].startswith("No intervals")


def test_what_cannot_be_told_is_said(folder, cli):
    errors = cli("effects", folder, "--formula", "year + I(2 * year)", status=2).errors
    assert "collinear" in errors
    errors = cli("effects", folder, "--formula", "party_name", "--cluster", "Party name").errors
    assert "single cluster" in errors
    assert (
        "--documents"
        in cli("effects", folder / "documents.parquet", "--formula", "year", status=2).errors
    )
    assert "--formula" in cli("effects", folder, status=2).errors


def test_after_a_drop_and_a_merge(folder, cli, tmp_path):
    run = shutil.copytree(folder, tmp_path / "run")
    cli("edit", run, "--drop", 0, "--merge", 2, 3)
    model = TopicModel.load(run)
    means = model.document_table().groupby("Party name")[["topic_1", "topic_2"]].mean()
    table = model.effects("party_name - 1", refits=2)
    np.testing.assert_allclose(table["estimate"], means.to_numpy().T.ravel(), 1e-5)
    assert table["std_error"].between(0.01, 0.2).all()
    assert set(model.wording("year", period="none")["topic"]) <= {1, 2}
