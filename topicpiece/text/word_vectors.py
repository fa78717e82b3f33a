"""Vectors of words: from the corpus, a word2vec or GloVe file, or a model's input embeddings."""

from __future__ import annotations

import logging
import warnings
from collections.abc import Iterator, Sequence, Set
from itertools import chain
from pathlib import Path

import numpy as np
from scipy import sparse

from topicpiece.inputs.opening import Damaged, explained, open_bytes, suffix
from topicpiece.support.errors import InputError, TopicWarning
from topicpiece.support.files import expanded
from topicpiece.text.corpus import Corpus
from topicpiece.text.embeddings import loading_bars
from topicpiece.text.phrases import JOINER
from topicpiece.text.rules import MARK

log = logging.getLogger(__name__)

CORPUS = "corpus"  # the source that stands for the texts themselves
_SUFFIXES = (".txt", ".vec", ".bin", ".w2v", ".gz", ".zip")
_CHUNK = 1 << 20
_MOST_DOCUMENTS = 50_000  # that vectors are learned from


def token_vectors(
    source: str, corpus: Corpus, word_token: sparse.csr_array, width: int, stops: Sequence[str] = ()
) -> tuple[np.ndarray, np.ndarray]:
    """The numbers of the tokens, and then of the `stops`, that have a vector; and those vectors.

    They keep up to `width` main directions, so that a network's shape does not depend on the
    source, and have a mean square of 1. A piece has the mean of the words that it is in.
    """
    from sklearn.preprocessing import normalize  # slow to import

    words, every = corpus.words, [*corpus.words, *stops]
    found = _of_corpus(corpus, width) if source == CORPUS else vectors_of(source, every)
    having = np.array([word in found for word in every])
    known = int(having[: len(words)].sum())
    told = f"{source} has vectors for {known:,} of the {len(words):,} words"
    if known < 2:
        raise InputError(f"{told}. Check that they are word vectors of the texts' language.")
    if known < len(words) / 2:
        warnings.warn(f"{told}. The others start at random.", TopicWarning, stacklevel=2)
    elif source != CORPUS:
        log.info(told)

    word_row = sparse.block_diag([word_token, sparse.eye_array(len(stops))], "csr")
    row_word = word_row[having].T.tocsr()
    places = np.flatnonzero(np.diff(row_word.indptr))
    given = normalize(np.array([found[word] for word in every if word in found]))
    vectors = normalize(row_word[places], "l1") @ given
    vectors -= vectors.mean(0)
    vectors = vectors @ np.linalg.eigh(vectors.T @ vectors).eigenvectors[:, : -width - 1 : -1]
    return places, vectors / max(vectors.std(), 1e-12)


