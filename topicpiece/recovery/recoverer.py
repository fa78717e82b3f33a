"""One trained model's words under any recovery, with the costly parts done once."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from topicpiece.recovery.attribution import Attribution, attribute, relevance
from topicpiece.recovery.ranking import top_words
from topicpiece.recovery.words import recover_by_mean
from topicpiece.settings import RecoverySettings
from topicpiece.support import mapped
from topicpiece.support.devices import gpu_memory
from topicpiece.text.corpus import Corpus
from topicpiece.text.tokenizers import WordTokenizer
from topicpiece.text.vocabulary import Vocabulary


@dataclass(frozen=True)
class Recoverer:
    """A model's topics with its corpus. It works on `device`, and keeps nothing there."""

    topic_token: Tensor
    vocabulary: Vocabulary
    corpus: Corpus
    document_topic: np.ndarray
    device: torch.device
    # Dropped topics, as one, and their share of each document. They keep their words from the rest.
    dropped: tuple[Tensor, np.ndarray] | None = None

    @cached_property
    def every_topic(self) -> Tensor:
        return torch.cat([self.topic_token, self.dropped[0]]) if self.dropped else self.topic_token

    def every_share(self, start: int = 0, stop: int | None = None) -> np.ndarray:
        """Of `every_topic`, in these documents."""
        kept = self.document_topic[start:stop]
        if not self.dropped:
            return kept
        dropped = self.dropped[1][start:stop, None]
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

    @gpu_memory("recovering words")
    def _attributed(self, summed: Callable[[Tensor], Tensor]) -> Attribution:
        topic_token, theta = self.every_topic.to(self.device), torch.from_numpy(self.every_share())
        word_token = self.vocabulary.word_token
        found = attribute(topic_token, word_token, self.counts, theta, summed=summed)
        return Attribution(*(part.cpu() for part in found))

    @property
    def topic_word(self) -> np.ndarray:
        """Each word's occurrences in each topic, shape (topics, words)."""
        return self.attribution.occurrences[: len(self.topic_token)].numpy()

    @property
    def on_words(self) -> bool:
        return isinstance(self.vocabulary.tokenizer, WordTokenizer)

    @gpu_memory("recovering words")
    def words(
        self, settings: RecoverySettings, allowed: np.ndarray | None = None
    ) -> list[list[str]]:
        """Each topic's, best first. `allowed` is a mask of the vocabulary's words."""
        words, word_token = self.vocabulary.words, self.vocabulary.word_token
        if settings.method == "attribution":
            scores = relevance(self.attribution)[: len(self.topic_token)]
            return top_words(scores, words, word_token, allowed=allowed)
        topic_token = self.topic_token.to(self.device)
        return recover_by_mean(topic_token, words, word_token, settings, self.on_words, allowed)
