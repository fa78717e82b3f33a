"""Naming and editing the fitted topics."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Self

import pandas as pd

from topicpiece.analyses.compare import mapping
from topicpiece.estimator.fitted import Fitted
from topicpiece.estimator.parameters import source_of
from topicpiece.pipeline.edit import Editing
from topicpiece.pipeline.name import renamed
from topicpiece.run.edits import read_edits
from topicpiece.settings import (
    KnowledgeSettings,
)
from topicpiece.support import console
from topicpiece.support.devices import choose_device
from topicpiece.support.files import expanded
from topicpiece.topics.likeness import like


class Edits(Fitted):
    def compare(self, other: Fitted) -> pd.DataFrame:
        """Each topic's closest in the fitted model `other`, and whether the two are the same.

        Their `similarity` is a cosine of their words. Topics are paired one to one, and partners
        are the `same` at 0.5 or more.
        """
        found = mapping.table(self._fitted.results.topics, other._fitted.results.topics)
        return found.as_arrow().to_pandas()

    def name_topics(
        self,
        knowledge: str | Path | pd.DataFrame | None = None,
        *,
        llm: str | Path | None = None,
        llm_url: str | None = None,
        reset: bool = False,
    ) -> Self:
        """Name the fitted topics after articles, with a language model, or both.

        Args:
            knowledge: a table, a built source or `wikipedia`.
            llm: a language model, which also describes each topic: a hub id or a folder to run
                here, or a model of the server. With `knowledge`, it names what no article fits.
            llm_url: an OpenAI-compatible server, to which words and typical texts are sent. Its
                key is read from the environment variable TOPICPIECE_LLM_KEY.
            reset: first take away all names but your own.
        """
        source = None if knowledge is None else source_of(knowledge)
        settings = KnowledgeSettings(source, self.articles, self.candidates, self.min_confidence)
        given = settings, None if llm is None else str(llm), llm_url, reset
        with console.progress(self.verbose or llm_url is not None):  # which says what is sent
            return self._hold(renamed(self._fitted, *given, choose_device(self.device)))

    def rename_topics(self, labels: Mapping[int, str]) -> Self:
        """Give topics your own `labels`, as in `{3: "Trade"}`. An empty label takes yours away."""
        return self._hold(Editing(self._fitted).rename_and_merge(labels).run)

    def merge_topics(self, *topics: int) -> Self:
        """Make these `topics` one, under the lowest of their numbers. The others keep theirs."""
        return self._hold(Editing(self._fitted).rename_and_merge({}, [topics]).run)

    def split_topic(self, topic: int) -> Self:
        """Make two of this `topic`. The larger half keeps its number, and the other comes last."""
        return self._hold(Editing(self._fitted).split(topic).run)

    def drop_topic(self, topic: int) -> Self:
        """Leave this `topic` out. The other shares are scaled up, or NaN if under 10% is left."""
        return self._hold(Editing(self._fitted).drop(topic).run)

    def add_topic(self, label: str, words: Iterable[str] = (), rows: Iterable[int] = ()) -> Self:
        """Make a last topic with this `label`, of the texts on one theme. Nothing is fitted again.

        Give the theme as a few `words`, as the `rows` of some fitted texts, or as both.
        """
        return self._hold(Editing(self._fitted).add(label, words, rows).run)

    def move_texts(self, rows: int | Iterable[int], topic: int) -> Self:
        """Put the fitted texts in these `rows` in this `topic`, with any copies of them."""
        chosen = rows if isinstance(rows, Iterable) else [rows]
        return self._hold(Editing(self._fitted).move(chosen, topic).run)

    def texts_like(self, row: int, top: int = 10) -> pd.DataFrame:
        """The `top` texts most like the one in this `row`, in the topic that it has or had.

        After a move, these are the texts that may have to follow it.
        """
        run = self._fitted
        rows = like(run, row, top)
        texts = {} if run.excerpts is None else {"text": run.sources.texts(rows)}
        return pd.DataFrame({"row": rows, **texts})

    def restore_topic(self, topic: int) -> Self:
        """Undo the drop of this `topic`, or else its split, or else its addition."""
        return self._hold(Editing(self._fitted).restore(topic).run)

    def reset_topics(self) -> Self:
        """Undo all edits."""
        return self._hold(Editing(self._fitted).reset().run)

    def apply_edits(self, path: str | Path) -> Self:
        """Make all the edits in the JSON file at `path`, or none."""
        edits = read_edits(expanded(path), self._fitted.model)
        return self._hold(Editing(self._fitted).apply(edits).run)

    def copy_names(self, other: Fitted) -> Self:
        """Take the names of the topics of `other` that `compare` finds the same. Yours stay."""
        return self._hold(Editing(self._fitted).names_from(other._fitted.results).run)
