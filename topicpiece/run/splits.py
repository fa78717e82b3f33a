"""What divides a split topic's share of any document, whichever model gave that share."""

from __future__ import annotations

import weakref
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from scipy import sparse
from torch import Tensor, nn

from topicpiece.kernels.sparse import SparseRows
from topicpiece.text.corpus import Corpus
from topicpiece.training.fitted_topics import FittedTopics


class Splitter(FittedTopics):
    """A mixture of two topics, of which the second is the new one.

    A token weighs by how much of it the split topic has, so a text's other subjects have no say.
    """

    def __init__(self, tokens: int) -> None:
        super().__init__(tokens, 2)
        self._parts: tuple[weakref.ref[Corpus], np.ndarray] | None = None

    def known_parts(self, corpus: Corpus) -> np.ndarray | None:
        """What `of_documents` gave for this very corpus, if that was kept."""
        return self._parts[1] if self._parts and self._parts[0]() is corpus else None

    def keep_parts(self, corpus: Corpus, parts: np.ndarray) -> None:
        self._parts = weakref.ref(corpus), parts

    def of_documents(self, counts: sparse.csr_array) -> np.ndarray:
        """The new half's part of the topic, in each."""
        even = torch.full((counts.shape[0], 2), 0.5)
        return self.shares(SparseRows.from_scipy(counts), even)[:, 1].numpy()

    def of_tokens(self, fraction: float) -> np.ndarray:
        """The same for each token, given its part of the whole."""
        both = self.token_topic.detach().numpy() * np.array([1 - fraction, fraction], np.float32)
        return both[:, 1] / both.sum(1)

    def widened(self, tokens: int) -> Splitter:
        """With further tokens, which speak for neither half."""
        wider = Splitter(tokens)
        wider.token_weight.zero_()
        for name, values in self.state_dict().items():
            wider.state_dict()[name][: len(values)] = values
        return wider


def stored(splitters: Mapping[int, Splitter]) -> dict[str, Tensor]:
    """By the number of the new half."""
    return _together(splitters).state_dict()


def load(path: Path, numbers: list[int], tokens: int) -> dict[int, Splitter]:
    splitters = {number: Splitter(tokens) for number in numbers}
    _together(splitters).load_state_dict(load_file(path))
    return splitters


def _together(splitters: Mapping[int, Splitter]) -> nn.Module:
    return nn.ModuleDict({str(number): pair for number, pair in splitters.items()})
