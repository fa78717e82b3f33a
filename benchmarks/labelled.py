"""Corpora whose classes are known, and how far a model's answers on them can be trusted."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from statistics import fmean
from typing import Any

import numpy as np
import pyarrow as pa
from sklearn.metrics import normalized_mutual_info_score
from sklearn.preprocessing import normalize

from benchmarks.corpora import Corpora
from topicpiece.evaluation import matching
from topicpiece.settings import ENCODER, CleaningSettings
from topicpiece.text import embeddings
from topicpiece.text.cleaning import Cleaner
from topicpiece.text.corpus import Corpus


@dataclass
class Labelled:
    name: str
    texts: list[str]
    classes: np.ndarray  # numbered from 0
    options: dict[str, Any] = field(default_factory=dict)  # of the cleaning

    @classmethod
    def of(cls, name: str, texts: Sequence[str], labels: Sequence[str], **options: Any) -> Labelled:
        return cls(name, list(texts), np.unique(labels, return_inverse=True)[1], options)

    @property
    def topics(self) -> int:
        return len(set(self.classes))

    @property
    def column(self) -> pa.ChunkedArray:
        return pa.chunked_array([self.texts], pa.large_string())

    @cached_property
    def words(self) -> Corpus:
        """As the product cleans them, which the peers are given too."""
        cleaner = Cleaner.from_settings(CleaningSettings(**self.options), self.column)
        return cleaner.clean(self.column)

    @cached_property
    def embeddings(self) -> np.ndarray:
        return self.embed()

    def embed(self) -> np.ndarray:
        return embeddings.embed(self.column, ENCODER, "cpu")

    def sample(self, name: str, documents: int) -> Labelled:
        rows = np.random.default_rng(0).permutation(len(self.texts))[:documents]
        sample = Labelled.of(
            name, [self.texts[r] for r in rows], self.classes[rows], **self.options
        )
        sample.embed = lambda: self.embeddings[rows]
        return sample

    def beginnings(self, name: str, words: int) -> Labelled:
        texts = [" ".join(text.split()[:words]) for text in self.texts]
        return Labelled(name, texts, self.classes, self.options)

    @cached_property
    def mixed(self) -> tuple[Labelled, np.ndarray]:
        """Half as they are, then the rest in pairs of two classes; and each pair's true shares."""
        order = np.random.default_rng(0).permutation(len(self.texts))
        alone, rest = np.split(order, [len(order) // 2])
        pairs, waiting = [], []
        for row in rest[self.words.lengths[rest] > 0]:
            if waiting and self.classes[waiting[-1]] != self.classes[row]:
                pairs.append((waiting.pop(), row))
            else:
                waiting.append(row)
        parts = self.words.lengths[pairs] / self.words.lengths[pairs].sum(1, keepdims=True)
        truth = np.zeros((len(pairs), self.topics))
        np.put_along_axis(truth, self.classes[pairs], parts, 1)
        texts = [self.texts[row] for row in alone]
        texts += [f"{self.texts[one]}\n{self.texts[other]}" for one, other in pairs]
        mixed = Labelled(f"{self.name}, mixed", texts, self.classes[alone], self.options)

        def embed() -> np.ndarray:
            """A pair's is the mean of its parts' by length, as any long text's is."""
            joined = normalize(np.einsum("pi,pij->pj", parts, self.embeddings[pairs]))
            return np.concatenate([self.embeddings[alone], joined], dtype=np.float32)

        mixed.embed = embed
        return mixed, truth


def bbc(corpora: Corpora) -> Labelled:
    return _read(corpora, "BBC", "bbc_news", "label")


def wiki(corpora: Corpora) -> Labelled:
    return _read(corpora, "Wiki-25", "wikipedia_bodies", "title")


def reuters(corpora: Corpora, skipped: int = 0, classes: int = 8) -> Labelled:
    """The documents that have one label, of the largest classes after the first `skipped`."""
    documents = corpora.read("reuters")
    rows = zip(documents.texts.to_pylist(), documents.columns["labels"].to_pylist(), strict=True)
    single = [(text, labels[0]) for text, labels in rows if len(labels) == 1]
    largest = dict(Counter(label for _, label in single).most_common()[skipped:][:classes])
    kept = [row for row in single if row[1] in largest]
    return Labelled.of(f"Reuters-{classes}", *zip(*kept, strict=True))


def banking(corpora: Corpora, split: str = "test") -> Labelled:
    whole = _read(corpora, "Banking", "banking77", "label")
    rows = np.flatnonzero(corpora.read("banking77").columns["split"].to_numpy() == split)
    return Labelled(whole.name, [whole.texts[row] for row in rows], whole.classes[rows])


def titles(corpora: Corpora) -> Labelled:
    return _read(corpora, "Titles", "stackoverflow", "label")


def bills(corpora: Corpora) -> Labelled:
    return _read(corpora, "Bills", "bills", "label")


def french(corpora: Corpora, name: str, **options: Any) -> Labelled:
    whole = _read(corpora, name, "wikipedia_fr", "label", language="fr", **options)
    return whole.sample(name, 3000)


def _read(corpora: Corpora, name: str, file: str, column: str, **more: Any) -> Labelled:
    documents = corpora.read(file)
    labels = documents.columns[column].to_pylist()
    return Labelled.of(name, documents.texts.to_pylist(), labels, **more)


def nmi(shares: np.ndarray, classes: np.ndarray) -> float:
    """Between each document's main topic and its class."""
    return normalized_mutual_info_score(classes, shares.argmax(1))


def by_class(shares: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Shares summed by the class that holds most of each topic, among the first documents."""
    members = np.eye(classes.max() + 1)
    owners = (members[classes].T @ shares[: len(classes)]).argmax(0)
    return shares @ members[owners]


def contrast(shares: np.ndarray, classes: np.ndarray) -> float:
    """A class's mean share inside it less that outside, averaged by the classes' sizes."""
    summed = by_class(shares, classes)
    return sum(
        inside.mean() * (summed[inside, c].mean() - summed[~inside, c].mean())
        for c, inside in enumerate(classes == np.unique(classes)[:, None])
    )


def mixture_error(shares: np.ndarray, classes: np.ndarray, truth: np.ndarray) -> float:
    """The mean total variation from the truth, over the pairs of `Labelled.mixed`."""
    return float(np.abs(by_class(shares, classes)[len(classes) :] - truth).sum(1).mean() / 2)


def stability(runs: Sequence[Sequence[Sequence[str]]]) -> float:
    """The share of the first 10 words that two seeds have in common, matched one to one."""
    return fmean(matching.stability(a, [b]).mean() for a, b in combinations(runs, 2))
