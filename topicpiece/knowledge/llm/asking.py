"""Asking a language model about each topic, so that no answer is lost or paid for twice."""

from __future__ import annotations

import hashlib
import json
import logging
import warnings
from collections.abc import Mapping
from contextlib import suppress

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


def open_llm(model: str, url: str | None, device: torch.device) -> Llm:
    if not model.strip():
        raise InputError(f"{spelled('llm')} needs the name of a model.")
    return Local(model, device) if url is None else Server(model, url)


def ask(llm: Llm, questions: Mapping[int, Messages]) -> dict[int, Answer]:
    """The answers by the topics' numbers. Until all are asked, they wait in the cache."""
    asked = hashlib.sha256(json.dumps(questions).encode()).hexdigest()
    with cache.entry("names", [llm.name, llm.address, asked], ".json") as path:
        answers: dict[int, Answer] = {}
        with suppress(FileNotFoundError, ValueError):
            answers = {int(topic): Answer(*answer) for topic, answer in read_json(path).items()}
            log.info("Going on after %d answers of an earlier try", len(answers))
        cause = ""
        for topic in progress.bar("Naming", "topic", [t for t in questions if t not in answers]):
            try:
                reply = llm.reply(questions[topic])
            except Refused as refusal:
                cause = str(refusal)
                continue
            except InputError as error:
                kept = f" The {len(answers)} answers so far are kept, and a repeat asks the rest."
                message = f"{error} The run is unchanged.{kept if answers else ''}"
                raise InputError(message) from None
            if answer := answer_in(reply):
                answers[topic] = answer
                write_json(answers, path)
            else:
                cause = f"It replied {shortened(one_line(reply), 80)!r}. Try a larger model."
        # Not kept for longer: a server can run another model under the same name tomorrow.
        path.unlink(missing_ok=True)
    if not answers:
        raise InputError(f"{llm.name} gave no name, and the run is unchanged. {cause}")
    if missed := [str(topic) for topic in questions if topic not in answers]:
        noun = "topics" if len(missed) > 1 else "topic"
        message = f"{llm.name} gave no name for {noun} {', '.join(missed)}. {cause}"
        warnings.warn(message, TopicWarning, stacklevel=2)
    return answers
