"""NPMI over sliding windows (the BPE paper's Eq. 5)."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from topicpiece.evaluation.words import SCORED_WORDS, checked_lists
from topicpiece.support.devices import gpu_memory
from topicpiece.support.errors import InputError
from topicpiece.text.corpus import Corpus

WINDOW = 10
EPSILON = 1e-12
_MAX_WORDS = 20_000  # the table of pairs takes 4 bytes times the square of this
BLOCK_WORDS = {"cpu": 1 << 19, "cuda": 1 << 25}

Texts = Corpus | Iterable[Sequence[str]]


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
        self.members = torch.as_tensor(padded)  # (topics, places), -1 after a topic's last word
        first, second = (padded[:, side] for side in np.triu_indices(padded.shape[1], 1))
        self._real = torch.as_tensor(second >= 0)  # (topics, pairs of places)
        ends = np.sort([first[second >= 0], second[second >= 0]], axis=0)
        distinct, places = np.unique(ends, axis=1, return_inverse=True)
        self.ends = torch.as_tensor(distinct)  # (2, distinct pairs)
        self._places = torch.as_tensor(places.ravel())

    def zeros(self, device: torch.device | str = "cpu") -> tuple[Tensor, Tensor, Tensor]:
        """Counts of windows: in all, with each word, and with each pair (then one spare slot)."""
        sizes = ((), (len(self.words),), (self.ends.shape[1] + 1,))
        total, singles, pairs = (torch.zeros(s, dtype=torch.int64, device=device) for s in sizes)
        return total, singles, pairs

    @gpu_memory("counting word pairs")
    def count(
        self, reference: Texts, window: int, device: torch.device | str
    ) -> tuple[Tensor, Tensor, Tensor]:
        check_window(window)
        if not isinstance(reference, Corpus):
            reference = Corpus.from_words(checked_lists(reference, "reference document"))
        total, singles, pairs = self.zeros(device)
        spare = len(pairs) - 1
        slots = torch.full((len(self.words),) * 2, spare, dtype=torch.int32, device=device)
        first, second = self.ends.to(device)
        slots[first, second] = slots[second, first] = torch.arange(spare, device=device).int()

        def slots_of(one: Tensor, other: Tensor) -> Tensor:
            return slots.flatten().index_select(0, other.add(one, alpha=len(slots)))

        numbers = torch.as_tensor(reference.numbers_in(self.words), device=device)
        for block in reference.blocks(BLOCK_WORDS.get(total.device.type, BLOCK_WORDS["cpu"])):
            ids = numbers.index_select(0, torch.tensor(block.ids, device=device))
            offsets = torch.as_tensor(block.offsets, device=device)
            total += count_windows(ids, offsets, slots_of, singles, pairs, window)
        return total, singles, pairs

    def count_documents(self, reference: Corpus) -> tuple[Tensor, Tensor, Tensor]:
        """The same counts, with each document that has a word as one window."""
        total, singles, pairs = self.zeros()
        first, second = self.ends.numpy()
        for block in reference.restrict(self.words).blocks():
            holds = block.counts().sign().astype(np.int64)
            together = (holds.T @ holds).tocsr()
            singles += torch.from_numpy(together.diagonal())
            if len(first):
                pairs[:-1] += torch.from_numpy(together[first, second])
        total += sum(int(np.count_nonzero(block.lengths)) for block in reference.blocks())
        return total, singles, pairs

    def pair_npmi(self, total: Tensor, singles: Tensor, pairs: Tensor) -> Tensor:
        """Each distinct pair's NPMI."""
        together = pairs[:-1]
        p_first, p_second = singles.double()[self.ends.to(singles.device)] / total
        joint = together.double() / total + EPSILON
        scores = (joint / (p_first * p_second)).log() / -joint.log()
        # Epsilon would lift two very rare words that never meet above 0.
        scores = torch.where(together == 0, scores.clamp(max=0), scores)
        scores = torch.where(together == total, 1.0, scores)  # the limit of 0 / 0
        return torch.where(p_first * p_second > 0, scores, -1.0)

    def by_topic(self, values: Tensor) -> Tensor:
        """Each distinct pair's value in its topics, in the order of `triu_indices`; else 0."""
        real, places = self._real.to(values.device), self._places.to(values.device)
        return values.new_zeros(real.shape).masked_scatter(real, values[places])

    def means(self, table: Tensor, worst: float = -1.0) -> Tensor:
        """Each topic's mean over its pairs in `by_topic`'s table; `worst` if it has no pair."""
        real = self._real.to(table.device)
        return torch.where(real.any(1), torch.where(real, table, 0).sum(1) / real.sum(1), worst)

    def npmi(self, total: Tensor, singles: Tensor, pairs: Tensor) -> Tensor:
        """Each topic's NPMI."""
        return self.means(self.by_topic(self.pair_npmi(total, singles, pairs)))

    def coherence(self, total: Tensor, singles: Tensor, pairs: Tensor) -> Coherence:
        return Coherence(self.npmi(total, singles, pairs).tolist(), self.missing(singles))

    def missing(self, singles: Tensor) -> list[str]:
        return [word for word, count in zip(self.words, singles.tolist(), strict=True) if not count]


