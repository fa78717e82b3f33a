"""The measures that a user can ask for beyond those of every fit."""

from __future__ import annotations

import warnings
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
import torch

from topicpiece.evaluation import other_coherence
from topicpiece.evaluation.coherence import WordPairs
from topicpiece.evaluation.diversity import inverted_rbo, topic_uniqueness
from topicpiece.evaluation.labels import label_agreement, macro_f1
from topicpiece.evaluation.measures import INTRUSIONS, Measure
from topicpiece.evaluation.references import Reference, TextReference, window_for
from topicpiece.evaluation.references.counted import CountedReference
from topicpiece.evaluation.words import Topics
from topicpiece.inputs.columns import named
from topicpiece.inputs.documents import Documents
from topicpiece.inputs.metadata import Columns, categories, name_for
from topicpiece.inputs.partition import TRAINING, marked_in, rows_in, scored_part
from topicpiece.knowledge.llm.asking import Llm
from topicpiece.recovery.recoverer import Recoverer
from topicpiece.run.inputs import Inputs
from topicpiece.run.model import Model
from topicpiece.run.record import Record
from topicpiece.run.sources import Sources
from topicpiece.support.errors import InputError, TopicWarning
from topicpiece.support.spelling import spelled
from topicpiece.text import cache
from topicpiece.text.cleaning import Cleaner
from topicpiece.text.corpus import Corpus
from topicpiece.topics import shares
from topicpiece.topics.held_out import held_out_of
from topicpiece.topics.inputs import inputs_of
from topicpiece.topics.intrusion import intrusion
from topicpiece.topics.other_words import over_words
from topicpiece.topics.perplexity import perplexity


class Unseen(NamedTuple):
    """Texts that a model was not trained on."""

    name: str  # test, validation or held-out
    documents: Documents
    embeddings: Any


