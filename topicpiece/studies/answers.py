"""Answers: from the questionnaire's files, from Mechanical Turk's results, or from a model."""

from __future__ import annotations

import json
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from topicpiece.errors import InputError, TopicWarning, check_version
from topicpiece.files import write_json
from topicpiece.inputs.documents import Documents
from topicpiece.inputs.reading import read_records
from topicpiece.studies.key import FORMAT_VERSION, Key, Question
from topicpiece.text.embeddings import embed
from topicpiece.text.phrases import JOINER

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


def read_answers(paths: Sequence[Path], key: Key) -> list[Answer]:
    found: dict[tuple[str, int], Answer] = {}
    repeated = 0
    for path in paths:
        read = _from_mturk if path.suffix.lower() == ".csv" else _from_questionnaire
        for study, *fields in read(path):
            if study != key.study:
                raise InputError(f"{path} answers another study ({study}, not {key.study}).")
            answer = _checked(key, path, *fields)
            repeated += (answer.participant, answer.number) in found
            found[answer.participant, answer.number] = answer
    if repeated:
        message = f"{repeated} answers repeat a participant's question. The last of each counts."
        warnings.warn(message, TopicWarning, stacklevel=2)
    if not found:
        raise InputError("These files hold no answers.")
    return list(found.values())


def _checked(
    key: Key, path: Path, participant: str, by_model: bool, number: Any, given: Mapping[str, Any]
) -> Answer:
    try:
        question = dict(enumerate(key.questions, 1))[int(number)]
        choice, paired = int(given["choice"]), question.task == "pairs"
        coherent = tuple({"yes": True, "no": False}[given[side]] for side in "ab" * paired)
        if not 1 <= choice <= (SAME if paired else len(question.options)):
            raise ValueError
    except (KeyError, ValueError, TypeError):
        raise InputError(
            f"In {path}, the answer of {participant!r} to question {number} is incomplete or is "
            "not one of its choices. Correct or remove it."
        ) from None
    return Answer(participant, by_model, int(number), question, choice, coherent)


def _from_questionnaire(path: Path) -> Iterator[tuple[Any, ...]]:
    try:
        values = json.loads(path.read_bytes())
        version, who = int(values["format_version"]), str(values["participant"])
        header = values["study"], who, bool(values["model_labelled"])
        answers = values["answers"].items()
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise InputError(
            f"{path} is neither a file saved by the questionnaire nor a .csv from Mechanical Turk."
        ) from error
    check_version(version, FORMAT_VERSION, path)
    return ((*header, number, given) for number, given in answers)


def _from_mturk(path: Path) -> Iterator[tuple[Any, ...]]:
    for row in read_records(path, _MTURK):
        if row.get("AssignmentStatus") != "Rejected":
            worker, study, number, choice = (row[name] for name in _MTURK)
            given = {"choice": choice, "a": row.get("Answer.a"), "b": row.get("Answer.b")}
            yield study, worker, False, number, given


def write_model_answers(key: Key, model: str, device: str, path: Path) -> int:
    """The intruder is the word least like the others, or the topic least like the document."""
    asked = {n: q for n, q in enumerate(key.questions, 1) if q.intruder is not None}
    if not asked:
        raise InputError("A model can take only the intrusion tasks, and this study has none.")
    texts = {
        number: [*(" ".join(words).replace(JOINER, " ") for words in q.options), q.text]
        for number, q in asked.items()
    }
    distinct = sorted({text for some in texts.values() for text in some})
    vectors = embed(Documents.from_texts(distinct).texts, model, device)
    unit = dict(
        zip(distinct, vectors / np.linalg.norm(vectors, axis=1, keepdims=True), strict=True)
    )
    answers = {}
    for number, (*options, text) in texts.items():
        choices = np.array([unit[option] for option in options])
        against = choices.sum(0) if asked[number].task == "word" else unit[text]
        answers[number] = {"choice": int((choices @ against).argmin()) + 1}
    header = {"format_version": FORMAT_VERSION, "study": key.study, "participant": model}
    write_json(header | {"model_labelled": True, "answers": answers}, path)
    return len(answers)
