"""Our models and their peers, each as a function from a corpus and a seed to its answers.

All get the same cleaned words and the same embeddings, and K is the number of classes. Every side
ranks a topic's words by its own weights for them, so the admixture goes without attribution.
"""

from __future__ import annotations

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from benchmarks import labelled
from benchmarks.corpora import Corpora, word_lists
from benchmarks.labelled import Labelled
from benchmarks.names import LEADS
from topicpiece import TopicModel
from topicpiece.models.registry import model_spec
from topicpiece.settings import ENCODER, CleaningSettings
from topicpiece.text.corpus import Corpus
from topicpiece.text.vocabulary import min_word_count
from topicpiece.topics.text_scores import own_shares


@dataclass
class Answer:
    shares: np.ndarray
    topics: list[list[str]]
    encoders: np.ndarray | None = None  # a neural model's own shares, from which those were fitted

    def __post_init__(self) -> None:
        """A document that got no topic counts as an even mixture."""
        shares = np.nan_to_num(self.shares) + 1e-12
        self.shares = shares / shares.sum(1, keepdims=True)

    def nmi(self, corpus: Labelled) -> float:
        own = self.shares if self.encoders is None else np.nan_to_num(self.encoders)
        return labelled.nmi(own, corpus.classes)


Contender = Callable[[Labelled, int], Answer]


def ours(
    name: str, corpora: Corpora, device: torch.device, embedded: bool = False, **options: Any
) -> Contender:
    network, options = (
        model_spec(name).network,
        {"tokenizer": "word", "recovery": "hmean"} | options,
    )

    def answer(corpus: Labelled, seed: int) -> Answer:
        model = TopicModel(model=name, seed=seed, device=device.type, refits=0, **options)
        model.set_params(**corpus.options)
        beside: dict[str, Any] = {}
        if not network.finds_topics:
            model.set_params(n_topics=corpus.topics)
        if network.reads_knowledge:
            model.set_params(knowledge=corpora.folder / LEADS)
        if network.reads_embeddings or embedded:
            beside["embeddings"] = corpus.embeddings
        if network.reads_metadata:  # something true of a text that does not give its class away
            beside["metadata"] = corpus.words.lengths > np.median(corpus.words.lengths)
        with warnings.catch_warnings(action="ignore"):
            shares, run = model.fit_transform(corpus.texts, **beside), model._run
        return Answer(shares, model.topics_, own_shares(run.model, run.data, run.recoverer))

    return answer


def nmf(corpus: Labelled, seed: int) -> Answer:
    from sklearn.decomposition import NMF
    from sklearn.feature_extraction.text import TfidfTransformer

    words, model = frequent(corpus), NMF(corpus.topics, random_state=seed, max_iter=400)
    weights = model.fit_transform(TfidfTransformer(sublinear_tf=True).fit_transform(words.counts()))
    return Answer(weights * model.components_.sum(1), _first(model.components_, words.words))


def tomotopy_lda(corpus: Labelled, seed: int) -> Answer:
    import tomotopy

    words, model = frequent(corpus), tomotopy.LDAModel(k=corpus.topics, seed=seed)
    for document in filter(None, word_lists(words).to_pylist()):
        model.add_doc(document)
    with warnings.catch_warnings(action="ignore"):
        model.train(1000, workers=torch.get_num_threads())
    shares = np.zeros((len(words), corpus.topics))
    shares[words.lengths > 0] = [document.get_topic_dist() for document in model.docs]
    return Answer(shares, [[w for w, _ in model.get_topic_words(k)] for k in range(model.k)])


def bertopic(corpus: Labelled, seed: int, k_means: bool = False) -> Answer:
    """Its default clusters are reduced to K topics, and their outliers reassigned."""
    from bertopic import BERTopic
    from sklearn.cluster import KMeans
    from umap import UMAP

    model = BERTopic(
        umap_model=UMAP(15, 5, metric="cosine", min_dist=0, random_state=seed),
        hdbscan_model=KMeans(corpus.topics, n_init=5, random_state=seed) if k_means else None,
        nr_topics=None if k_means else corpus.topics + 1,  # with the outliers' topic
        vectorizer_model=_at_spaces(),
        language="multilingual",  # or it would strip the joined phrases' underscores
    )
    texts, vectors = _joined(corpus), corpus.embeddings
    topics, _ = model.fit_transform(texts, vectors)
    if -1 in topics:
        topics = model.reduce_outliers(texts, topics, strategy="embeddings", embeddings=vectors)
    found = range(max(topics) + 1)
    return Answer(np.eye(len(found))[topics], [[w for w, _ in model.get_topic(k)] for k in found])


def turftopic(corpus: Labelled, seed: int) -> Answer:
    """Its SensTopic, which factorises the embeddings."""
    from turftopic import SensTopic

    model = SensTopic(corpus.topics, ENCODER, _at_spaces(), random_state=seed)
    shares = model.fit_transform(_joined(corpus), embeddings=corpus.embeddings)
    return Answer(np.asarray(shares), _first(model.components_, list(model.get_vocab())))


def frequent(corpus: Labelled) -> Corpus:
    """Over the words that our models keep."""
    words = corpus.words
    kept = words.frequencies() >= min_word_count(words, CleaningSettings())
    return words.restrict([word for word, keep in zip(words.words, kept, strict=True) if keep])


def _joined(corpus: Labelled) -> list[str]:
    return [" ".join(document) for document in word_lists(frequent(corpus)).to_pylist()]


def _at_spaces() -> Any:
    from sklearn.feature_extraction.text import CountVectorizer

    return CountVectorizer(token_pattern=r"\S+")


def _first(weights: np.ndarray, words: list[str]) -> list[list[str]]:
    return [[words[number] for number in row] for row in np.argsort(-weights, axis=1)[:, :10]]
