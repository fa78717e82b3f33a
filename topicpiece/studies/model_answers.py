"""A model's answers to a study: a language model's, or an embedding model's."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from topicpiece.inputs.documents import Documents
from topicpiece.knowledge.llm import tasks
from topicpiece.knowledge.llm.asking import Llm
from topicpiece.settings import TASKS
from topicpiece.studies.key import FORMAT_VERSION, Key, Question
from topicpiece.support.errors import InputError
from topicpiece.support.files import write_json
from topicpiece.text.embeddings import embed
from topicpiece.text.phrases import JOINER

log = logging.getLogger(__name__)

Answers = dict[int, dict[str, Any]]  # by the question's number, as the questionnaire saves them


def write_model_answers(
    key: Key, model: Llm | str, device: str, path: Path, wanted: Sequence[str] = TASKS
) -> int:
    """`model` is a language model, or the name of an embedding model. Gives the answers' number."""
    asked = {n: question for n, question in enumerate(key.questions, 1) if question.task in wanted}
    if not asked:
        raise InputError(f"This study has no questions for --tasks {' '.join(wanted)}.")
    if isinstance(model, str):
        asked = {n: question for n, question in asked.items() if question.intruder is not None}
        name, answers = model, _by_embeddings(asked, model, device)
    else:
        name, answers = model.name, _by_language_model(asked, model)
    header = {"format_version": FORMAT_VERSION, "study": key.study, "participant": name}
    unreadable = [number for number in asked if number not in answers]
    write_json(
        header | {"model_labelled": True, "answers": answers, "unreadable": unreadable}, path
    )
    return len(answers)


def _by_embeddings(asked: dict[int, Question], model: str, device: str) -> Answers:
    """The intruder is the word least like the others, or the topic least like the document."""
    if not asked:
        raise InputError("An embedding model can take only the intrusion tasks. Give --llm.")
    texts = {
        number: [*(" ".join(words).replace(JOINER, " ") for words in q.options), q.text]
        for number, q in asked.items()
    }
    distinct = sorted({text for some in texts.values() for text in some})
    vectors = embed(Documents.from_texts(distinct).texts, model, device)
    vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    unit = dict(zip(distinct, vectors, strict=True))
    answers = {}
    for number, (*options, text) in texts.items():
        choices = np.array([unit[option] for option in options])
        against = choices.sum(0) if asked[number].task == "word" else unit[text]
        answers[number] = {"choice": int((choices @ against).argmin()) + 1}
    return answers


def _by_language_model(asked: dict[int, Question], llm: Llm) -> Answers:
    shown = sum(bool(question.text) for question in asked.values())
    texts = f"up to {tasks.CHARACTERS:,} characters of {shown} texts" if shown else "no texts"
    log.info(f"Sending {len(asked)} questions, with {texts}, to {llm.destination}")
    parts = {number: _parts(question) for number, question in asked.items()}
    replies = iter(tasks.choose(llm, [part for some in parts.values() for part in some]))
    answers: Answers = {}
    for number, some in parts.items():
        choice, *sides = (next(replies) for _ in some)
        if choice is not None and None not in sides:
            coherent = ("yes" if side == 0 else "no" for side in sides)
            answers[number] = {"choice": choice + 1, **dict(zip("ab", coherent, strict=False))}
    if not answers:
        raise InputError(f"{llm.name} answered no question, so nothing is written.")
    return answers


def _parts(question: Question) -> list[tasks.Choice]:
    """The options keep the study's order, which is shuffled."""
    if question.task == "word":
        return [tasks.intruding_word([word for (word,) in question.options])]
    if question.task == "topic":
        return [tasks.intruding_topic(question.text, question.options)]
    return [tasks.more_coherent(question.options), *map(tasks.is_coherent, question.options)]
