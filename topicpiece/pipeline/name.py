"""The verb `name`: names for a finished run's topics, from articles and from a language model."""

from __future__ import annotations

import logging
from collections.abc import Iterator

import torch

from topicpiece.analyses.typical import typical_rows
from topicpiece.knowledge.llm import prompt
from topicpiece.knowledge.llm.asking import Llm, ask_names, open_llm
from topicpiece.knowledge.naming import with_reply
from topicpiece.pipeline.curate import named, with_names
from topicpiece.run.run import Run
from topicpiece.settings import KnowledgeSettings

log = logging.getLogger(__name__)

_LOOKED_AT = 20  # documents a topic


def renamed(
    run: Run,
    knowledge: KnowledgeSettings,
    llm: str | None,
    llm_url: str | None,
    reset: bool,
    device: torch.device,
) -> Run:
    """With both, an article that fits names a topic, and the language model names the rest."""
    model = open_llm(llm, llm_url, device)
    if reset:
        run = with_names(run, [{} for _ in run.results.topics])
    if knowledge.source is not None:
        run = named(run, knowledge)
    return _described(run, model, knowledge.source is not None) if model else run


def _described(run: Run, llm: Llm, articles_stay: bool) -> Run:
    topics, sent = run.results.topics, "no texts, since the run keeps none"
    if run.sources.excerpts is not None:
        sent = f"up to {prompt.CHARACTERS} characters of {prompt.TEXTS} typical texts"
    log.info(
        f"Sending {prompt.WORDS} words and {sent}, for each of {len(topics)} topics, "
        f"to {llm.destination}"
    )
    questions = {
        topic["topic"]: prompt.messages(topic["shown"], texts)
        for topic, texts in zip(topics, _typical_texts(run), strict=True)
    }
    answers, names = ask_names(llm, questions), []
    for number in run.results.numbers:
        found = run.model.curation.name_of(number)
        if answer := answers.get(number):
            label = None if articles_stay and found["source"] else answer.label
            found = with_reply(found, label, answer.description, llm.name)
        names.append(found)
    return with_names(run, names)


def _typical_texts(run: Run) -> Iterator[list[str]]:
    """Spread over a topic's first documents. The very first are often all on one event."""
    for rows in typical_rows(run, _LOOKED_AT):
        spread = rows[:: max(len(rows) // prompt.TEXTS, 1)]
        yield list(filter(None, run.sources.texts(spread)))
