"""Texts as all their words in order, for a model that reads sequences.

Without its words that begin with `DROPPED`, such a corpus is the one that cleaning gives.
"""

from __future__ import annotations

import warnings
from dataclasses import dataclass, fields
from typing import ClassVar

import numpy as np

from topicpiece.inputs.documents import Documents
from topicpiece.kernels import ragged
from topicpiece.support.errors import InputError, TopicWarning
from topicpiece.text import cache, order
from topicpiece.text.cleaning import Cleaner
from topicpiece.text.corpus import Corpus
from topicpiece.text.rules import DROPPED
from topicpiece.text.tokenizers import pieces_in_order
from topicpiece.text.vocabulary import Vocabulary


@dataclass(frozen=True)
class _MarkingCleaner(Cleaner):
    marks_dropped: ClassVar[bool] = True


def in_order(documents: Documents, cleaner: Cleaner, fingerprint: str | None = None) -> Corpus:
    """With the texts' fingerprint, it is cached."""
    if documents.vocabulary is not None:
        raise InputError("This model reads words in order, and counts have none. Give it texts.")
    if order.are_sorted(texts := documents.texts):
        message = "This model reads words in order, and these texts' words are sorted."
        warnings.warn(f"{message} Give it the texts as they were written.", TopicWarning, 2)
    rules = {item.name: getattr(cleaner, item.name) for item in fields(cleaner)}
    marking = _MarkingCleaner(**rules)
    if fingerprint is None:
        return marking.clean(texts)
    return cache.cleaned(texts, f"{fingerprint} in order", marking)


def stop_words_of(cleaner: Cleaner) -> list[str]:
    """The last stands for any other word that the topics lack."""
    return [*cleaner.stop_words, ""]


def numbered(texts: Corpus, cleaner: Cleaner, vocabulary: Vocabulary) -> Corpus:
    """Over the model's tokens, and then the stop words."""
    tokens, stops = vocabulary.tokens, stop_words_of(cleaner)
    places = texts.numbers_in([*vocabulary.words, *(DROPPED + word for word in stops)])
    places[places < 0] = len(vocabulary.words) + len(stops) - 1
    pieces, starts = pieces_in_order(vocabulary.tokenizer, vocabulary.words)
    numbers = np.zeros(len(vocabulary.tokenizer.pieces), np.int32)
    numbers[vocabulary.piece_ids] = np.arange(len(tokens))
    spelling = Corpus(
        [*tokens, *stops],
        np.append(numbers[pieces], len(tokens) + np.arange(len(stops), dtype=np.int32)),
        np.append(starts, starts[-1] + 1 + np.arange(len(stops))),
    )
    return texts.spelled(spelling.take(places))


def openings(texts: Corpus, words: np.ndarray) -> Corpus:
    """Each text as far as this many of the words that cleaning keeps."""
    kept = np.array([not word.startswith(DROPPED) for word in texts.words], bool)
    before = ragged.offsets_of(kept[texts.ids])
    starts = texts.offsets[:-1]
    ends = np.maximum(np.searchsorted(before, before[starts] + words), starts)
    bounds = np.append(np.column_stack([starts, ends]), texts.offsets[-1])
    return Corpus(texts.words, texts.ids, bounds).take(2 * np.arange(len(texts)))
