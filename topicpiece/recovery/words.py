"""The paper's recovery from end to end, for a topic-token matrix of any model."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from topicpiece.recovery.means import word_scores
from topicpiece.recovery.ranking import TOP_WORDS, top_words
from topicpiece.settings import MEANS, RecoverySettings
from topicpiece.support.errors import InputError
from topicpiece.text.tokenizers import load_tokenizer, word_token_matrix


def recover_words(
    topic_token: Any,
    tokenizer: str | Path,
    words: Iterable[str],
    *,
    method: str = MEANS[0],
    shortlist: int = RecoverySettings.shortlist,
    prune: str = RecoverySettings.prune,
) -> list[list[str]]:
    """Up to 25 words for each topic, best first. Nothing is trained.

    It turns any model's topics over pieces into topics over words. A word's score in a topic is a
    mean of its pieces' probabilities there.

    >>> recover_words([[0.1, 0.9]], "word", ["sea", "ship"])
    [['ship', 'sea']]

    Args:
        topic_token: probabilities or counts, one row a topic and one column for each of the
            tokenizer's pieces. A tensor is scored on its own device.
        tokenizer: `llama`, `word`, a SentencePiece file, a `tokenizer.json` or a hub id.
        words: the words to choose from.
        method: `hmean`, `gmean`, `mean` or `sum` of the probabilities of a word's pieces.
        shortlist: all of a word's pieces must be among this many of the topic's likeliest;
            0 scores every word.
        prune: `rps` drops a word that is part of another of the topic's, `rst` does so only to a
            short word of one piece, and `none` drops nothing.
    """
    settings = RecoverySettings(method, shortlist, prune)
    if method not in MEANS:
        raise InputError(f"{method} needs a run's corpus. Choose from {', '.join(MEANS)}.")
    candidates = [] if isinstance(words, str) else list(dict.fromkeys(words))
    if not candidates:
        raise InputError("There are no words to choose from. Give a list of words.")
    word_token = word_token_matrix(load_tokenizer(str(tokenizer), candidates), candidates)
    matrix = checked_matrix(topic_token)
    if matrix.ndim != 2 or matrix.shape[1] != word_token.shape[1] or not len(matrix):
        raise InputError(
            f"The matrix has shape {tuple(matrix.shape)}. It needs one row a topic and one column "
            f"for each of the tokenizer's {word_token.shape[1]} pieces."
        )
    return recover_by_mean(matrix, candidates, word_token, settings, tokenizer == "word")


def recover_by_mean(
    topic_token: Tensor,
    words: Sequence[str],
    word_token: sparse.csr_array,
    settings: RecoverySettings,
    whole_words: bool,
    allowed: np.ndarray | None = None,
    count: int = TOP_WORDS,
) -> list[list[str]]:
    """Each topic's words. A model of whole words is not pruned: "war" is no piece of "warfare"."""
    scores = word_scores(topic_token, word_token, settings.method, settings.shortlist)
    prune = "none" if whole_words else settings.prune
    return top_words(scores, words, word_token, prune, count, allowed)


def checked_matrix(topic_token: Any) -> Tensor:
    """An array or a tensor of weights, in double precision."""
    if isinstance(topic_token, Tensor):
        matrix = topic_token.detach().double()
    else:
        try:
            matrix = torch.from_numpy(np.array(topic_token, dtype=np.float64))
        except (ValueError, TypeError) as error:
            raise InputError("The topic-token matrix must hold numbers.") from error
    if not (matrix.isfinite() & (matrix >= 0)).all():
        raise InputError(
            "The matrix holds negative or non-finite values. Give probabilities or counts; "
            "apply a softmax to logits first."
        )
    return matrix
