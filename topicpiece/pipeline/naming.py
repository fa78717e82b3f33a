"""Names from a knowledge source, for the topics of any model."""

from __future__ import annotations

import logging
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import torch

from topicpiece.corpus.cleaning import Cleaner
from topicpiece.corpus.corpus import Corpus
from topicpiece.knowledge.discovery import discover
from topicpiece.knowledge.matching import Matcher
from topicpiece.knowledge.naming import FIELDS, name_topics, told_apart
from topicpiece.knowledge.opening import open_source
from topicpiece.recovery.attribution import attribute
from topicpiece.run.inputs import Inputs
from topicpiece.run.model import Model
from topicpiece.run.results import Results, split_document_table
from topicpiece.run.run import Run
from topicpiece.settings import KnowledgeSettings

log = logging.getLogger(__name__)


def matcher_for(settings: KnowledgeSettings, known: Corpus, cleaner: Cleaner) -> Matcher:
    """`known` is the corpus over the model's words."""
    assert settings.source is not None
    source = open_source(settings.source, cleaner)
    library = discover(source, known, cleaner, settings.articles)
    log.info(f"Naming from {len(library.titles):,} of the source's {source.articles:,} articles")
    return Matcher(library)


def names_by_likeness(
    model: Model,
    data: Inputs,
    document_topic: np.ndarray,
    matcher: Matcher,
    settings: KnowledgeSettings,
    device: torch.device,
) -> list[dict[str, Any]]:
    topic_token, theta = model.network.topic_token().to(device), torch.from_numpy(document_topic)
    counts = data.corpus.restrict(model.vocabulary.words).counts()
    topic_word = attribute(topic_token, model.vocabulary.word_token, counts, theta).occurrences
    least = settings.min_confidence
    return name_topics(topic_word.cpu().numpy(), matcher, settings.candidates, least)


def name_run(run: Run, settings: KnowledgeSettings, device: torch.device) -> Results:
    model = run.model
    matcher = matcher_for(settings, run.data.corpus.restrict(model.vocabulary.words), model.cleaner)
    _, document_topic = split_document_table(run.documents, len(run.results.topics))
    names = names_by_likeness(model, run.data, document_topic, matcher, settings, device)
    metrics = run.results.metrics | {"knowledge": asdict(settings)}
    return with_names(replace(run.results, metrics=metrics), names)


def with_names(results: Results, names: Sequence[Mapping[str, Any]]) -> Results:
    """`names` may be whole topics, of which only the names are taken."""
    topics = [
        topic | {field: name[field] for field in FIELDS if field in name}
        for topic, name in zip(results.topics, names, strict=True)
    ]
    return replace(results, topics=told_apart(topics))
