"""Answers: from the questionnaire's files, from Mechanical Turk's results, or from a model."""

from __future__ import annotations

import json
import math
import warnings
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from topicpiece.inputs.reading import read_records
from topicpiece.studies.key import FORMAT_VERSION, Key, Question
from topicpiece.support.errors import InputError, TopicWarning, check_version

SAME = 3  # a pair's third choice
_MTURK = ("WorkerId", "Input.study", "Input.question", "Answer.choice")


@dataclass(frozen=True)
class Answer:
    participant: str
    model_labelled: bool
    number: int
    question: Question
    choice: int  # from 1
    coherent: tuple[bool, ...]  # of each side of a pair

    @property
    def who(self) -> str:
        """Only answers that are alike in this are pooled."""
        return f"model-labelled ({self.participant})" if self.model_labelled else "people"


class _Sheet(NamedTuple):
    """What one person handed in at one time."""

    path: Path
    study: str
    name: str
    answers: Mapping[Any, Any]
    by_model: bool = False
    sitting: str = ""  # drawn by the questionnaire, to tell people of one name apart
    saved: float = -math.inf  # in seconds


def read_answers(paths: Sequence[Path], key: Key) -> list[Answer]:
    """Of a participant's answers to one question, the one that was saved last counts."""
    sheets: list[_Sheet] = []
    for path in paths:
        sheets += _from_mturk(path) if path.suffix.lower() == ".csv" else _from_questionnaire(path)
    names = _names(sheets)
    found: dict[tuple[str, int], Answer] = {}
    repeated = 0
    for sheet in sorted(sheets, key=lambda sheet: sheet.saved):
        if sheet.study != key.study:
            raise InputError(
                f"{sheet.path} answers another study ({sheet.study}, not {key.study})."
            )
        participant = names[sheet.name, sheet.sitting]
        for number, given in sheet.answers.items():
            answer = _checked(key, sheet.path, participant, sheet.by_model, number, given)
            repeated += (participant, answer.number) in found
            found[participant, answer.number] = answer
    if repeated:
        _warn(
            f"{repeated} answers repeat a participant's question. The one saved last counts, or "
            "the one given last where the files hold no time."
        )
    if not found:
        raise InputError("These files hold no answers.")
    return list(found.values())


def _names(sheets: Sequence[_Sheet]) -> dict[tuple[str, str], str]:
    """A name of their own for each participant."""
    people = sorted({(sheet.name, sheet.sitting) for sheet in sheets})
    names, sittings = Counter(name for name, _ in people), Counter(code for _, code in people)
    if shared := [name for name, count in names.items() if count > 1]:
        _warn(
            f"Several participants gave the name {', '.join(map(repr, shared))}, and are kept "
            "apart. If they are one person who began twice, leave out one of the files."
        )
    if renamed := [name for name, code in people if code and sittings[code] > 1]:
        _warn(
            f"The names {', '.join(map(repr, renamed))} were given in one sitting, and count as "
            "different people. If someone only corrected a name, leave out the earlier file."
        )
    return {
        (name, code): f"{name} ({code})" if code and name in shared else name
        for name, code in people
    }


def _warn(message: str) -> None:
    warnings.warn(message, TopicWarning, stacklevel=3)


def _checked(
    key: Key, path: Path, participant: str, by_model: bool, number: Any, given: Mapping[str, Any]
) -> Answer:
    try:
        question = dict(enumerate(key.questions, 1))[int(number)]
        choice = int(given["choice"])
        paired = question.task == "pairs"
        sides = ("a", "b") if paired else ()
        coherent = tuple({"yes": True, "no": False}[given[side]] for side in sides)
        if not 1 <= choice <= (SAME if paired else len(question.options)):
            raise ValueError
    except (KeyError, ValueError, TypeError):
        raise InputError(
            f"In {path}, the answer of {participant!r} to question {number} is incomplete or is "
            "not one of its choices. Correct or remove it."
        ) from None
    return Answer(participant, by_model, int(number), question, choice, coherent)


def _from_questionnaire(path: Path) -> Iterator[_Sheet]:
    try:
        values = json.loads(path.read_bytes())
        version = int(values["format_version"])
        saved, unreadable = values.get("saved_at"), len(values.get("unreadable", ()))
        sheet = _Sheet(
            path,
            values["study"],
            str(values["participant"]),
            dict(values["answers"].items()),
            bool(values["model_labelled"]),
            str(values.get("sitting", "")),
            datetime.fromisoformat(saved).timestamp() if saved else -math.inf,
        )
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise InputError(
            f"{path} is neither a file saved by the questionnaire nor a .csv from Mechanical Turk."
        ) from error
    check_version(version, FORMAT_VERSION, path)
    if unreadable:
        _warn(f"{path} leaves out {unreadable} questions, whose replies could not be read.")
    yield sheet


def _from_mturk(path: Path) -> Iterator[_Sheet]:
    for row in read_records(path, _MTURK):
        if row.get("AssignmentStatus") != "Rejected":
            worker, study, number, choice = (row[name] for name in _MTURK)
            given = {"choice": choice, "a": row.get("Answer.a"), "b": row.get("Answer.b")}
            yield _Sheet(path, study, worker, {number: given})
