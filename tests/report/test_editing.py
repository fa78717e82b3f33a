"""Edits go from the page through the command, and back into the page."""

import re

import pytest

from tests.report.pages import choose, saved, topics_of
from tests.warned import may_warn
from topicpiece import TopicModel
from topicpiece.support.errors import InputError


def rename(page, number, label):
    choose(page, number)
    page.fill("#label", label)
    page.press("#label", "Enter")


def merge(page, number, other):
    choose(page, number)
    page.select_option("#other", str(other))
    page.click("#merge button")


@pytest.mark.slow
def test_edits_make_the_round_trip(posts_copy, open_page, cli, tmp_path):
    before, page = topics_of(posts_copy), open_page(posts_copy / "report.html")
    rename(page, 3, 'Sky "<b>"')
    rename(page, 1, "Tönë")
    merge(page, 3, 1)
    assert 'under the name “Tönë”. The name “Sky "<b>"” goes.' in page.inner_text("#edits-state")
    assert page.is_disabled("#split")
    choose(page, 0)
    page.click("#split")
    page.click("#drop")
    page.click("#undo")
    choose(page, 2)
    page.click("#drop")
    page.reload()
    assert page.inner_text("#edit-count").startswith("5 edits")

    file = saved(page, "#save-edits", tmp_path)
    assert re.fullmatch(r"edits-posts-20\d\d(-\d\d){5}\.json", file.name)
    assert f"--apply {file.name} " in page.inner_text("#edits-state")
    cli("edit", posts_copy, "--apply", file)
    after = topics_of(posts_copy)
    assert [(t["topic"], t["label"]) for t in after] == [(0, None), (1, "Tönë"), (4, None)]

    page = open_page(posts_copy / "report.html", "#topic=3")
    assert (page.inner_text("#topic"), page.is_hidden("#edits")) == ("1 · Tönë", True)
    page.click("text=Restore 2")
    rename(page, 4, "Half")
    cli("edit", posts_copy, "--apply", saved(page, "#save-edits", tmp_path))
    assert [t["label"] for t in topics_of(posts_copy)] == [None, "Tönë", None, "Half"]
    assert abs(topics_of(posts_copy)[2]["share"] - before[2]["share"]) < 1e-5


def waiting(page):
    return [
        text.removesuffix(" Remove") for text in page.locator("#edit-list li").all_text_contents()
    ]


@pytest.mark.slow
def test_tabs_share_their_edits_and_any_can_be_removed(page, posts_run, open_page):
    other = open_page(posts_run / "report.html")
    rename(page, 0, "First")
    choose(other, 1)
    other.dblclick("#split")
    other.dblclick("#drop")
    page.wait_for_selector("#edit-count:has-text('3 edits')")
    assert [said[:15] for said in waiting(page)] == ["Topic 0 is name", *["Topic 1 will be"] * 2]
    page.click("#edit-count")
    page.dblclick("#edit-list li:nth-child(2) button")
    other.wait_for_selector("#edit-count:has-text('2 edits')")
    assert ["split" in said for said in waiting(other)] == [False, False]


@pytest.mark.slow
def test_later_edits_outlast_an_earlier_file_and_applied_ones_stay_away(
    posts_copy, open_page, cli, tmp_path
):
    page = open_page(posts_copy / "report.html")
    rename(page, 0, "Saved")
    file = saved(page, "#save-edits", tmp_path)
    rename(page, 1, "Later")
    rename(page, 2, "Doomed")
    model = TopicModel.load(posts_copy).apply_edits(file)
    model.drop_topic(2).save(posts_copy, overwrite=True)
    page.reload()
    later, gone = (
        "Topic 1 is named “Later”.",
        "Left out: the name “Doomed” of topic 2, which is gone.",
    )
    assert waiting(page) == [later, gone]
    assert model.apply_edits(saved(page, "#save-edits", tmp_path)).labels_ == [
        "Saved",
        "Later",
        None,
    ]
    cli("edit", posts_copy, "--reset")
    page.reload()
    assert waiting(page) == [later, "Topic 2 is named “Doomed”."]


@pytest.mark.slow
def test_the_page_offers_just_the_splits_that_can_be_made(planted, open_page, tmp_path):
    rare = [f"{'oven flour butter recipe ' * 5} {word}" for word in ("salt", "yeast", "milk")]
    texts = [*planted.texts[:80], *rare, *["harbour anchor sail mast deck " * 4] * 20]
    model = TopicModel(6, refits=0, phrases=False, min_word_count=1).fit(texts)
    model.report().save(tmp_path / "page.html")
    page, offered = open_page(tmp_path / "page.html"), {}
    for number, words in enumerate(model.topics_):
        choose(page, number)
        offered[number] = page.is_enabled("#split")
        assert offered[number] == (not {"oven", "sail"} & set(words[:5]))
        assert ("too few different" in page.inner_text("#fate")) != offered[number]
    for number in (number for number in offered if not offered[number]):
        with pytest.raises(InputError, match="cannot be split"):
            model.split_topic(number)
    assert sum(offered.values()) == 4


@may_warn("keeps the name")
def test_the_page_foretells_which_article_keeps_its_name(
    posts_run, articles_csv, open_page, tmp_path
):
    model = TopicModel.load(posts_run).name_topics(articles_csv)
    model.report().save(tmp_path / "page.html")
    page, labels = open_page(tmp_path / "page.html"), model.labels_
    merge(page, 0, 3)
    said = page.inner_text("#edits-state")
    kept = model.apply_edits(saved(page, "#save-edits", tmp_path)).labels_[0]
    (lost,) = {labels[0], labels[3]} - {kept}
    assert f"under the name “{kept}”. The name “{lost}” goes." in said


def test_a_notebook_shows_the_page_and_saves_its_edits(posts_run, open_page, tmp_path):
    model = TopicModel.load(posts_run)
    (tmp_path / "notebook.html").write_text(model.report("office")._repr_html_(), "utf-8-sig")
    page = open_page(tmp_path / "notebook.html")
    frame = page.frames[1]
    frame.click("#parts >> text=Tree")
    rename(frame, 2, "Mine")
    assert frame.locator("#by option").all_inner_texts() == ["office"]
    with page.expect_download() as waiting:
        frame.click("#save-edits")
    assert model.apply_edits(waiting.value.path()).labels_ == [None, None, "Mine", None]
