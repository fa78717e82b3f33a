"""A model fitted again, to a sample of its corpus and with another seed."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import starmap

import numpy as np
import torch

from topicpiece.datamodules import order
from topicpiece.knowledge.matching import Matcher
from topicpiece.recovery.recoverer import Recoverer
from topicpiece.run.curation import Curation
from topicpiece.run.inputs import Inputs
from topicpiece.run.model import Model
from topicpiece.run.record import Record
from topicpiece.run.run import Run
from topicpiece.support import mapped, progress
from topicpiece.support.errors import InputError
from topicpiece.support.spelling import spelled
from topicpiece.text.cleaning import Cleaner
from topicpiece.text.vocabulary import Vocabulary
from topicpiece.topics.job import job_of
from topicpiece.topics.shares import arranged, document_topic, fitted_and_shares
from topicpiece.training.plan import sample_size

SHARE = 0.8


def refitted(
    record: Record,
    cleaner: Cleaner,
    vocabulary: Vocabulary,
    inputs: Inputs,
    rows: np.ndarray,
    number: int,
    device: torch.device,
    matcher: Matcher | None = None,
) -> tuple[Model, Recoverer]:
    """The refit with this number, and its topics in its sample of `rows`."""
    settings = record.settings
    generator = np.random.default_rng([settings.seed, number + 1])
    size = max(min(int(SHARE * len(rows)), sample_size(settings.model.topics)), 2)
    sample = inputs.take(np.sort(order.sample(rows, size, generator)))
    known = sample.corpus.restrict(vocabulary.words)

    # The user's arguments may name what only the real fit has, such as its devices.
    trainer = replace(settings.trainer, devices=1, nodes=1, score_epochs=False, arguments={})
    settings = replace(settings, trainer=trainer, seed=int(generator.integers(2**31)))
    trained_by = record.spec.trainer
    plan = trained_by.plan(settings, len(known), device)
    model = Model.untrained(replace(record, settings=settings, plan=plan), cleaner, vocabulary)
    job = job_of(model, sample, known, device, matcher=matcher, is_refit=True)
    with progress.hushed():
        trained_by.train(model.network, job)
    model, shares = fitted_and_shares(model, sample, device)
    return model, model.recoverer(known, shares, device)


def matched_shares(run: Run, refits: int) -> Iterator[np.ndarray]:
    """All documents' shares in each refit, with its topics in the places of the run's."""
    model, record, device = run.model, run.model.record, run.recoverer.device
    if record.traits.labelled_share(record.settings.model.options):
        raise InputError(
            f"A run of {record.settings.model.name} does not store its articles, so it cannot be "
            f"fitted again. Leave out {spelled('refits')}, and compare runs with other seeds."
        )
    rows = run.recoverer.known.rows_with_at_least(record.data.min_document_words)
    members = [1 + len(topic.get("merged", ())) for topic in run.results.topics]
    own = None
    if model.curation.splits:  # a refit has no halves, so its whole topic is divided as ours is
        own = document_topic(replace(model, curation=Curation()), run.data, device)
    for number in progress.bar("Refitting", "fit", range(refits)):
        other, *_ = refitted(
            record, model.cleaner, model.vocabulary, run.data, rows, number, device
        )
        shares = document_topic(other, run.data, device)
        if own is not None:
            shares = arranged(model, in_place_of(own, shares, [1] * model.topics), run.data).topics
            ours = run.recoverer.document_topic
            parts = (np.where(np.isnan(a + b), a, b) for a, b in _side_by_side(ours, shares))
            yield mapped.joined(parts, ours.dtype, ours.shape[1:])
        else:
            yield in_place_of(run.recoverer.document_topic, shares, members)


def in_place_of(ours: np.ndarray, theirs: np.ndarray, members: list[int]) -> np.ndarray:
    """Topics are paired so that their shares correlate most. Each of ours takes `members` of them.

    One that is left without a partner has no share, which widens its interval as it should.
    """
    from scipy.optimize import linear_sum_assignment

    own, size = ours.shape[1], ours.shape[1] + theirs.shape[1]
    products, sums, count, add_up = np.zeros((size, size)), np.zeros(size), 0, True
    for blocks in _side_by_side(ours, theirs):
        both = np.hstack(blocks, dtype=np.float64)
        both = both[~np.isnan(both[:, 0] + both[:, own])]
        products, sums, count = products + both.T @ both, sums + both.sum(0), count + len(both)
        add_up &= np.allclose(both[:, :own].sum(1), 1, atol=1e-3)  # as after dropping a topic
    products -= np.outer(sums, sums) / count
    norms = np.sqrt(products.diagonal().clip(min=1e-24))
    correlations = (products / np.outer(norms, norms))[:own, own:]
    places = np.repeat(np.arange(len(members)), members)
    slots, partners = linear_sum_assignment(correlations[places], maximize=True)
    joined = np.zeros((theirs.shape[1], len(members)), theirs.dtype)
    joined[partners, places[slots]] = 1

    def matched(left: np.ndarray, right: np.ndarray) -> np.ndarray:
        found = right @ joined
        if add_up:
            found /= found.sum(1, keepdims=True).clip(min=1e-12)
        return np.where(np.isnan(left[:, :1] + right[:, :1]), left, found)

    return mapped.joined(starmap(matched, _side_by_side(ours, theirs)), ours.dtype, (own,))


def _side_by_side(left: np.ndarray, right: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    for rows in mapped.blocks(len(left), 8 * (left.shape[1] + right.shape[1])):
        yield left[rows], right[rows]
