"""The scikit-learn door."""

from __future__ import annotations

import inspect
import textwrap
from copy import deepcopy
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags

from topicpiece.estimator import pickles
from topicpiece.estimator.edits import Edits
from topicpiece.estimator.findings import Findings, add_analyses
from topicpiece.estimator.parameters import (
    PARAMETERS,
    described,
    parameters_of,
    request_of,
    signature,
)
from topicpiece.inputs.copies import without_copies
from topicpiece.inputs.python import as_documents, is_matrix, numbered_columns
from topicpiece.models.registry import model_spec
from topicpiece.pipeline import publish
from topicpiece.pipeline.evaluate import held_out_quality
from topicpiece.pipeline.fit import fit
from topicpiece.pipeline.update import check_updates, update
from topicpiece.run.results import topic_columns
from topicpiece.run.run import Run
from topicpiece.settings import AUTO, TrainerSettings
from topicpiece.support import console, mapped
from topicpiece.support.devices import choose_device
from topicpiece.support.errors import InputError
from topicpiece.support.files import expanded
from topicpiece.topics.shares import transform

_SIGNATURE = signature()


class TopicModel(Edits, Findings, TransformerMixin, BaseEstimator):
    """Finds topics in texts, and gives each text its shares of them.

    It is a scikit-learn transformer. A text's shares add up to 1, and each column is a topic.

    >>> model = TopicModel(n_topics=4)
    >>> shares = model.fit_transform(texts)
    >>> shares.shape == (len(texts), 4)
    True
    >>> first_words = model.topics_[0][:10]

    `keywords` may also be a dict of labels and lists of words, `knowledge` a DataFrame, and
    `embedding_model` an object with an `encode` method or a function from texts to an array.

    Args:
        {parameters}

    Attributes:
        model_: the name of the model that was fitted.
        topics_: up to 25 words for each topic, best first, in lower case.
        shown_topics_: the same words as the corpus writes them, such as `AIDS`.
        labels_: each topic's name, or None. `topic_table()` says which are model-labelled.
        titles_: each topic's key phrases, which stand in for a name.
        components_: p(token | topic), shape (topics, tokens).
        tokens_: the piece or word that each column of `components_` stands for.
        metrics_: NPMI, Topic Uniqueness and the rest of `metrics.json`.
    """

    # With scikit-learn's metadata routing, a Pipeline hands these on unasked.
    __metadata_request__fit: ClassVar = dict.fromkeys(
        ("embeddings", "metadata", "vocabulary"), True
    )
    __metadata_request__transform = __metadata_request__partial_fit = __metadata_request__fit

    def __init__(self, *first: Any, **named: Any) -> None:
        """Its real signature is made from the settings."""
        given = _SIGNATURE.bind(self, *first, **named)
        given.apply_defaults()
        for name in PARAMETERS:
            setattr(self, name, given.arguments[name])

    def fit(
        self,
        X: Any,
        y: Any = None,
        *,
        embeddings: Any = None,
        metadata: Any = None,
        vocabulary: Any = None,
    ) -> Self:
        """Find the topics.

        Args:
            X: texts, as a list or a column; a list of tokens for each document; or a matrix of
                counts with one row a document, sparse or not.
            y: ignored.
            embeddings: your own, with one row a document.
            metadata: a table or a column, with one row a document. DMR reads it, and every model
                keeps it for `prevalence` and the report. `partition_column` is one of its columns.
            vocabulary: for a matrix, the word of each column. Without it they go by number.
        """
        numbered = vocabulary is None and is_matrix(X)
        documents = as_documents(X, numbered_columns(X) if numbered else vocabulary, metadata)
        with console.progress(self.verbose):
            documents = documents if self.keep_text else without_copies(documents)
            params = {name: getattr(self, name) for name in PARAMETERS}
            request = request_of(params, documents, numbered)
            return self._hold(fit(documents, request, self._embeddings(embeddings)))

    def partial_fit(
        self,
        X: Any,
        y: Any = None,
        *,
        embeddings: Any = None,
        metadata: Any = None,
        vocabulary: Any = None,
    ) -> Self:
        """Add documents to a fitted `admixture`. The first call is `fit`, and has its arguments.

        Topics keep their numbers, names and edits, and new themes become new topics after them.
        `metrics_["updates"][-1]` says what changed.
        """
        if not hasattr(self, "_run"):
            if self.model != AUTO:
                check_updates(self.model, model_spec(self.model).network)
            return self.fit(X, embeddings=embeddings, metadata=metadata, vocabulary=vocabulary)
        given = self._documents(X, vocabulary, metadata), self._embeddings(embeddings)
        with console.progress(self.verbose):
            return self._hold(update(self._run, *given, choose_device(self.device)))

    def transform(
        self, X: Any, *, embeddings: Any = None, metadata: Any = None, vocabulary: Any = None
    ) -> np.ndarray:
        """Topic shares, shape (documents, topics). One with no usable word gets a row of NaN.

        The arguments are those of `fit`. A matrix has the fitted one's columns, unless you give it
        a `vocabulary`.
        """
        model, documents = self._fitted.model, self._documents(X, vocabulary, metadata)
        with console.progress(self.verbose):
            device = choose_device(self.device)
            shares = transform(model, documents, self._embeddings(embeddings), device)
        return mapped.in_memory(shares)

    def fit_transform(
        self,
        X: Any,
        y: Any = None,
        *,
        embeddings: Any = None,
        metadata: Any = None,
        vocabulary: Any = None,
    ) -> np.ndarray:
        """The same values as `fit` and then `transform`."""
        self.fit(X, embeddings=embeddings, metadata=metadata, vocabulary=vocabulary)
        if self._run.model.record.data.held_out:  # which are not among the run's documents
            return self.transform(
                X, embeddings=embeddings, metadata=metadata, vocabulary=vocabulary
            )
        return mapped.in_memory(self._run.recoverer.document_topic)

    def score(self, X: Any, y: Any = None, sample_weight: None = None) -> float:
        """The topics' NPMI, counted on the documents `X`, times their Topic Uniqueness.

        Higher is better, so repeated words lower a negative NPMI too. Unlike a likelihood, it
        compares across models and tokenizers. `y` is ignored, and `sample_weight` must be None.
        """
        if sample_weight is not None:
            raise InputError("NPMI counts every document once, so score takes no sample_weight.")
        return held_out_quality(self._fitted, self._documents(X), choose_device(self.device))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """`topic_0` and so on. `input_features` is ignored."""
        return np.array(topic_columns(self._fitted.results), dtype=object)

    def save(self, path: str | Path, *, overwrite: bool = False) -> None:
        """Write a run folder at `path`. With `overwrite`, it replaces a run that is there."""
        publish.save(self._fitted, expanded(path), overwrite)
        self._folder = expanded(path).absolute()

    @classmethod
    def load(cls, path: str | Path, *, device: str = TrainerSettings.device) -> Self:
        """Open the run folder at `path`, wherever it was made, to work on `device`."""
        run = Run.load(expanded(path))
        stored: dict[str, Any] = parameters_of(run.model.record) | {"device": device}
        model = cls(**{n: stored[n] for n in cls._get_param_names() if n in stored})
        model._folder = expanded(path).absolute()
        return model._hold(run)

    def set_params(self, **params: Any) -> Self:
        """Set `params`. `options__NAME` sets one of the model's options, as in a search's grid."""
        nested = [name for name in params if name.startswith("options__")]
        options = {name.removeprefix("options__"): params.pop(name) for name in nested}
        super().set_params(**params)
        return super().set_params(options={**(self.options or {}), **options}) if options else self

    def __getstate__(self) -> dict[str, Any]:
        """The parameters, and the run in its stored format, without the texts and their columns."""
        return pickles.pickled_form(vars(self))

    def __copy__(self) -> Self:
        twin = type(self).__new__(type(self))
        twin.__dict__.update(self.__dict__)
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = memo[id(self)] = type(self).__new__(type(self))
        twin.__setstate__(deepcopy(pickles.pickled_form(vars(self), whole=True), memo))
        return twin

    def __setstate__(self, pickled: dict[str, Any]) -> None:
        TopicModel.__init__(self)  # for the parameters that came later than the pickle
        state, run = pickles.state_and_run(pickled)
        self.__dict__.update(state)
        if run:
            self._hold(run)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.sparse = True
        tags.input_tags.two_d_array = False
        return tags


vars(TopicModel.__init__)["__signature__"] = _SIGNATURE
_ARGS = textwrap.indent(described(), "    ").lstrip()
TopicModel.__doc__ = inspect.cleandoc(TopicModel.__doc__ or "").replace("{parameters}", _ARGS)
add_analyses(TopicModel)
