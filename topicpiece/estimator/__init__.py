"""The scikit-learn door."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, ParamSpec, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags

from topicpiece.estimator import pickles
from topicpiece.estimator.edits import Edits
from topicpiece.estimator.findings import Findings, add_analyses
from topicpiece.estimator.parameters import USUAL, chosen, parameters_of, request_of
from topicpiece.inputs.copies import without_copies
from topicpiece.inputs.python import as_documents, is_matrix, numbered_columns
from topicpiece.models.registry import model_spec
from topicpiece.pipeline import publish
from topicpiece.pipeline.evaluate import held_out_quality
from topicpiece.pipeline.fit import fit
from topicpiece.pipeline.update import check_updates, update
from topicpiece.run.results import topic_columns
from topicpiece.run.run import Run
from topicpiece.settings import (
    AUTO,
    CleaningSettings,
    DataSettings,
    KnowledgeSettings,
    ModelSettings,
    RecoverySettings,
    Settings,
    TokenizerSettings,
    TrainerSettings,
)
from topicpiece.support import console, mapped
from topicpiece.support.devices import choose_device
from topicpiece.support.errors import InputError
from topicpiece.support.files import expanded
from topicpiece.topics.shares import transform

P = ParamSpec("P")


def _noting_given(init: Callable[P, None]) -> Callable[P, None]:
    @functools.wraps(init)
    def noting(*arguments: P.args, **params: P.kwargs) -> None:
        init(*arguments, **params)
        vars(arguments[0])["_given"] = chosen(params)

    return noting


class TopicModel(Edits, Findings, TransformerMixin, BaseEstimator):
    """Finds topics in texts, and gives each text its shares of them.

    It is a scikit-learn transformer. A text's shares add up to 1, and each column is a topic.

    >>> model = TopicModel(n_topics=4)
    >>> shares = model.fit_transform(texts)
    >>> shares.shape == (len(texts), 4)
    True
    >>> first_words = model.topics_[0][:10]

    A default of None is scaled to the corpus, unless its line says otherwise.

    Args:
        n_topics: how many topics to find, or `auto` to choose by stability and coherence. `hdp`,
            `hlda`, `inttm`, `ntm` and `ntsntm` find their own number.
        model: `admixture`, `prodlda`, `combined_tm`, `zeroshot_tm`, `lda`, `dmr`, `hlda`, `hdp`,
            `source_lda`, `inttm`, `ntm`, `sawetm`, `ntsntm`, `vrtm`, or the name of a model of your
            own. `auto` is `admixture`, or `prodlda` if you set a parameter of the neural models.
        keywords: subjects that get the first topics, and their names: a dict of labels and lists
            of words, or a table or file with the columns `label` and `words`.
        shares: a neural model's: `fitted` to each text's words, or its `encoder`'s own. `auto` is
            `fitted` for the built-in models.
        refits: fits on samples, which give each topic its stability. None is 3 for `admixture`,
            and 0 for the others.
        options: the model's options by name. One that it does not read gets a warning.
        tokenizer: `bpe` (learned from your texts), `word`, `llama`, a file or a hub id. `auto` is
            the model's usual one.
        recovery: how a topic's words are ranked: `attribution`, `hmean`, `gmean`, `mean` or `sum`.
            A mean makes `bpe` the usual tokenizer; with `word` it ranks by probability. `auto` is
            `attribution` for `admixture` and `hmean` for the others, on their usual tokenizer.
        knowledge: titled articles to name the topics after: a table, a built source or
            `wikipedia`. None gives no names.
        language: a code such as `de`, for the stop words and the lemmas.
        pretokenized: split texts at white space, and change or drop nothing. Lists of tokens and
            a matrix of counts are always taken so.
        lemmatize: bring each word to its dictionary form.
        extra_stop_words: words to drop beside the language's stop words.
        stop_words: more words and phrases to drop: a file with one a line, or a list.
        keep_words: words to keep as they are, even stop words and short ones: a file or a list.
        phrase_list: phrases that are each one word, beside the frequent ones: a file or a list.
        cleaning_rules: their version. 1 is the BPE paper's cleaning, which keeps no terms.
        phrases: join frequent phrases, such as `united_nations`.
        min_word_length: drop shorter words. None is 3, or 2 in some languages.
        min_word_count: drop words that the corpus has fewer times.
        min_document_words: train only on documents of this many words. All get shares.
        split_compounds: make two words of a compound that the dictionary lacks.
        spacy_model: lemmatise with this spaCy pipeline. None uses simplemma.
        pieces: the most pieces that `bpe` learns.
        hidden_units: the width of a neural model's encoder.
        layers: the depth of that encoder, for `prodlda`, `combined_tm` and `zeroshot_tm`.
        dropout: on those models' encoder output, and on a document's shares.
        embedding_model: for a model that reads embeddings: a hub id, a folder, an object with an
            `encode` method, or a function from a list of texts to an array.
        embed: give `admixture` embeddings too. Setting `embedding_model` implies it.
        alpha: where a Gibbs model's prior on a document's topics starts.
        eta: a Gibbs model's prior on a topic's tokens. None is the model's usual.
        term_weight: `idf` or `uniform`, for `lda` and `dmr`.
        zeta: how readily `hdp`, `hlda`, `inttm` or `ntm` adds a topic.
        xi: the share of topics with an article as prior. None is 1 for `source_lda` and `inttm`,
            and 0 for `ntm` and `hlda`.
        source_prior: how an article becomes a prior: `smoothed` or `paper`.
        levels: the depth of the tree of `hlda`, `sawetm` or `ntsntm`.
        articles: keep this many of `knowledge`: those most like the corpus.
        candidates: the number of articles that each topic chooses from.
        min_confidence: leave a topic unnamed below this cosine with its article.
        start: where a neural model's weights begin: `random` or `clusters`. `auto` is `random`.
        epochs: at most this many passes over the texts; for a Gibbs model, sweeps.
        patience: stop after this many epochs without a lower validation loss.
        batch_size: documents in one step of training.
        learning_rate: Adam's peak rate.
        validation_share: the share of documents that is held out to choose the best epoch.
        precision: of a neural decoder's large products: `auto`, `float32` or `bfloat16`.
        workers: a Gibbs sampler's threads.
        prior_interval: sweeps between estimates of alpha; 0 keeps it fixed.
        score_epochs: log NPMI and Topic Uniqueness after each epoch.
        callbacks: Lightning callbacks.
        logger: a Lightning logger, or a list of them.
        trainer: further arguments of Lightning's `Trainer`, by name.
        shortlist: for the means: a word's pieces must all rank this high in a topic; 0 for any.
        prune: for the means: drop words that are parts of others: `rst`, `rps` or `none`.
        keep_text: keep the texts, for `documents` and the report. False also drops the columns of
            `metadata` that repeat the texts, and the report shows no column unasked.
        device: `auto`, `cpu` or `cuda`.
        seed: the same seed, settings and device give the same result.
        verbose: show progress on standard error.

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

    # The parameters that were set, even if to their defaults: `dropout=0.1` asks for ProdLDA.
    _given: frozenset[str]

    @_noting_given
    def __init__(
        self,
        n_topics: int | str = ModelSettings.topics,
        *,
        model: str = ModelSettings.name,
        keywords: Any = ModelSettings.keywords,
        shares: str = ModelSettings.shares,
        refits: int | None = ModelSettings.refits,
        options: Mapping[str, Any] | None = None,
        tokenizer: str | Path = TokenizerSettings.name,
        recovery: str = RecoverySettings.method,
        knowledge: str | Path | pd.DataFrame | None = KnowledgeSettings.source,
        language: str = CleaningSettings.language,
        pretokenized: bool = CleaningSettings.pretokenized,
        lemmatize: bool = CleaningSettings.lemmatize,
        extra_stop_words: Sequence[str] = (),
        stop_words: str | Path | Sequence[str] | None = CleaningSettings.stop_words,
        keep_words: str | Path | Sequence[str] | None = CleaningSettings.keep_words,
        phrase_list: str | Path | Sequence[str] | None = CleaningSettings.phrase_list,
        cleaning_rules: int = CleaningSettings.rules,
        phrases: bool = CleaningSettings.phrases,
        min_word_length: int | None = CleaningSettings.min_word_length,
        min_word_count: int | None = CleaningSettings.min_word_count,
        min_document_words: int | None = CleaningSettings.min_document_words,
        split_compounds: bool = CleaningSettings.split_compounds,
        spacy_model: str | Path | None = CleaningSettings.spacy_model,
        pieces: int | None = TokenizerSettings.pieces,
        hidden_units: int = USUAL["hidden_units"],
        layers: int = USUAL["layers"],
        dropout: float = USUAL["dropout"],
        embedding_model: str | Path | Any = ModelSettings.embedding_model,
        embed: bool = ModelSettings.embed,
        alpha: float = USUAL["alpha"],
        eta: float | None = USUAL["eta"],
        term_weight: str = USUAL["term_weight"],
        zeta: float = USUAL["zeta"],
        xi: float | None = USUAL["xi"],
        source_prior: str = USUAL["source_prior"],
        levels: int = USUAL["levels"],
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
        score_epochs: bool = TrainerSettings.score_epochs,
        callbacks: Any = None,
        logger: Any = None,
        trainer: Mapping[str, Any] | None = None,
        shortlist: int = RecoverySettings.shortlist,
        prune: str = RecoverySettings.prune,
        keep_text: bool = DataSettings.keep_text,
        device: str = TrainerSettings.device,
        seed: int = Settings.seed,
        verbose: bool = False,
    ) -> None:
        given = locals()
        for name in TopicModel._get_param_names():  # a subclass may have others
            setattr(self, name, given[name])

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
                keeps it for `prevalence` and the report.
            vocabulary: for a matrix, the word of each column. Without it they go by number.
        """
        numbered = vocabulary is None and is_matrix(X)
        documents = as_documents(X, numbered_columns(X) if numbered else vocabulary, metadata)
        with console.progress(self.verbose):
            documents = documents if self.keep_text else without_copies(documents)
            params = {name: getattr(self, name) for name in TopicModel._get_param_names()}
            request = request_of(params, self._given, documents, numbered)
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

    @classmethod
    def load(cls, path: str | Path, *, device: str = TrainerSettings.device) -> Self:
        """Open the run folder at `path`, wherever it was made, to work on `device`."""
        run = Run.load(expanded(path))
        stored: dict[str, Any] = parameters_of(run.model.record) | {"device": device}
        model = cls(**{name: stored[name] for name in cls._get_param_names() if name in stored})
        # A run stores every setting. As a choice, `embedding_model` would make a refit embed.
        model._given = frozenset()
        return model._hold(run)

    def set_params(self, **params: Any) -> Self:
        """Set `params`. `options__NAME` sets one of the model's options, as in a search's grid."""
        nested = [name for name in params if name.startswith("options__")]
        options = {name.removeprefix("options__"): params.pop(name) for name in nested}
        super().set_params(**params)
        self._given |= chosen(params)
        return super().set_params(options={**(self.options or {}), **options}) if options else self

    def __sklearn_clone__(self) -> Self:
        copy: Self = super().__sklearn_clone__()
        copy._given = self._given
        return copy

    def __getstate__(self) -> dict[str, Any]:
        """The parameters, and the run in its stored format."""
        return pickles.pickled_form(vars(self))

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


add_analyses(TopicModel)