@dataclass(frozen=True)
class Checks:
    reference: Documents | Reference | None = None  # None for the run's own corpus
    within_reference: bool = False  # topics may show only words that the reference has
    measures: Sequence[str] = ()  # as `Measure` reads them
    labels: str | None = None  # a column of the run's documents, and of those held out
    held_out: Documents | None = None  # in place of the run's own test rows
    llm: Llm | None = None  # for the intrusion tasks
    embeddings: Any = None  # the user's own, of the held-out texts

    def __post_init__(self) -> None:
        if self.asks("c_v", "umass") and not isinstance(self.reference, Documents | None):
            raise InputError(
                f"{spelled('measures')} needs the reference's texts. A stored one has only NPMI."
            )
        if self.within_reference and self.reference is None:
            raise InputError(f"{spelled('within_reference')} needs {spelled('reference')}.")
        if self.asks(*INTRUSIONS) != (self.llm is not None):
            raise InputError(
                f"{spelled('llm')} and the {spelled('measures')} {' or '.join(INTRUSIONS)} need "
                "each other."
            )

    @cached_property
    def asked(self) -> list[Measure]:
        return list(dict.fromkeys(map(Measure.of, self.measures)))

    def asks(self, *names: str) -> bool:
        return any(measure.name in names for measure in self.asked)

    @property
    def most_words(self) -> int:
        """Of a topic, that a measure names."""
        return max((measure.words or 0 for measure in self.asked), default=0)

    @property
    def parameters(self) -> dict[str, Any]:
        """The parameters of `measures`. The `window` that is recorded beside them is NPMI's."""
        found: dict[str, Any] = {"measures": [m.key for m in self.asked]} if self.asked else {}
        return found | ({"c_v_window": other_coherence.C_V_WINDOW} if self.asks("c_v") else {})

    def reference_for(self, model: Model, theirs: Collection[str] = ()) -> Reference | None:
        """Texts are cleaned by the run's rules, and cut down to its vocabulary and `theirs`."""
        if isinstance(self.reference, CountedReference):
            if flags := self.reference.cleaner.spelling_differences(model.cleaner):
                message = f"The reference was counted with another {flags} than the run."
                warnings.warn(f"{message} Their words may not match.", TopicWarning, stacklevel=2)
            if model.cleaner.rules > 1:
                return self.reference.for_words([*model.vocabulary.words, *theirs])
        if not isinstance(self.reference, Documents):
            return self.reference
        if model.record.settings.data.keep_text:
            corpus = cleaned(self.reference, model.cleaner)
        else:  # they may be the run's own texts, which the cache must not hold
            corpus = model.cleaner.clean(self.reference.texts)
        return TextReference(over_words(corpus, model, theirs), window_for(self.reference))

    def allowed_words(self, model: Model, reference: Reference | None) -> np.ndarray | None:
        if reference is None or not self.within_reference:
            return None
        return Corpus.from_words([model.vocabulary.words]).numbers_in(reference.words) >= 0

    def require_order(self, data: Inputs) -> None:
        """NPMI on whole documents would stand beside the fit's, which is in windows."""
        if data.unordered and self.reference is None and self.asks("npmi"):
            raise InputError(
                "NPMI needs the words' order, which a run without texts lacks. Give its texts as "
                f"{spelled('reference')}."
            )

    def of_words(
        self,
        topics: Topics,
        reference: Reference,
        top_words: int | None,
        device: torch.device,
        whose: str = "The topics",
    ) -> tuple[dict[str, list[float]], dict[str, float]]:
        """Each topic's coherences, and all the measures over all topics.

        `top_words` is for those that name no number.
        """
        by_topic, overall = {}, {}
        for measure in self.asked:
            name, count = measure.name, measure.words or top_words
            if name in INTRUSIONS or not _has_words(topics, measure, whose):
                continue
            if name == "td":
                overall[measure.key] = topic_uniqueness(topics, top_words=count)
                continue
            if name == "irbo":
                overall[measure.key] = inverted_rbo(topics, count)
                continue
            if name == "npmi":
                values = reference.score(WordPairs(topics, count), device).npmi
            elif reference.window is None and name == "c_v":
                raise InputError(
                    "C_V needs the words' order, which counts, sorted words and a run without "
                    f"texts lack. Give {spelled('reference')} texts as they were written."
                )
            else:
                assert isinstance(reference, TextReference)
                values = other_coherence.BY_NAME[name](topics, reference.corpus, count, device)
            by_topic[measure.key], overall[measure.key] = values, fmean(values)
        return by_topic, overall

    def unseen(self, record: Record, sources: Sources) -> Unseen | None:
        """The texts given, or else the run's test rows. A file that marks its own gives those."""
        if (given := self.held_out) is not None:
            parts = marked_in(given, record.settings.data.partition_column)
            if part := scored_part(parts):
                return Unseen(part, rows_in(given, parts[part]), self.embeddings)
            return Unseen("held-out", given, self.embeddings)
        if (own := held_out_of(record, sources.held_out)) is None:
            return None
        kept = own.embeddings if record.data.own_embeddings else None
        name = scored_part(record.data.held_out) or ""
        documents = replace(own.documents, vocabulary=[] if record.data.counted else None)
        return Unseen(name, documents, self.embeddings if kept is None else kept)

    def of_documents(
        self,
        model: Model,
        data: Inputs,
        recoverer: Recoverer,
        columns: Columns,
        sources: Sources,
        shown: Topics,
    ) -> dict[str, Any]:
        """The measures that need a run's documents, or its topics as they are `shown`."""
        metrics: dict[str, Any] = {}
        unseen, device = self.unseen(model.record, sources), recoverer.device
        own = None
        if self.labels is not None or self.asks("topic_intrusion"):
            own = own_shares(model, data, recoverer)
        if self.labels is not None and own is not None:
            new = None
            if unseen:
                inputs = inputs_of(model, unseen.documents, unseen.embeddings, device)
                new = shares.document_topic(model.with_fitted(None), inputs, device)
            metrics |= self.of_labels(own, columns, unseen, new)
        if unseen and (found := self._perplexity(model, unseen.documents, device)) is not None:
            metrics |= {"perplexity": found, "scored_texts": unseen.name}
        return metrics | self.of_intrusion(shown, own, sources)

    def of_labels(
        self, own: np.ndarray, columns: Columns, unseen: Unseen | None, new: np.ndarray | None
    ) -> dict[str, Any]:
        """Of the unseen texts, whose shares are `new`. Only without any, of the training texts."""
        assert self.labels is not None
        labels = categories(columns, self.labels)
        if unseen is None or new is None:
            return {**label_agreement(own, labels), "scored_texts": TRAINING}
        theirs = unseen.documents.columns
        try:
            name = named(name_for(columns, self.labels), theirs)
            new_labels = categories(theirs, name or self.labels)
        except InputError as error:
            raise InputError(f"The {unseen.name} texts need their labels too. {error}") from error
        f1 = macro_f1(own, labels, new, new_labels)
        return {**label_agreement(new, new_labels), "f1": f1, "scored_texts": unseen.name}

    def of_intrusion(
        self, topics: Topics, own: np.ndarray | None, sources: Sources
    ) -> dict[str, Any]:
        """Texts go to the language model only for topic intrusion."""
        if self.llm is None:
            return {}
        texts = None
        if self.asks("topic_intrusion"):
            if own is None or sources.excerpts is None:
                message = "There is no score for topic intrusion, which needs texts and shares."
                warnings.warn(message, TopicWarning, stacklevel=2)
            else:
                texts = sources.texts
        found = {f"{t}_intrusion": f for t, f in intrusion(self.llm, topics, own, texts).items()}
        found = {key: task for key, task in found.items() if self.asks(key)}
        scores = {key: task.accuracy for key, task in found.items() if task.accuracy is not None}
        counts = {
            k: {"questions": t.questions, "unreadable": t.unreadable} for k, t in found.items()
        }
        return {**scores, "model_labelled": {"llm": self.llm.name, **counts}}

    def _perplexity(self, model: Model, documents: Documents, device: torch.device) -> float | None:
        """It is an error only if it was asked for, and nothing else was."""
        try:
            return perplexity(model, documents, device)
        except InputError as error:
            if self.held_out is not None and self.labels is None:
                raise
            warnings.warn(f"There is no perplexity. {error}", TopicWarning, stacklevel=2)
            return None


def _has_words(topics: Topics, measure: Measure, whose: str) -> bool:
    """A few words are diverse and coherent more easily than many."""
    short = sum(len(topic) < (measure.words or 0) for topic in topics)
    if short == len(topics):
        message = f"{whose} have under {measure.words} words, so there is no {measure.heading}."
        warnings.warn(message, TopicWarning, stacklevel=2)
    elif short:
        message = f"{whose} have under {measure.words} words in {short} of {len(topics)} cases."
        warnings.warn(f"{message} {measure.heading} takes what they have.", TopicWarning, 2)
    return short < len(topics)


def own_shares(model: Model, data: Inputs, recoverer: Recoverer) -> np.ndarray:
    """The documents' shares as the model itself gives them, which are what a score is of.

    Fitting them to the words would find topics for an encoder that has learned none.
    """
    if not model.record.fits_shares:
        return recoverer.document_topic
    data.require_whole()
    return shares.document_topic(model.with_fitted(None), data, recoverer.device)


def cleaned(documents: Documents, cleaner: Cleaner) -> Corpus:
    return cache.cleaned(documents.texts, cache.fingerprint(documents.texts), cleaner)
