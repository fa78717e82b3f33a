"""The user's changes to a run's topics, one after another."""

from __future__ import annotations

import logging
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

from topicpiece.analyses.compare import mapping
from topicpiece.pipeline.curate import curated
from topicpiece.run.curation import Curation
from topicpiece.run.edits import Edit
from topicpiece.run.results import Results
from topicpiece.run.run import Run
from topicpiece.support.errors import InputError, TopicWarning
from topicpiece.topics.splitting import split_of

log = logging.getLogger(__name__)

_OF_A_MODELS_NAME = ("label", "description", "llm", "model_labelled")


class Editing:
    """The topics are found again only when `run` is read, and a mistake leaves no trace."""

    def __init__(self, run: Run) -> None:
        self._run, self._model, self._topics = run, run.model, run.model.topics
        if not self._curation.shares:
            self._curation = replace(
                self._curation, shares=[t["share"] for t in run.results.topics]
            )

    @property
    def run(self) -> Run:
        self._run = curated(self._run, self._curation, self._model.splitters)
        return self._run

    @property
    def _curation(self) -> Curation:
        return self._model.curation

    @_curation.setter
    def _curation(self, curation: Curation) -> None:
        splitters = {split["new"]: self._model.splitters[split["new"]] for split in curation.splits}
        self._model = replace(self._model, curation=curation, splitters=splitters)

    def reset(self) -> Self:
        self._curation = replace(self._curation.reset(), shares=self._curation.shares)
        return self

    def rename_and_merge(
        self, labels: Mapping[int, str], merges: Iterable[Sequence[int]] = ()
    ) -> Self:
        """Both go by the numbers from before these merges."""
        before = self._curation
        self._curation = after = before.edited(self._topics, labels, merges)
        renamed = {after.merged_into.get(number, number) for number in labels}
        for kept in sorted(set(after.merged_into.values()) - renamed):
            joined = [n for n in (kept, *after.merged(kept)) if n not in before.merged_into]
            name = after.label(kept)
            had = dict.fromkeys(map(before.label, joined))
            if lost := ", ".join(repr(label) for label in had if label not in (None, name)):
                keeps = f"keeps the name {name!r}" if name else "has no name"
                message = f"The merged topic {kept} {keeps}, and loses {lost}."
                warnings.warn(message, TopicWarning, stacklevel=3)
        return self

    def split(self, number: int) -> Self:
        self._curation.check([number], self._topics)
        split, splitter = split_of(self.run, number)
        self._model = replace(
            self._model, splitters=self._model.splitters | {split["new"]: splitter}
        )
        self._curation = replace(self._curation, splits=[*self._curation.splits, split])
        kept = f", and its name, {label!r}" if (label := self._curation.label(number)) else ""
        log.info(
            f"Topic {number} gives {split['fraction']:.0%} of its share to the new topic "
            f"{split['new']}. It keeps the rest{kept}"
        )
        return self

    def drop(self, number: int) -> Self:
        self._curation.check([number], self._topics)
        if len(self._curation.numbers(self._topics)) == 1:
            raise InputError(f"Topic {number} is the last one, and cannot be dropped.")
        dropped = sorted([*self._curation.dropped, int(number)])
        self._curation = replace(self._curation, dropped=dropped)
        return self

    def restore(self, number: int) -> Self:
        self._curation = self._curation.restored(number)
        return self

    def names_from(self, other: Results) -> Self:
        """Take the names of the topics that are the same in `other`. The user's labels stay."""
        found = mapping.matches(self.run.results.topics, other.topics)
        labels = self._curation.labels
        named = {
            m.topic["topic"]: m.other for m in found if m.same and m.other and m.other["label"]
        }
        carried = {number: topic for number, topic in named.items() if number not in labels}
        # A model's name stays marked as one. An article's probability was that of the other topic.
        marked = {
            number: {field: topic[field] for field in _OF_A_MODELS_NAME}
            for number, topic in carried.items()
            if topic.get("model_labelled")
        }
        self._curation = self._curation.named(self._curation.merged_names | marked)
        self.rename_and_merge(
            {n: topic["label"] for n, topic in carried.items() if n not in marked}
        )
        used = [topic["topic"] for topic in named.values()]
        log.info(f"Carried over {len(carried)} names")
        if left := [t["label"] for t in other.topics if t["label"] and t["topic"] not in used]:
            message = f"No topic here is the same as {', '.join(map(repr, left))}."
            warnings.warn(f"{message} compare shows the closest.", TopicWarning, stacklevel=3)
        return self

    def apply(self, edits: Sequence[Edit], ids: Sequence[str]) -> Self:
        for place, edit in enumerate(edits, 1):
            try:
                self._one(edit)
            except InputError as error:
                raise InputError(f"Edit {place} fails, so none was made. {error}") from error
        known = list(dict.fromkeys([*self._curation.edit_ids, *ids]))
        self._curation = replace(self._curation, edit_ids=known)
        return self

    def _one(self, edit: dict[str, Any]) -> None:
        match edit:
            case {"rename": number, "label": label}:
                self.rename_and_merge({number: label})
            case {"merge": numbers}:
                self.rename_and_merge({}, [numbers])
            case {"split": number}:
                self.split(number)
            case {"drop": number}:
                self.drop(number)
            case {"restore": number}:
                self.restore(number)
