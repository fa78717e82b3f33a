"""All that a run stores to give topics to new texts."""

from __future__ import annotations

import hashlib
import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.nn.functional import normalize

from topicpiece.datamodules.batches import Batch
from topicpiece.recovery.novelty import novelty
from topicpiece.recovery.recoverer import Recoverer
from topicpiece.run import adders, history, layout, splits
from topicpiece.run.adders import TAKEN, Adder
from topicpiece.run.curation import Curation
from topicpiece.run.documents import Shares
from topicpiece.run.migrate import files as migrate
from topicpiece.run.record import Record
from topicpiece.run.scope import Scope
from topicpiece.run.splits import Splitter
from topicpiece.support import limits
from topicpiece.support.errors import InputError
from topicpiece.support.files import atomic, read_json, reading, write_json
from topicpiece.text import meaning
from topicpiece.text.cleaning import Cleaner
from topicpiece.text.corpus import Corpus
from topicpiece.text.tokenizers import KINDS
from topicpiece.text.vocabulary import Vocabulary
from topicpiece.training.checkpoints import read_weights
from topicpiece.training.fitted_topics import FittedTopics
from topicpiece.training.network import Network, Sizes
from topicpiece.training.outputs import topic_token_of


@dataclass(frozen=True)
class Model:
    """Between uses the network rests on the CPU, in evaluation mode."""

    record: Record
    cleaner: Cleaner
    vocabulary: Vocabulary
    network: Network
    curation: Curation = field(default_factory=Curation)
    fitted: FittedTopics | None = None  # which then gives the shares, from the network's own
    splitters: dict[int, Splitter] = field(default_factory=dict)  # of each split, by its new number
    scope: Scope | None = None  # without one, every text fits a topic
    adders: dict[int, Adder] = field(default_factory=dict)  # of each added topic, by its number

    @classmethod
    def untrained(cls, record: Record, cleaner: Cleaner, vocabulary: Vocabulary) -> Model:
        with limits.checking_weights(record.settings.model.name):
            return cls._built(record, cleaner, vocabulary)

    @classmethod
    def _built(cls, record: Record, cleaner: Cleaner, vocabulary: Vocabulary) -> Model:
        model, data = record.settings.model, record.data
        values = sum(map(len, data.metadata.values()))
        tokens = len(vocabulary.piece_ids)
        static = meaning.WIDTH if data.meaning else 0
        width = static + data.embedding_size
        sizes = Sizes(tokens, model.topics, width, values, data.stop_words, static, data.short)
        with torch.random.fork_rng([]):
            torch.default_generator.manual_seed(record.settings.seed)
            network = record.spec.build(sizes, model.options)
        if data.keywords:
            network.seek(torch.from_numpy(vocabulary.indicator(data.keywords.values())))
        return cls(record, cleaner, vocabulary, network.eval())

    @property
    def topics(self) -> int:
        """How many there are before any edits."""
        if self.record.package or self.record.traits.finds_topics:  # which checks the former too
            return len(self._topic_token())
        return self.record.settings.model.topics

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
        fit = hashlib.sha256(json.dumps(self.vocabulary.tokens).encode())
        for _, weights in sorted(self.network.state_dict().items()):
            fit.update(weights.cpu().contiguous().flatten().view(torch.uint8).numpy().data)
        halves = [(split["parts"], split["new"]) for split in self.curation.splits]
        merged = sorted(self.curation.merged_into.items())
        edits = json.dumps([merged, halves, self.numbers, *self.curation.placed])
        return f"run-{fit.hexdigest()[:10]}-{hashlib.sha256(edits.encode()).hexdigest()[:6]}"

    def topic_token(self) -> Tensor:
        return self._every_topic()[: len(self.numbers)]

    def unedited(self) -> Model:
        return replace(self, curation=Curation(), splitters={}, adders={})

    def recoverer(self, corpus: Corpus, shares: Shares, device: torch.device) -> Recoverer:
        topics, count = self._every_topic(), shares.topics.shape[1]
        dropped = None if shares.dropped is None else (topics[count:], shares.dropped)
        return Recoverer(topics[:count], self.vocabulary, corpus, shares.topics, device, dropped)

    def novelty(
        self, recoverer: Recoverer, vectors: np.ndarray | None, own: np.ndarray | None = None
    ) -> np.ndarray:
        """By the texts' static vectors, if the model reads those.

        Or else against the corpus's own tokens if it keeps those, or else its average topic.
        A scope's limit was set before any edit, so a model with one goes by its `own` shares.
        """
        if self.scope and vectors is not None:
            found = self.scope.novelty(vectors)
            return np.where(recoverer.corpus.lengths > 0, found, np.nan)
        if self.scope and own is not None:
            unedited = self.unedited().recoverer(recoverer.corpus, Shares(own), recoverer.device)
            recoverer = unedited.knowing(recoverer)
        for part in (*self.network.modules(), self.fitted):
            if isinstance(part, FittedTopics) and part.background.any():
                return novelty(recoverer, normalize(part.background / part.token_weight, 1, dim=0))
        return novelty(recoverer, self._topic_token().mean(0))

    def _every_topic(self) -> Tensor:
        """p(token | topic) after any edits. Any dropped topics are together in the last row."""
        topic_token, curation = self._topic_token(), self.curation
        if not any(curation.changes):
            return topic_token
        weighted = topic_token.numpy().T * (np.array(curation.shares, np.float32) + 1e-9)
        tokens = len(weighted)
        fractions = [self.adders[a["new"]].of_tokens(tokens, a["fraction"]) for a in curation.added]
        fractions += [self.splitters[s["new"]].of_tokens(s["fraction"]) for s in curation.splits]
        found = torch.from_numpy(curation.arranged(weighted, fractions).T.copy())
        return found / found.sum(1, keepdim=True)

    def _topic_token(self) -> Tensor:
        topics = None if self.record.traits.finds_topics else self.record.settings.model.topics
        return topic_token_of(self.network, topics, len(self.vocabulary.piece_ids))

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
        _save(self.network.state_dict(), folder / layout.WEIGHTS)
        if self.fitted:
            _save(self.fitted.state_dict(), folder / layout.FITTED_TOPICS)
        if self.scope:
            self.scope.save(folder / layout.SCOPE)
        if self.record.package:
            _save({"topic_token": self._topic_token()}, folder / layout.TOPIC_TOKEN)

    def save_edits(self, folder: Path) -> None:
        self.curation.save(folder)
        if self.splitters:
            _save(splits.stored(self.splitters), folder / layout.SPLITS)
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
    def load(cls, folder: Path, record: Record, checkpoint: Path | None = None) -> Model:
        """With the run's final weights, or those of one of its checkpoints."""
        with reading(folder / layout.CLEANING) as path:
            cleaner = Cleaner(**read_json(path))
        vocabulary = _vocabulary(folder)
        with reading(checkpoint or folder / layout.WEIGHTS) as path:
            weights = read_weights(path, record.key) if checkpoint else load_file(path)
            try:
                model = cls.restored(record, cleaner, vocabulary, weights)
            except InputError as error:
                if checkpoint or not record.package:
                    raise
                with reading(folder / layout.TOPIC_TOKEN) as path:
                    topic_token = load_file(path)["topic_token"].clone()  # and so not mapped
                weights = {name: values.clone() for name, values in weights.items()}
                stand_in = Uninstalled(weights, topic_token, str(error))
                model = cls(record, cleaner, vocabulary, stand_in)
        if checkpoint:  # whose topics are not those that were fitted, named or merged
            return replace(model, curation=Curation(stability=_stability(folder, weights)))
        if record.fits_shares:
            fitted = FittedTopics(len(vocabulary.piece_ids), model.topics)
            with reading(folder / layout.FITTED_TOPICS) as path:
                fitted.load_state_dict(load_file(path))
            model = replace(model, fitted=fitted)
        if record.data.meaning or (folder / layout.SCOPE).exists():
            with reading(folder / layout.SCOPE) as path:
                model = replace(model, scope=Scope.load(path))
        return model.with_edits(folder)

    @classmethod
    def restored(
        cls, record: Record, cleaner: Cleaner, vocabulary: Vocabulary, weights: dict[str, Tensor]
    ) -> Model:
        try:
            model = cls._built(record, cleaner, vocabulary)
            model.network.load_state_dict(weights)
        except (TypeError, RuntimeError) as error:
            if not (package := record.package):
                raise
            made_with = f"{package} {record.versions.get(package, '')}".strip()
            raise InputError(
                f"The model {record.settings.model.name!r} has changed since this run was made, "
                f"with {made_with}. Restore that version. ({' '.join(str(error).split())[:300]})"
            ) from error
        return model


