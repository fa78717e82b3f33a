"""Which words and documents a model is trained on, and the pieces that make up those words."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy import sparse

from topicpiece.settings import CleaningSettings, TokenizerSettings
from topicpiece.support import limits
from topicpiece.support.errors import InputError
from topicpiece.support.spelling import spelled, the_texts
from topicpiece.text.corpus import Corpus
from topicpiece.text.tokenizers import Tokenizer, WordTokenizer, build_tokenizer, word_token_matrix

_MAX_AUTOMATIC_WORDS = 50_000


@dataclass(frozen=True)
class Vocabulary:
    """The words that topics may show, and the model's tokens: the pieces that those words use."""

    words: list[str]
    tokenizer: Tokenizer
    piece_ids: list[int]  # the tokenizer's number for each of the model's tokens
    # The words that a reader would write another way, such as "AIDS" and "climate change".
    shown: dict[str, str] = field(default_factory=dict)

    @classmethod
    def build(cls, corpus: Corpus, min_word_count: int, settings: TokenizerSettings) -> Vocabulary:
        frequencies = corpus.frequencies()
        order = np.argsort(-frequencies, kind="stable")
        order = order[frequencies[order] >= min_word_count]
        if len(order) < 2:
            raise InputError(
                f"Cleaning left {len(order)} of {len(corpus.words)} distinct words that occur at "
                f"least {min_word_count} times. Check {the_texts()} and "
                f"{spelled('cleaning.language')}, or lower {spelled('cleaning.min_word_count')}."
            )
        limits.check_words(len(order))
        words = [corpus.words[number] for number in order]
        tokenizer = build_tokenizer(settings, words, frequencies[order])
        piece_ids = np.unique(word_token_matrix(tokenizer, words).indices).tolist()
        if len(piece_ids) < 2:
            raise InputError(f"The tokenizer {settings.name} has no pieces for these texts.")
        shown = {word: corpus.shown[word] for word in words if word in corpus.shown}
        return cls(words, tokenizer, piece_ids, shown)

    def show(self, word: str) -> str:
        """As the corpus writes it."""
        return self.shown.get(word, word)

    @property
    def tokens(self) -> list[str]:
        return [self.tokenizer.pieces[number] for number in self.piece_ids]

    @cached_property
    def word_token(self) -> sparse.csr_array:
        return self.tokenize(self.words)

    def tokenize(self, words: list[str]) -> sparse.csr_array:
        """Word-by-token counts of any words. Pieces that are not the model's tokens are dropped."""
        matrix = word_token_matrix(self.tokenizer, words)
        return matrix if self._used_pieces is None else matrix[:, self._used_pieces]

    def has(self, words: list[str]) -> np.ndarray:
        """A mask of those that are among its own."""
        return np.array([word in self._word_set for word in words], bool)

    def indicator(self, groups: Iterable[list[str]]) -> np.ndarray:
        """Shape (tokens, groups): 1 for the tokens of each group's words."""
        counts = [self.tokenize(words).sum(axis=0) for words in groups]
        return (np.column_stack(counts) > 0).astype(np.float32)

    def is_unread(self, word_token: sparse.csr_array) -> np.ndarray:
        """Words of which no piece with a letter is known, as of another script: only "▁" or "-"."""
        return word_token @ self._lettered == 0

    @cached_property
    def _lettered(self) -> np.ndarray:
        if isinstance(self.tokenizer, WordTokenizer):
            return np.ones(len(self.piece_ids), np.float32)
        return np.array([any(map(str.isalnum, t.strip("Ġ"))) for t in self.tokens], np.float32)

    @cached_property
    def _used_pieces(self) -> np.ndarray | None:
        """None if they are all the tokenizer's, in its order."""
        used = np.array(self.piece_ids)
        return None if np.array_equal(used, np.arange(len(self.tokenizer.pieces))) else used

    @cached_property
    def _word_set(self) -> frozenset[str]:
        return frozenset(self.words)


def min_word_count(corpus: Corpus, settings: CleaningSettings) -> int:
    """By default it grows slowly with the corpus: 2 at 10,000 words, the paper's 10 at 11M."""
    if settings.min_word_count is not None:
        return settings.min_word_count
    if settings.pretokenized:
        return 1
    count = max(1, round(len(corpus.ids) ** 0.25 / 6))
    if len(corpus.words) > _MAX_AUTOMATIC_WORDS:
        count = max(count, int(np.sort(corpus.frequencies())[-_MAX_AUTOMATIC_WORDS - 1]) + 1)
    return count


def min_document_words(corpus: Corpus, settings: CleaningSettings) -> int:
    """By default the paper's 10, or a third of the median length where texts are short."""
    if settings.min_document_words is not None:
        return settings.min_document_words
    if settings.pretokenized:
        return 1
    # In a byte each. Past 60, a length gives 10 whatever it is averaged with.
    lengths = np.concatenate([b.lengths.clip(max=60).astype(np.uint8) for b in corpus.blocks()])
    return int(np.clip(np.median(lengths[lengths > 0]) // 3, 1, 10))
