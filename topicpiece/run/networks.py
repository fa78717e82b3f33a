"""The part of a model that is in torch: building it, and its files."""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load, load_file, save_file
from torch import Tensor
from torch.nn.functional import normalize

from topicpiece.datamodules.batches import Batch
from topicpiece.run import layout
from topicpiece.run.curation import Curation
from topicpiece.run.record import Record
from topicpiece.run.weight_files import WeightFile
from topicpiece.support.errors import InputError
from topicpiece.support.files import atomic, missing, parsing, reading
from topicpiece.text import meaning
from topicpiece.text.vocabulary import Vocabulary
from topicpiece.training.fitted_topics import FittedTopics
from topicpiece.training.network import Network, Sizes
from topicpiece.training.outputs import topic_token_of


@dataclass(frozen=True)
class Networks:
    """Between uses they rest on the CPU, in evaluation mode."""

    network: Network
    fitted: FittedTopics | None = None  # which then gives the shares, from the network's own

    @classmethod
    def untrained(cls, record: Record, vocabulary: Vocabulary) -> Networks:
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
        return cls(network.eval())

    @classmethod
    def restored(
        cls, record: Record, vocabulary: Vocabulary, weights: dict[str, Tensor]
    ) -> Networks:
        try:
            built = cls.untrained(record, vocabulary)
            built.network.load_state_dict(weights)
        except (TypeError, RuntimeError) as error:
            if not (package := record.package):
                raise
            made_with = f"{package} {record.versions.get(package, '')}".strip()
            raise InputError(
                f"The model {record.settings.model.name!r} has changed since this run was made, "
                f"with {made_with}. Restore that version. ({' '.join(str(error).split())[:300]})"
            ) from error
        return built

    @classmethod
    def opened(
        cls, record: Record, vocabulary: Vocabulary, files: dict[str, WeightFile], folder: Path
    ) -> Networks:
        """From those files that the folder had, by their names."""

        def tensors(name: str) -> dict[str, Tensor]:
            if name not in files:
                raise missing(folder / name)
            with parsing(folder / name):
                return load(files[name].content.to_pybytes())

        weights, fitted = tensors(layout.WEIGHTS), None
        try:
            with parsing(folder / layout.WEIGHTS):
                network = cls.restored(record, vocabulary, weights).network
        except InputError as error:
            if not record.package:
                raise
            with parsing(folder / layout.TOPIC_TOKEN):
                topic_token = tensors(layout.TOPIC_TOKEN)["topic_token"]
            network = Uninstalled(weights, topic_token, str(error))
        if record.fits_shares:
            fitted = FittedTopics(
                len(vocabulary.piece_ids), cls(network).topics(record, vocabulary)
            )
            with parsing(folder / layout.FITTED_TOPICS):
                fitted.load_state_dict(tensors(layout.FITTED_TOPICS))
        return cls(network, fitted)

    def topics(self, record: Record, vocabulary: Vocabulary) -> int:
        if record.package or record.traits.finds_topics:  # which checks the former too
            return len(self.topic_token(record, vocabulary))
        return record.settings.model.topics

    def topic_token(self, record: Record, vocabulary: Vocabulary) -> Tensor:
        topics = None if record.traits.finds_topics else record.settings.model.topics
        return topic_token_of(self.network, topics, len(vocabulary.piece_ids))

    def usual_tokens(self, record: Record, vocabulary: Vocabulary) -> Tensor:
        """The corpus's own distribution if the model keeps it, or else its average topic."""
        for part in (*self.network.modules(), self.fitted):
            if isinstance(part, FittedTopics) and part.background.any():
                return normalize(part.background / part.token_weight, 1, dim=0)
        return self.topic_token(record, vocabulary).mean(0)

    def digest(self, vocabulary: Vocabulary) -> str:
        found = hashlib.sha256(json.dumps(vocabulary.tokens).encode())
        for _, weights in sorted(self.network.state_dict().items()):
            found.update(weights.cpu().contiguous().flatten().view(torch.uint8).numpy().data)
        return found.hexdigest()[:10]

    def save(self, record: Record, vocabulary: Vocabulary, folder: Path) -> None:
        header = WeightFile.header(self.topics(record, vocabulary), self.digest(vocabulary))
        _save(self.network.state_dict(), folder / layout.WEIGHTS, header)
        if self.fitted:
            _save(self.fitted.state_dict(), folder / layout.FITTED_TOPICS)
        if record.package:
            topic_token = self.topic_token(record, vocabulary)
            _save({"topic_token": topic_token}, folder / layout.TOPIC_TOKEN)


def stability_of(weights: dict[str, Tensor], folder: Path) -> list[float]:
    """The finished run's stability, if these are its weights."""
    if not (folder / layout.RECORD).exists() or not (found := Curation.load(folder).stability):
        return []
    with reading(folder / layout.WEIGHTS) as path:
        final = load_file(path)
    return found if all(torch.equal(final[name], weights[name]) for name in final) else []


def _save(tensors: dict[str, Tensor], path: Path, header: dict[str, str] | None = None) -> None:
    """safetensors refuses tied weights and views, so each is copied."""
    apart = {name: t.clone(memory_format=torch.contiguous_format) for name, t in tensors.items()}
    with atomic(path) as draft:
        save_file(apart, draft, header)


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
