import html
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.planted import HOSTILE
from topicpiece import TopicModel
from topicpiece.run.run import Run
from topicpiece.studies.key import Key

SAMPLES = Path(__file__).parent / "samples"


@pytest.fixture
def open_row(open_page, tmp_path):
    """The crowd page, filled in as Mechanical Turk does it, but without its script."""

    def opened(study, place):
        folder = study / "participants"
        page = re.sub("<script src.*", "", (folder / "mturk-template.html").read_text())
        row = pd.read_csv(folder / "mturk.csv", keep_default_na=False).iloc[place]
        (tmp_path / "hit.html").write_text(re.sub(r"\$\{(.*?)}", lambda m: str(row[m[1]]), page))
        return open_page(tmp_path / "hit.html")

    return opened


def table(folder, name):
    return pd.read_csv(folder / f"{name}.csv")


def test_the_questions_follow_the_papers(study, runs):
    key, loaded = Key.load(study), [Run.load(run) for run in runs]
    assert {question.task for question in key.questions} == {"word", "topic", "pairs"}
    assert len({question.intruder for question in key.questions}) > 4
    for question in key.questions:
        if question.task == "pairs":
            one, other = question.options
            assert (len(one), len(other), len({*one} & {*other}) in (4, 5)) == (10, 10, True)
            assert (one, other) == (sorted(one, key=str.lower), sorted(other, key=str.lower))
            continue
        run, options = loaded[question.subjects[0]], list(question.options)
        intruder, numbers = options.pop(question.intruder), list(question.topics)
        home = numbers.pop(question.intruder)
        if question.task == "word":
            counts, words = run.recoverer.topic_word[numbers[0]], run.model.vocabulary.words
            assert sorted(w for (w,) in options) == sorted(
                run.results.topics[numbers[0]]["words"][:5]
            )
            assert counts[words.index(*intruder)] <= np.quantile(counts, 0.05, method="higher")
            assert intruder[0] in run.results.topics[home]["words"]
        else:
            order = np.argsort(run.recoverer.document_topic[question.row]).tolist()
            assert (home, sorted(numbers)) == (order[0], sorted(order[1:]))
            assert intruder == run.results.topics[home]["words"][:8]
    dummies = sorted(q.subjects.count(None) for q in key.questions if q.task == "pairs")
    assert dummies == [0, 0, 0, 1, 1, 2]


def test_a_study_is_seeded_and_blind(study, runs, cli, tmp_path):
    command = "study", "make", *runs, "--questions", 3, "--out", tmp_path
    cli(*command)
    cli(*command, "--seed", 1, status=2)  # which would lose the first one's key
    for path in (study / "participants").iterdir():
        content = path.read_text(encoding="utf-8")
        assert content == (tmp_path / "participants" / path.name).read_text(encoding="utf-8")
        assert not any(word in content for word in ("intruder", "prodlda", "dummy", "subject"))


def test_obscure_words_are_kept_out(runs, planted, cli, tmp_path):
    common = planted.topics[0] + planted.topics[1]
    (tmp_path / "words.txt").write_text("\n".join(common).upper())
    options = "--out", tmp_path, "--dictionary", tmp_path / "words.txt", "--tasks"
    assert (
        "four or more topics" in cli("study", "make", runs[0], *options, "topic", status=2).errors
    )
    assert "two models" in cli("study", "make", runs[0], *options, "pairs", status=2).errors
    cli("study", "make", runs[0], *options, "word")
    assert {word for q in Key.load(tmp_path).questions for (word,) in q.options} <= set(common)


def test_a_browser_fills_in_the_questionnaire(study, open_page, cli, tmp_path):
    key, page = Key.load(study), open_page(study / "participants/questionnaire.html")
    for number, question in enumerate(key.questions, 1):
        card = page.locator(f"#question-{number}")
        if not card.count():
            page.click("#next")
        if question.task == "pairs":  # an attentive reader, who prefers what is no dummy
            real = [subject is not None for subject in question.subjects]
            for side, coherent in zip("ab", real, strict=True):
                card.locator(
                    f"[name='{number}.{side}'][value={'yes' if coherent else 'no'}]"
                ).check()
            best = "They are about" if real[0] == real[1] else f"Group {'AB'[real.index(True)]}"
            card.locator("fieldset").last.get_by_label(best).check()
        else:  # who is right about every run but the second
            choice = question.options[question.intruder - (question.subjects == [1])]
            card.get_by_label(", ".join(choice), exact=True).check()
    page.fill("#participant", "Zoë")
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as(saved := tmp_path / download.value.suggested_filename)

    cli("study", "score", study, saved, "--out", tmp_path)
    means = table(tmp_path, "intrusion")
    assert means["mean"].tolist() == (means["model"] != "lda").astype(float).tolist()
    assert means["N"].sum() == sum(question.task != "pairs" for question in key.questions)
    pairs = table(tmp_path, "pairs")
    for rows, column in (
        (pairs["B"] != "dummy", "alike"),
        ((pairs["A"] != "dummy") & (pairs["B"] == "dummy"), "A better"),
        (pairs["A"] == "dummy", "alike, neither coherent"),
    ):
        assert pairs[rows][column].sum() == pairs[rows]["N"].sum() > 0
    assert table(tmp_path, "checks").to_numpy().tolist() == [["Zoë", 1, 1]]


