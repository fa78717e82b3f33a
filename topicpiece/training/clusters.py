"""Groups of like documents, from which the admixture and the neural models start."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn.functional import normalize

from topicpiece.kernels import company, csr, neighbours, space
from topicpiece.kernels.consensus import consensus, nearest, one_hot
from topicpiece.kernels.sparse import SparseRows
from topicpiece.support import mapped
from topicpiece.text.meaning import WIDTH
from topicpiece.training.job import Job
from topicpiece.training.network import Growth
from topicpiece.training.plan import sample_size
from topicpiece.training.weighing import weights_of

_LEAST_DIMENSIONS, _MOST_DIMENSIONS = 100, 1000
SHARPNESS = 22.0  # of the softmax that turns likeness into a prior
_STEPS = 10
NEIGHBOURS, LINKED = 10, 8000
_LINKED_A_CLUSTER = 60
_MOST_WORDS = 0.4  # of the weight. With more, a text's neighbours share just a word with it


@dataclass(frozen=True)
class Clusters:
    """Of a sample. Any document's likeness to each, about a cosine, is

    unit_rows(counts, salience) @ token_directions + centred(embedding, centre) @ directions
    """

    counts: SparseRows
    members: Tensor  # one-hot, (documents, clusters)
    salience: Tensor
    token_directions: Tensor
    embedding_centre: Tensor
    embedding_directions: Tensor
    embedding_weight: float  # of any but the static vectors

    @classmethod
    def of(cls, job: Job, rows: np.ndarray, clusters: int) -> Clusters:
        """Clusters of the first of the job's `rows`, which come shuffled."""
        rows = np.resize(rows, np.clip(len(rows), clusters, sample_size(clusters)))
        generator = torch.Generator().manual_seed(job.settings.seed)
        found = Space.of(job, rows, clusters, generator)
        return found.around(found.centres(found.points, clusters, generator))


@dataclass(frozen=True)
class Space:
    """A sample's documents as points of length 1: of their words, vectors and embeddings."""

    points: Tensor
    counts: SparseRows
    salience: Tensor
    basis: Tensor  # from tokens to the words' part
    embedding_centre: Tensor
    vectors: Tensor  # the static ones, `centred`. Without any it has no columns
    scales: Tensor  # of each dimension: the root of its part's weight
    weights: np.ndarray  # of the three parts
    is_short: bool

    @classmethod
    def of(
        cls, given: Job | Growth, rows: np.ndarray, clusters: int, generator: torch.Generator
    ) -> Space:
        embeddings, meaning, device = given.embeddings, given.meaning, given.device
        taken = csr.take(given.counts, rows)
        sample = SparseRows.from_scipy(taken, device).keeping_transpose()
        salience = space.salience(sample)
        if given.short:
            values = space.unit_rows(sample, salience).values.cpu().numpy()
            unit = sparse.csr_array((values, taken.indices, taken.indptr), taken.shape)
            salience = salience * torch.from_numpy(company.telling(unit)).to(device)
        documents = space.unit_rows(sample, salience)
        dimensions = min(max(2 * clusters, _LEAST_DIMENSIONS), _MOST_DIMENSIONS)
        basis = space.main_directions(documents, dimensions, generator)
        words = documents.times(basis)
        basis /= words.norm(dim=1).mean().clamp(min=1e-9)
        words = normalize(words, out=words)

        vectors = words[:, :0]
        if embeddings is not None:
            vectors = torch.as_tensor(mapped.take(embeddings, rows), device=device).float()
        centre, static = vectors.mean(0), WIDTH if meaning else 0
        widths = [words.shape[1], static, len(centre) - static]
        points = torch.cat([words, centred(vectors, centre, static)], 1)
        _, vectors, embedded = points.split(widths, 1)
        weights = weights_of(words, vectors, embedded, meaning, taken, clusters)
        scales = torch.from_numpy(np.repeat(np.sqrt(weights, dtype=np.float32), widths)).to(device)
        vectors = vectors.clone()
        points *= scales
        return cls(points, sample, salience, basis, centre, vectors, scales, weights, given.short)

    @property
    def follows_neighbours(self) -> bool:
        return bool(self.is_short and self.weights[0] <= _MOST_WORDS)

    def centres(self, points: Tensor, clusters: int, generator: torch.Generator) -> Tensor:
        """For some of the space's points.

        Short texts on one narrow subject form a chain more than a ball. Moved towards their
        neighbours they gather, and broad subjects lose little by it.
        """
        count = min(len(points) // clusters // 4, NEIGHBOURS)
        if not self.follows_neighbours or count < 2:
            return consensus(points, clusters, generator)
        chosen = torch.randperm(len(points), generator=generator).to(points.device)
        points = points[chosen[: max(LINKED, _LINKED_A_CLUSTER * clusters)]]
        moved = neighbours.smoothed(points, neighbours.graph(points, count))
        centres = consensus(moved, clusters, generator)
        members = one_hot(nearest(moved, centres), clusters)
        centres, sizes = normalize(members.T @ points + 1e-4 * centres), members.sum(0)
        # Steps of a softmax regression, so that a point's likeness finds its chain's cluster.
        for _ in range(_STEPS):
            expected = torch.addmm(sizes.log1p(), points, centres.T, alpha=SHARPNESS).softmax(1)
            centres += (members - expected).T @ points / sizes.clamp(min=1).unsqueeze(1)
        return centres

    def around(self, centres: Tensor, members: Tensor | None = None) -> Clusters:
        """Clusters with these centres. Without `members`, each point goes to its nearest centre."""
        basis, centre = self.basis, self.embedding_centre
        by_words, by_meaning = (centres * self.scales).T.split([basis.shape[1], len(centre)])
        if members is None:
            members = one_hot(nearest(self.points, centres), len(centres))
        directions = basis @ by_words, centre, by_meaning
        return Clusters(self.counts, members, self.salience, *directions, float(self.weights[2]))


def centred(
    embeddings: Tensor, centre: Tensor, static: int, dtype: torch.dtype = torch.float32
) -> Tensor:
    """The first `static` columns and the others, each around its centre and of length 1.

    A text without a static vector keeps 0.
    """
    apart = (embeddings - centre[: embeddings.shape[1]]).to(dtype)
    has_vector = embeddings[:, :static].ne(0).any(1, keepdim=True)
    return torch.cat([normalize(apart[:, :static]) * has_vector, normalize(apart[:, static:])], 1)
