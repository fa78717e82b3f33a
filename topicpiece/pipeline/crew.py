"""A fit in several processes.

The first leads. It goes through the fit as one process would, and at each long stage orders the
others to join in with their own parts. It receives what they make of their documents, which the
run folder must hold. So the vocabulary, the start and the refits are those of one process.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import torch

from topicpiece.distributed.group import Group
from topicpiece.distributed.places import Place, place_of
from topicpiece.inputs.documents import Documents
from topicpiece.pipeline.part import Given, Part
from topicpiece.pipeline.request import Request
from topicpiece.processes.meeting import met
from topicpiece.run.documents import Shares
from topicpiece.run.model import Model
from topicpiece.settings import ModelSettings, TrainerSettings
from topicpiece.support.devices import CPU
from topicpiece.support.errors import InputError
from topicpiece.text import cache, embeddings
from topicpiece.text.cleaning import Cleaner
from topicpiece.text.corpus import Corpus
from topicpiece.text.sections import Sections
from topicpiece.training.job import Job, Trained

_MANY = 1 << 30  # documents


class Crew:
    """The first process calls its stages in place of the usual ones, and the others `follow`."""

    def __init__(
        self, group: Group, place: Place, trainer: TrainerSettings, device: torch.device
    ) -> None:
        size = trainer.devices if place.starts_others else 1
        head = group.rank - group.rank % size
        self.group, self._part = group, Part(group, range(head, head + size), device)
        self._unsent: list[tuple[int, int]] = []  # as `Part.take_texts` has them

    def give(self, documents: Documents, own_embeddings: Any, request: Request) -> None:
        self._part.given = Given(documents, own_embeddings, request.asked, request.hooks)

    def follow(self) -> Any:
        """Until the first process gives its result."""
        while (order := self.group.of_first(("", ())))[0]:
            self._do(order[0], *order[1])
        return order[1]

    def dismiss(self, result: Callable[[], Any]) -> None:
        """Only other commands have a use for the result."""
        self.group.of_first(("", result() if len(self._part.family) < self.group.size else None))

    def cleaned(self, texts: pa.ChunkedArray, fingerprint: str, cleaner: Cleaner) -> Corpus:
        if len(texts) < self.group.size:
            raise InputError("There are more devices than documents. Use fewer devices.")
        # Parts that begin where the encoder's blocks do find those in the cache, as one would.
        sections = Sections(texts)
        spans = sections.divided(self.group.size, embeddings.BLOCK_DOCUMENTS)
        self._order("begin", spans, fingerprint)
        self._unsent = [sections.holding(span.start) for span in spans]

        def clean() -> Corpus:
            self._hand_out_texts()
            return self._order("clean", cleaner)

        corpus = cache.cleaned(texts, fingerprint, cleaner, clean)
        if self._unsent:
            self._order("take_corpus", whole=corpus)
        return corpus

    def for_model(
        self,
        documents: Documents,
        own: Any,
        model: ModelSettings,
        wanted: bool,
        device: torch.device,
        words: list[str],
    ) -> tuple[np.ndarray | None, list[float]]:
        """The user's own encoder may be any object, so it runs only where the user has made it."""
        made_everywhere = isinstance(own, embeddings.Encoder) and len(self._part.family) == 1
        if wanted and documents.vocabulary is None and (own is None or made_everywhere):
            self._hand_out_texts()
            return self._order("embed", model, words)
        vectors, probe = embeddings.for_model(documents, own, model, wanted, device, words)
        if vectors is not None:
            self._order("take_embeddings", vectors.shape[1], whole=vectors)
        return vectors, probe

    def trained(self, model: Model, job: Job) -> Trained:
        hooks = job.hooks if len(self._part.family) > 1 else None
        return self._order("train", model, job.settings, hooks, whole=job)

    def inferred(self, model: Model) -> tuple[Model, Shares]:
        return self._order("infer", model.network.state_dict())

    def _hand_out_texts(self) -> None:
        if self._unsent:
            self._order("take_texts", self._unsent)
        self._unsent = []

    def _order(self, stage: str, *for_all: Any, **own: Any) -> Any:
        self.group.of_first((stage, for_all))
        return self._do(stage, *for_all, **own)

    def _do(self, stage: str, *for_all: Any, **own: Any) -> Any:
        """A command's processes share its cores here. Between the stages the first has them all."""
        threads = torch.get_num_threads()
        torch.set_num_threads(max(1, threads // len(self._part.family)))
        try:
            return getattr(self._part, stage)(*for_all, **own)
        finally:
            torch.set_num_threads(threads)


@contextmanager
def crew_for(request: Request, device: torch.device) -> Iterator[Crew | None]:
    """None for a fit in one process."""
    trainer, on_cards = request.settings.trainer, device.type == "cuda"
    if trainer.processes == 1:
        yield None
        return
    # A mistake in the settings should not wait for the others.
    request.spec.network.trained_by.plan(request.settings, _MANY, device)
    if on_cards:
        torch.cuda.set_device(device)
    place = place_of(trainer)
    with met(place, trainer, on_cards, partial(_help, trainer, on_cards)) as group:
        yield Crew(group, place, trainer, device)


def _help(trainer: TrainerSettings, on_cards: bool, group: Group, place: Place) -> None:
    if on_cards:
        torch.cuda.set_device(place.local)
    Crew(group, place, trainer, torch.device("cuda", place.local) if on_cards else CPU).follow()
