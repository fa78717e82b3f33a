"""An update's model, and what is measured of its new topics."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import torch

from topicpiece.evaluation import matching
from topicpiece.run.inputs import Inputs
from topicpiece.run.model import Model
from topicpiece.run.networks import Networks
from topicpiece.run.run import Run
from topicpiece.support import mapped, progress
from topicpiece.support.devices import gpu_memory
from topicpiece.topics.refitting import SHARE
from topicpiece.topics.shares import document_topic, run_shares, shares_of
from topicpiece.training.network import Growing, Growth
from topicpiece.training.plan import sample_size


class Grower:
    """`draft` has the updated run's record and vocabulary, and `data` all its documents."""

    def __init__(self, old: Run, draft: Model, data: Inputs, device: torch.device) -> None:
        self._old, self._draft, self._data, self._device = old.model, draft, data, device
        shares = old.recoverer.document_topic
        if any(old.model.curation.changes):
            shares = run_shares(old.model.unedited(), old.data, device).topics
        known = data.corpus.restrict(draft.vocabulary.words)
        rows = known.rows_with_at_least(max(draft.record.data.min_document_words, 1))
        self._growth = Growth(
            counts=known.counts(draft.vocabulary.word_token),
            embeddings=data.dense,
            meaning=draft.record.data.meaning,
            short=draft.record.data.short,
            old_shares=shares,
            old_rows=rows[rows < len(shares)],
            new_rows=rows[rows >= len(shares)],
            untrained=lambda topics: self._untrained(topics).network,
            seed=draft.record.settings.seed,
            device=device,
        )

    @gpu_memory("updating")
    def model(self, growth: Growth | None = None) -> Model:
        assert isinstance(self._old.network, Growing)
        network = self._old.network.grown(growth or self._growth)
        untrained = self._untrained(len(network.topic_token()))
        return replace(untrained, weights=Networks(network.eval()))

    def shares(self, model: Model) -> list[float]:
        """Each new topic's share, on the old ones' scale: its sum divided by the old texts."""
        first = len(self._growth.old_shares)
        new = self._data.between(first, len(self._data.corpus))
        blocks = mapped.blocks_of(document_topic(model, new, self._device))
        sums = np.sum([np.nansum(block[:, self._old.topics :], axis=0) for block in blocks], 0)
        return (sums / first).tolist()

    def stability(self, model: Model) -> list[float]:
        """Each new topic's stability, over updates with samples of the new documents."""
        if not self._old.curation.stability or model.topics == self._old.topics:
            return []
        growth, fits = self._growth, []
        refits = model.record.settings.model.refits or 1
        for number in progress.bar("Refitting", "fit", range(refits)):
            generator = np.random.default_rng([growth.seed, number + 1])
            rows = generator.permutation(growth.new_rows)[: int(SHARE * len(growth.new_rows))]
            seed = int(generator.integers(2**31))
            refit = self.model(replace(growth, new_rows=np.sort(rows), seed=seed))
            fits.append(self._new_words(refit))
        return matching.stability(self._new_words(model), fits).round(4).tolist()

    def _new_words(self, model: Model) -> list[list[str]]:
        rows = self._growth.new_rows
        sample = self._data.take(rows[:: len(rows) // sample_size(self._old.topics) + 1])
        shares = shares_of(model, sample, self._device)
        recoverer = model.recoverer(sample.corpus, shares, self._device)
        return recoverer.words(model.record.settings.recovery)[self._old.topics :]

    def _untrained(self, topics: int) -> Model:
        draft, settings = self._draft, self._draft.record.settings
        settings = replace(settings, model=replace(settings.model, topics=topics))
        record = replace(draft.record, settings=settings)
        return Model.untrained(record, draft.cleaner, draft.vocabulary)
