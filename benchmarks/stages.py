"""The stages around training: counting words, recovery and NPMI."""

from __future__ import annotations

from functools import partial

import numpy as np
import pyarrow as pa
import torch

from benchmarks.corpora import Corpora, word_lists
from benchmarks.measure import best_seconds, isolated, timed
from benchmarks.table import Table
from topicpiece import npmi
from topicpiece.kernels.clusters import k_means, tf_idf
from topicpiece.kernels.sparse import SparseRows
from topicpiece.recovery.ranking import top_words
from topicpiece.recovery.recoverer import Recoverer
from topicpiece.settings import RECOVERIES, CleaningSettings, RecoverySettings, TokenizerSettings
from topicpiece.text import vocabulary
from topicpiece.text.cleaning import Cleaner
from topicpiece.text.corpus import Corpus
from topicpiece.text.vocabulary import Vocabulary


def counting(corpora: Corpora, device: torch.device) -> None:
    """Raw text to counts, with no cache. We also lemmatise and cut words into pieces."""
    table = Table("Raw UN text to counts", "side", "seconds", "ratio", "peak GB")
    turns = [[isolated(partial(f, corpora)) for f in (_vectorizer, _our_counts)] for _ in range(2)]
    (theirs, their_peak), (ours, our_peak) = map(min, zip(*turns, strict=True))
    table.row("CountVectorizer", f"{theirs:.1f}", "", f"{their_peak:.1f}")
    table.row("topicpiece", f"{ours:.1f}", f"{theirs / ours:.1f}x", f"{our_peak:.1f}")


def coherence(corpora: Corpora, device: torch.device) -> None:
    """Each side starts from its own form of the corpus, made outside the timing."""
    corpus = corpora.un_sample(5)
    topics = _clustered_topics(corpus)
    table = Table(
        f"NPMI of 100 topics on {len(corpus.ids):,} words",
        *("side", "seconds", "our ratio", "peak GB", "largest difference from ours"),
    )
    (ours, exact), peak = isolated(partial(_our_npmi, corpus, topics, device))
    table.row("topicpiece", f"{ours:.3f}", "", f"{peak:.1f}", "")
    for name, side in (("tomotopy", _tomotopy_npmi), ("gensim", _gensim_npmi)):
        if not corpora.is_bundle:  # the peers have no use for a card
            (seconds, scores), peak = isolated(partial(side, corpus, topics))
            gap = np.abs(np.subtract(scores, exact)).max()
            table.row(name, f"{seconds:.1f}", f"{seconds / ours:.0f}x", f"{peak:.1f}", f"{gap:.3f}")


def recovery(corpora: Corpora, device: torch.device) -> None:
    """Random topics, since the time does not depend on them; every UN word, to have 35,000."""
    corpus = corpora.un
    if not corpora.is_bundle:
        texts = corpora.read("un_paragraphs").texts
        corpus = Cleaner.from_settings(CleaningSettings(rules=1)).clean(texts)
    words = Vocabulary.build(corpus, 1, TokenizerSettings(corpora.llama))
    corpus = corpus.restrict(words.words)
    topic_token = torch.randn(200, len(words.piece_ids), device=device).softmax(1)
    theta = torch.randn(len(corpus), 200).softmax(1).numpy()
    table = Table(
        f"Recovery, K = 200, {len(words.words):,} words", "method", "shortlist", "seconds"
    )

    def recover(settings: RecoverySettings) -> list[list[str]]:
        return Recoverer(topic_token.detach, words, corpus, theta, device).words(settings)

    for method in RECOVERIES:
        for shortlist in (0,) if method == "attribution" else (100, 0):
            settings = RecoverySettings(method, shortlist)
            work = partial(recover, settings)
            table.row(method, shortlist or "none", f"{best_seconds([work], 2)[0]:.2f}")


def _vectorizer(corpora: Corpora) -> float:
    from sklearn.feature_extraction.text import CountVectorizer

    texts = corpora.read("un_paragraphs").texts.to_pylist()
    return timed(lambda: CountVectorizer(stop_words="english", min_df=10).fit_transform(texts))[0]


def _our_counts(corpora: Corpora) -> float:
    def count(texts: pa.ChunkedArray) -> None:
        corpus = Cleaner.from_settings(CleaningSettings()).clean(texts)
        least = vocabulary.min_word_count(corpus, CleaningSettings())
        words = Vocabulary.build(corpus, least, TokenizerSettings("bpe"))
        corpus.restrict(words.words).counts(words.word_token)

    return timed(partial(count, corpora.read("un_paragraphs").texts))[0]


def _clustered_topics(corpus: Corpus) -> list[list[str]]:
    """Real topics, frequent words and all, without the wait for a model."""
    documents, _ = tf_idf(SparseRows.from_scipy(corpus.counts()))
    centres = documents.transposed.times(k_means(documents, 100))
    return top_words(centres.T, corpus.words, corpus.counts().T, count=10)


def _our_npmi(corpus: Corpus, topics: list[list[str]], device: torch.device) -> tuple:
    runs = [timed(lambda: npmi(topics, corpus, device=device).npmi) for _ in range(3)]
    return min(runs)


def _tomotopy_npmi(corpus: Corpus, topics: list[list[str]]) -> tuple:
    import tomotopy

    documents = tomotopy.utils.Corpus()
    for words in word_lists(corpus).to_pylist():
        documents.add_doc(words)

    def score() -> list[float]:
        targets = {word for topic in topics for word in topic}
        measure = tomotopy.coherence.Coherence(documents, "c_npmi", 10, targets)
        return [measure.get_score(words=topic) for topic in topics]

    return timed(score)


def _gensim_npmi(corpus: Corpus, topics: list[list[str]]) -> tuple:
    from gensim.corpora import Dictionary
    from gensim.models import CoherenceModel

    torch.multiprocessing.set_start_method("fork", force=True)
    texts = word_lists(corpus).to_pylist()
    options = {"coherence": "c_npmi", "window_size": 10, "processes": torch.get_num_threads()}
    model = CoherenceModel(topics=topics, texts=texts, dictionary=Dictionary(texts), **options)
    return timed(model.get_coherence_per_topic)
