"""Asking a language model many questions, so that no answer is lost or paid for twice."""

from __future__ import annotations

import hashlib
import json
import logging
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import torch

from topicpiece.knowledge.llm.local import Local
from topicpiece.knowledge.llm.prompt import (
    Answer,
    Messages,
    Refused,
    answer_in,
    one_line,
    shortened,
)
from topicpiece.knowledge.llm.server import Server
from topicpiece.support import progress
from topicpiece.support.errors import InputError, TopicWarning
from topicpiece.support.files import read_json, write_json
from topicpiece.support.spelling import spelled
from topicpiece.text import cache

log = logging.getLogger(__name__)

Llm = Local | Server


def open_llm(model: str | None, url: str | None, device: torch.device) -> Llm | None:
    """What the options `llm` and `llm_url` name, if anything. Nothing is loaded or sent yet."""
    if model is None:
        if url is not None:
            raise InputError(f"{spelled('llm_url')} needs {spelled('llm')}, the server's model.")
        return None
    if not model.strip():
        raise InputError(f"{spelled('llm')} needs the name of a model.")
    return Local(model, device) if url is None else Server(model, url)


def answers_to(
    llm: Llm, questions: Mapping[int, Messages], read: Callable[[int, str], Any]
) -> tuple[dict[int, Any], str]:
    """What `read` finds in each reply, unless None, and why the last such question has no answer.

    Until all are asked, the answers wait in the cache as JSON.
    """
    asked = hashlib.sha256(json.dumps(questions).encode()).hexdigest()
    with cache.entry("names", [llm.name, llm.address, asked], ".json") as path:
        answers: dict[int, Any] = {}
        with suppress(FileNotFoundError, ValueError):
            answers = {int(number): answer for number, answer in read_json(path).items()}
            log.info("Going on after %d answers of an earlier try", len(answers))
        cause = ""
        for number in progress.bar(
            "Asking", "question", [n for n in questions if n not in answers]
        ):
            try:
                reply = llm.reply(questions[number])
            except Refused as refusal:
                cause = str(refusal)
                continue
            except InputError as error:
                kept = f" The {len(answers)} answers so far are kept, and a repeat asks the rest."
                raise InputError(f"{error} Nothing is changed.{kept if answers else ''}") from None
            if (answer := read(number, reply)) is not None:
                answers[number] = answer
                write_json(answers, path)
            else:
                cause = f"It replied {shortened(one_line(reply), 80)!r}. Try a larger model."
        # Not kept for longer: a server can run another model under the same name tomorrow.
        path.unlink(missing_ok=True)
    return answers, cause


def ask_names(llm: Llm, questions: Mapping[int, Messages]) -> dict[int, Answer]:
    """By the topics' numbers."""
    answers, cause = answers_to(llm, questions, lambda _, reply: answer_in(reply))
    if not answers:
        raise InputError(f"{llm.name} gave no name, and the run is unchanged. {cause}")
    if missed := [str(topic) for topic in questions if topic not in answers]:
        noun = "topics" if len(missed) > 1 else "topic"
        message = f"{llm.name} gave no name for {noun} {', '.join(missed)}. {cause}"
        warnings.warn(message, TopicWarning, stacklevel=2)
    return {topic: Answer(*answer) for topic, answer in answers.items()}
