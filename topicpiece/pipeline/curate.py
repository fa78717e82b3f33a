"""Changing a finished run's topics: names from a knowledge source, and the user's edits."""

from __future__ import annotations

import logging
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

from topicpiece.knowledge.discovery import discover
from topicpiece.knowledge.matching import Matcher
from topicpiece.knowledge.naming import Name, name_topics, with_article
from topicpiece.knowledge.opening import open_source
from topicpiece.run.curation import Curation
from topicpiece.run.model import Model
from topicpiece.run.results import Results
from topicpiece.run.run import Run
from topicpiece.settings import KnowledgeSettings
from topicpiece.support.errors import InputError
from topicpiece.support.spelling import spelled
from topicpiece.support.stopwatch import Stopwatch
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
    found = name_topics(topic_word, matcher, settings.candidates, least)
    names = list(map(with_article, map(run.model.curation.name_of, run.results.numbers), found))
    if kept := sum(new["label"] != name["label"] for new, name in zip(found, names, strict=True)):
        log.info(
            f"No article fits {kept} of the named topics, which keep their names. "
            f"{spelled('reset')} takes earlier names away"
        )
    run = with_names(run, names)
    metrics = run.results.metrics | {"knowledge": asdict(settings)}
    return replace(run, results=replace(run.results, metrics=metrics))


def with_names(run: Run, names: Sequence[Name], sampled: bool = False) -> Run:
    by_number = dict(zip(run.results.numbers, names, strict=True))
    curation = run.model.curation.named(by_number)
    return curated(run, replace(curation, sampled_names=by_number) if sampled else curation)


def with_keywords(run: Run, keywords: Mapping[str, list[str]]) -> Run:
    given = {
        n: {"label": label, "words": words} for n, (label, words) in enumerate(keywords.items())
    }
    return curated(run, replace(run.model.curation, keywords=given).reset())


def with_stability(run: Run, stability: list[float]) -> Run:
    return curated(run, replace(run.model.curation, stability=stability))


def with_report(run: Run, options: dict[str, Any], reset: bool = False) -> Run:
    """The options that are not None replace those that the run has kept."""
    given = {name: value for name, value in options.items() if value is not None}
    kept = {} if reset else run.model.curation.report
    if given.get("by", kept.get("by")) != kept.get("by"):  # these two were for the old columns
        kept = {name: kept[name] for name in kept if name not in ("period", "date_format")}
    report = {name: value for name, value in (kept | given).items() if value}
    if not report.get("by") and (
        "period" in report or ("date_format" in report and "formula" not in report)
    ):
        raise InputError(
            f"{spelled('period')} and {spelled('date_format')} apply to a column of "
            f"{spelled('by')}. Name it."
        )
    return curated(run, replace(run.model.curation, report=report))


def curated(run: Run, curation: Curation) -> Run:
    return with_model(run, replace(run.model, curation=curation))


def with_own_shares(run: Run) -> Run:
    """With the shares before any edit at hand, so that no edit infers them."""
    if run.data.shares is not None:
        return run
    own = run.recoverer.document_topic
    if any(run.model.curation.changes):  # by a release that did not keep them
        from topicpiece.topics.shares import run_shares

        own = run_shares(run.model.unedited(), run.data, run.recoverer.device).topics
    return replace(run, data=replace(run.data, shares=own))


def with_model(run: Run, model: Model) -> Run:
    """The run's model with other edits. The topics are found again if those rearrange them."""
    curation, results = model.curation, run.results
    if curation.changes == run.model.curation.changes:
        return run.with_topics(model, replace(results, topics=curation.applied(results.topics)))

    # These import torch, which a new name does not need.
    from topicpiece.topics.checks import Checks
    from topicpiece.topics.summary import analyse

    run = with_own_shares(run)
    recovery, device = model.record.settings.recovery, run.recoverer.device
    new, recoverer = analyse(model, run.data, recovery, device, Stopwatch(), Checks(), before=run)
    kept = {name: value for name, value in results.metrics.items() if name != "dropped"}
    metrics = kept | new.metrics | {"timings": results.metrics["timings"]}
    if (dropped := metrics.get("dropped")) and curation.dropped != run.model.curation.dropped:
        log.info(
            f"Dropped topics had {dropped['share']:.1%} of the corpus. Each document's other "
            f"shares are scaled up to add up to 1, and {dropped['documents']:,} documents that had "
            "next to nothing else now have no shares"
        )
    return replace(run, model=model, results=Results(new.topics, metrics), recoverer=recoverer)