def test_mechanical_turks_results_are_read(study, cli, tmp_path):
    key, batch = Key.load(study), table(study / "participants", "mturk").add_prefix("Input.")
    choices = [(question.intruder or 0) + 1 for question in key.questions]
    batch = batch.assign(**{"Answer.choice": choices, "Answer.a": "yes", "Answer.b": "no"})
    careless = batch.assign(**{"Answer.choice": 2})
    results = pd.concat(
        [
            batch.assign(WorkerId="W1", AssignmentStatus="Approved"),
            careless.assign(WorkerId="W2", AssignmentStatus="Submitted"),
            careless.assign(WorkerId="W3", AssignmentStatus="Rejected"),
        ]
    )
    results.to_csv(tmp_path / "results.csv", index=False)
    cli("study", "score", study, tmp_path / "results.csv", "--out", tmp_path)
    means, asked = table(tmp_path, "intrusion"), [q for q in key.questions if q.task != "pairs"]
    assert means["N"].sum() == 2 * len(asked)
    assert means["N"] @ means["mean"] == pytest.approx(sum(1 + (q.intruder == 1) for q in asked))
    assert (tmp_path / "tukey.svg").exists()

    for column, value, message in (
        ("Answer.choice", 9, "choices"),
        ("Input.study", "s1", "another"),
    ):
        results.assign(**{column: value}).to_csv(tmp_path / "results.csv", index=False)
        assert message in cli("study", "score", study, tmp_path / "results.csv", status=2).errors


def test_users_text_stays_text(hostile_run, open_page, open_row, cli, tmp_path):
    words = [*TopicModel.load(hostile_run)._run.model.vocabulary.words]
    (tmp_path / "words.txt").write_text("\n".join(words))
    options = "--out", tmp_path, "--dictionary", tmp_path / "words.txt", "--tasks", "topic"
    cli("study", "make", hostile_run, *options)
    page, questions = (
        open_page(tmp_path / "participants/questionnaire.html"),
        Key.load(tmp_path).questions,
    )
    assert HOSTILE[0] in page.inner_text("#questions")
    batch = pd.read_csv(tmp_path / "participants/mturk.csv", keep_default_na=False)
    assert [*map(html.unescape, batch["text"])] == [question.text for question in questions]
    assert not batch.astype(str).stack().str.contains(r"<|^=").any()

    place = batch["text"].str.contains("script").idxmax()
    page = open_row(tmp_path, place)
    assert page.inner_text("blockquote").startswith(questions[place].text)
    assert page.locator("label").all_inner_texts() == [*map(", ".join, questions[place].options)]


@pytest.mark.parametrize("task", ["word", "pairs", "topic"])
def test_a_crowd_question_works_on_a_phone(task, study, open_row, barriers):
    place, question = next(
        (n, q) for n, q in enumerate(Key.load(study).questions) if q.task == task
    )
    page = open_row(study, place)
    page.set_viewport_size({"width": 320, "height": 600})
    assert all(", ".join(words) in page.inner_text("main") for words in question.options)
    cut_off = """all => all.filter(node => node.getBoundingClientRect().right > innerWidth
        || node.clientWidth && node.scrollWidth > node.clientWidth).map(node => node.outerHTML)"""
    assert page.locator("main *").evaluate_all(cut_off) == []
    assert barriers(page) == []
    if task == "pairs":
        page.select_option("[name=choice]", "2")
    else:
        page.get_by_label(", ".join(question.options[1]), exact=True).check()
    assert page.input_value("[name=choice]") == "2"


def test_each_task_has_a_batch_of_its_own(study):
    folder = study / "participants"
    batches = [table(folder, f"mturk-{name}") for name in ("1-word", "2-pairs", "3-topic")]
    assert [batch["task"].nunique() for batch in batches] == [1, 1, 1]
    assert pd.concat(batches)["question"].tolist() == table(folder, "mturk")["question"].tolist()


def test_a_models_answers_are_marked_and_kept_apart(study, hub, cli, tmp_path):
    hub("sentence-transformers/all-MiniLM-L6-v2", "config.json")
    cli("study", "answer", study, "--out", tmp_path / "model.json")
    person = json.loads((tmp_path / "model.json").read_text()) | {"participant": "P"}
    (tmp_path / "p.json").write_text(json.dumps(person | {"model_labelled": False}))
    cli("study", "score", study, tmp_path / "model.json", tmp_path / "p.json", "--out", tmp_path)
    means = table(tmp_path, "intrusion")
    assert {who.split(" (")[0] for who in means["answers"]} == {"people", "model-labelled"}
    assert means[means["task"] == "word"]["mean"].mean() > 0.5  # against 1 in 6 by chance


def test_the_released_formats_still_open(cli, tmp_path):
    """The samples were written by the release that introduced their format. Never rewrite them."""
    files = SAMPLES / "format-1-key.json", SAMPLES / "format-1-answers.json"
    cli("study", "score", *files, "--out", tmp_path)
    assert table(tmp_path, "intrusion")["mean"].tolist() == [1] * 3
    assert table(tmp_path, "pairs")["A coherent"].sum() == 4
    (tmp_path / "key.json").write_text('{"format_version": 99}')
    assert "Upgrade" in cli("study", "score", tmp_path, files[1], status=2).errors
    assert "not a study's key" in cli("study", "score", files[1], files[0], status=2).errors
