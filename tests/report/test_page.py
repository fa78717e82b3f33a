"""Finding one's way: the table, links, the keyboard, small screens and paper."""

import json

import pypdfium2
import pytest

from tests.report.pages import choose, column, names, search, topic_with, topics_of
from topicpiece import TopicModel

SIDES = ("x", "width"), ("y", "height")


def test_the_table_sorts_and_shows_a_topic(page, posts_run):
    topics = topics_of(posts_run)
    by_share = sorted(topics, key=lambda topic: -topic["share"])
    assert column(page, 3) == [f"{topic['share']:.1%}" for topic in by_share]
    assert column(page, 4) == [f"{topic['texts']:,}" for topic in by_share]
    assert column(page, 6)[0].startswith(f"{by_share[0]['stability']:.2f}")
    page.click("th >> text=NPMI")
    assert column(page, 5) == sorted(column(page, 5), key=float, reverse=True)
    choose(page, 2)
    assert page.inner_text("#topic") == f"2 · {topics[2]['title']}"
    assert names(page, "words") == topics[2]["shown"][:15]
    assert "model.topics4" in page.text_content("#settings")


def test_the_recovery_switch_shows_what_evaluate_gives(neural_run, open_page, cli):
    page = open_page(neural_run / "report.html", "#topic=0")
    page.select_option("#method", "sum")
    expected = json.loads(cli("evaluate", neural_run, "--recovery", "sum", "--json").output)
    assert names(page, "words") == expected["topics"][0]["words"][:15]
    page.select_option("#method", "raw pieces")
    assert names(page, "words") == topics_of(neural_run)[0]["tokens"][:15]
    assert page.locator("#training .line").count() == 2


def test_a_link_opens_its_topic(page, posts_run, open_page):
    choose(page, 3)
    assert page.url.endswith("#topic=3")
    assert open_page(posts_run / "report.html", "#topic=1").inner_text("#topic").startswith("1 ·")
    assert "topic 9" in open_page(posts_run / "report.html", "#topic=9").inner_text("#warnings")
    page.click("#tree a[href='#topic=0']")
    assert page.inner_text("#topic").startswith("0 ·")


def test_the_keyboard_passes_through_the_table_and_keeps_its_shortcuts(page):
    listener = "event => event.defaultPrevented && swallowed.push(event.key)"
    page.evaluate(f"swallowed = []; addEventListener('keydown', {listener})")
    page.focus("th:last-child .help")
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowDown")
    assert page.inner_text("#topic").startswith(f"{column(page, 1)[1]} ·")
    for keys in ("Control+c", "Control+f", "Enter", "Tab"):
        page.keyboard.press(keys)
    assert page.evaluate("swallowed") == ["ArrowDown"]
    assert page.evaluate("document.activeElement.id") == "link"


@pytest.mark.parametrize(
    ("name", "meaning"), [("NPMI", "chance"), ("Share", "add up"), ("Stability", "fitted again")]
)
def test_a_measure_is_explained_where_it_appears(name, meaning, page):
    for place in ("#columns", "#measures"):
        page.press(f"{place} [aria-label='What {name} means']", "Enter")
        assert page.is_visible("#meaning")
        assert meaning in page.inner_text("#meaning")
        page.keyboard.press("Escape")
        assert page.is_hidden("#meaning")


def test_a_dot_on_the_map_gives_its_document(page, posts):
    assert len(names(page, "map")) == 4
    place = page.evaluate("data.map.dots.indexOf(data.map.dots.toSorted((a, b) => a[0] - b[0])[0])")
    at = "place => projection(data.map, map.querySelector('svg').clientWidth, 1)"
    at += ".at(data.map.dots[place])"
    x, y = page.evaluate(at, place)
    page.click("#map svg", position={"x": x, "y": y})
    assert posts.text[place][:200] in page.inner_text("#pointed")
    main = page.evaluate("place => data.map.topics[place]", place)
    assert page.inner_text("#topic").startswith(f"{main} ·")
    page.click("[aria-label='Zoom in']")
    assert page.eval_on_selector("#map .canvas", "box => box.scrollWidth / box.offsetWidth") == 2
    assert posts.text[place][:200] in page.inner_text("#pointed")
    assert is_within(page.locator("#map .ring"), page.locator("#map .canvas").bounding_box())


