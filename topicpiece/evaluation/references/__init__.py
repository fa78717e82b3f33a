"""What NPMI is counted on: texts, counts that were stored, or a published matrix."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import torch

from topicpiece.evaluation.coherence import WINDOW, Coherence, WordPairs
from topicpiece.inputs.documents import Documents
from topicpiece.support.errors import TopicWarning
from topicpiece.support.spelling import spelled
from topicpiece.text import order
from topicpiece.text.corpus import Corpus


class Reference(Protocol):
    @property
    def words(self) -> Sequence[str]:
        """The words that it has."""

    @property
    def window(self) -> int | None:
        """The words in a window, or None if it has none or that is not known."""

    @property
    def by_documents(self) -> bool:
        """Whether its words come in no order, so that each document is one window."""

    def score(self, table: WordPairs, device: torch.device) -> Coherence: ...


@dataclass(frozen=True)
class TextReference:
    corpus: Corpus
    window: int | None = WINDOW

    @property
    def by_documents(self) -> bool:
        return self.window is None

    @property
    def words(self) -> list[str]:
        return [self.corpus.words[n] for n in np.flatnonzero(self.corpus.frequencies())]

    def score(self, table: WordPairs, device: torch.device) -> Coherence:
        if self.window is None:
            return table.coherence(*table.count_documents(self.corpus))
        return table.coherence(*table.count(self.corpus, self.window, device))


def reference_of(corpus: Corpus, counted: bool) -> TextReference:
    """`counted` says that the words' order means nothing."""
    return TextReference(corpus, None if counted else WINDOW)


def window_for(documents: Documents, asked: int | None = None) -> int | None:
    """For a reference's texts: the window that is asked for, else the usual, or None if sorted."""
    if order.has_order(documents):
        return WINDOW if asked is None else asked
    if asked is not None:
        message = "The reference's words are sorted, so a window holds an arbitrary few."
        cure = f"Leave out {spelled('window')} to count on whole documents."
        warnings.warn(f"{message} {cure}", TopicWarning, stacklevel=2)
    return asked


def is_by_documents(reference: Documents | Reference | None) -> bool:
    if isinstance(reference, Documents):
        return not order.has_order(reference)
    return reference is not None and reference.by_documents
