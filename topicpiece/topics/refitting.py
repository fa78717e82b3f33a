"""Fits on samples of the corpus, which show what is in the texts and what was chance."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import torch

from topicpiece.datamodules import order
from topicpiece.distributed.group import Group
from topicpiece.evaluation import matching
from topicpiece.knowledge.matching import Matcher
from topicpiece.recovery.recoverer import Recoverer
from topicpiece.run.arranging import arranged
from topicpiece.run.inputs import Inputs
from topicpiece.run.model import Model
from topicpiece.run.record import Record
from topicpiece.run.refits import RefitShares
from topicpiece.run.run import Run
from topicpiece.support import mapped, progress
from topicpiece.support.errors import InputError, TopicWarning
from topicpiece.support.spelling import spelled
from topicpiece.text.cleaning import Cleaner
from topicpiece.text.vocabulary import Vocabulary
from topicpiece.topics.inputs import with_vectors
from topicpiece.topics.job import job_of
from topicpiece.topics.shares import document_topic, fitted_and_shares, run_shares
from topicpiece.training.plan import sample_size

SHARE = 0.8  # of the documents, in a refit's sample

_DOCUMENTS_A_TOPIC = 5
_KEPT_DOCUMENTS, _KEPT_SHARES, _KEPT_REFITS = 30_000, 2_000_000, 20  # the first two in each refit

Words = list[list[str]]  # of each topic


@dataclass(frozen=True)
class Refits:
    """A corpus to fit again, each time on another sample and with another seed."""

    cleaner: Cleaner
    vocabulary: Vocabulary
    inputs: Inputs
    rows: np.ndarray  # the documents that are long enough to train on
    device: torch.device
    matcher: Matcher | None = None  # for a model that reads knowledge

    def topics(self, record: Record, number: int) -> Words:
        """Each topic's words in the refit with this number, which has its own sample and seed."""
        _, recoverer = refitted(self, record, number)
        return recoverer.words(record.settings.recovery)

    def can_differ(self, record: Record) -> bool:
        """Whether a sample has a document for each topic. Warns if it has few."""
        documents = len(self.rows)
        topics = 2 if record.traits.finds_topics else record.settings.model.topics
        if documents < _DOCUMENTS_A_TOPIC * topics:
            warnings.warn(
                f"{documents} documents are too few for {topics} topics: a topic can be one text, "
                f"and then seems stable. Lower {spelled('model.topics')}, or use "
                f"{spelled('data.split', 'paragraphs')} on long texts.",
                TopicWarning,
                stacklevel=2,
            )
        return int(SHARE * documents) >= topics

    def made(self, model: Model, group: Group) -> Made | None:
        """The refits that the settings ask for. The processes share them; the first gets all."""
        record, documents = model.record, model.record.data.documents
        count = record.settings.model.refits
        if not (count and group.from_first(lambda: self.can_differ(record))):
            return None
        size = min(documents, _KEPT_DOCUMENTS, _KEPT_SHARES // model.topics)
        rows = np.sort(np.random.default_rng(record.settings.seed).choice(documents, size, False))

        def tasks() -> Iterator[tuple[Inputs, int, Inputs | None]]:
            kept = self.inputs.take(rows) if count > 1 else None
            for number in progress.bar("Refitting", "fit", range(count)):
                yield *_drawn(self, record, number), kept if number < _KEPT_REFITS else None

        def work(task: tuple[Inputs, int, Inputs | None]) -> tuple[Words, np.ndarray | None]:
            sample, seed, kept = task
            other, recoverer = _fitted_on(self, record, sample, seed)
            shares = None if kept is None else document_topic(other, kept, self.device)
            return recoverer.words(record.settings.recovery), shares

        return Made(rows, group.in_turns(work, tasks(), count))


@dataclass(frozen=True)
class Made:
    """Each refit's words and, if there are several, its shares of the documents in `rows`."""

    rows: np.ndarray
    fits: list[tuple[Words, np.ndarray | None]]

    def beside(self, run: Run) -> tuple[list[float], RefitShares | None]:
        """Each topic's stability, and those shares in the order of the run's topics."""
        words = [topic["words"] for topic in run.results.topics]
        kept = [mapped.take(run.recoverer.document_topic, self.rows)]
        for theirs, shares in self.fits:
            if shares is not None:
                kept.append(_in_places(shares, matching.match(words, theirs).partners, len(words)))
        stability = matching.stability(words, [theirs for theirs, _ in self.fits]).round(4).tolist()
        return stability, RefitShares(self.rows, np.array(kept, np.float16)) if kept[1:] else None


def refitted(refits: Refits, record: Record, number: int) -> tuple[Model, Recoverer]:
    """The refit with this number, and its topics in its own sample."""
    return _fitted_on(refits, record, *_drawn(refits, record, number))


def _drawn(refits: Refits, record: Record, number: int) -> tuple[Inputs, int]:
    """The sample and the seed of the refit with this number."""
    rows, settings = refits.rows, record.settings
    generator = np.random.default_rng([settings.seed, number + 1])
    size = max(min(int(SHARE * len(rows)), sample_size(settings.model.topics)), 2)
    sample = refits.inputs.take(np.sort(order.sample(rows, size, generator)))
    return sample, int(generator.integers(2**31))


def _fitted_on(
    refits: Refits, record: Record, sample: Inputs, seed: int
) -> tuple[Model, Recoverer]:
    vocabulary, device, settings = refits.vocabulary, refits.device, record.settings
    known = sample.corpus.restrict(vocabulary.words)

    # The user's arguments may name what only the real fit has, such as its devices.
    trainer = replace(settings.trainer, devices=1, nodes=1, score_epochs=False, arguments={})
    settings = replace(settings, trainer=trainer, seed=seed)
    trained_by = record.spec.trainer
    plan = trained_by.plan(settings, len(known), device)
    record = replace(record, settings=settings, plan=plan)
    model = Model.untrained(record, refits.cleaner, vocabulary)
    job = job_of(model, sample, known, device, matcher=refits.matcher, is_refit=True)
    with progress.hushed():
        trained_by.train(model.network, job)
    model, shares = fitted_and_shares(model, sample, device)
    return model, model.recoverer(known, shares, device)


def matched_shares(run: Run, refits: int) -> Iterator[np.ndarray]:
    """All documents' shares in each refit, in the shape of the run's own.

    A refit's topics are matched with the model's unedited ones, and then get the run's edits.
    """
    model, record, device = run.model, run.model.record, run.recoverer.device
    if record.traits.labelled_share(record.settings.model.options):
        raise InputError(
            f"A run of {record.settings.model.name} does not store its articles, so it cannot be "
            f"fitted again. Leave out {spelled('refits')}, and compare runs with other seeds."
        )
    run.data.require_whole()
    rows = run.recoverer.known.rows_with_at_least(record.data.min_document_words)
    recovery, unedited = record.settings.recovery, model.unedited()
    own = run_shares(unedited, run.data, device)
    words = unedited.recoverer(run.data.corpus, own, device).words(recovery)
    data = with_vectors(model, run.data)
    samples = Refits(model.cleaner, model.vocabulary, data, rows, device)
    for number in progress.bar("Refitting", "fit", range(refits)):
        other, recoverer = refitted(samples, record, number)
        partners = matching.match(words, recoverer.words(recovery)).partners
        shares = _in_places(document_topic(other, data, device), partners, model.topics)
        yield _filled(arranged(model, shares, run.data.corpus).topics, run.recoverer.document_topic)


def _in_places(shares: np.ndarray, partners: dict[int, int], topics: int) -> np.ndarray:
    """A refit's shares with a column for each of the run's topics, and each row's sum kept.

    A topic without a partner has no share, which widens its interval as it should.
    """
    found = mapped.Spool(shares.dtype, (topics,))
    for block in mapped.blocks_of(shares):
        placed = np.zeros((len(block), topics), shares.dtype)
        placed[:, list(partners)] = block[:, list(partners.values())]
        found.append(placed * (block.sum(1) / placed.sum(1).clip(min=1e-12))[:, None])
    return found.array()


def _filled(shares: np.ndarray, own: np.ndarray) -> np.ndarray:
    """A refit's shares, with the run's own for each document that has none in the refit."""
    blocks = mapped.blocks(len(own), 2 * own[:1].nbytes)
    parts = (np.where(np.isnan(shares[rows]), own[rows], shares[rows]) for rows in blocks)
    return mapped.joined(parts, own.dtype, own.shape[1:])
