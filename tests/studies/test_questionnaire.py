"""The questionnaire in a browser, as participants use it."""

import json

import pytest

from topicpiece import TopicWarning
from topicpiece.studies.answers import read_answers
from topicpiece.studies.key import Key

pytestmark = pytest.mark.slow

PAGE = "participants/questionnaire.html"


@pytest.fixture
def key(study):
    return Key.load(study)


@pytest.fixture
def save(tmp_path):
    def saved(page, name=None):
        if name:
            page.fill("#participant", name)
        with page.expect_download() as download:
            page.click("#save")
        path = tmp_path / str(len([*tmp_path.iterdir()])) / download.value.suggested_filename
        download.value.save_as(path)
        return path

    return saved


def pick(page, number, choice):
    page.check(f"[name='{number}.choice'][value='{choice}']")


def answer_part(page):
    page.locator("fieldset").evaluate_all("all => all.map(f => f.querySelector('input').click())")


def numbers(page):
    cards = page.locator(".question").evaluate_all("all => all.map(card => card.id)")
    return [int(card.removeprefix("question-")) for card in cards]


def test_a_part_is_shown_only_when_the_one_before_is_closed(study, key, open_page, barriers):
    page, other_tab = open_page(study / PAGE), open_page(study / PAGE)
    page.set_viewport_size({"width": 320, "height": 600})
    page.click("#next")
    assert "Answer every question" in page.inner_text("#question-1")
    for task in ("word", "pairs", "topic"):
        part = [n for n, question in enumerate(key.questions, 1) if question.task == task]
        assert numbers(page) == part
        assert barriers(page) == []
        assert page.evaluate("document.documentElement.scrollWidth") == 320
        page.reload()
        other_tab.wait_for_selector(f"#question-{part[0]}")
        assert numbers(page) == numbers(other_tab) == part
        answer_part(page)
        if task != "topic":
            page.click("#next")
    assert not page.is_visible("#next")


def test_the_later_save_counts_in_any_order(study, key, open_page, save):
    page = open_page(study / PAGE)
    pick(page, 1, 1)
    first = save(page, "Ann")
    pick(page, 1, 2)
    assert page.inner_text("#receipt") == ""
    second = save(page)
    for files in ([first, second], [second, first]):
        with pytest.warns(TopicWarning, match="saved last"):
            assert [(a.participant, a.choice) for a in read_answers(files, key)] == [("Ann", 2)]


def test_people_of_one_name_are_kept_apart(study, key, open_page, save):
    page = open_page(study / PAGE)
    pick(page, 1, 1)
    first = save(page, "Ann")
    page.reload()
    page.click("#other summary")
    page.click("#afresh")
    assert page.locator(":checked").count() == 0
    pick(page, 1, 2)
    second = save(page, "Ann")
    assert first.name != second.name
    with pytest.warns(TopicWarning, match="kept apart"):
        answers = read_answers([first, second], key)
    assert len({a.participant for a in answers}) == 2 and [a.choice for a in answers] == [1, 2]
    with pytest.warns(TopicWarning, match="one sitting"):
        assert len(read_answers([second, save(page, "Bob")], key)) == 2


def test_a_name_in_any_script_stays_whole(study, key, open_page, save):
    page = open_page(study / PAGE)
    pick(page, 1, 1)
    for name in ("प्रिया", "น้ำผึ้ง", "مُحَمَّد", "王芳", "Zoë"):
        assert (path := save(page, name)).name.startswith(f"answers-{name}-")
        assert read_answers([path], key)[0].participant == name
    assert save(page, "../a:b").name.startswith("answers--a-b-")


def test_answers_outlast_closing_and_back_and_enter_saves_nothing(study, open_page, save, tmp_path):
    page, downloads = open_page(study / PAGE), []
    page.on("download", lambda download: downloads.append(download))
    pick(page, 2, 3)
    page.fill("#participant", "Ann")
    page.press("#participant", "Enter")
    page.press(":checked", "Enter")
    assert page.inner_text("#receipt") == "" and downloads == []
    page.close()

    page = open_page(study / PAGE)
    pick(page, 1, 4)
    page.goto("about:blank")
    page.go_back()
    assert page.locator(":checked").evaluate_all("all => all.map(b => b.value)") == ["4", "3"]
    assert "answered 2 of" in page.inner_text("#progress")
    saved = json.loads(save(page).read_text())
    assert saved["participant"] == "Ann"
    assert saved["answers"] == {"1": {"choice": "4"}, "2": {"choice": "3"}}


def test_a_browser_without_storage_says_so_and_still_saves(study, key, open_page, save):
    page = open_page(study / PAGE)
    assert not page.is_visible("#unkept")
    page.add_init_script("Object.defineProperty(window, 'localStorage', {get() { throw Error() }})")
    page.reload()
    pick(page, 1, 5)
    assert page.is_visible("#unkept")
    assert read_answers([save(page, "Ann")], key)[0].choice == 5


def test_saving_with_gaps_names_them(study, key, open_page, save, barriers):
    page = open_page(study / PAGE)
    pick(page, 2, 1)
    page.click("#save")
    assert page.inner_text("#receipt") == ""  # for want of a name
    path, receipt = save(page, "Ann"), page.inner_text("#receipt")
    assert f"Saved to your downloads as {path.name}" in receipt
    assert f"lacks {len(key.questions) - 1} " in receipt
    gaps = page.locator("#gaps button")
    assert [*map(int, gaps.all_inner_texts())] == [n for n in numbers(page) if n != 2]
    gaps.nth(1).click()
    assert page.evaluate("document.activeElement.name") == "3.choice"
    assert barriers(page) == []


def test_a_panel_gives_the_id_and_gets_its_code(runs, cli, open_page, save, barriers, tmp_path):
    study, code, upload = tmp_path / "study", "<b>C0DE", "https://example.org/in?a=1&b=2"
    command = "study", "make", runs[0], "--out", study, "--tasks", "topic", "--questions", 2
    assert "https://" in cli(*command, "--upload-url", "example.org", status=2).errors
    cli(*command, "--completion-code", code, "--upload-url", upload)
    page = open_page(study / PAGE, "?PROLIFIC_PID=5f3a&STUDY_ID=1")
    assert not page.is_editable("#participant")
    pick(page, 1, 1)
    first = save(page)
    pick(page, 2, 1)
    assert code not in page.inner_text("body")
    page.evaluate("localStorage.clear()")  # as on another device
    page.reload()
    answer_part(page)
    second = save(page)
    assert page.inner_text("#receipt code") == code
    assert page.get_attribute("#receipt a", "href") == upload
    assert barriers(page) == []
    with pytest.warns(TopicWarning, match="saved last"):
        assert [a.participant for a in read_answers([first, second], Key.load(study))] == [
            "5f3a"
        ] * 2

    for link, name in (("?participant=P%202", "P 2"), ("?PROLIFIC_PID={{%PROLIFIC_PID%}}", "")):
        page = open_page(study / PAGE, link)
        assert (page.input_value("#participant"), page.locator(":checked").count()) == (name, 0)


@pytest.mark.parametrize("is_answered", [False, True])
def test_a_double_click_on_finish_answers_nothing(study, open_page, is_answered):
    page = open_page(study / PAGE)
    if is_answered:
        answer_part(page)
    page.click("#next")
    before = numbers(page), page.inner_text("#progress")
    box = page.locator(".question label").first.bounding_box()
    page.mouse.move(box["x"] + 5, box["y"] + 5)  # where the button was, in another window
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    assert (numbers(page), page.inner_text("#progress")) == before
    page.locator(".question label").first.click()
    assert page.locator(".question input:checked").count() == 1
