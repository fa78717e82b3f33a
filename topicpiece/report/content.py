"""All that the page shows, as plain values: in parts for `open`, and whole for `report.html`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import regex

from topicpiece.analyses.cells import with_shares
from topicpiece.analyses.groups import Groups
from topicpiece.report import groupings, texts, topics, words
from topicpiece.report.document_map import document_map, sample_rows
from topicpiece.report.effects import effects_of
from topicpiece.report.folders import settings_of, without_folders
from topicpiece.report.page import with_first
from topicpiece.report.tree import TopicTree
from topicpiece.support import mapped

if TYPE_CHECKING:
    from topicpiece.run.run import Run

_METRICS = ("npmi", "topic_uniqueness", "corpus", "dropped", "topic_choice", "no_topic")


@dataclass(frozen=True)
class Parts:
    """What follows from a run's shares. Each part is made when it is first asked for.

    Only `overview` has the topics' names, so the other parts outlast a change of name. Topics go by
    their places among the run's.
    """

    run: Run  # without its folders
    shown: groupings.Shown
    cluster: str | None = None
    formula: str | None = None
    date_format: str | None = None

    def overview(self, named: Run) -> dict[str, Any]:
        """`named` has the same shares, and the names as they are now."""
        record, metrics = named.model.record, named.results.metrics
        data = record.settings.data
        # The names of several files are the values of the column `file`.
        paths = data.paths if data.keep_text or len(data.paths) == 1 else []
        has_texts = self.run.excerpts is not None
        return {
            "topics": topics.named(named, self._measures),  # first, for `with_names`
            "model": record.settings.model.name,
            "inputs": [regex.split(r"[/\\]", path.rstrip("/\\"))[-1] for path in paths],
            "recovery": record.settings.recovery.method,
            "onWords": named.recoverer.on_words,
            "metrics": {name: metrics.get(name) for name in _METRICS},
            "history": metrics["training"]["history"],
            "withShares": int(self._has_shares.sum()),
            "newTopics": metrics["updates"][-1]["new_topics"] if metrics.get("updates") else [],
            "warnings": [*metrics["warnings"], *self.shown.notes],
            "settings": settings_of(named) | record.plan | record.versions,
            "reading": words.reading(named),
            "hasTexts": has_texts,
            "hasEffects": bool(self.formula) or self._has_learned_effects,
            "cells": texts.cell_names(self.run) if has_texts else [],
            "filters": [groupings.as_filter(groups) for groups in self.filters],
        }

    @property
    def filters(self) -> list[Groups]:
        """The columns by which a search can be narrowed."""
        return [] if self.run.excerpts is None else self.shown.filters

    @cached_property
    def tree(self) -> TopicTree:
        return TopicTree(self.run)

    @cached_property
    def sample(self) -> np.ndarray:
        """The rows that are on the map."""
        return sample_rows(self._has_shares)

    @cached_property
    def map(self) -> dict[str, Any]:
        shares = mapped.take(self.run.recoverer.document_topic, self.sample)
        return document_map(shares, self.tree.likeness) | {"rows": self.sample.tolist()}

    @cached_property
    def effects(self) -> dict[str, Any] | None:
        """The formula's, or else those that the model learned."""
        if not (self.formula or self._has_learned_effects):
            return None
        return effects_of(self.run, self.formula, self.cluster, self.date_format)

    @property
    def _has_learned_effects(self) -> bool:
        """They name the columns' values, which are private where the texts are."""
        model = self.run.model
        return model.record.settings.data.keep_text and model.network.metadata_effects() is not None

    @cached_property
    def _has_shares(self) -> np.ndarray:
        return with_shares(self.run.recoverer.document_topic)

    @cached_property
    def _measures(self) -> list[dict[str, Any]]:
        return topics.measures(self.run, self.tree)


def parts_of(
    run: Run,
    by: Sequence[str] | None = None,
    period: str | None = None,
    date_format: str | None = None,
    cluster: str | None = None,
    formula: str | None = None,
    shown: groupings.Shown | None = None,
) -> Parts:
    """`by` defaults to what looks like groups. `shown` saves finding the same columns again."""
    run = without_folders(run)
    shown = shown or groupings.shown_columns(run, by, period, date_format)
    return Parts(run, shown, cluster, formula, date_format)


def content(run: Run, **options: Any) -> dict[str, Any]:
    """Every part, as far as one file has room. The `options` are those of `parts_of`."""
    parts = parts_of(run, **options)
    overview = parts.overview(run)
    held = texts.held(parts.run, parts.sample, parts.filters)
    return overview | {
        "prevalence": groupings.held(parts.run, parts.shown, parts.cluster, overview["warnings"]),
        "tree": parts.tree.content(),
        "map": parts.map,
        "texts": held,
        "words": words.words(run, [each["text"] for each in held["documents"]] if held else []),
        "effects": parts.effects,
    }


def with_names(page: str, run: Run) -> str:
    """The `report.html` of the run's shares, with its present names. ValueError if it is not."""

    def renamed(shown: list[dict[str, Any]]) -> list[dict[str, Any]]:
        if [topic["share"] for topic in shown] != [topic["share"] for topic in run.results.topics]:
            raise ValueError("the page has other topics")
        return topics.named(run, [{name: each[name] for name in topics.MEASURES} for each in shown])

    return with_first("explorer", page, "topics", renamed)
