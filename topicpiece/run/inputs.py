"""Documents as a model reads them."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from topicpiece.run import layout
from topicpiece.run.record import Record
from topicpiece.support import mapped
from topicpiece.support.errors import InputError
from topicpiece.support.files import reading
from topicpiece.support.spelling import spelled
from topicpiece.text import concealing
from topicpiece.text.corpus import Corpus


@dataclass(frozen=True)
class Inputs:
    """Every document, rare words and short documents included."""

    corpus: Corpus
    embeddings: np.ndarray | None = None
    metadata: np.ndarray | None = None  # see `Covariates.encode`
    sequences: Corpus | None = None  # see `text.sequences.numbered`
    unordered: bool = False  # whether the run has hidden the order that the words came in
    lacks: str = ""  # what the model reads and the run does not keep, in words
    shares: np.ndarray | None = (
        None  # the model's, once the run is edited or cannot infer them again
    )
    vectors: np.ndarray | None = None  # see `text.meaning`. A run without texts keeps none

    @cached_property
    def dense(self) -> np.ndarray | None:
        """What a network gets as embeddings: any static vectors, and then any others."""
        first, second = self.vectors, self.embeddings
        if first is None or second is None:
            return second if first is None else first
        width = first.shape[1] + second.shape[1]
        blocks = (np.hstack([first[r], second[r]]) for r in mapped.blocks(len(first), 4 * width))
        return mapped.joined(blocks, np.float32, (width,))

    def concealed(self, kept: Collection[str], counted: bool) -> Inputs:
        """With only these words, in no order. Embeddings go too: they can be turned into text."""
        corpus = concealing.concealed(self.corpus, kept, counted)
        lacks = self.lacks or _lacking(self.embeddings is not None, self.sequences is not None)
        return Inputs(corpus, None, self.metadata, None, not counted, lacks, self.shares)

    def require_whole(self) -> None:
        if self.lacks:
            raise InputError(
                f"This needs the {self.lacks} of the run's texts, which neither a pickle nor a run "
                f"with {spelled('data.keep_text', False)} keeps. Use a run that keeps its texts."
            )

    def between(self, start: int, stop: int) -> Inputs:
        if (start, stop) == (0, len(self.corpus)):
            return self
        return self._part(lambda corpus: corpus.between(start, stop), lambda a: a[start:stop])

    def take(self, rows: np.ndarray) -> Inputs:
        return self._part(lambda corpus: corpus.take(rows), lambda a: mapped.take(a, rows))

    def _part(
        self, of_corpus: Callable[[Corpus], Corpus], of_array: Callable[[np.ndarray], np.ndarray]
    ) -> Inputs:
        arrays = self.embeddings, self.metadata, self.vectors
        embeddings, metadata, vectors = (None if a is None else of_array(a) for a in arrays)
        sequences = None if self.sequences is None else of_corpus(self.sequences)
        return Inputs(of_corpus(self.corpus), embeddings, metadata, sequences, vectors=vectors)

    def save(self, folder: Path) -> None:
        self.corpus.save(folder / layout.CORPUS)
        if self.embeddings is not None:
            mapped.save({"embeddings": self.embeddings}, folder / layout.EMBEDDINGS)
        if self.vectors is not None:
            mapped.save({"vectors": self.vectors}, folder / layout.VECTORS)
        if self.metadata is not None:
            mapped.save({"metadata": self.metadata}, folder / layout.METADATA)
        if self.sequences is not None:
            self.sequences.save(folder / layout.SEQUENCES)

    @classmethod
    def load(cls, folder: Path, record: Record) -> Inputs:
        embeddings = metadata = sequences = vectors = None
        with reading(folder / layout.CORPUS) as path:
            corpus = Corpus.load(path)
        shares = _stored(folder / layout.SHARES, "shares")
        if record.data.concealed:
            return cls._load_concealed(corpus, shares, folder, record)
        if record.data.embedding_size:
            with reading(folder / layout.EMBEDDINGS) as path:
                embeddings = mapped.load(path)["embeddings"]
        if record.data.meaning:
            with reading(folder / layout.VECTORS) as path:
                vectors = mapped.load(path)["vectors"]
        if record.data.metadata:
            with reading(folder / layout.METADATA) as path:
                metadata = mapped.load(path)["metadata"]
        if record.data.stop_words:
            with reading(folder / layout.SEQUENCES) as path:
                sequences = Corpus.load(path)
        return cls(corpus, embeddings, metadata, sequences, shares=shares, vectors=vectors)

    @classmethod
    def _load_concealed(
        cls, corpus: Corpus, shares: np.ndarray | None, folder: Path, record: Record
    ) -> Inputs:
        data, metadata = record.data, _stored(folder / layout.METADATA, "metadata")
        lacks = _lacking(bool(data.embedding_size), bool(data.stop_words))
        if data.metadata and metadata is None:
            lacks = "columns"
        return cls(corpus, None, metadata, None, data.has_order, lacks, shares)


def _stored(path: Path, name: str) -> np.ndarray | None:
    if not path.exists():
        return None
    with reading(path):
        return mapped.load(path)[name]


def _lacking(embeddings: bool, sequences: bool) -> str:
    return "embeddings" if embeddings else "word order" if sequences else ""