def _of_corpus(corpus: Corpus, width: int) -> dict[str, np.ndarray]:
    """The main factors of the positive mutual information of words and documents.

    Skip-gram factorises such a matrix too (Levy and Goldberg 2014). With a whole document as the
    context, it needs no order of the words.
    """
    from sklearn.utils.extmath import randomized_svd

    step = -(-len(corpus) // _MOST_DOCUMENTS)
    counts = corpus.take(np.arange(0, len(corpus), step)).counts().tocoo()
    lengths, frequencies = counts.sum(axis=1), counts.sum(axis=0)
    expected = lengths[counts.row] * frequencies[counts.col] / lengths.sum()
    counts.data = np.log(counts.data / expected).clip(min=0)
    rank = min(width, *counts.shape)
    _, sizes, factors = randomized_svd(counts.tocsr(), rank, n_iter=2, random_state=0)
    return {corpus.words[n]: factors[:, n] * sizes for n in np.flatnonzero(frequencies)}


def vectors_of(source: str, words: list[str]) -> dict[str, np.ndarray]:
    """For those of the corpus's words that the source has."""
    path, plain = expanded(source), {word: word.removesuffix(MARK) for word in words}
    if path.is_dir() or not (path.exists() or path.suffix.lower() in _SUFFIXES):
        found = _of_model(str(path) if path.is_dir() else source, list(plain.values()))
    else:
        wanted = {part for word in plain.values() for part in (word, *word.split(JOINER))}
        with explained(path):
            found = _of_file(path, wanted)
    vectors = {}
    for word, written in plain.items():
        parts = [written] if written in found else written.split(JOINER)
        if known := [found[part] for part in parts if part in found]:
            vectors[word] = np.mean(known, 0)
    return vectors


def _of_file(path: Path, wanted: Set[str]) -> dict[str, np.ndarray]:
    """A word takes its own entry, or else the first that differs from it only in case."""
    found: dict[str, np.ndarray] = {}
    binary = suffix(path) == ".bin"
    for entry, numbers in _binary_entries(path) if binary else _text_entries(path):
        word = entry.decode(errors="replace")  # word2vec cuts long words within a letter
        key = word if word in wanted else word.lower()
        if key in wanted and (key == word or key not in found):
            try:
                vector = (
                    np.frombuffer(numbers, "<f4") if binary else np.array(numbers.split(), "f4")
                )
            except ValueError as error:
                raise Damaged(f"{word!r} is not followed by numbers alone") from error
            if not np.isfinite(vector).all():
                raise Damaged(f"the vector of {word!r} is not finite")
            found[key] = vector
    return found


def _text_entries(path: Path) -> Iterator[tuple[bytes, bytes]]:
    """word2vec and fastText begin with a line of two sizes, and GloVe does not."""
    with open_bytes(path) as file:
        first = file.readline().removeprefix(b"\xef\xbb\xbf")
        fields = first.split()
        has_sizes = len(fields) == 2 and all(map(bytes.isdigit, fields))
        width = int(fields[1]) if has_sizes else len(fields) - 1
        for number, line in enumerate(chain([b"" if has_sizes else first], file), 1):
            if not (fields := line.split(None, 1)):
                continue
            size = len(fields[1].split()) if len(fields) > 1 else 0
            if size < max(width, 1):
                raise Damaged(f"line {number} is not a word and its {max(width, 1)} numbers")
            if size == width:  # GloVe has a few entries with spaces in them
                yield fields[0], fields[1]


def _binary_entries(path: Path) -> Iterator[tuple[bytes, bytes]]:
    with open_bytes(path) as file:
        sizes = file.readline(100).split()
        if len(sizes) != 2 or not all(map(bytes.isdigit, sizes)):
            raise Damaged("it does not begin with word2vec's two sizes")
        held, start, size = b"", 0, 4 * int(sizes[1])
        for _ in range(int(sizes[0])):
            while (space := held.find(b" ", start)) < 0 or space + size >= len(held):
                if not (more := file.read(_CHUNK)):
                    raise Damaged("it ends before its last word")
                held, start = held[start:] + more, 0
            yield held[start:space].lstrip(b"\n"), held[space + 1 : space + 1 + size]
            start = space + 1 + size


def _of_model(name: str, words: list[str]) -> dict[str, np.ndarray]:
    """The mean of each word's pieces, as it is cut in mid-sentence."""
    from transformers import AutoModel, AutoTokenizer

    try:
        with loading_bars():
            tokenizer = AutoTokenizer.from_pretrained(name)
            table = AutoModel.from_pretrained(name).get_input_embeddings().weight
    except Exception as error:  # the hub client raises from several unrelated families
        raise InputError(
            f"The word vectors {name!r} are no file, and could not be loaded as a model. Check "
            "the path, or the name and the network."
        ) from error
    rows, found = table.detach().float().numpy(), {}
    spaced = [f" {word.replace(JOINER, ' ')}" for word in words]
    for word, ids in zip(words, tokenizer(spaced, add_special_tokens=False).input_ids, strict=True):
        if known := [number for number in ids if number != tokenizer.unk_token_id]:
            found[word] = rows[known].mean(0)
    return found
