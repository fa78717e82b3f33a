"""What divides a split topic's share of any document, whichever model gave that share."""

from __future__ import annotations

import weakref
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from scipy import sparse

from topicpiece.support import mapped
from topicpiece.text.corpus import Corpus

_ARRAYS = ("token_topic", "token_weight", "background")


class Splitter:
    """The arrays of two `FittedTopics`, of which the second is the new one.

    A token weighs by how much of it the split topic has, so a text's other subjects have no say.
    """

    def __init__(
        self, token_topic: np.ndarray, token_weight: np.ndarray, background: np.ndarray
    ) -> None:
        self.token_topic, self.token_weight, self.background = token_topic, token_weight, background
        self._parts: tuple[weakref.ref[Corpus], np.ndarray] | None = None

    def known_parts(self, corpus: Corpus) -> np.ndarray | None:
        """What `of_documents` gave for this very corpus, if that was kept."""
        return self._parts[1] if self._parts and self._parts[0]() is corpus else None

    def keep_parts(self, corpus: Corpus, parts: np.ndarray) -> None:
        self._parts = weakref.ref(corpus), parts

    def of_documents(self, counts: sparse.csr_array) -> np.ndarray:
        """The new half's part of the topic, in each."""
        import torch

        from topicpiece.kernels.sparse import SparseRows
        from topicpiece.training.fitted_topics import FittedTopics

        pair = FittedTopics(*self.token_topic.shape)
        pair.load_state_dict({name: torch.tensor(getattr(self, name)) for name in _ARRAYS})
        even = torch.full((counts.shape[0], 2), 0.5)
        return pair.shares(SparseRows.from_scipy(counts), even)[:, 1].numpy()

    def of_tokens(self, fraction: float) -> np.ndarray:
        """The same for each token, given its part of the whole."""
        both = self.token_topic * np.array([1 - fraction, fraction], np.float32)
        return both[:, 1] / both.sum(1)

    def widened(self, tokens: int) -> Splitter:
        """With further tokens, which speak for neither half."""
        more = 0, tokens - len(self.token_topic)
        token_topic = np.pad(self.token_topic, (more, (0, 0)), constant_values=1 / tokens)
        return Splitter(token_topic, np.pad(self.token_weight, more), np.pad(self.background, more))


def save(splitters: Mapping[int, Splitter], path: Path) -> None:
    """Under the numbers of the new halves."""
    arrays = {f"{n}.{name}": getattr(s, name) for n, s in splitters.items() for name in _ARRAYS}
    mapped.save(arrays, path)


def load(path: Path, numbers: list[int], tokens: int) -> dict[int, Splitter]:
    arrays = mapped.load(path)
    if any(len(values) != tokens for values in arrays.values()):
        raise ValueError("the splits do not match the vocabulary")
    return {n: Splitter(*(np.array(arrays[f"{n}.{name}"]) for name in _ARRAYS)) for n in numbers}
