"""Changing a finished run's topics: names from a knowledge source, labels and merges."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

from topicpiece.analyses.checks import Checks
from topicpiece.analyses.summary import analyse
from topicpiece.knowledge.discovery import discover
from topicpiece.knowledge.matching import Matcher
from topicpiece.knowledge.naming import Name, name_topics
from topicpiece.knowledge.opening import open_source
from topicpiece.run.curation import Curation
from topicpiece.run.results import Results
from topicpiece.run.run import Run
from topicpiece.settings import KnowledgeSettings
from topicpiece.stopwatch import Stopwatch
from topicpiece.text.cleaning import Cleaner
from topicpiece.text.corpus import Corpus

log = logging.getLogger(__name__)


def matcher_for(settings: KnowledgeSettings, known: Corpus, cleaner: Cleaner) -> Matcher:
    """`known` is the corpus over the model's words."""
    assert settings.source is not None
    source = open_source(settings.source, cleaner)
    library = discover(source, known, cleaner, settings.articles)
    log.info(f"Naming from {len(library.titles):,} of the source's {source.articles:,} articles")
    return Matcher(library)


def named(run: Run, settings: KnowledgeSettings, matcher: Matcher | None = None) -> Run:
    matcher = matcher or matcher_for(settings, run.recoverer.known, run.model.cleaner)
    topic_word, least = run.recoverer.topic_word, settings.min_confidence
    run = with_names(run, name_topics(topic_word, matcher, settings.candidates, least))
    metrics = run.results.metrics | {"knowledge": asdict(settings)}
    return replace(run, results=replace(run.results, metrics=metrics))


def with_names(run: Run, names: Sequence[Name], sampled: bool = False) -> Run:
    by_number = dict(zip(run.results.numbers, names, strict=True))
    curation = run.model.curation.named(by_number)
    return _curated(run, replace(curation, sampled_names=by_number) if sampled else curation)


def with_stability(run: Run, stability: list[float]) -> Run:
    return _curated(run, replace(run.model.curation, stability=stability))


def with_report(run: Run, options: dict[str, Any]) -> Run:
    return _curated(run, replace(run.model.curation, report=options))


def edited(
    run: Run, labels: Mapping[int, str], merges: Iterable[Sequence[int]], reset: bool = False
) -> Run:
    """`reset` first undoes the earlier labels and merges."""
    if reset:
        run = _curated(run, run.model.curation.reset())
    return _curated(run, run.model.curation.edited(run.results.topics, labels, merges))


def _curated(run: Run, curation: Curation) -> Run:
    model, results = replace(run.model, curation=curation), run.results
    if curation.merged_into == run.model.curation.merged_into:
        return replace(
            run, model=model, results=replace(results, topics=curation.applied(results.topics))
        )
    recovery, device = model.record.settings.recovery, run.recoverer.device
    new, recoverer = analyse(model, run.data, recovery, device, Stopwatch(), Checks())
    metrics = results.metrics | new.metrics | {"timings": results.metrics["timings"]}
    return replace(run, model=model, results=Results(new.topics, metrics), recoverer=recoverer)
