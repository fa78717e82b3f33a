"""NPMI over sliding windows (the BPE paper's Eq. 5)."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from topicpiece.corpus.corpus import Corpus
from topicpiece.errors import InputError
from topicpiece.evaluation.windows import count_windows
from topicpiece.evaluation.words import SCORED_WORDS, checked_lists

WINDOW = 10
EPSILON = 1e-12
_MAX_WORDS = 20_000  # the table of pairs takes 4 bytes times the square of this
_BLOCK_WORDS = {"cpu": 1 << 19, "cuda": 1 << 25}

Reference = Corpus | Iterable[Sequence[str]]


@dataclass(frozen=True)
class Coherence:
    npmi: list[float]  # one value a topic
    missing_words: list[str]  # topic words that the reference lacks; their pairs score -1


class WordPairs:
    """The distinct words and word pairs that a set of topics holds. Only these are counted."""

    def __init__(self, topics: Iterable[Sequence[str]], top_words: int | None) -> None:
        lists = [list(dict.fromkeys(topic[:top_words])) for topic in checked_lists(topics, "topic")]
        table = Corpus.from_words(lists)
        self.words = table.words
        if len(self.words) > _MAX_WORDS:
            raise InputError(
                f"The topics hold {len(self.words):,} distinct words, and one pass scores up to "
                f"{_MAX_WORDS:,}. Score fewer topics, or fewer words of each, at a time."
            )
        padded = np.full((len(lists), max(table.lengths, default=0)), -1)
        padded[np.arange(padded.shape[1]) < table.lengths[:, None]] = table.ids
        first, second = (padded[:, side] for side in np.triu_indices(padded.shape[1], 1))
        self._real = torch.as_tensor(second >= 0)  # (topics, pairs of places)
        ends = np.sort([first[second >= 0], second[second >= 0]], axis=0)
        distinct, places = np.unique(ends, axis=1, return_inverse=True)
        self._ends = torch.as_tensor(distinct)  # (2, distinct pairs)
        self._places = torch.as_tensor(places.ravel())

    def zeros(self, device: torch.device | str = "cpu") -> tuple[Tensor, Tensor, Tensor]:
        """Counts of windows: in all, with each word, and with each pair (then one spare slot)."""
        sizes = ((), (len(self.words),), (self._ends.shape[1] + 1,))
        total, singles, pairs = (torch.zeros(s, dtype=torch.int64, device=device) for s in sizes)
        return total, singles, pairs

    def count(
        self, reference: Reference, window: int, device: torch.device | str
    ) -> tuple[Tensor, Tensor, Tensor]:
        if window < 2:
            raise InputError(f"A window must hold at least 2 words, not {window}.")
        if not isinstance(reference, Corpus):
            reference = Corpus.from_words(checked_lists(reference, "reference document"))
        total, singles, pairs = self.zeros(device)
        spare = len(pairs) - 1
        slots = torch.full((len(self.words),) * 2, spare, dtype=torch.int32, device=device)
        first, second = self._ends.to(device)
        slots[first, second] = slots[second, first] = torch.arange(spare, device=device).int()
        numbers = torch.as_tensor(reference.numbers_in(self.words), device=device)
        for block in reference.blocks(_BLOCK_WORDS.get(total.device.type, 1 << 19)):
            ids = numbers.index_select(0, torch.tensor(block.ids, device=device))
            offsets = torch.as_tensor(block.offsets, device=device)
            total += count_windows(ids, offsets, slots, singles, pairs, window)
        return total, singles, pairs

    def npmi(self, total: Tensor, singles: Tensor, pairs: Tensor) -> Tensor:
        """Each topic's mean over its pairs, shape (topics,). A topic without a pair scores -1."""
        device, together = singles.device, pairs[:-1]
        p_first, p_second = singles.double()[self._ends.to(device)] / total
        joint = together.double() / total + EPSILON
        scores = (joint / (p_first * p_second)).log() / -joint.log()
        # Epsilon would lift two very rare words that never meet above 0.
        scores = torch.where(together == 0, scores.clamp(max=0), scores)
        scores = torch.where(together == total, 1.0, scores)  # the limit of 0 / 0
        scores = torch.where(p_first * p_second > 0, scores, -1.0)
        real = self._real.to(device)
        table = scores.new_zeros(real.shape).masked_scatter(real, scores[self._places.to(device)])
        return torch.where(real.any(1), table.sum(1) / real.sum(1), -1.0)

    def missing(self, singles: Tensor) -> list[str]:
        return [word for word, count in zip(self.words, singles.tolist(), strict=True) if not count]


def npmi(
    topics: Iterable[Sequence[str]],
    reference: Reference,
    *,
    top_words: int | None = SCORED_WORDS,
    window: int = WINDOW,
    device: torch.device | str = "cpu",
) -> Coherence:
    """Score each topic's first `top_words` words (all, if None) against a reference corpus.

    Args:
        topics: a list of words for each topic, best first.
        reference: a list of words for each document, cleaned as the topics' words were.
    """
    table = WordPairs(topics, top_words)
    total, singles, pairs = table.count(reference, window, device)
    return Coherence(table.npmi(total, singles, pairs).tolist(), table.missing(singles))
