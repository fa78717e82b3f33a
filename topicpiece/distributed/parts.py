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
from typing import Any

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
    # This process's texts, after the earlier ones of their section, on which cleaning depends.
    _texts: pa.ChunkedArray
    _section: int = 0
    group: Group = ALONE

    @classmethod
    def of(cls, texts: pa.ChunkedArray, start: int, group: Group) -> Parts:
        """The first has all the texts. Another has some from `start` on, and is sent the rest."""
        if group.size == 1:
            return cls.one(texts)
        spans, sections = group.from_first(lambda: _division(texts, group.size))
        section, begin = sections[group.rank]
        stop = spans[group.rank].stop
        # What it has of the rows that it needs. It lacks those before and those after.
        low, high = np.clip([start, start + len(texts)], begin, stop).tolist()
        own = texts[max(low - start, 0) :][: high - low]
        for_each = group.gathered((slice(begin, low), slice(high, stop)))[1:]

        def sent(side: int) -> pa.ChunkedArray:
            lacking = [texts[rows[side]] for rows in for_each] if group.is_first else []
            tables = (mapped.parts_of(mapped.beside({"": some})) for some in lacking)
            received = group.dealt(zip_longest((), *tables))
            return mapped.column((table[0] for table in received), texts.type)

        chunks = [*sent(0).chunks, *own.chunks, *sent(1).chunks]
        return cls(spans, pa.chunked_array(chunks, texts.type), section, group)

    @classmethod
    def one(cls, texts: pa.ChunkedArray) -> Parts:
        return cls([range(len(texts))], texts)

    @property
    def documents(self) -> int:
        """Of the whole corpus."""
        return self.spans[-1].stop

    @property
    def texts(self) -> pa.ChunkedArray:
        """This process's own."""
        return self._texts[len(self._texts) - len(self.own) :]

    @property
    def own(self) -> range:
        """The rows that this process works on."""
        return self.spans[self.group.rank]

    def held(self, whole: np.ndarray | None) -> np.ndarray:
        """From an array that the first has, the rows that this process holds."""
        if whole is not None and self.group.size == 1:
            return whole
        kind: Any = self.group.broadcast(None if whole is None else (whole.dtype, whole.shape[1:]))
        others = [] if whole is None else [whole[s.start : s.stop] for s in self.spans[1:]]
        blocks = self.group.dealt(zip_longest((), *map(mapped.blocks_of, others)))
        own = mapped.joined(blocks, *kind)
        return own if whole is None else whole

    def joined(self, own: np.ndarray) -> np.ndarray:
        """From an array of this process's own rows, that of the rows that it holds."""
        if self.group.size == 1:
            return own
        blocks = self.group.collected(mapped.blocks_of(own))
        whole = mapped.joined(blocks, own.dtype, own.shape[1:])
        return whole if self.group.is_first else own

    def cleaned(self, fingerprint: str | None, cleaner: Cleaner) -> Corpus:
        """The documents that this process holds. With a fingerprint, the first's cache is used."""
        if fingerprint is None:
            return self._cleaned_together(cleaner)
        with ExitStack() as stack:
            entry = cache.corpus_entry(fingerprint, cleaner)
            path = self.group.on_first(lambda: stack.enter_context(entry))
            whole = cache.stored_corpus(path) if path else None
            if self.group.broadcast(whole is not None):
                return self._dealt(whole)
            corpus = self._cleaned_together(cleaner)
            if path:
                corpus.save(path)
            return corpus

    def announced(self, verb: str) -> AbstractContextManager[None]:
        """Each of several says what it does, and the first one's progress stands for all."""
        if self.group.size > 1:
            name = f"Process {self.group.rank} on {socket.gethostname()}"
            log.info(f"{name} {verb} {len(self.own):,} of {self.documents:,} documents")
        return nullcontext() if self.group.is_first else progress.hushed()

    def _cleaned_together(self, cleaner: Cleaner) -> Corpus:
        with self.announced("cleans"):
            rows = range(len(self._texts))[-len(self.own) :]
            part = cleaner.part(self._texts, rows, self._section)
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


def _division(texts: pa.ChunkedArray, size: int) -> tuple[list[range], list[tuple[int, int]]]:
    """Each process's rows, and the section in which they begin."""
    if len(texts) < size:
        raise InputError("There are more devices than documents. Use fewer devices.")
    sections = Sections(texts)
    # Parts that begin where the encoder's blocks do find those in the cache, as one would.
    spans = sections.divided(size, BLOCK_DOCUMENTS)
    return spans, [sections.start_of(span.start) for span in spans]


def _flat(corpus: Corpus) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    return ((block.ids, block.lengths) for block in corpus.blocks())
