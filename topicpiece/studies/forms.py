"""What the participants get: a questionnaire, and a batch for Mechanical Turk."""

from __future__ import annotations

import re
from pathlib import Path
from string import Template

import pyarrow as pa
import regex

from topicpiece.report.page import asset, joined, write_page
from topicpiece.studies.key import FORMAT_VERSION, Key, Question
from topicpiece.support.characters import harmless_line
from topicpiece.support.export import write_table
from topicpiece.support.files import write_text

FOLDER = "participants"
_MOST_OPTIONS = 6
# The first 100 words. In a script without spaces, two characters count as one.
_OPENING = regex.compile(r"(?:\s*(?:[\p{Han}\p{Hiragana}\p{Katakana}]{1,2}|\S+)){0,100}")
INSTRUCTIONS = {
    "word": "Five of these words go together. Choose the one that does not belong.",
    "topic": "Three of these lists of words describe the text. Choose the one that does not.",
    "pairs": (
        "A group of words is coherent if you can easily see how its words relate, and where they "
        "would be used together. Read every word of both groups; those in both are bold."
    ),
}


def write_forms(key: Key, folder: Path, code: str | None, upload: str | None) -> None:
    """Those who finish the questionnaire are given the completion `code` and the `upload` link."""
    folder.mkdir(parents=True, exist_ok=True)
    shown = [
        {"task": question.task, "options": question.options, "text": _split(question.text)}
        for question in key.questions
    ]
    content = {"version": FORMAT_VERSION, "study": key.study, "instructions": INSTRUCTIONS}
    content |= {"questions": shown, "code": code, "upload": upload}
    write_page("questionnaire", content, folder / "questionnaire.html")
    _write_batches(key, folder)


def _write_batches(key: Key, folder: Path) -> None:
    rows = [_row(key.study, number, question) for number, question in enumerate(key.questions, 1)]
    write_table(pa.Table.from_pylist(rows), folder / "mturk.csv")
    # Workers take a batch's rows in any order, so only separate batches keep the tasks in theirs.
    tasks = dict.fromkeys(row["task"] for row in rows)
    if len(tasks) > 1:
        for place, task in enumerate(tasks, 1):
            part = [row for row in rows if row["task"] == task]
            write_table(pa.Table.from_pylist(part), folder / f"mturk-{place}-{task}.csv")
    parts = {"style": joined("questionnaire.css"), "script": joined("mturk.js")}
    write_text(Template(asset("mturk.html")).safe_substitute(parts), folder / "mturk-template.html")


def _split(text: str) -> list[str]:
    end = _OPENING.match(text).end()
    return [text[:end], text[end:].rstrip()]


def _row(study: str, number: int, question: Question) -> dict[str, str | int]:
    shared = set.intersection(*map(set, question.options)) if question.task == "pairs" else set()
    options = [
        ", ".join(f"<b>{_html(word)}</b>" if word in shared else _html(word) for word in words)
        for words in question.options
    ]
    options += [""] * (_MOST_OPTIONS - len(options))
    text, rest = map(_html, _split(question.text))
    return {
        "study": study,
        "question": number,
        "task": question.task,
        "instructions": INSTRUCTIONS[question.task],
        "text": text,
        "rest": rest,
        **{f"option_{place}": option for place, option in enumerate(options, 1)},
    }


def _html(text: str) -> str:
    """Mechanical Turk pastes cells into its page as they are, and refuses some characters."""
    text = harmless_line(text)
    return re.sub(r"""[&<>"'$]|^[=+\-@]|[^ -~]""", lambda match: f"&#{ord(match[0])};", text)
