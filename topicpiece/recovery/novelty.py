"""How much of a document its topics fail to account for."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import torch

from topicpiece.kernels import ragged
from topicpiece.kernels.choice import mixer
from topicpiece.kernels.copies import fetched, sent
from topicpiece.kernels.sparse import SparseRows
from topicpiece.recovery.recoverer import Recoverer
from topicpiece.support import mapped
from topicpiece.support.devices import gpu_memory

_BLOCK_WORDS, _CARD_WORDS = 1 << 19, 1 << 21
_WORDS_A_DOCUMENT = 16  # beside its own, since its shares take room too
_BACKGROUND = 0.5


@gpu_memory("finding the documents' novelty")
def novelty(recoverer: Recoverer, usual: torch.Tensor) -> np.ndarray:
    """The geometric mean over a document's words of `b / (p + b / 2)`, up to 1. NaN if it has none.

    `p` is a word's probability under the document's topics, and `b` its `usual` one. A
    word that the vocabulary lacks counts 1. On pieces, the known words go by their pieces' mean.
    """
    found = mapped.Spool(np.float32)
    for (start, stop), logs in fetched(_mean_logs(recoverer, usual)):
        known = recoverer.known.between(start, stop).lengths
        lengths = recoverer.corpus.between(start, stop).lengths
        found.append(np.exp(logs.numpy() * known / np.where(lengths, lengths, np.nan)).clip(max=1))
        mapped.release()
    return found.array()


def _mean_logs(
    recoverer: Recoverer, usual: torch.Tensor
) -> Iterator[tuple[tuple[int, int], torch.Tensor]]:
    """Blocks of documents: their bounds, and on the device the mean over their known tokens."""
    known, word_token, device = recoverer.known, recoverer.vocabulary.word_token, recoverer.device
    average = sent(usual, device).clamp(min=1e-12)
    topics = mixer(sent(recoverer.every_topic, device).T, _BACKGROUND * average)
    size = _BLOCK_WORDS if device.type == "cpu" else _CARD_WORDS
    for start, stop in ragged.blocks(known.offsets, size, _WORDS_A_DOCUMENT):
        counts = SparseRows.from_scipy(known.between(start, stop).counts(word_token)).to(device)
        shares = sent(torch.tensor(recoverer.every_share(start, stop)), device)
        ratios = topics.ratios(counts, shares)
        terms = counts.values * (ratios / counts.values * average[counts.ids]).log()
        yield (start, stop), counts.with_values(terms).row_sums() / counts.row_sums().clamp(min=1)
