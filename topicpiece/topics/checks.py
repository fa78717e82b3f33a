"""The measures that a user can ask for beyond those of every fit."""

from __future__ import annotations

import warnings
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from topicpiece.evaluation import other_coherence
from topicpiece.evaluation.measures import INTRUSIONS, Measure
from topicpiece.evaluation.references import Reference, TextReference, window_for
from topicpiece.evaluation.references.counted import CountedReference
from topicpiece.inputs.documents import Documents
from topicpiece.knowledge.llm.asking import Llm
from topicpiece.run.inputs import Inputs
from topicpiece.run.model import Model
from topicpiece.support.errors import InputError, TopicWarning
from topicpiece.support.spelling import spelled
from topicpiece.text import cache
from topicpiece.text.cleaning import Cleaner
from topicpiece.text.corpus import Corpus
from topicpiece.topics.other_words import over_words


@dataclass(frozen=True)
class Checks:
    reference: Documents | Reference | None = None  # None for the run's own corpus
    within_reference: bool = False  # topics may show only words that the reference has
    measures: Sequence[str] = ()  # as `Measure` reads them
    labels: str | None = None  # a column of the run's documents, and of those held out
    held_out: Documents | None = None  # in place of the run's own test rows
    llm: Llm | None = None  # for the intrusion tasks
    embeddings: Any = None  # the user's own, for each row of the input with the held-out texts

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


def cleaned(documents: Documents, cleaner: Cleaner) -> Corpus:
    return cache.cleaned(documents.texts, cache.fingerprint(documents.texts), cleaner)
