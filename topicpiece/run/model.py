"""All that a run stores to give topics to new texts. Only using its networks imports torch."""

from __future__ import annotations

import hashlib
import json
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from topicpiece.recovery.recoverer import Recoverer
from topicpiece.run import adders, history, layout, splits
from topicpiece.run.adders import TAKEN, Adder
from topicpiece.run.curation import Curation
from topicpiece.run.documents import Shares
from topicpiece.run.migrate import files as migrate
from topicpiece.run.record import Record
from topicpiece.run.scope import Scope
from topicpiece.run.splits import Splitter
from topicpiece.run.weight_files import WeightFile
from topicpiece.support import limits
from topicpiece.support.files import atomic, read_json, reading, write_json
from topicpiece.text.cleaning import Cleaner
from topicpiece.text.corpus import Corpus
from topicpiece.text.tokenizers import KINDS
from topicpiece.text.vocabulary import Vocabulary
from topicpiece.training.checkpoints import read_weights

if TYPE_CHECKING:
    import torch
    from torch import Tensor

    from topicpiece.run.networks import Networks
    from topicpiece.training.fitted_topics import FittedTopics
    from topicpiece.training.network import Network


class StoredNetworks:
    """Their files are taken with the rest of a run, and opened on first use."""

    def __init__(self, folder: Path, record: Record, vocabulary: Vocabulary) -> None:
        self._folder, self._record, self._vocabulary = folder, record, vocabulary
        others = (n for n in (layout.FITTED_TOPICS, layout.TOPIC_TOKEN) if (folder / n).exists())
        self._files = {name: WeightFile.load(folder / name) for name in (layout.WEIGHTS, *others)}
        self.topics = self._files[layout.WEIGHTS].topics
        self.digest = self._files[layout.WEIGHTS].digest

    @cached_property
    def opened(self) -> Networks:
        from topicpiece.run.networks import Networks

        return Networks.opened(self._record, self._vocabulary, self._files, self._folder)


