"""The real corpora that the benchmarks read."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topicpiece.inputs.documents import Documents
from topicpiece.inputs.reading import read_documents
from topicpiece.settings import CleaningSettings, DataSettings
from topicpiece.text import cache
from topicpiece.text.cleaning import Cleaner
from topicpiece.text.corpus import Corpus

PREPARED = "un.npz"  # in the GPU bundle, in place of the raw text
PAPERS_CLEANING = CleaningSettings(rules=1, split_compounds=True, phrases=False)  # conf/paper.yaml


@dataclass
class Corpora:
    folder: Path

    @property
    def llama(self) -> str:
        path = self.folder / "llama_tokenizer.model"
        return str(path) if path.exists() else "llama"

    @property
    def is_bundle(self) -> bool:
        return (self.folder / PREPARED).exists()

    def read(self, name: str) -> Documents:
        return read_documents([self.folder / f"{name}.parquet"], DataSettings())

    @cached_property
    def un(self) -> Corpus:
        """The UN paragraphs, cleaned as in the paper: words seen 10 times, texts of 10 of them."""
        corpus = self.frequent_un(CleaningSettings(rules=1))
        return select(corpus, corpus.lengths >= 10)

    def frequent_un(self, settings: CleaningSettings) -> Corpus:
        """Every paragraph, over the words seen 10 times. A bundle's are cleaned already."""
        if self.is_bundle:
            with np.load(self.folder / PREPARED) as stored:
                ids = stored["ids"].astype(np.int32)
                return Corpus(stored["words"].tolist(), ids, stored["offsets"])
        texts = self.read("un_paragraphs").texts
        cleaner = Cleaner.from_settings(settings)
        corpus = cache.cleaned(texts, cache.fingerprint(texts), cleaner)
        frequent = np.flatnonzero(corpus.frequencies() >= 10)
        return corpus.restrict([corpus.words[number] for number in frequent])

    def un_sample(self, every: int, first: int = 0) -> Corpus:
        """Every third document is UN-100K."""
        return select(self.un, np.arange(len(self.un)) % every == first)


def select(corpus: Corpus, kept: np.ndarray) -> Corpus:
    return corpus.take(np.flatnonzero(kept))


def word_lists(corpus: Corpus) -> pa.LargeListArray:
    words = pa.array(corpus.words, pa.large_string()).take(corpus.ids)
    return pa.LargeListArray.from_arrays(corpus.offsets, words)


def as_documents(corpus: Corpus) -> Documents:
    """Texts that give the same corpus back when read as pretokenized."""
    space = pa.scalar(" ", pa.large_string())
    return Documents.from_texts(pc.binary_join(word_lists(corpus), space))
