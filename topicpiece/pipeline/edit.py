"""The user's changes to a run's topics, one after another.

An edit imports what only it needs, so that a new name waits for no torch.
"""

from __future__ import annotations

import logging
import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Self

from topicpiece.pipeline.curate import with_model, with_own_shares
from topicpiece.run.curation import Curation
from topicpiece.run.edits import Edit
from topicpiece.run.moves import Move
from topicpiece.run.results import Results
from topicpiece.run.run import Run
from topicpiece.support.errors import InputError, TopicWarning
from topicpiece.topics.moving import checked_rows, moves_with

log = logging.getLogger(__name__)

_OF_A_MODELS_NAME = ("label", "description", "llm", "model_labelled")
_SURROGATE = re.compile("[\ud800-\udfff]")  # which no table can hold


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
        model = self._model
        if not any(self._curation.changes):  # so that an edit which changes nothing is none
            model = replace(model, curation=replace(self._curation, shares=[]))
        self._run = with_model(self._run, model)
        return self._run

    @property
    def _curation(self) -> Curation:
        return self._model.curation

    @_curation.setter
    def _curation(self, curation: Curation) -> None:
        splitters = {split["new"]: self._model.splitters[split["new"]] for split in curation.splits}
        adders = {added["new"]: self._model.adders[added["new"]] for added in curation.added}
        self._model = replace(self._model, curation=curation, splitters=splitters, adders=adders)

    def reset(self) -> Self:
        self._curation = replace(self._curation.reset(), shares=self._curation.shares)
        return self

    def rename_and_merge(
        self, labels: Mapping[int, str], merges: Iterable[Sequence[int]] = ()
    ) -> Self:
        """Both go by the numbers from before these merges."""
        if broken := [label for label in labels.values() if _SURROGATE.search(str(label))]:
            raise InputError(
                f"The label {broken[0]!r} is not UTF-8. Check the terminal's encoding."
            )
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
        from topicpiece.topics.splitting import split_of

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

    def add(self, label: str, words: Iterable[str] = (), rows: Iterable[int] = ()) -> Self:
        """A topic from some words, some texts, or both. The chosen texts are moved to it."""
        from topicpiece.topics.adding import added_topic

        if not isinstance(label, str) or not label.strip():
            raise InputError("A new topic needs a label.")
        chosen, number = checked_rows(self._run, rows), self._curation.next_number(self._topics)
        added, adder = added_topic(self._run, number, words, chosen)
        moves = self._moves_with(chosen, number)
        self._model = replace(self._model, adders=self._model.adders | {number: adder})
        self._curation = replace(self._curation, added=[*self._curation.added, added], moves=moves)
        log.info(f"The new topic {number} takes {added['fraction']:.1%} of the corpus")
        return self.rename_and_merge({number: label})

    def move(self, rows: Iterable[int], number: int) -> Self:
        self._curation.check([number], self._topics)
        if not (chosen := checked_rows(self._run, rows)):
            raise InputError("A move needs the row of a text.")
        self._curation = replace(self._curation, moves=self._moves_with(chosen, int(number)))
        return self

    def _moves_with(self, rows: list[int], number: int) -> list[Move]:
        self._run = with_own_shares(self._run)
        return moves_with(self._model, self._run.data, rows, number)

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
        from topicpiece.analyses.compare import mapping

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

    def apply(self, edits: Sequence[Edit]) -> Self:
        for place, edit in enumerate(edits, 1):
            try:
                self.make(edit)
            except InputError as error:
                raise InputError(f"Edit {place} fails, so none was made. {error}") from error
        return self

    def make(self, edit: Edit) -> Self:
        """`edit` has passed `check_edit`."""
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
            case {"add": label}:
                self.add(label, edit.get("words", ()), edit.get("rows", ()))
            case {"move": rows, "to": number}:
                self.move(rows, number)
        return self
