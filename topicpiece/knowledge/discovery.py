"""Discovery (IntTM, section 3.3): the articles of a source that are most like a corpus."""

from __future__ import annotations

import hashlib
import json
from collections import Counter
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from topicpiece.inputs.documents import Documents
from topicpiece.knowledge.source import Part, Source
from topicpiece.support.errors import InputError
from topicpiece.text.cleaning import Cleaner
from topicpiece.text.corpus import Corpus
from topicpiece.text.phrases import JOINER
from topicpiece.text.rules import MARK


@dataclass(frozen=True)
class Library:
    """The chosen articles, in the source's order.

    They are counted over *plain* words: the corpus's, with each phrase taken apart again.
    """

    titles: list[str]
    counts: sparse.csr_array  # (articles, words)
    title_counts: sparse.csr_array  # the same of the titles
    idf: np.ndarray  # of each word, in the whole source
    # The next three are taken over all of an article's words, those that the corpus lacks too.
    lengths: np.ndarray
    norms: np.ndarray  # of its tf-idf vector
    title_lengths: np.ndarray
    word_plain: sparse.csr_array  # (the corpus's words, plain words)
    plain_word: sparse.csr_array  # the way back, in proportion to the corpus's use

    @property
    def fingerprint(self) -> str:
        digest = hashlib.sha256(json.dumps(self.titles).encode())
        for array in (self.counts.indptr.astype(np.int64), self.counts.data, self.norms):
            digest.update(array.data)
        return digest.hexdigest()


def tf_idf(counts: sparse.csr_array, idf: np.ndarray) -> sparse.csr_array:
    values = (counts.data * idf[counts.indices]).astype(np.float32)
    return sparse.csr_array((values, counts.indices, counts.indptr), counts.shape)


def discover(source: Source, corpus: Corpus, cleaner: Cleaner, most: int) -> Library:
    """Keep the `most` articles of the highest tf-idf cosine with the corpus, in two passes."""
    frequencies: Counter[str] = Counter()
    for part in source.parts():
        found = np.bincount(part.counts.indices, minlength=len(part.words))
        frequencies.update(dict(zip(part.words, found.tolist(), strict=True)))

    def idf_of(words: list[str]) -> np.ndarray:
        found = np.array([frequencies[word] for word in words])
        return np.log((source.articles + 1) / (found + 0.5)).astype(np.float32)

    # The source's own rules say which of its words a phrase or a term is.
    theirs = source.cleaner.general()
    words_of = theirs.splitter()

    def plain_words(word: str) -> list[str]:
        is_phrase = JOINER in word
        if cleaner.pretokenized or (not is_phrase and (word in frequencies or cleaner.rules == 1)):
            return [word]
        halves = word.removesuffix(MARK).split(JOINER)
        parts = [part for half in halves for part in words_of(half)]
        return parts if parts or is_phrase else [word]

    plain = Corpus.from_words(map(plain_words, corpus.words))
    word_plain, idf, used = plain.counts(), idf_of(plain.words), corpus.frequencies()
    shares = sparse.diags_array(used / plain.lengths.clip(min=1)) @ word_plain
    plain_word = (shares / (used @ word_plain).clip(min=1)).T.tocsr().astype(np.float32)
    query = (used @ word_plain) * idf
    titles, sizes = np.zeros(0, object), np.zeros((0, 3))
    counts = sparse.csr_array((0, len(plain.words)), dtype=np.float32)
    for part in source.parts():
        weights, known = tf_idf(part.counts, idf_of(part.words)), _over(part, plain.words)
        norms = np.sqrt(weights.power(2).sum(axis=1))
        found = np.column_stack([known @ (idf * query) / norms, part.counts.sum(axis=1), norms])
        sizes = np.concatenate([sizes, found])
        best = np.argsort(-sizes[:, 0], kind="stable")[:most]
        best = np.sort(best[sizes[best, 0] > 0])
        titles, sizes = np.concatenate([titles, np.array(part.titles, object)])[best], sizes[best]
        counts = sparse.vstack([counts, known], format="csr")[best]
    if not len(titles):
        raise InputError(
            "No article of the knowledge source has a word of the corpus. Check that they are in "
            "the same language."
        )
    counts.sort_indices()
    title_cleaner = cleaner.general() if cleaner.rules == theirs.rules else theirs
    names = title_cleaner.clean(Documents.from_texts(titles).texts)
    title_counts = names.restrict(plain.words).counts()
    _, lengths, norms = sizes.T.copy()
    return Library(
        titles.tolist(),
        counts,
        title_counts,
        idf,
        lengths,
        norms,
        names.lengths,
        word_plain,
        plain_word,
    )


def _over(part: Part, words: list[str]) -> sparse.csr_array:
    """The part's counts of `words` alone, shape (articles, words)."""
    numbers = Corpus.from_words([part.words]).numbers_in(words)
    known = np.flatnonzero(numbers >= 0)
    ones = np.ones(len(known), np.float32)
    return part.counts @ sparse.csr_array(
        (ones, (known, numbers[known])), (len(numbers), len(words))
    )