def _stability(folder: Path, weights: dict[str, Tensor]) -> list[float]:
    """The finished run's stability, if these are its weights."""
    if not (folder / layout.RECORD).exists() or not (found := Curation.load(folder).stability):
        return []
    with reading(folder / layout.WEIGHTS) as path:
        final = load_file(path)
    return found if all(torch.equal(final[name], weights[name]) for name in final) else []


def _save(tensors: dict[str, Tensor], path: Path) -> None:
    """safetensors refuses tied weights and views, so each is copied."""
    apart = {name: t.clone(memory_format=torch.contiguous_format) for name, t in tensors.items()}
    with atomic(path) as draft:
        save_file(apart, draft)


def _vocabulary(folder: Path) -> Vocabulary:
    with reading(folder / layout.VOCABULARY) as path:
        entries = migrate.read(path)
        kind, words, piece_ids = KINDS[entries["tokenizer"]], entries["words"], entries["piece_ids"]
    with reading(folder / kind.file_name) as path:
        vocabulary = Vocabulary(words, kind(path.read_bytes()), piece_ids, entries["shown"])
        if vocabulary.tokens != entries["tokens"]:
            raise ValueError("the tokenizer does not match the vocabulary")
    return vocabulary


class Uninstalled(Network):
    """Stands in for a model that is not installed: it has its topics, and its weights unread."""

    def __init__(self, weights: dict[str, Tensor], topic_token: Tensor, reason: str) -> None:
        super().__init__()
        self._weights, self._topic_token, self.reason = weights, topic_token, reason

    def state_dict(self, *_: Any, **__: Any) -> Any:
        return self._weights

    def topic_token(self) -> Tensor:
        return self._topic_token

    def document_topic(self, batch: Batch) -> Tensor:
        raise InputError(self.reason)
