"""The measures that a user can ask for beyond those of every fit."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np
import torch

from topicpiece.evaluation import other_coherence
from topicpiece.evaluation.labels import label_agreement
from topicpiece.evaluation.references import Reference, TextReference, window_for
from topicpiece.evaluation.references.counted import CountedReference
from topicpiece.inputs.documents import Documents
from topicpiece.inputs.metadata import Columns, categories
from topicpiece.recovery.recoverer import Recoverer
from topicpiece.run.inputs import Inputs
from topicpiece.run.model import Model
from topicpiece.support.errors import InputError, TopicWarning
from topicpiece.support.spelling import spelled
from topicpiece.text import cache
from topicpiece.text.cleaning import Cleaner
from topicpiece.text.corpus import Corpus
from topicpiece.topics import shares
from topicpiece.topics.perplexity import perplexity


@dataclass(frozen=True)
class Checks:
    reference: Documents | Reference | None = None  # None for the run's own corpus
    within_reference: bool = False  # topics may show only words that the reference has
    measures: Sequence[str] = ()  # of `settings.MEASURES`
    labels: str | None = None  # a column of the run's documents
    held_out: Documents | None = None

    def __post_init__(self) -> None:
        if self.measures and not isinstance(self.reference, Documents | None):
            raise InputError(
                f"{spelled('measures')} needs the reference's texts. A stored one has only NPMI."
            )
        if self.within_reference and self.reference is None:
            raise InputError(f"{spelled('within_reference')} needs {spelled('reference')}.")

    def reference_for(self, model: Model) -> Reference | None:
        """Texts are cleaned by the run's rules, and cut down to its vocabulary."""
        if isinstance(self.reference, CountedReference):
            if flags := self.reference.cleaner.spelling_differences(model.cleaner):
                message = f"The reference was counted with another {flags} than the run."
                warnings.warn(f"{message} Their words may not match.", TopicWarning, stacklevel=2)
            if model.cleaner.rules > 1:
                return self.reference.for_words(model.vocabulary.words)
        if not isinstance(self.reference, Documents):
            return self.reference
        if model.record.settings.data.keep_text:
            corpus = cleaned(self.reference, model.cleaner)
        else:  # they may be the run's own texts, which the cache must not hold
            corpus = model.cleaner.clean(self.reference.texts)
        return TextReference(corpus.restrict(model.vocabulary.words), window_for(self.reference))

    def allowed_words(self, model: Model, reference: Reference | None) -> np.ndarray | None:
        if reference is None or not self.within_reference:
            return None
        return Corpus.from_words([model.vocabulary.words]).numbers_in(reference.words) >= 0

    def other_coherence(
        self,
        topics: list[list[str]],
        reference: Reference,
        top_words: int | None,
        device: torch.device,
    ) -> dict[str, list[float]]:
        """One value a topic for each of `measures`."""
        if not isinstance(reference, TextReference):
            return {}
        if reference.window is None and "c_v" in self.measures:
            raise InputError(
                "C_V needs the words' order, which counts, sorted words and a run without texts "
                f"lack. Give {spelled('reference')} texts as they were written."
            )
        return {
            name: other_coherence.BY_NAME[name](topics, reference.corpus, top_words, device)
            for name in self.measures
        }

    @property
    def parameters(self) -> dict[str, int]:
        """The parameters of `measures`. The `window` that is recorded beside them is NPMI's."""
        return {"c_v_window": other_coherence.C_V_WINDOW} if "c_v" in self.measures else {}

    def of_documents(
        self, model: Model, data: Inputs, recoverer: Recoverer, columns: Columns
    ) -> dict[str, Any]:
        metrics: dict[str, Any] = {}
        if self.labels is not None:
            labels = categories(columns, self.labels)
            metrics |= label_agreement(own_shares(model, data, recoverer), labels)
        if self.held_out is not None:
            metrics["perplexity"] = perplexity(model, self.held_out, recoverer.device)
        return metrics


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


def means(by_topic: dict[str, list[float]]) -> dict[str, float]:
    return {name: fmean(values) for name, values in by_topic.items()}
