"""One trained model's words under any recovery, with the costly parts done once.

Its shares, its corpus and any stored `topic_word` are read without torch.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from topicpiece.settings import RecoverySettings
from topicpiece.support import mapped
from topicpiece.text.corpus import Corpus
from topicpiece.text.tokenizers import WordTokenizer
from topicpiece.text.vocabulary import Vocabulary

if TYPE_CHECKING:
    import torch
    from torch import Tensor

    from topicpiece.recovery.attribution import Attribution


@dataclass(frozen=True)
class Recoverer:
    """A model's topics with its corpus. It works on `device`, and keeps nothing there."""

    find_topics: Callable[[], Tensor]  # gives `every_topic`
    vocabulary: Vocabulary
    corpus: Corpus
    document_topic: np.ndarray
    wanted_device: torch.device | str  # or its name, as a user gives it
    dropped: np.ndarray | None = None  # the dropped topics' share of each document
    stored_topic_word: np.ndarray | None = None

    @cached_property
    def device(self) -> torch.device:
        from topicpiece.support.devices import choose_device

        wanted = self.wanted_device
        return choose_device(wanted) if isinstance(wanted, str) else wanted

    @cached_property
    def every_topic(self) -> Tensor:
        """p(token | topic). Any dropped topics come last, as one, and so keep their words."""
        return self.find_topics()

    @property
    def topic_token(self) -> Tensor:
        return self.every_topic[: self.document_topic.shape[1]]

    def every_share(self, start: int = 0, stop: int | None = None) -> np.ndarray:
        """Of `every_topic`, in these documents."""
        kept = self.document_topic[start:stop]
        if self.dropped is None:
            return kept
        dropped = self.dropped[start:stop, None]
        parts = (
            np.hstack([np.nan_to_num(kept[rows]) * (1 - dropped[rows]), dropped[rows]])
            for rows in mapped.blocks(len(kept), kept[:1].nbytes)
        )
        return mapped.joined(parts, kept.dtype, (kept.shape[1] + 1,))

    @cached_property
    def known(self) -> Corpus:
        """The corpus over the vocabulary's words."""
        return self.corpus.restrict(self.vocabulary.words)

    @cached_property
    def counts(self) -> sparse.csr_array:
        """Of `known`."""
        return self.known.counts()

    def knowing(self, other: Recoverer) -> Recoverer:
        """Take over what `other` has found of the same corpus and vocabulary."""
        vars(self).update({n: vars(other)[n] for n in ("known", "counts") if n in vars(other)})
        return self

    def head(self, documents: int) -> Recoverer:
        """Of only the first so many, in a model that has dropped no topic."""
        if documents == len(self.corpus):
            return self
        corpus, shares = self.corpus.between(0, documents), self.document_topic[:documents]
        return replace(self, corpus=corpus, document_topic=shares)

    def attribute_from(self, part: Recoverer, summed: Callable[[Tensor], Tensor]) -> None:
        """Go through only this part of the corpus. `summed` adds the other parts' sums."""
        vars(self)["attribution"] = part._attributed(summed)

    @cached_property
    def attribution(self) -> Attribution:
        return self._attributed(lambda own: own)

    def _attributed(self, summed: Callable[[Tensor], Tensor]) -> Attribution:
        import torch

        from topicpiece.recovery.attribution import Attribution, attribute
        from topicpiece.support.devices import gpu_memory

        theta = torch.from_numpy(self.every_share())
        with gpu_memory("recovering words"):
            topic_token, word_token = self.every_topic.to(self.device), self.vocabulary.word_token
            found = attribute(topic_token, word_token, self.counts, theta, summed=summed)
            return Attribution(*(part.cpu() for part in found))

    @property
    def topic_word(self) -> np.ndarray:
        """Each word's occurrences in each topic, shape (topics, words)."""
        if self.stored_topic_word is not None:
            return self.stored_topic_word
        return self.attribution.occurrences[: self.document_topic.shape[1]].numpy()

    @property
    def on_words(self) -> bool:
        return isinstance(self.vocabulary.tokenizer, WordTokenizer)

    def words(
        self, settings: RecoverySettings, allowed: np.ndarray | None = None, count: int = 0
    ) -> list[list[str]]:
        """Each topic's, best first. `allowed` is a mask of the vocabulary's words.

        A list that is shorter than `count` goes on with the next best words.
        """
        from topicpiece.recovery.ranking import TOP_WORDS

        first = self._best(settings, allowed, TOP_WORDS)
        if min(map(len, first)) >= count:
            return first
        wide = replace(settings, shortlist=0) if self.on_words else settings
        more = self._best(wide, allowed, 2 * max(count, TOP_WORDS))  # since pruning drops some
        both = zip(first, more, strict=True)
        return [list(dict.fromkeys(own + later))[: max(count, len(own))] for own, later in both]

    def _best(
        self, settings: RecoverySettings, allowed: np.ndarray | None, count: int
    ) -> list[list[str]]:
        from topicpiece.recovery.attribution import relevance
        from topicpiece.recovery.ranking import top_words
        from topicpiece.recovery.words import recover_by_mean
        from topicpiece.support.devices import gpu_memory

        words, word_token = self.vocabulary.words, self.vocabulary.word_token
        if settings.method == "attribution":
            scores = relevance(self.attribution)[: len(self.topic_token)]
            return top_words(scores, words, word_token, count=count, allowed=allowed)
        with gpu_memory("recovering words"):
            topic_token = self.topic_token.to(self.device)
            return recover_by_mean(
                topic_token, words, word_token, settings, self.on_words, allowed, count
            )
