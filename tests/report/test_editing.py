"""Edits in the served page, against the run folder that they leave."""

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.report.pages import choose, column, names, said, search, topic_with, topics_of
from topicpiece import TopicModel

pytestmark = pytest.mark.slow


@pytest.fixture
def server(posts_copy, serve):
    return serve(posts_copy)


@pytest.fixture
def page(server, visit):
    return visit(server.address)


def rename(page, number, label):
    choose(page, number)
    page.fill("#label", label)
    page.press("#label", "Enter")


def done(page, topics):
    """Wait for this many topics, and for all their figures."""
    expect(page.locator("#rows tr")).to_have_count(topics)
    expect(page.locator("#tree a")).to_have_count(topics)
    expect(page.locator(".busy, .waiting:visible")).to_have_count(0)


def test_topics_are_renamed_merged_split_and_dropped(page, server, posts_copy, barriers):
    for number, label in ((3, 'Sky "<b>"'), (1, "Tönë")):
        rename(page, number, label)
        expect(page.locator("#topic")).to_have_text(f"{number} · {label}")
    choose(page, 3)
    page.select_option("#other", "1")
    page.click("#merge button")
    said(page, "and loses 'Sky \"<b>\"'.")
    done(page, 3)
    assert (page.inner_text("#topic"), "Tönë" in names(page, "map")) == ("1 · Tönë", True)
    choose(page, 0)
    page.dblclick("#split")
    done(page, 4)
    page.click("#drop")
    done(page, 3)
    page.click("#undo")
    done(page, 4)
    choose(page, 2)
    page.click("#drop")
    done(page, 3)
    assert barriers(page) == []
    expect(page.locator("#prevalence")).to_contain_text("or on a dropped topic")
    page.click("text=Restore 2")
    done(page, 4)

    shown = dict(zip(column(page, 1), column(page, 3), strict=True))
    server.close()
    topics = topics_of(posts_copy)
    assert [(t["topic"], t["label"]) for t in topics] == [
        (0, None),
        (1, "Tönë"),
        (2, None),
        (4, None),
    ]
    assert shown == {str(t["topic"]): f"{t['share']:.1%}" for t in topics}
    assert "Tönë" in (posts_copy / "report.html").read_text(encoding="utf-8")


def test_topics_are_added_and_texts_are_moved(page, server, posts_copy, posts, barriers):
    search(page, "women wars")
    page.click("#as-topic")
    page.fill("#new-name", "Fear")
    page.press("#new-name", "Enter")
    done(page, 5)
    assert page.inner_text("#topic") == "4 · Fear"
    assert "the wars" in page.inner_text("#documents")

    search(page, "C++")
    for box in page.locator("#found-documents .pick").all():
        box.check()
    page.click("#add-picked")
    page.fill("#new-name", "Code")
    page.press("#new-name", "Enter")
    done(page, 6)

    choose(page, topic_with(posts_copy, "violin"))
    done(page, 6)
    moved = [int(page.get_attribute("#documents .pick", "value"))]
    page.click("#documents .move")
    page.check("#alike input")
    moved.append(int(page.get_attribute("#alike input", "value")))
    page.select_option("#target", "4")
    assert barriers(page) == []
    page.click("text=Move 2 texts")
    expect(page.locator("#moving")).to_be_hidden()
    server.close()
    main = pd.read_parquet(posts_copy / "documents.parquet").main_label
    assert set(main[moved]) == {"Fear"}
    assert set(main[posts.text.str.contains("C++", regex=False)]) == {"Code"}


def test_a_stale_tab_refreshes_and_misapplies_nothing(page, server, visit, posts_copy, cli):
    page.click("#new-topic")  # a dialog keeps the tab from looking for changes
    page.fill("#new-name", "Late")
    page.fill("#new-words", "women, wars")
    other = visit(server.address)
    rename(other, 2, "First")
    expect(other.locator("#topic")).to_have_text("2 · First")
    page.bring_to_front()
    page.press("#new-name", "Enter")
    expect(page.locator("#adding .said")).to_contain_text("Nothing was done")
    assert ("First" in page.inner_text("#rows"), page.input_value("#new-name")) == (True, "Late")
    page.keyboard.press("Escape")

    choose(page, 2)
    cli("edit", posts_copy, "--drop", 0)
    said(page, "or by a command")
    done(page, 3)
    assert page.inner_text("#topic") == "2 · First"
    assert names(page, "words") == topics_of(posts_copy)[1]["shown"][:15]
    assert [topic["label"] for topic in topics_of(posts_copy)] == [None, "First", None]


def test_a_run_without_texts_says_so(planted, serve, visit, tmp_path):
    TopicModel(4, keep_text=False, refits=0, epochs=3).fit(planted.texts).save(tmp_path / "run")
    page = visit(serve(tmp_path / "run").address)
    found = search(page, "galaxies")
    assert ("galaxy occurs" in found, "keeps no texts" in found) == (True, True)
    assert page.inner_text("#documents") == "This run keeps no texts."
    page.click("#mode-code")
    expect(page.locator("#sample")).to_contain_text("Read this one in your own file: document")