@dataclass(frozen=True)
class Model:
    record: Record
    cleaner: Cleaner
    vocabulary: Vocabulary
    weights: Networks | StoredNetworks
    curation: Curation = field(default_factory=Curation)
    splitters: dict[int, Splitter] = field(default_factory=dict)  # of each split, by its new number
    scope: Scope | None = None  # without one, every text fits a topic
    adders: dict[int, Adder] = field(default_factory=dict)  # of each added topic, by its number

    @classmethod
    def untrained(cls, record: Record, cleaner: Cleaner, vocabulary: Vocabulary) -> Model:
        from topicpiece.run.networks import Networks

        with limits.checking_weights(record.settings.model.name):
            return cls(record, cleaner, vocabulary, Networks.untrained(record, vocabulary))

    @classmethod
    def restored(
        cls, record: Record, cleaner: Cleaner, vocabulary: Vocabulary, weights: dict[str, Tensor]
    ) -> Model:
        from topicpiece.run.networks import Networks

        return cls(record, cleaner, vocabulary, Networks.restored(record, vocabulary, weights))

    @property
    def networks(self) -> Networks:
        return self.weights.opened if isinstance(self.weights, StoredNetworks) else self.weights

    @property
    def network(self) -> Network:
        return self.networks.network

    @property
    def fitted(self) -> FittedTopics | None:
        return self.networks.fitted

    def with_fitted(self, fitted: FittedTopics | None) -> Model:
        return replace(self, weights=replace(self.networks, fitted=fitted))

    @property
    def topics(self) -> int:
        """How many there are before any edits."""
        stored = self.weights.topics if isinstance(self.weights, StoredNetworks) else None
        return stored or self.networks.topics(self.record, self.vocabulary)

    @property
    def numbers(self) -> list[int]:
        """The topics' numbers, after any edits."""
        return self.curation.numbers(self.topics)

    @property
    def unfit(self) -> np.ndarray:
        """The rows of the run's own documents that fit no topic."""
        return np.setdiff1d(self.scope.unfit, self.placed) if self.scope else np.zeros(0, np.int64)

    @property
    def placed(self) -> np.ndarray:
        """Those that the user has moved, or an added topic has taken. They fit their topic."""
        moved = np.array([row for move in self.curation.moves for row in move["rows"]], np.int64)
        return np.concatenate([moved, *(a.rows[a.shares >= TAKEN] for a in self.adders.values())])

    @property
    def mark(self) -> str:
        """What a table of shares says of its run: a digest of the weights, and one of the edits."""
        stored = self.weights.digest if isinstance(self.weights, StoredNetworks) else None
        fit = stored or self.networks.digest(self.vocabulary)
        halves = [(split["parts"], split["new"]) for split in self.curation.splits]
        merged = sorted(self.curation.merged_into.items())
        edits = json.dumps([merged, halves, self.numbers, *self.curation.placed])
        return f"run-{fit}-{hashlib.sha256(edits.encode()).hexdigest()[:6]}"

    def topic_token(self) -> Tensor:
        return self._every_topic()[: len(self.numbers)]

    def unedited(self) -> Model:
        return replace(self, curation=Curation(), splitters={}, adders={})

    def recoverer(self, corpus: Corpus, shares: Shares, device: torch.device | str) -> Recoverer:
        return Recoverer(
            self._every_topic, self.vocabulary, corpus, shares.topics, device, shares.dropped
        )

    def novelty(
        self, recoverer: Recoverer, vectors: np.ndarray | None, own: np.ndarray | None = None
    ) -> np.ndarray:
        """By the texts' static vectors, if the model reads those, or else by their words.

        A scope's limit was set before any edit, so a model with one goes by its `own` shares.
        """
        if self.scope and vectors is not None:
            found = self.scope.novelty(vectors)
            return np.where(recoverer.corpus.lengths > 0, found, np.nan)
        from topicpiece.recovery.novelty import novelty

        if self.scope and own is not None:
            unedited = self.unedited().recoverer(recoverer.corpus, Shares(own), recoverer.device)
            recoverer = unedited.knowing(recoverer)
        return novelty(recoverer, self.networks.usual_tokens(self.record, self.vocabulary))

    def _every_topic(self) -> Tensor:
        """p(token | topic) after any edits. Any dropped topics are together in the last row."""
        topic_token = self.networks.topic_token(self.record, self.vocabulary)
        curation = self.curation
        if not any(curation.changes):
            return topic_token
        weighted = topic_token.numpy().T * (np.array(curation.shares, np.float32) + 1e-9)
        tokens = len(weighted)
        fractions = [self.adders[a["new"]].of_tokens(tokens, a["fraction"]) for a in curation.added]
        fractions += [self.splitters[s["new"]].of_tokens(s["fraction"]) for s in curation.splits]
        found = topic_token.new_tensor(curation.arranged(weighted, fractions).T.copy())
        return found / found.sum(1, keepdim=True)

    def save_vocabulary(self, folder: Path) -> None:
        vocabulary, tokenizer = self.vocabulary, self.vocabulary.tokenizer
        write_json(asdict(self.cleaner), folder / layout.CLEANING)
        with atomic(folder / tokenizer.file_name) as draft:
            draft.write_bytes(tokenizer.to_bytes())
        entries = {
            "tokenizer": tokenizer.file_name,
            "words": vocabulary.words,
            "tokens": vocabulary.tokens,
            "piece_ids": vocabulary.piece_ids,
            "shown": vocabulary.shown,
        }
        write_json(entries, folder / layout.VOCABULARY)

    def save_weights(self, folder: Path) -> None:
        self.save_edits(folder)
        self.networks.save(self.record, self.vocabulary, folder)
        if self.scope:
            self.scope.save(folder / layout.SCOPE)

    def save_edits(self, folder: Path) -> None:
        self.curation.save(folder)
        if self.splitters:
            splits.save(self.splitters, folder / layout.SPLITS)
        if self.adders:
            adders.save(self.adders, folder / layout.ADDED)

    def with_edits(self, folder: Path) -> Model:
        """With what `save_edits` wrote there, in place of its own."""
        curation, folder = Curation.load(folder), history.latest(folder)
        splitters: dict[int, Splitter] = {}
        added: dict[int, Adder] = {}
        if numbers := [split["new"] for split in curation.splits]:
            with reading(folder / layout.SPLITS) as path:
                splitters = splits.load(path, numbers, len(self.vocabulary.piece_ids))
            same = (split["new"] for split in curation.splits if split in self.curation.splits)
            splitters |= {number: self.splitters[number] for number in same}  # and what they know
        if numbers := [each["new"] for each in curation.added]:
            with reading(folder / layout.ADDED) as path:
                added = adders.loaded(path, numbers)
        return replace(self, curation=curation, splitters=splitters, adders=added)

    @classmethod
    def load(cls, folder: Path, record: Record) -> Model:
        cleaner, vocabulary, scope = _cleaner(folder), _vocabulary(folder), None
        weights = StoredNetworks(folder, record, vocabulary)
        if record.data.meaning or (folder / layout.SCOPE).exists():
            with reading(folder / layout.SCOPE) as path:
                scope = Scope.load(path)
        return cls(record, cleaner, vocabulary, weights, scope=scope).with_edits(folder)

    @classmethod
    def of_checkpoint(cls, folder: Path, record: Record, checkpoint: Path) -> Model:
        """Its topics are not those that were fitted, named or merged."""
        from topicpiece.run.networks import stability_of

        cleaner, vocabulary = _cleaner(folder), _vocabulary(folder)
        with reading(checkpoint):
            weights = read_weights(checkpoint, record.key)
            model = cls.restored(record, cleaner, vocabulary, weights)
        return replace(model, curation=Curation(stability=stability_of(weights, folder)))


def _cleaner(folder: Path) -> Cleaner:
    with reading(folder / layout.CLEANING) as path:
        return Cleaner(**read_json(path))


def _vocabulary(folder: Path) -> Vocabulary:
    with reading(folder / layout.VOCABULARY) as path:
        entries = migrate.read(path)
        kind, words, piece_ids = KINDS[entries["tokenizer"]], entries["words"], entries["piece_ids"]
    with reading(folder / kind.file_name) as path:
        vocabulary = Vocabulary(words, kind(path.read_bytes()), piece_ids, entries["shown"])
        if vocabulary.tokens != entries["tokens"]:
            raise ValueError("the tokenizer does not match the vocabulary")
    return vocabulary
