"""Groups, periods and effects, against the shares of the run's own table."""

import json

import numpy as np
import pandas as pd
import pytest

from tests.report.pages import LONG, choose, names, saved, topic_with
from topicpiece import TopicModel
from topicpiece.report import groupings
from topicpiece.report.content import content
from topicpiece.run.run import Run


def table(page, figure, folder):
    return pd.read_csv(saved(page, f"#{figure} button:text-is('CSV')", folder))


@pytest.mark.parametrize("cells", [200_000, 160])
def test_the_highest_groups_are_the_true_ones(cells, posts_run, open_page, monkeypatch, tmp_path):
    monkeypatch.setattr(groupings, "_CELLS", cells)
    model, number = TopicModel.load(posts_run), topic_with(posts_run, "comet")
    model.report("country").save(tmp_path / "page.html")
    page = open_page(tmp_path / "page.html", f"#topic={number}")
    means = model.document_table().groupby("country")[f"topic_{number}"].mean()
    shown = names(page, "prevalence")
    assert shown == means.nlargest(15 if cells > 160 else 5).index.tolist()
    assert shown[0] == "Tuvalu"
    assert f"The highest {len(shown)} of 51 groups." in page.inner_text("#prevalence figcaption")
    np.testing.assert_allclose(table(page, "prevalence", tmp_path).share, means[shown], atol=1e-4)
    page.select_option("#end", "lowest")
    lowest = table(page, "prevalence", tmp_path).share
    np.testing.assert_allclose(lowest, means.nsmallest(len(shown))[::-1], atol=1e-4)


def test_a_reader_chooses_groups(page, posts):
    page.select_option("#by", "country")
    page.select_option("#end", "all")
    assert len(every := names(page, "prevalence")) == 51
    page.select_option("#end", "lowest")
    assert names(page, "prevalence") == every[-15:]
    for name in ("Tuvalu", "Land 7"):
        page.select_option("#add", name)
    assert sorted(names(page, "prevalence")) == ["Land 7", "Tuvalu"]
    page.click("[aria-label='Remove Tuvalu']")
    assert names(page, "prevalence") == ["Land 7"]
    assert page.text_content("#prevalence .name") == f"Land 7 ({sum(posts.country == 'Land 7')})"


def test_ratings_come_in_their_order(page):
    page.select_option("#by", "stars")
    assert names(page, "prevalence") == ["1", "2", "3", "4", "5"]


def test_a_reader_picks_among_many_lines(page, posts_run, tmp_path):
    choose(page, 1)
    page.select_option("#by", "day (months) and country")
    assert "4 with the most documents, of 51 groups" in page.inner_text("#prevalence figcaption")
    for name in ("Land 7", "Land 31"):
        page.select_option("#add", name)
    assert sorted(names(page, "prevalence")) == ["Land 31", "Land 7"]
    means = pd.read_parquet(posts_run / "documents.parquet").groupby(["day", "country"]).topic_1
    found = table(page, "prevalence", tmp_path).set_index(["day", "country"]).share
    np.testing.assert_allclose(found, means.mean()[found.index], atol=1e-4)


def test_a_line_breaks_where_periods_are_skipped(page):
    """The months run from 2001 to 2003, and then one is in 2005."""
    pieces = page.get_attribute("#prevalence .line", "d").split("M")[1:]
    assert [piece.count("L") + 1 for piece in pieces] == [36, 1]


def test_long_names_stay_whole(page):
    page.select_option("#by", "office")
    assert sorted(names(page, "prevalence")) == [f"{LONG}North", f"{LONG}South"]
    left = page.locator("#prevalence svg").bounding_box()["x"]
    assert all(name.bounding_box()["x"] >= left for name in page.locator("#prevalence .name").all())


def test_a_lone_period_has_no_band_and_undated_rows_are_counted(page):
    note = page.inner_text("#prevalence figcaption")
    assert "No interval for 1 period with a single document" in note
    assert "7 documents without a date" in note
    (band,) = page.locator("#prevalence .band").all()
    assert band.get_attribute("d").count("L") + 1 == 2 * 36


