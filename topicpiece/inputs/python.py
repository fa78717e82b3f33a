"""Documents as Python programs hold them: texts, lists of tokens, or a matrix of counts."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, filterfalse
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from topicpiece.inputs.batching import batches
from topicpiece.inputs.documents import SPACE, Documents
from topicpiece.inputs.metadata import from_python
from topicpiece.kernels import ragged
from topicpiece.support import mapped
from topicpiece.support.errors import InputError, TopicWarning

_BLOCK_COUNTS = 1 << 20
_TOKEN = 16  # what one costs, counted in characters


def as_documents(given: Any, vocabulary: Any = None, metadata: Any = None) -> Documents:
    """Tokens and counts become texts with a space between their words, and so have no others."""
    start = given
    if isinstance(given, Iterator):  # which may give more than memory holds
        start = _up_to_a_document(given)
        given = chain(start, given)
    if is_matrix(given) or vocabulary is not None:
        documents = _from_counts(given, vocabulary)
    elif _holds_lists(start):
        documents = _from_tokens(given)
    else:
        documents = Documents.from_texts(given)
    columns = from_python(metadata, len(documents))
    return replace(documents, columns=columns, places=list(columns))


def is_matrix(given: Any) -> bool:
    numbers = isinstance(given, np.ndarray) and given.dtype.kind in "biuf"
    return sparse.issparse(given) or (numbers and given.ndim == 2)


def numbered_columns(matrix: Any) -> list[str]:
    """For a matrix without its words, such as a pipeline hands on."""
    message = "The matrix has no vocabulary, so the topics show its columns as x0, x1 and so on."
    warnings.warn(f"{message} Give fit a vocabulary, or the texts.", TopicWarning, stacklevel=3)
    return [f"x{column}" for column in range(matrix.shape[1])]


def _is_missing(item: Any) -> bool:
    return item is None or item is np.nan


def _up_to_a_document(items: Iterator[Any]) -> list[Any]:
    start = []
    for item in items:
        start.append(item)
        if not _is_missing(item):
            break
    return start


def _holds_lists(given: Any) -> bool:
    column = isinstance(given, list | tuple) or len(getattr(given, "shape", ())) == 1
    first = next(filterfalse(_is_missing, given), None) if column else None
    return isinstance(first, list | tuple | np.ndarray)


def _from_tokens(given: Iterable[Any]) -> Documents:
    single, spaced = True, False

    def parts() -> Iterator[pa.Array]:
        nonlocal single, spaced
        for rows in batches(map(_tokens, given), lambda row: _TOKEN * len(row)):
            words = _words([token for row in rows for token in row], "token")
            lengths = np.array([len(row) for row in rows])
            single = single and bool((lengths == 1).all())
            spaced = spaced or (single and any(" " in row[0] for row in rows))
            yield _joined(words, lengths)

    texts = mapped.column(parts(), pa.large_string())
    if len(texts) > 1 and single and spaced:
        raise InputError("Each document is a list of one text. Pass one string a document.")
    return Documents(texts, {}, tokenized=True)


def _tokens(row: Any) -> Any:
    if _is_missing(row):
        return []
    if isinstance(row, str) or not hasattr(row, "__len__"):
        raise InputError("Some documents are lists of tokens and some are not. Give one kind.")
    return row


def _from_counts(given: Any, vocabulary: Any) -> Documents:
    if vocabulary is None or not is_matrix(given):
        raise InputError(
            "A matrix of counts and its words need each other: pass "
            "vocabulary=vectorizer.get_feature_names_out() beside a matrix, and not beside texts."
        )
    if hasattr(vocabulary, "items") and not hasattr(vocabulary, "index"):
        pairs = dict(vocabulary.items())  # scikit-learn's word to column, or gensim's reverse
        if all(isinstance(key, str) for key in pairs):
            pairs = {column: word for word, column in pairs.items()}
        vocabulary = [pairs.get(column) for column in range(len(pairs))]
    counts, words = sparse.csr_array(given), _words(list(vocabulary), "word of the vocabulary")
    if counts.shape[1] != len(words):
        raise InputError(
            f"The matrix has {counts.shape[1]:,} columns, but the vocabulary has {len(words):,} "
            "words. It needs one row a document and one column a word."
        )
    if not (np.isfinite(counts.data) & (counts.data >= 0) & (counts.data % 1 == 0)).all():
        raise InputError("The matrix must hold whole counts, as CountVectorizer gives; not tf-idf.")
    spans = ragged.blocks(counts.indptr, _BLOCK_COUNTS)
    blocks = (counts[start:stop].astype(np.int64).sorted_indices() for start, stop in spans)
    parts = (_joined(words.take(np.repeat(b.indices, b.data)), b.sum(axis=1)) for b in blocks)
    texts = mapped.column(parts, pa.large_string())
    return Documents(texts, {}, tokenized=True, vocabulary=words.to_pylist())


def _words(items: list[Any], what: str) -> pa.Array:
    """An n-gram's spaces become underscores, as in the phrases that cleaning joins."""
    if wrong := [item for item in items if not isinstance(item, str)]:
        raise InputError(f"Every {what} must be a string, not {wrong[0]!r}.")
    try:
        words = pc.utf8_trim_whitespace(pa.array(items, pa.large_string()))
    except UnicodeError as error:
        raise InputError(f"Every {what} must be valid text ({error}).") from error
    return pc.replace_substring_regex(words, f"{SPACE}+", "_")


def _joined(words: pa.Array, lengths: np.ndarray) -> pa.Array:
    lists = pa.LargeListArray.from_arrays(ragged.offsets_of(lengths), words)
    return pc.binary_join(lists, pa.scalar(" ", pa.large_string()))
