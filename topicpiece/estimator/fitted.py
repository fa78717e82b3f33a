"""The run that a `TopicModel` holds, and the attributes that show it."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from topicpiece.inputs.documents import Documents
from topicpiece.inputs.python import as_documents, is_matrix
from topicpiece.run.run import Run
from topicpiece.text.embeddings import Encoder

FITTED = (
    "_run",
    "_folder",
    "_server",
    "model_",
    "topics_",
    "shown_topics_",
    "labels_",
    "titles_",
    "components_",
    "tokens_",
    "metrics_",
)


class Fitted:
    # The parameters that these methods read. `TopicModel` sets them.
    model: str
    options: Mapping[str, Any] | None
    keep_text: bool
    articles: int
    candidates: int
    min_confidence: float
    embedding_model: Any
    device: str
    verbose: bool
    _folder: Path | None = None  # that it was last loaded from or saved to

    @property
    def _fitted(self) -> Run:
        check_is_fitted(self)
        return self._run

    def _embeddings(self, given: Any) -> Any:
        named_model = isinstance(self.embedding_model, str | Path | None)
        return given if given is not None or named_model else Encoder(self.embedding_model)

    def _documents(self, X: Any, vocabulary: Any = None, metadata: Any = None) -> Documents:
        if vocabulary is None and is_matrix(X) and self._fitted.model.record.data.counted:
            vocabulary = self._run.data.corpus.words
        return as_documents(X, vocabulary, metadata)

    def _hold(self, run: Run) -> Self:
        self._run = run
        self.model_: str = run.model.record.settings.model.name
        self.topics_: list[list[str]] = [list(topic["words"]) for topic in run.results.topics]
        self.shown_topics_ = [list(t["shown"]) for t in run.results.topics]
        self.labels_: list[str | None] = [topic["label"] for topic in run.results.topics]
        self.titles_: list[str] = [topic["title"] for topic in run.results.topics]
        self.components_: np.ndarray = run.recoverer.topic_token.numpy().copy()
        self.tokens_: list[str] = run.model.vocabulary.tokens
        self.metrics_: dict[str, Any] = run.results.metrics
        return self
