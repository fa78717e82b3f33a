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
_SCALE = 1000  # Whole numbers multiply exactly, so a text's novelty does not depend on its block.
_BLOCK = 1024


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
    def of_vectors(cls, whole: np.ndarray, shared: np.ndarray) -> Scope:
        """From distinct texts' vectors, and the same without the words that only one text has."""
        centre = shared.mean(0, dtype=np.float32)
        landmarks, members = _landmarks(_points(shared, centre))
        points, own = _points(whole, centre), []
        for rows in torch.arange(len(points)).split(_BLOCK):
            cosines = points[rows] @ landmarks.T / _SCALE
            # As if the text were new, it is not measured against a landmark that it is a part of.
            places = members - rows[0]
            marks, columns = ((places >= 0) & (places < len(rows))).nonzero().T
            cosines[places[marks, columns], marks] = 0
            own.append(1 - cosines.amax(1))
        limit = max(float(torch.cat(own).quantile(_FITTING)), _LEAST_LIMIT)
        return cls(np.array([limit], np.float32), centre, landmarks.short().numpy())

    def widened(self, shared: np.ndarray) -> Scope:
        """With landmarks for some more texts. The old ones are thinned, if there are too many."""
        added = _landmarks(_points(shared, self.centre))[0].short().numpy()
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


def _landmarks(points: Tensor) -> tuple[Tensor, Tensor]:
    """One for each point, and the points in each."""
    own = torch.arange(len(points)).unsqueeze(1)
    members = torch.cat([own, neighbours.nearest(points, _NEIGHBOURS)[1]], 1)
    return (_SCALE * normalize(points[members].sum(1))).round(), members