def count_windows(
    ids: Tensor,
    offsets: Tensor,
    slots_of: Callable[[Tensor, Tensor], Tensor],
    singles: Tensor,
    pairs: Tensor,
    window: int,
) -> Tensor:
    """Add the windows that hold each word to `singles`, and each pair to `pairs`.

    No window is built. A document of L words has max(1, L - W + 1), and a word counts once in each.
    Number the windows through the whole corpus. Each occurrence is then its word's first in an
    interval of windows, and two words share as many windows as their intervals overlap.

    Args:
        ids: each position's word, from 0, or -1 for a word that only takes up room. (positions,)
        offsets: where each document starts. (documents + 1,)
        slots_of: the places in `pairs` of the pairs that two rows of words make, in either order.

    Returns:
        The number of windows.
    """
    lengths = offsets.diff()
    windows = (lengths - window + 1).clamp(min=1) * (lengths > 0)
    ends = windows.cumsum(0)

    positions = (ids >= 0).nonzero().squeeze(1)
    word = ids.index_select(0, positions)
    per_document = torch.searchsorted(positions, offsets).diff()
    document = torch.repeat_interleave(per_document, output_size=len(positions))
    first_window = (ends - windows).int().index_select(0, document)
    # The window that starts at this position, if the document were long enough.
    own = positions.int() + (ends - windows - offsets[:-1]).int().index_select(0, document)
    low = torch.maximum(own - (window - 1), first_window)
    high = torch.minimum(own + 1, ends.int().index_select(0, document))  # exclusive

    shifts = range(1, min(window, len(word)))
    for shift in shifts:
        # Windows that hold an earlier occurrence belong to that occurrence.
        repeat = word[shift:] == word[:-shift]
        low[shift:].clamp_(min=high[:-shift] * repeat)
    singles.index_add_(0, word, (high - low).to(singles.dtype))

    for shift in shifts:
        overlap = (high[:-shift] - torch.maximum(low[:-shift], low[shift:])).clamp_(min=0)
        pairs.index_add_(0, slots_of(word[:-shift], word[shift:]), overlap.to(pairs.dtype))
    return windows.sum()


def check_window(window: int) -> None:
    if window < 2:
        raise InputError(f"A window must hold at least 2 words, not {window}.")


def npmi(
    topics: Iterable[Sequence[str]],
    reference: Texts,
    *,
    top_words: int | None = SCORED_WORDS,
    window: int = WINDOW,
    device: torch.device | str = "cpu",
) -> Coherence:
    """Score each topic's first `top_words` words (all, if None) against a reference corpus.

    A topic's score is the mean, over its pairs of words, of

        log(p(i, j) / (p(i) p(j))) / -log p(i, j)

    where p is the share of sliding windows that hold the word or the pair. It runs from -1 to 1,
    and chance gives 0. The result has `npmi`, with one value a topic, and `missing_words`: those
    that the reference lacks, whose pairs score -1.

    >>> found = npmi([["sea", "ship"], ["tax", "vote"]], [["sea", "ship"], ["tax", "law"]])
    >>> [round(score, 2) for score in found.npmi], found.missing_words
    ([1.0, -1.0], ['vote'])

    Args:
        topics: a list of words for each topic, best first.
        reference: a list of words for each document, cleaned as the topics' words were.
        window: the number of words within which a pair counts as together.
        device: where to count.
    """
    table = WordPairs(topics, top_words)
    return table.coherence(*table.count(reference, window, device))
