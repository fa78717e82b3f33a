"""From word scores to word lists, with the BPE paper's two ways to drop duplicates (section 4)."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from torch import Tensor

TOP_WORDS = 25
_SHORT_WORD = 4


def top_words(
    scores: Tensor,
    words: Sequence[str],
    word_token: sparse.csr_array,
    prune: str = "none",
    count: int = TOP_WORDS,
    allowed: np.ndarray | None = None,
) -> list[list[str]]:
    """Each topic's best `count` words with a score above 0, less those that `prune` drops.

    `rps` drops a word that is part of another of them. `rst` does so only if the word is one
    piece of at most four letters. `allowed` is a mask of the words to choose from.
    """
    if allowed is not None:
        scores = scores * scores.new_tensor(allowed)
    values, best = (part.cpu().numpy() for part in scores.topk(min(count, len(words)), dim=1))
    order = np.lexsort((best, -values))  # equal scores in vocabulary order, on any device
    best, keep = np.take_along_axis(best, order, 1), np.take_along_axis(values, order, 1) > 0
    names = np.array(words, dtype=object)[best].astype(np.dtypes.StringDType())
    if prune != "none":
        part, whole = names[:, :, None], names[:, None, :]
        inside = (np.strings.find(whole, part) >= 0) & (whole != part) & keep[:, None, :]
        duplicate = inside.any(axis=2)
        if prune == "rst":
            one_piece = word_token.sum(axis=1)[best] == 1
            duplicate &= one_piece & (np.strings.str_len(names) <= _SHORT_WORD)
        keep &= ~duplicate
    return [row[kept].tolist() for row, kept in zip(names, keep, strict=True)]