def is_within(locator, outer):
    box = locator.bounding_box()
    ends = ((box[at] - outer[at], box[size], outer[size]) for at, size in SIDES)
    return all(0 <= start <= room - length for start, length, room in ends)


def test_the_keyboard_reaches_the_dots(page, posts):
    page.focus("#map .canvas")
    places, read = [], []
    for key in ("ArrowRight", "ArrowRight", "ArrowDown"):
        page.keyboard.press(key)
        places.append(page.locator("#map .ring").bounding_box())
        read.append(page.inner_text("#pointed .text").removesuffix("…"))
    assert (places[1]["x"] > places[0]["x"], places[2]["y"] > places[1]["y"]) == (True, True)
    assert all(posts.text.str.startswith(text).any() for text in read)


def test_back_returns_to_the_topic_before(page):
    first = page.inner_text("#topic")
    page.click("#about a")
    second = page.inner_text("#topic")
    assert second != first
    page.go_back()
    page.locator("#topic", has_text=first).wait_for()
    page.go_forward()
    page.locator("#topic", has_text=second).wait_for()


def test_sorting_shows_the_top_of_the_table(page):
    page.eval_on_selector(".scroll", "box => box.style.maxHeight = '130px'")
    for _ in range(2):  # in one of the two orders, the chosen topic is out of sight
        page.click("th >> text=Share")
        assert page.eval_on_selector(".scroll", "box => box.scrollTop") == 0


def test_nothing_bars_a_reader(page, posts_run, barriers):
    search(page, "women")
    choose(page, topic_with(posts_run, "wheat"))
    page.click("#about-part summary")
    assert barriers(page) == []


def test_a_phone_shows_every_measure_and_scrolls_over_figures(page, barriers):
    page.set_viewport_size({"width": 360, "height": 700})
    page.select_option("#by", "office")
    page.wait_for_function("() => document.querySelector('#map svg').viewBox.baseVal.width < 360")
    edges = "all => all.map(node => node.getBoundingClientRect().right)"
    assert max(page.eval_on_selector_all("html, #rows td, th, svg, button, select", edges)) <= 360
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert barriers(page) == []

    page.eval_on_selector("#map .canvas", "box => scrollBy(0, box.getBoundingClientRect().y - 350)")
    at = "projection(data.map, map.querySelector('svg').clientWidth, 1).at"
    x, y = page.evaluate(f"data.map.dots.map({at}).sort((a, b) => a[1] - b[1])[0]")
    box = page.locator("#map svg").bounding_box()
    page.mouse.click(box["x"] + x, box["y"] + y)
    assert box["y"] + box["height"] > 700
    assert page.locator("#pointed .text").bounding_box()["y"] < 640
    page.click("#release")

    page.locator("#prevalence svg").scroll_into_view_if_needed()
    box, before = page.locator("#prevalence svg").bounding_box(), page.evaluate("scrollY")
    finger = page.context.new_cdp_session(page)
    finger.send("Emulation.setTouchEmulationEnabled", {"enabled": True})
    for step, kind in enumerate(("touchStart", *["touchMove"] * 4)):
        points = [{"x": 180, "y": box["y"] + 120 - 25 * step}]
        finger.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    page.wait_for_function("before => scrollY > before + 50", arg=before, timeout=5000)


def test_paper_has_every_topic_and_figure_and_no_control(page, posts_run):
    text = " ".join(p.get_textpage().get_text_range() for p in pypdfium2.PdfDocument(page.pdf()))
    assert all(f"{topic['npmi']:.3f}" in text for topic in topics_of(posts_run))
    assert all(words in text for words in ("Map of the", "Tree of the", "mean share of a document"))
    assert not any(control in text for control in ("PNG", "Rename", "Previous"))


def test_a_notebook_shows_the_report(posts_run, open_page, tmp_path):
    report = TopicModel.load(posts_run).report("office")
    (tmp_path / "notebook.html").write_text(report._repr_html_(), "utf-8-sig")
    frame = open_page(tmp_path / "notebook.html").frames[1]
    choose(frame, 2)
    assert frame.inner_text("#topic").startswith("2 ·")
    assert frame.locator("#by option").all_inner_texts() == ["office"]
    assert frame.locator("#editor, #modes, #new-topic, .move").filter(visible=True).count() == 0
