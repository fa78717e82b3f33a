"""The scikit-learn face."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from topicpiece import console
from topicpiece.analyses.groups import groups_of
from topicpiece.analyses.prevalence import Prevalence, prevalence
from topicpiece.devices import choose_device
from topicpiece.inputs.documents import Documents
from topicpiece.inputs.metadata import Columns, from_python
from topicpiece.models import NETWORKS
from topicpiece.pipeline.curate import edited, named
from topicpiece.pipeline.fit import fit
from topicpiece.report.findings import Findings
from topicpiece.run.results import topic_columns
from topicpiece.run.run import Run
from topicpiece.run.writer import claim
from topicpiece.settings import (
    CONFIDENCE,
    CleaningSettings,
    DataSettings,
    KnowledgeSettings,
    ModelSettings,
    RecoverySettings,
    Settings,
    TokenizerSettings,
    TrainerSettings,
)

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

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
        self.device = device  # again, for the type checker
        self.verbose = verbose

    def fit(
        self, X: Iterable[str], y: Any = None, *, embeddings: Any = None, metadata: Any = None
    ) -> Self:
        """Train on a list or a column of texts.

        `embeddings` (an array) and `metadata` (a table or one column) have one row a text. DMR
        reads the metadata, and every model keeps it for `prevalence` and the report.
        """
        documents = _documents(X, metadata)
        values = {key: getattr(self, name) for name, key in _KEYS.items()}
        reads_metadata = self.model in NETWORKS and NETWORKS[self.model].reads_metadata
        values["model.metadata"] = list(documents.columns) if reads_metadata else []
        settings = Settings.from_keys(
            {key: str(value) if isinstance(value, Path) else value for key, value in values.items()}
        )
        with console.progress(self.verbose):
            return self._hold(fit(documents, settings, embeddings))

    def transform(
        self, X: Iterable[str], *, embeddings: Any = None, metadata: Any = None
    ) -> np.ndarray:
        """Topic shares, shape (texts, topics). A text with no usable word gets a row of NaN."""
        model, documents = self._fitted.model, _documents(X, metadata)
        with console.progress(self.verbose):
            return model.transform(documents, embeddings, choose_device(self.device))

    def fit_transform(
        self, X: Iterable[str], y: Any = None, *, embeddings: Any = None, metadata: Any = None
    ) -> np.ndarray:
        """The same values as `fit` and then `transform`."""
        run = self.fit(X, embeddings=embeddings, metadata=metadata)._run
        return run.recoverer.document_topic.copy()

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return np.array(topic_columns(self._fitted.results), dtype=object)

    def name_topics(self, knowledge: str | Path) -> Self:
        """Name the fitted topics from a knowledge source."""
        params = self.get_params()
        limits = params["articles"], params["candidates"], params["min_confidence"]
        with console.progress(self.verbose):
            return self._hold(named(self._fitted, KnowledgeSettings(str(knowledge), *limits)))

    def rename_topics(self, labels: Mapping[int, str]) -> Self:
        """Give topics your own labels, by their numbers. An empty label takes yours away."""
        return self._hold(edited(self._fitted, labels, []))

    def merge_topics(self, *topics: int) -> Self:
        """Make these one topic, under the lowest of their numbers. The others keep theirs."""
        return self._hold(edited(self._fitted, {}, [topics]))

    def topic_table(self) -> pd.DataFrame:
        """Each topic's number, label, share, NPMI and first words."""
        return Findings.of(self._fitted).topic_table().as_arrow().to_pandas()

    def document_table(self) -> pd.DataFrame:
        """The content of `documents.parquet`."""
        return self._fitted.documents.to_pandas()

    def prevalence(
        self, by: Any, *, topics: Sequence[int] | None = None, **options: Any
    ) -> pd.DataFrame:
        """Each topic's mean share in each group or period, with its confidence interval.

        `by`, and the option `cluster`, are each the name of one of the run's columns, or one value
        for each text that was fitted. The other options are `period`, `date_format` and
        `confidence`.
        """
        table = Findings.of(self._fitted, topics).prevalence_table(self._prevalence(by, **options))
        return table.as_arrow().to_pandas()

    def plot_prevalence(
        self, by: Any, *, topics: Sequence[int] | None = None, **options: Any
    ) -> Figure:
        """The same as a matplotlib figure, one panel a topic."""
        return Findings.of(self._fitted, topics).prevalence_figure(self._prevalence(by, **options))

    def plot_topics(self, topics: Sequence[int] | None = None) -> Figure:
        """Bars for the words of each topic, as a matplotlib figure."""
        return Findings.of(self._fitted, topics).topic_figure()

    def save(self, path: str | Path, *, overwrite: bool = False) -> None:
        """Write a run folder, which the command line reads too."""
        run = self._fitted
        with claim(Path(path), overwrite=overwrite) as writer:
            writer.begin(run.model, run.data)
            writer.finish(run)

    @classmethod
    def load(cls, path: str | Path, *, device: str = TrainerSettings.device) -> Self:
        """Open a run folder, however and on whatever device it was made."""
        run = Run.load(Path(path))
        settings = run.model.record.settings.to_keys()
        values = {name: settings[key] for name, key in _KEYS.items()}
        values.update(device=device, extra_stop_words=tuple(values["extra_stop_words"]))
        return cls(**values)._hold(run)

    @property
    def _fitted(self) -> Run:
        check_is_fitted(self)
        return self._run

    def _prevalence(
        self,
        by: Any,
        *,
        cluster: Any = None,
        period: str | None = None,
        date_format: str | None = None,
        confidence: float = CONFIDENCE,
    ) -> Prevalence:
        theta, columns = self._fitted.recoverer.document_topic, self._run.columns

        def column(given: Any, name: str) -> tuple[Columns, str]:
            if isinstance(given, str):
                return columns, given
            name = str(getattr(given, "name", None) or name)
            return from_python({name: list(given)}, len(theta)), name

        groups = groups_of(*column(by, "group"), period, date_format)
        if cluster is not None:
            columns, cluster = column(cluster, "cluster")
        return prevalence(theta, columns, groups, cluster, confidence)

    def _hold(self, run: Run) -> Self:
        self._run = run
        self.topics_: list[list[str]] = [list(topic["words"]) for topic in run.results.topics]
        self.labels_: list[str | None] = [topic["label"] for topic in run.results.topics]
        self.components_: np.ndarray = run.recoverer.topic_token.numpy().copy()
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
