"""The scikit-learn face."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from topicpiece import console
from topicpiece.corpus.documents import Documents
from topicpiece.corpus.metadata import from_python
from topicpiece.devices import choose_device
from topicpiece.pipeline.fit import fit
from topicpiece.run.results import split_document_table, topic_columns
from topicpiece.run.run import Run
from topicpiece.run.writer import claim
from topicpiece.settings import (
    CleaningSettings,
    DataSettings,
    KnowledgeSettings,
    ModelSettings,
    RecoverySettings,
    Settings,
    TokenizerSettings,
    TrainerSettings,
)

# Each parameter's setting.
_KEYS = {
    "n_topics": "model.topics",
    "model": "model.name",
    "tokenizer": "tokenizer.name",
    "recovery": "recovery.method",
    "knowledge": "knowledge.source",
    "seed": "seed",
} | {
    name: f"{group}.{name}"
    for group, names in {
        "data": "keep_text",
        "cleaning": "language pretokenized lemmatize phrases extra_stop_words min_word_length "
        "min_word_count min_document_words split_compounds spacy_model",
        "tokenizer": "pieces",
        "model": "hidden_units layers dropout embedding_model alpha eta term_weight zeta xi "
        "source_prior levels",
        "trainer": "start epochs patience batch_size learning_rate validation_share precision "
        "workers prior_interval device",
        "recovery": "shortlist prune",
        "knowledge": "articles candidates min_confidence",
    }.items()
    for name in names.split()
}


class TopicModel(TransformerMixin, BaseEstimator):
    """Topics from texts. The parameters are the command line's options; see docs/settings.md.

    Attributes:
        topics_: up to 25 words for each topic, best first.
        labels_: each topic's name, or None.
        components_: p(token | topic), shape (topics, tokens).
        tokens_: the piece or word that each column of `components_` stands for.
        metrics_: NPMI, Topic Uniqueness and the rest of `metrics.json`.
    """

    def __init__(
        self,
        n_topics: int = ModelSettings.topics,
        *,
        model: str = ModelSettings.name,
        tokenizer: str | Path = TokenizerSettings.name,
        recovery: str = RecoverySettings.method,
        knowledge: str | Path | None = KnowledgeSettings.source,
        language: str = CleaningSettings.language,
        pretokenized: bool = CleaningSettings.pretokenized,
        lemmatize: bool = CleaningSettings.lemmatize,
        extra_stop_words: Sequence[str] = (),
        phrases: bool = CleaningSettings.phrases,
        min_word_length: int | None = CleaningSettings.min_word_length,
        min_word_count: int | None = CleaningSettings.min_word_count,
        min_document_words: int | None = CleaningSettings.min_document_words,
        split_compounds: bool = CleaningSettings.split_compounds,
        spacy_model: str | Path | None = CleaningSettings.spacy_model,
        pieces: int | None = TokenizerSettings.pieces,
        hidden_units: int = ModelSettings.hidden_units,
        layers: int = ModelSettings.layers,
        dropout: float = ModelSettings.dropout,
        embedding_model: str | Path = ModelSettings.embedding_model,
        alpha: float = ModelSettings.alpha,
        eta: float | None = ModelSettings.eta,
        term_weight: str = ModelSettings.term_weight,
        zeta: float = ModelSettings.zeta,
        xi: float = ModelSettings.xi,
        source_prior: str = ModelSettings.source_prior,
        levels: int = ModelSettings.levels,
        articles: int = KnowledgeSettings.articles,
        candidates: int = KnowledgeSettings.candidates,
        min_confidence: float = KnowledgeSettings.min_confidence,
        start: str = TrainerSettings.start,
        epochs: int | None = TrainerSettings.epochs,
        patience: int = TrainerSettings.patience,
        batch_size: int | None = TrainerSettings.batch_size,
        learning_rate: float | None = TrainerSettings.learning_rate,
        validation_share: float = TrainerSettings.validation_share,
        precision: str = TrainerSettings.precision,
        workers: int | None = TrainerSettings.workers,
        prior_interval: int | None = TrainerSettings.prior_interval,
        shortlist: int = RecoverySettings.shortlist,
        prune: str = RecoverySettings.prune,
        keep_text: bool = DataSettings.keep_text,
        device: str = TrainerSettings.device,
        seed: int = Settings.seed,
        verbose: bool = False,
    ) -> None:
        given = locals()
        for name in _KEYS:
            setattr(self, name, given[name])
        self.device = device
        self.verbose = verbose

    def fit(
        self, X: Iterable[str], y: Any = None, *, embeddings: Any = None, metadata: Any = None
    ) -> Self:
        """Train on a list or a column of texts.

        `embeddings` (an array) and DMR's `metadata` (a table or one column) have one row a text.
        """
        documents = _documents(X, metadata)
        values = {key: getattr(self, name) for name, key in _KEYS.items()}
        values["model.metadata"] = list(documents.columns)
        settings = Settings.from_keys(
            {key: str(value) if isinstance(value, Path) else value for key, value in values.items()}
        )
        with console.progress(self.verbose):
            return self._hold(fit(documents, settings, embeddings))

    def transform(
        self, X: Iterable[str], *, embeddings: Any = None, metadata: Any = None
    ) -> np.ndarray:
        """Topic shares, shape (texts, topics). A text with no usable word gets a row of NaN."""
        check_is_fitted(self)
        documents = _documents(X, metadata)
        with console.progress(self.verbose):
            return self._run.model.transform(documents, embeddings, choose_device(self.device))

    def fit_transform(
        self, X: Iterable[str], y: Any = None, *, embeddings: Any = None, metadata: Any = None
    ) -> np.ndarray:
        """The same values as `fit` and then `transform`."""
        documents = self.fit(X, embeddings=embeddings, metadata=metadata)._run.documents
        return split_document_table(documents, len(self.topics_))[1]

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        return np.array(topic_columns(len(self.topics_)), dtype=object)

    def save(self, path: str | Path, *, overwrite: bool = False) -> None:
        """Write a run folder, which the command line reads too."""
        check_is_fitted(self)
        with claim(Path(path), overwrite=overwrite) as writer:
            writer.begin(self._run.model, self._run.data)
            writer.finish(self._run)

    @classmethod
    def load(cls, path: str | Path, *, device: str = TrainerSettings.device) -> Self:
        """Open a run folder, however and on whatever device it was made."""
        run = Run.load(Path(path))
        settings = run.model.record.settings.to_keys()
        values = {name: settings[key] for name, key in _KEYS.items()}
        values.update(device=device, extra_stop_words=tuple(values["extra_stop_words"]))
        return cls(**values)._hold(run)

    def _hold(self, run: Run) -> Self:
        self._run = run
        self.topics_: list[list[str]] = [list(topic["words"]) for topic in run.results.topics]
        self.labels_: list[str | None] = [topic["label"] for topic in run.results.topics]
        self.components_: np.ndarray = run.model.network.topic_token().numpy()
        self.tokens_: list[str] = run.model.vocabulary.tokens
        self.metrics_: dict[str, Any] = run.results.metrics
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        return tags


def _documents(texts: Iterable[str], metadata: Any) -> Documents:
    documents = Documents.from_texts(texts)
    return replace(documents, columns=from_python(metadata, len(documents)))
