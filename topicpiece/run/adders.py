"""What gives an added topic its share of any text, whichever model gave the other shares."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path

import numpy as np
from safetensors.numpy import load
from scipy import sparse

from topicpiece.kernels import csr
from topicpiece.support import mapped

TAKEN = 0.5  # a text with this share has the added topic as its main one
SHARES = 0.0, TAKEN, 0.9  # at an adder's `steps`


@dataclass(frozen=True)
class Points:
    """Texts as points: their words by tf-idf, and any static vectors. Each part has length 1."""

    counts: sparse.csr_array  # of the vocabulary's words
    idf: np.ndarray
    vectors: np.ndarray | None
    centre: np.ndarray  # of the vectors

    def words(self, counts: sparse.csr_array) -> sparse.csr_array:
        """The words' part of the texts with these counts."""
        values = np.sqrt(counts.data) * self.idf[counts.indices]
        values /= np.repeat(self._lengths(counts), np.diff(counts.indptr))
        return sparse.csr_array((values, counts.indices, counts.indptr), counts.shape)

    def meanings(self, vectors: np.ndarray) -> np.ndarray:
        """The other part. A text without a vector keeps 0."""
        apart = (vectors - self.centre) * vectors.any(1, keepdims=True)
        return apart / np.linalg.norm(apart, axis=1, keepdims=True).clip(min=1e-9)

    def along(self, words: np.ndarray, meaning: np.ndarray) -> np.ndarray:
        """Each text's product with a direction that has these two parts."""
        weights = (words * self.idf).astype(np.float32)

        def blocks() -> Iterator[np.ndarray]:
            size = csr.row_bytes(self.counts) + 4 * len(meaning)
            for rows in mapped.blocks(self.counts.shape[0], size):
                block = csr.between(self.counts, rows.start, rows.stop)
                roots = np.sqrt(block.data), block.indices, block.indptr
                found = sparse.csr_array(roots, block.shape) @ weights / self._lengths(block)
                if self.vectors is not None and len(meaning):
                    found += self.meanings(self.vectors[rows]) @ meaning
                yield found

        return mapped.joined(blocks(), np.float32)

    def _lengths(self, counts: sparse.csr_array) -> np.ndarray:
        return np.sqrt(counts @ np.square(self.idf)).clip(min=1e-9)


@dataclass(frozen=True)
class Adder:
    """A text's share of the topic rises with how far it lies in the topic's direction."""

    idf: np.ndarray  # of the words that the vocabulary had when the topic was added
    centre: np.ndarray
    words: np.ndarray
    meaning: np.ndarray  # empty in a run without static vectors
    steps: np.ndarray  # the products at which the share is each of `SHARES`
    tokens: np.ndarray  # the topic's part of each token's occurrences
    # The run's own texts that have a share. Without their vectors it could not be found again.
    rows: np.ndarray
    shares: np.ndarray

    def of_texts(self, counts: sparse.csr_array, vectors: np.ndarray | None) -> Adder:
        """With the rows and shares of other texts."""
        points = Points(counts, self.idf, vectors, self.centre)
        rows, shares = shares_at(points.along(self.words, self.meaning), self.steps)
        return replace(self, rows=rows, shares=shares)

    def of_rows(self, rows: np.ndarray) -> np.ndarray:
        if not len(self.rows):
            return np.zeros(len(rows), np.float32)
        places = self.rows.searchsorted(rows).clip(max=len(self.rows) - 1)
        return self.shares[places] * (self.rows[places] == rows)

    def of_tokens(self, tokens: int, fraction: float) -> np.ndarray:
        """A token that an update has brought gets the topic's `fraction` of the whole."""
        return np.pad(self.tokens, (0, tokens - len(self.tokens)), constant_values=fraction)


def shares_at(products: np.ndarray, steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows that have a share, and those shares."""
    rows = np.flatnonzero(products > steps[0])
    return rows, np.interp(products[rows], steps, SHARES).astype(np.float32)


def save(adders: Mapping[int, Adder], path: Path) -> None:
    """Under the numbers of their topics."""
    arrays = {f"{n}.{name}": a for n, adder in adders.items() for name, a in vars(adder).items()}
    mapped.save(arrays, path)


def loaded(path: Path, numbers: list[int]) -> dict[int, Adder]:
    arrays = load(path.read_bytes())
    return {n: Adder(*(arrays[f"{n}.{item.name}"] for item in fields(Adder))) for n in numbers}
