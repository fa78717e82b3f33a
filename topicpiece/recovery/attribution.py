"""Recovery by attribution: ask which topic each occurrence of a word belongs to.

A word's pieces alone cannot tell "lebanon" from "leon". The documents that hold the word can.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import torch
from scipy import sparse
from torch import Tensor

from topicpiece.kernels import csr, ragged
from topicpiece.kernels.choice import mixer
from topicpiece.kernels.copies import sent
from topicpiece.kernels.sparse import SparseRows
from topicpiece.kernels.tally import Tally
from topicpiece.recovery.means import word_scores
from topicpiece.support import mapped

ROUNDS = 4
RARITY_WEIGHT = 0.4
MIN_OCCURRENCES = 5.0
_BLOCK_COUNTS, _CARD_COUNTS = 1 << 20, 1 << 22
_COUNTS_A_DOCUMENT = 32  # beside its own, since its shares take room too


class Attribution(NamedTuple):
    """Each of shape (topics, words)."""

    occurrences: Tensor  # A
    central: Tensor  # the same, with each occurrence weighted by the topic's share of its document


def attribute(
    topic_token: Tensor,
    word_token: sparse.csr_array,
    document_word: sparse.csr_array,
    document_topic: Tensor,
    rounds: int = ROUNDS,
    summed: Callable[[Tensor], Tensor] = lambda own: own,
) -> Attribution:
    """The occurrences of each word that each topic accounts for.

        A[w, k] = sum_d n[d, w] theta[d, k] G[w, k] / sum_j theta[d, j] G[w, j]

    G starts as the geometric mean of p(piece | topic), and is A's normalised columns after that.
    Documents go to `topic_token`'s device in blocks. Rows of theta without a count are not read.
    If the documents are one part of a corpus, `summed` adds the other parts' sums to theirs.
    """
    device, dtype = topic_token.device, topic_token.dtype
    tiny = torch.finfo(dtype).tiny
    size = _BLOCK_COUNTS if device.type == "cpu" else _CARD_COUNTS
    attributed = word_scores(topic_token, word_token, "gmean").T.contiguous()
    for round_ in range(rounds):
        weights = attributed / attributed.sum(0).clamp(min=tiny) if round_ else attributed
        # A word's scale cancels. Setting it to 1 keeps the quotients far from overflow.
        weights = weights / weights.amax(1, keepdim=True).clamp(min=tiny)
        topics = mixer(weights)
        every, central = Tally(topics), Tally(topics)
        for start, stop in ragged.blocks(document_word.indptr, size, _COUNTS_A_DOCUMENT):
            block = csr.between(document_word, start, stop)
            counts = SparseRows.from_scipy(block, dtype=dtype).to(device)
            theta = sent(document_topic[start:stop], device).to(dtype)
            ratios = topics.ratios(counts, theta)
            topics.add(every.sums_for(len(counts)), counts, ratios, theta)
            if round_ == rounds - 1:
                topics.add(central.sums_for(len(counts)), counts, ratios, theta.square())
            mapped.release()
        attributed = summed(every.total() * weights)
    return Attribution(attributed.T, summed(central.total() * weights).T)


def relevance(attribution: Attribution) -> Tensor:
    """Scores that rank words by `log p(w | k) - 0.4 log p(w)`; 0 for a word that a topic lacks.

    p(w | k) is taken from the central occurrences. A topic over pieces also collects stray pieces
    from documents on other subjects, and their words would get in.

    Rare words would win that ranking by chance, so words with under five attributed occurrences
    come after all the others, in order of their occurrences. A small corpus still fills its topics.
    """
    attributed, central = attribution
    relevant = central / attributed.sum(0).pow(RARITY_WEIGHT)
    return torch.where(attributed >= MIN_OCCURRENCES, MIN_OCCURRENCES + relevant, attributed)
