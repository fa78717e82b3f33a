"""What NPMI is counted on: texts, counts that were stored, or a published matrix."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import torch

from topicpiece.evaluation.coherence import WINDOW, Coherence, WordPairs
from topicpiece.text.corpus import Corpus


class Reference(Protocol):
    @property
    def words(self) -> Sequence[str]:
        """The words that it has."""

    @property
    def window(self) -> int | None:
        """The words in a window, or None if that is not known."""

    def score(self, table: WordPairs, device: torch.device) -> Coherence: ...


@dataclass(frozen=True)
class TextReference:
    corpus: Corpus
    window: int = WINDOW

    @property
    def words(self) -> list[str]:
        return [self.corpus.words[n] for n in np.flatnonzero(self.corpus.frequencies())]

    def score(self, table: WordPairs, device: torch.device) -> Coherence:
        return table.coherence(*table.count(self.corpus, self.window, device))


@dataclass(frozen=True)
class CountsReference(TextReference):
    """Documents whose words come in no order, so that each is one window."""

    window: None = None  # type: ignore[assignment]

    def score(self, table: WordPairs, device: torch.device) -> Coherence:
        return table.coherence(*table.count_documents(self.corpus))


def reference_of(corpus: Corpus, counted: bool) -> TextReference:
    return CountsReference(corpus) if counted else TextReference(corpus)
