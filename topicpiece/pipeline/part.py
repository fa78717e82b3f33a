"""What one of several processes does with its own part: a run of consecutive documents.

All the processes call each method together: see `crew`.
"""

from __future__ import annotations

import logging
import socket
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import Any

import numpy as np
import pyarrow as pa
import torch

from topicpiece.distributed.group import Group
from topicpiece.inputs.documents import Documents
from topicpiece.run.documents import Shares
from topicpiece.run.inputs import Inputs
from topicpiece.run.model import Model
from topicpiece.settings import DATA, ModelSettings, Settings, differences
from topicpiece.support import mapped, progress
from topicpiece.support.errors import InputError
from topicpiece.support.spelling import spelled
from topicpiece.text import cache, embeddings
from topicpiece.text.cleaning import Cleaner
from topicpiece.text.corpus import Corpus
from topicpiece.topics.shares import fitted_and_shares
from topicpiece.training.hooks import Hooks
from topicpiece.training.job import Job, Trained

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Given:
    """To a command. A process that the command has started has none of it."""

    documents: Documents
    embeddings: Any
    settings: Settings
    hooks: Hooks


@dataclass
class Part:
    group: Group
    family: range  # of the processes that one command runs
    device: torch.device
    given: Given | None = None
    _spans: list[range] = field(init=False)  # every process's rows of the corpus
    _texts: pa.ChunkedArray = field(init=False)  # its own, after the others of their first section
    _section: int = field(init=False)
    _inputs: Inputs = field(init=False)
    _model: Model = field(init=False)

    @property
    def _span(self) -> range:
        return self._spans[self.group.rank]

    def begin(self, spans: list[range], fingerprint: str) -> None:
        self._spans, work = spans, None
        if self.given:  # whose input may have another path on each machine
            keys, texts = self.given.settings.acting(), self.given.documents.texts
            work = {key: value for key, value in keys.items() if not key.startswith("data.")}
            work[DATA] = fingerprint if self.group.is_first else cache.fingerprint(texts)
        first, *others = filter(None, self.group.gathered(work))
        if differing := sorted({name for other in others for name in differences(first, other)}):
            raise InputError(
                f"The processes differ in {', '.join(differing)}. Give all one command. If tasks "
                f"of srun are separate fits, each with {spelled('trainer.devices')}, unset "
                "SLURM_STEP_NUM_TASKS in them."
            )

    def take_texts(self, sections: list[tuple[int, int]]) -> None:
        """Each command has read the input, so no text goes from one machine to another.

        `sections` has the number and the first row of the one in which each part begins.
        """
        self._section = sections[self.group.rank][0]
        parts = [slice(sections[rank][1], self._spans[rank].stop) for rank in self.family]
        if not self.given:
            self._texts = mapped.column(self.group.dealt((), self.family), pa.large_string())
            return
        self._texts, *others = (self.given.documents.texts[part] for part in parts)
        # Copies, since a slice would be pickled with all that it was cut from.
        blocks = ((pa.concat_arrays(b.chunks) for b in mapped.parts_of(part)) for part in others)
        list(self.group.dealt(zip_longest((), *blocks), self.family))

    def clean(self, cleaner: Cleaner) -> Corpus:
        """For the first process, the whole corpus."""
        rows = range(len(self._texts) - len(self._span), len(self._texts))
        with self._shown("cleans"):
            part = cleaner.part(self._texts, rows, self._section)
        tallies = self.group.at_first(part.tally)
        own = cleaner.joined(part, *tallies) if tallies else part.corpus
        words = self.group.of_first(own.words)
        self._inputs = Inputs(own if tallies else own.restrict(words))
        whole = Corpus.join(words, self.group.collected(_flat(self._inputs.corpus)))
        return replace(whole, shown=own.shown, listed=own.listed)

    def take_corpus(self, whole: Corpus | None = None) -> None:
        """From the first process's cache."""
        self._inputs = Inputs(self._own(whole))

    def embed(self, settings: ModelSettings, words: list[str]) -> tuple[np.ndarray, list[float]]:
        """For the first process, the whole corpus's embeddings, and the encoder's probe."""
        own = Documents(self._texts[len(self._texts) - len(self._span) :], {})
        encoder = self.given and self.given.embeddings
        with self._shown("embeds"):
            vectors, probe = embeddings.for_model(own, encoder, settings, True, self.device, words)
        assert vectors is not None
        self._inputs = replace(self._inputs, embeddings=vectors)
        return self.group.whole(vectors), probe

    def take_embeddings(self, width: int, whole: np.ndarray | None = None) -> None:
        parts = (
            mapped.blocks_of(whole[s.start : s.stop]) for s in self._spans if whole is not None
        )
        blocks = self.group.dealt(zip_longest(*parts), range(self.group.size))
        self._inputs = replace(self._inputs, embeddings=mapped.joined(blocks, np.float32, (width,)))

    def train(
        self, model: Model, settings: Settings, hooks: Hooks | None, whole: Job | None = None
    ) -> Trained:
        self._texts = pa.chunked_array([], pa.large_string())
        self._model, record, vocabulary = model, model.record, model.vocabulary
        if model.network.reads_sequences:
            self._inputs = replace(
                self._inputs, sequences=self._own(whole.sequences if whole else None)
            )
        known = self._inputs.corpus.restrict(vocabulary.words)
        job = Job(
            *(model.network, settings, record.plan, self.device, known, vocabulary.word_token),
            rows=known.rows_with_at_least(record.data.min_document_words),
            embeddings=self._inputs.embeddings,
            sequences=self._inputs.sequences,
            folder=whole.folder if whole else None,
            key=record.key,
            hooks=self.given.hooks if self.given else hooks or Hooks(),
            scorer=whole.scorer if whole else None,
            group=self.group,
            whole=whole,
            span=self._span,
        )
        return model.network.trained_by.train(job)

    def infer(self, weights: dict[str, torch.Tensor]) -> tuple[Model, Shares]:
        """For the first process, all the documents' shares."""
        self._model.network.load_state_dict(weights)  # batch norm's means differ between processes
        model, own = fitted_and_shares(self._model, self._inputs, self.device, self.group)
        del self._inputs
        return model, Shares(self.group.whole(own.topics))

    def _own(self, whole: Corpus | None) -> Corpus:
        """Of a corpus that only the first process has."""
        words = self.group.of_first(whole.words if whole else [])
        parts = (_flat(whole.between(span.start, span.stop)) for span in self._spans if whole)
        return Corpus.join(words, self.group.dealt(zip_longest(*parts), range(self.group.size)))

    def _shown(self, does: str) -> AbstractContextManager[None]:
        """Each says what it does, and the first one's progress stands for all."""
        name, documents = (
            f"Process {self.group.rank} on {socket.gethostname()}",
            self._spans[-1].stop,
        )
        log.info(f"{name} {does} {len(self._span):,} of {documents:,} documents")
        return nullcontext() if self.group.is_first else progress.hushed()


def _flat(corpus: Corpus) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    return ((block.ids, block.lengths) for block in corpus.blocks())
