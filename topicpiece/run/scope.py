"""`scope.safetensors`: what a run's texts are about, and how far from that a text fits no topic."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from topicpiece.kernels import neighbours
from topicpiece.support import mapped

LANDMARKS = 8000  # at most

_NEIGHBOURS = 2
_FITTING = 0.97  # of new texts like the run's
_LEAST_LIMIT = 0.5  # so that where all texts are much alike, all of them fit
_STRAY = 1.2  # times the distance between the quartiles of novelty, above the upper one
_SCALE = 1000  # Whole numbers multiply exactly, so a text's novelty does not depend on its block.
_BLOCK = 1024


@dataclass(frozen=True)
class Sample:
    """Distinct texts' static vectors."""

    whole: np.ndarray
    shared: np.ndarray  # without rare words, which could be read back from a landmark
    is_repeated: np.ndarray  # whether the text has several copies


@dataclass(frozen=True)
class Scope:
    """A landmark is the mean of a few like texts' static vectors. A run without those has none."""

    limit: np.ndarray  # one number: the novelty above which a text fits no topic
    centre: np.ndarray
    landmarks: np.ndarray  # int16, of length `_SCALE`
    unfit: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))  # the run's own rows

    @classmethod
    def of_words(cls, limit: float) -> Scope:
        return cls(
            np.array([limit], np.float32), np.zeros(0, np.float32), np.zeros((0, 0), np.int16)
        )

    @classmethod
    def of_vectors(cls, sample: Sample) -> Scope:
        """A text that lies far from all the others gives no landmark, and so fits no topic."""
        centre = sample.shared.mean(0, dtype=np.float32)
        landmarks, own = _landmarks(sample, centre)
        low, high, limit = np.quantile(own, [0.25, 0.75, _FITTING])
        limit = max(limit, _LEAST_LIMIT)
        is_stray = (own > max(limit, high + _STRAY * (high - low))) & ~sample.is_repeated
        return cls(np.array([limit], np.float32), centre, landmarks[~is_stray])

    def widened(self, sample: Sample) -> Scope:
        """With landmarks for some more texts. The old ones are thinned, if there are too many."""
        added, own = _landmarks(sample, self.centre)
        added = added[(np.fmin(own, self.novelty(sample.whole)) <= self.limit) | sample.is_repeated]
        room = min(len(self.landmarks), 2 * LANDMARKS - len(added))
        kept = self.landmarks[np.arange(room) * len(self.landmarks) // room]
        return replace(self, landmarks=np.concatenate([kept, added]))

    def novelty(self, vectors: np.ndarray) -> np.ndarray:
        """1 less each text's cosine with its nearest landmark. 1 for one without a vector."""
        landmarks = torch.tensor(self.landmarks, dtype=torch.float32)

        def of(start: int) -> np.ndarray:
            block = np.array(vectors[start : start + _BLOCK])
            mapped.release()
            products = (_SCALE * _points(block, self.centre)).round() @ landmarks.T
            likeness = (products.amax(1) / _SCALE**2).numpy().clip(0, 1)
            return 1 - likeness * block.any(1)

        return mapped.joined(map(of, range(0, len(vectors), _BLOCK)), np.float32)

    def save(self, path: Path) -> None:
        mapped.save(asdict(self), path)

    @classmethod
    def load(cls, path: Path) -> Scope:
        return cls(**{name: np.array(values) for name, values in mapped.load(path).items()})


def _points(vectors: np.ndarray, centre: np.ndarray) -> Tensor:
    return normalize(torch.from_numpy(vectors - centre).double()).float()


def _landmarks(sample: Sample, centre: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One for each text, and the novelty that the text would have if it were new."""
    points, whole = _points(sample.shared, centre), _points(sample.whole, centre)
    numbers = torch.arange(len(points))
    members = torch.cat([numbers.unsqueeze(1), neighbours.nearest(points, _NEIGHBOURS)[1]], 1)
    landmarks, own = (_SCALE * normalize(points[members].sum(1))).round(), []
    for rows in numbers.split(_BLOCK):
        cosines = whole[rows] @ landmarks.T / _SCALE
        places = members - rows[0]  # it is not measured against a landmark that it is a part of
        marks, columns = ((places >= 0) & (places < len(rows))).nonzero().T
        cosines[places[marks, columns], marks] = 0
        own.append(1 - cosines.amax(1))
    return landmarks.short().numpy(), torch.cat(own).numpy()