def test_a_reader_chooses_periods_and_crosses_them(page, posts_run, tmp_path):
    choose(page, 1)
    model = TopicModel.load(posts_run)
    for view, by in (("day (years)", "day"), ("day (months) and office", ["day", "office"])):
        page.select_option("#by", view)
        with pytest.warns(UserWarning, match="no date"):
            expected = model.prevalence(by, topics=[1], period="year" if by == "day" else "month")
        page.select_option("#from", index=1)
        expected = expected[expected.day != expected.day[0]]
        found, numbers = (
            table(page, "prevalence", tmp_path),
            ["texts", "group_total", "share", "low", "high"],
        )
        assert found.day.astype(str).tolist() == expected.day.tolist()
        np.testing.assert_allclose(found[numbers], expected[numbers], atol=2e-5)
    assert page.locator("#prevalence .line").count() == 2
    lone = f"No interval for {expected.low.isna().sum()} point"
    assert lone in page.inner_text("#prevalence figcaption")


def test_a_group_that_is_its_own_cluster_has_no_interval(posts_run):
    (view,) = content(Run.load(posts_run), by=["office"], cluster="office")["prevalence"]
    assert (view["cluster"], view["margins"]) == ("office", [[None, None]] * 4)


@pytest.mark.slow
def test_effects_are_those_of_the_command(posts_copy, cli, open_page, barriers, tmp_path):
    options = "--formula", "office", "--cluster", "country"
    cli("report", posts_copy, *options)
    cli("effects", posts_copy, *options, "--out", tmp_path / "effects.csv")
    expected = pd.read_csv(tmp_path / "effects.csv").query("term != 'Intercept'")
    page = open_page(posts_copy / "report.html")
    numbers = ["topic", "estimate", "std_error", "low", "high", "p_value"]
    np.testing.assert_allclose(table(page, "effects", tmp_path)[numbers], expected[numbers], 1e-3)
    assert names(page, "effects")[0].startswith(f"{topic_with(posts_copy, 'violin')} ·")
    assert names(page, "topic-effects") == [f"office = {LONG}South"]
    assert barriers(page) == []
    assert "percentage point" in table(page, "effects", tmp_path).unit[0]


def test_a_caption_has_a_warning_without_its_advice(posts_run):
    effects = content(Run.load(posts_run), formula="office + stars + I(2 * stars)")["effects"]
    assert ("collinear" in effects["caption"], "collinear" in effects["advice"]) == (True, False)
    assert effects["advice"] not in effects["caption"]


def test_the_run_keeps_the_options_until_they_are_reset(posts_copy, cli, tmp_path):
    def shown(path=posts_copy / "report.html"):
        data = json.loads(path.read_text().split('json">')[1].split("</script>")[0])
        first = data["prevalence"][0]
        return first["by"], first["period"], first["cluster"], data["effects"] is not None

    options = "--by", "day", "--period", "year", "--cluster", "country", "--formula", "office"
    cli("report", posts_copy, *options)
    cli("report", posts_copy)
    cli("report", posts_copy, "--out", tmp_path / "copy.html")
    assert shown() == shown(tmp_path / "copy.html") == ("day", "year", "country", True)
    cli("report", posts_copy, "--formula", "nothing", status=2)
    cli("report", posts_copy, "--by", "office")
    assert shown() == ("office", None, "country", True)
    cli("report", posts_copy, "--reset", "--period", "year", status=2)
    cli("report", posts_copy, "--reset")
    assert shown() == ("day", "month", None, False)


def test_unclear_dates_become_a_note_that_an_option_settles(planted, cli, open_page, tmp_path):
    days = [f"0{1 + row % 3}/0{4 + row % 2}/2024" for row in range(len(planted.texts))]
    pd.DataFrame({"text": planted.texts, "day": days}).to_csv(tmp_path / "in.csv", index=False)
    run = tmp_path / "run"
    cli("fit", tmp_path / "in.csv", "--out", run, "--topics", 6, "--epochs", 1, "--no-text")
    page = open_page(run / "report.html")
    assert "--date-format" in page.inner_text("#warnings")
    assert page.inner_text("#documents") == "This run keeps no texts."
    cli("report", run, "--by", "day", "--date-format", "%d/%m/%Y", "--period", "month")
    page = open_page(run / "report.html")
    assert page.locator("#from option").all_inner_texts() == ["2024-04", "2024-05"]
