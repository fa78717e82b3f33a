"""What every model gives: a topic-by-token matrix and a document-by-topic matrix."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import torch
from torch import Tensor, nn

from topicpiece.datamodules.batches import Batch
from topicpiece.kernels.sparse import SparseRows
from topicpiece.settings import ModelSettings


@dataclass(frozen=True)
class Sizes:
    """What the data decides of a model's shape."""

    tokens: int
    embedding: int
    metadata_values: int


class Network(nn.Module):
    """A model's parameters. Its state dict is all that a run stores of it."""

    reads_counts: ClassVar[bool] = True
    reads_embeddings: ClassVar[bool] = False
    reads_metadata: ClassVar[bool] = False
    # Enough precision that a document's float32 shares do not depend on the rows beside it.
    inference_dtype: ClassVar[torch.dtype] = torch.float64

    @classmethod
    def build(cls, model: ModelSettings, sizes: Sizes) -> Self:
        raise NotImplementedError

    @property
    def topics(self) -> int:
        return len(self.topic_token())

    def topic_details(self) -> Mapping[str, list[Any]]:
        """What else `topics.json` should say of each topic."""
        return {}

    def topic_token(self) -> Tensor:
        """p(token | topic), shape (topics, tokens)."""
        raise NotImplementedError

    def document_topic(self, batch: Batch) -> Tensor:
        """p(topic | document), shape (documents, topics). Nothing is sampled."""
        raise NotImplementedError

    def log_likelihood(self, document_topic: Tensor, counts: SparseRows) -> Tensor:
        """Of all the counts, given each document's topic shares."""
        raise NotImplementedError
