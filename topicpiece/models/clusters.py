"""Groups of like documents, from which the admixture and the neural models start."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn.functional import normalize

from topicpiece.kernels import csr, space
from topicpiece.kernels.consensus import consensus, nearest, one_hot
from topicpiece.kernels.sparse import SparseRows
from topicpiece.support import mapped
from topicpiece.training.job import Job
from topicpiece.training.plan import sample_size

_LEAST_DIMENSIONS, _MOST_DIMENSIONS = 100, 1000
_WORDS_WEIGHT = 0.6  # beside an embedding's 1


@dataclass(frozen=True)
class Clusters:
    """Of a sample. Any document's likeness to each, about a cosine, is

    unit_rows(counts, salience) @ token_directions + normalised(embedding - centre) @ directions
    """

    counts: SparseRows
    members: Tensor  # one-hot, (documents, clusters)
    salience: Tensor
    token_directions: Tensor
    embedding_centre: Tensor
    embedding_directions: Tensor

    @classmethod
    def of(
        cls, job: Job, embeddings: np.ndarray | None, rows: np.ndarray, clusters: int
    ) -> Clusters:
        """Clusters of the first of the job's `rows`, which come shuffled."""
        rows = np.resize(rows, np.clip(len(rows), clusters, sample_size(clusters)))
        generator = torch.Generator().manual_seed(job.settings.seed)
        found = Space.of(job.counts, embeddings, rows, clusters, generator, job.device)
        return found.around(consensus(found.points, clusters, generator))


@dataclass(frozen=True)
class Space:
    """A sample's documents as points of length 1, of their words and then any embedding."""

    points: Tensor
    counts: SparseRows
    salience: Tensor
    basis: Tensor  # from tokens to the words' part
    embedding_centre: Tensor

    @classmethod
    def of(
        cls,
        counts: sparse.csr_array,
        embeddings: np.ndarray | None,
        rows: np.ndarray,
        clusters: int,
        generator: torch.Generator,
        device: torch.device,
    ) -> Space:
        sample = SparseRows.from_scipy(csr.take(counts, rows), device).keeping_transpose()
        salience = space.salience(sample)
        documents = space.unit_rows(sample, salience)
        dimensions = min(max(2 * clusters, _LEAST_DIMENSIONS), _MOST_DIMENSIONS)
        basis = space.main_directions(documents, dimensions, generator)
        points = documents.times(basis)
        basis /= points.norm(dim=1).mean().clamp(min=1e-9)
        points = normalize(points, out=points)

        vectors = points[:, :0]
        if embeddings is not None:
            vectors = torch.as_tensor(mapped.take(embeddings, rows), device=device)
        centre = vectors.mean(0)
        words, meaning = _weights(embeddings is not None)
        points = torch.cat([points.mul_(words), meaning * normalize(vectors - centre)], 1)
        return cls(points, sample, salience, basis, centre)

    def around(self, centres: Tensor, members: Tensor | None = None) -> Clusters:
        """Clusters with these centres. Without `members`, each point goes to its nearest centre."""
        basis, centre = self.basis, self.embedding_centre
        words, meaning = _weights(len(centre) > 0)
        by_words, by_meaning = centres.T.split([basis.shape[1], len(centre)])
        if members is None:
            members = one_hot(nearest(self.points, centres), len(centres))
        by_words, by_meaning = words * basis @ by_words, meaning * by_meaning
        return Clusters(self.counts, members, self.salience, by_words, centre, by_meaning)


def _weights(embedded: bool) -> tuple[float, float]:
    """Of a point's two parts, so that it has length 1."""
    length = math.hypot(_WORDS_WEIGHT, 1)
    return (_WORDS_WEIGHT / length, 1 / length) if embedded else (1, 0)
