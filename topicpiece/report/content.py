"""All that `report.html` shows, as plain values."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import regex

from topicpiece.analyses.cells import with_shares
from topicpiece.report.document_map import document_map, sample_rows
from topicpiece.report.effects import effects_of
from topicpiece.report.folders import settings_of, without_folders
from topicpiece.report.groupings import groupings
from topicpiece.report.texts import texts
from topicpiece.report.topics import topics
from topicpiece.report.tree import TopicTree
from topicpiece.report.words import words
from topicpiece.run import edits
from topicpiece.support import mapped

if TYPE_CHECKING:
    from topicpiece.run.run import Run

_METRICS = ("npmi", "topic_uniqueness", "corpus", "dropped", "topic_choice", "no_topic")


def content(
    run: Run,
    by: Sequence[str] | None = None,
    period: str | None = None,
    date_format: str | None = None,
    cluster: str | None = None,
    formula: str | None = None,
) -> dict[str, Any]:
    """`by` defaults to what looks like groups. Topics go by their places among the run's."""
    run = without_folders(run)
    record, metrics = run.model.record, run.results.metrics
    notes, data = list(metrics["warnings"]), record.settings.data
    # The names of several files are the values of the column `file`.
    paths = data.paths if data.keep_text or len(data.paths) == 1 else []
    shares = groupings(run, notes, by, period, date_format, cluster)
    effects = effects_of(run, formula, cluster, date_format)
    has_shares = with_shares(run.recoverer.document_topic)
    tree, sample = TopicTree(run), sample_rows(has_shares)
    held = texts(run, sample)
    return {
        "model": record.settings.model.name,
        "inputs": [regex.split(r"[/\\]", path.rstrip("/\\"))[-1] for path in paths],
        "recovery": record.settings.recovery.method,
        "onWords": run.recoverer.on_words,
        "metrics": {name: metrics.get(name) for name in _METRICS},
        "history": metrics["training"]["history"],
        "withShares": int(has_shares.sum()),
        "newTopics": metrics["updates"][-1]["new_topics"] if metrics.get("updates") else [],
        "warnings": notes,
        "settings": settings_of(run) | record.plan | record.versions,
        "editsHeader": edits.header(run.model),
        "appliedEdits": [],
        "topics": topics(run, tree),
        "tree": tree.content(),
        "map": document_map(mapped.take(run.recoverer.document_topic, sample), tree.likeness),
        "texts": held,
        "words": words(run, [document["text"] for document in held["documents"]] if held else []),
        "prevalence": shares,
        "effects": effects,
    }
