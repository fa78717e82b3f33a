"""A corpus divided among a group. Each process works on its part: some consecutive documents.

A process holds only its part, but the first holds the whole corpus, which the run folder needs.
Its part comes first, so in every process the part is the beginning of what it holds.
"""

from __future__ import annotations

import logging
import socket
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import dataclass, replace
from itertools import zip_longest

import numpy as np
import pyarrow as pa

from topicpiece.distributed.group import ALONE, Group
from topicpiece.support import mapped, progress
from topicpiece.support.errors import InputError
from topicpiece.text import cache
from topicpiece.text.cleaning import Cleaner
from topicpiece.text.corpus import Corpus
from topicpiece.text.embeddings import BLOCK_DOCUMENTS
from topicpiece.text.sections import Sections

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Parts:
    spans: list[range]  # each process's rows of the corpus
    group: Group = ALONE

    @classmethod
    def of(cls, texts: pa.ChunkedArray, group: Group) -> Parts:
        if len(texts) < group.size:
            raise InputError("There are more devices than documents. Use fewer devices.")
        # Parts that begin where the encoder's blocks do find those in the cache, as one would.
        return cls(Sections(texts).divided(group.size, BLOCK_DOCUMENTS), group)

    @classmethod
    def one(cls, documents: int) -> Parts:
        return cls([range(documents)])

    @property
    def own(self) -> range:
        """The rows that this process works on."""
        return self.spans[self.group.rank]

    @property
    def held(self) -> range:
        """The rows that this process holds."""
        return range(self.spans[-1].stop) if self.group.is_first else self.own

    def joined(self, own: np.ndarray) -> np.ndarray:
        """From an array of this process's own rows, that of the rows that it holds."""
        if self.group.size == 1:
            return own
        blocks = self.group.collected(mapped.blocks_of(own))
        whole = mapped.joined(blocks, own.dtype, own.shape[1:])
        return whole if self.group.is_first else own

    def cleaned(self, texts: pa.ChunkedArray, fingerprint: str | None, cleaner: Cleaner) -> Corpus:
        """The documents that this process holds. With a fingerprint, the first's cache is used."""
        if fingerprint is None:
            return self._cleaned_together(texts, cleaner)
        with ExitStack() as stack:
            entry = cache.corpus_entry(fingerprint, cleaner)
            path = self.group.on_first(lambda: stack.enter_context(entry))
            whole = cache.stored_corpus(path) if path else None
            if self.group.broadcast(whole is not None):
                return self._dealt(whole)
            corpus = self._cleaned_together(texts, cleaner)
            if path:
                corpus.save(path)
            return corpus

    def announced(self, verb: str) -> AbstractContextManager[None]:
        """Each of several says what it does, and the first one's progress stands for all."""
        if self.group.size > 1:
            name = f"Process {self.group.rank} on {socket.gethostname()}"
            log.info(f"{name} {verb} {len(self.own):,} of {self.spans[-1].stop:,} documents")
        return nullcontext() if self.group.is_first else progress.hushed()

    def _cleaned_together(self, texts: pa.ChunkedArray, cleaner: Cleaner) -> Corpus:
        with self.announced("cleans"):
            part = cleaner.part(texts, self.own)
        tallies = list(self.group.collected([part.tally]))
        own = cleaner.joined(part, *tallies) if tallies else part.corpus
        if self.group.size == 1:
            return own
        words = self.group.broadcast(own.words)
        own = own if self.group.is_first else own.restrict(words)
        whole = Corpus.join(words, self.group.collected(_flat(own)))
        return replace(own, ids=whole.ids, offsets=whole.offsets) if self.group.is_first else own

    def _dealt(self, whole: Corpus | None) -> Corpus:
        """The first process has the whole corpus, and sends the others their parts."""
        words = self.group.broadcast([] if whole is None else whole.words)
        others = [_flat(whole.between(s.start, s.stop)) for s in self.spans[1:] if whole]
        own = Corpus.join(words, self.group.dealt(zip_longest((), *others)))
        return own if whole is None else whole


def _flat(corpus: Corpus) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    return ((block.ids, block.lengths) for block in corpus.blocks())
