"""What the neural trees share: topics as embeddings, and a start from nested clusters."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize, pad

from topicpiece.kernels import csr
from topicpiece.kernels.consensus import one_hot, ward
from topicpiece.support.options import About
from topicpiece.training.clusters import Clusters
from topicpiece.training.job import Job
from topicpiece.training.plan import sample_size

Levels = Annotated[int, About("the depth of the tree", least=2, most=10, shortcut=True)]
Dimensions = Annotated[int, About("of the embeddings of tokens and topics", least=2)]

_DEVIATION = 0.02
_SCATTER = 10  # times that, in a random start
_SMOOTHING = 0.1  # the corpus's weight in a first topic


def small_weights(rows: int, columns: int) -> nn.Parameter:
    return nn.Parameter(torch.empty(rows, columns).normal_(std=_DEVIATION))


def widths(leaves: int, levels: int) -> list[int]:
    """From the leaves up, in a tree that branches evenly from a root above these levels."""
    return [round(leaves ** (1 - level / levels)) for level in range(levels)]


@dataclass(frozen=True)
class Level:
    """Groups of a sample's documents."""

    counts: Tensor  # (tokens, groups)
    centres: Tensor  # (tokens, groups), each as long as its group has documents
    documents: int

    @classmethod
    def of_clusters(cls, job: Job, rows: np.ndarray, clusters: int) -> Level:
        found = Clusters.of(job, None, rows, clusters)
        centres = normalize(found.token_directions, dim=0) * found.members.sum(0)
        return cls(found.counts.transposed.times(found.members), centres, len(found.members))

    @property
    def groups(self) -> int:
        return self.counts.shape[1]

    def grouping(self, groups: int) -> Tensor:
        """One-hot, shape (these, groups)."""
        return one_hot(ward(self.centres.T @ self.centres, groups).to(self.centres.device), groups)

    def joined(self, grouping: Tensor) -> Level:
        return Level(self.counts @ grouping, self.centres @ grouping, self.documents)

    def smoothed(self, token_topic: Tensor) -> Tensor:
        """As probabilities, of which none is 0."""
        corpus = normalize(self.counts.sum(1, keepdim=True) + 1, p=1, dim=0)
        return normalize(normalize(token_topic, p=1, dim=0) + _SMOOTHING * corpus, p=1, dim=0)


def scatter(job: Job, rows: np.ndarray, tokens: Tensor, topics: Tensor) -> None:
    """A random start: topics that stray far from the corpus's frequencies, each its own way.

    From small weights they all learn those frequencies together, and never part.
    """
    sample = csr.take(job.counts, rows[: sample_size(len(topics))])
    logits = torch.from_numpy(np.log1p(sample.sum(axis=0))).to(tokens)
    tokens.mul_(_SCATTER)[:, 0] = logits - logits.mean()
    topics.mul_(_SCATTER)[:, 0] = 1


def factors(token_topic: Tensor, dimensions: int) -> tuple[Tensor, Tensor]:
    """Embeddings of tokens and of topics, whose products are the best fit to the topics' logits."""
    logits = token_topic.log()
    logits -= logits.mean(0)
    topics = torch.linalg.eigh(logits.T @ logits).eigenvectors[:, -dimensions:]
    topics = pad(topics, (0, dimensions - topics.shape[1]))
    return logits @ topics, topics
