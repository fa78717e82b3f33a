"""`--topics auto`: the number at which refits agree, and their words occur together.

The default model makes the choice for every model, since it takes some eighty fits. Short texts
have too few words together for that, and are judged by their neighbours.
"""

from __future__ import annotations

import logging
import math
import warnings
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from statistics import fmean
from typing import Any

import numpy as np
import torch

from topicpiece.datamodules import order
from topicpiece.evaluation import matching
from topicpiece.evaluation.coherence import WordPairs
from topicpiece.evaluation.diversity import duplicate_topics
from topicpiece.evaluation.references import reference_of
from topicpiece.evaluation.words import SCORED_WORDS
from topicpiece.kernels import neighbours
from topicpiece.kernels.company import Pairs
from topicpiece.kernels.consensus import consensus, nearest
from topicpiece.models.registry import DEFAULT, model_spec
from topicpiece.models.settling import settled
from topicpiece.run.model import Model
from topicpiece.run.record import Record
from topicpiece.settings import ModelSettings, Settings
from topicpiece.support import mapped, progress
from topicpiece.support.errors import TopicWarning
from topicpiece.text.corpus import Corpus
from topicpiece.topics.job import job_of
from topicpiece.topics.refitting import Refits
from topicpiece.training.clusters import LINKED, NEIGHBOURS, Space
from topicpiece.training.job import Job
from topicpiece.training.plan import sample_size

log = logging.getLogger(__name__)

LADDER = (2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 18, 21, 25, 30, 36, 45, 60, 80, 100)
NO_STRUCTURE = (
    "Words stand together in these texts no more than if they were shuffled, so no number of "
    "topics fits them, and the two that are given are chance. Check the text column, or add texts."
)
_A_ROOT = 1.2  # topics, at most, times the root of the number of short texts
_USUAL = 20  # topics, for which their space is made
_RESOLUTION = 2.0  # with 1, modularity joins small subjects
_A_TOPIC = 2e-4  # its cost in modularity, whose peak is flat
_ALL = 0.9
_FITS = 4
_DOCUMENTS_A_TOPIC, _SHORT_TEXTS_A_TOPIC = 10, 25  # at least
_NEARLY = 0.1  # as good as the best: two fits' scores at one number can differ by as much
_HOPELESS = 0.2  # this far below the best three times running, the ladder ends


def choose_topics(refits: Refits, record: Record) -> dict[str, Any]:
    """The number of `topics`, any `finer` ones that are about as good, and the `curve`."""
    named = len(record.data.keywords)  # the curve is of the free topics
    record = replace(record, data=replace(record.data, keywords={}))
    random = np.random.default_rng(record.settings.seed)
    sample = refits.inputs.take(order.sample(refits.rows, LINKED, random))
    sample = sample.take(_distinct(sample.corpus))
    known = sample.corpus.restrict(refits.vocabulary.words)
    pairs = Pairs(known.counts(), random)
    if not pairs.have_structure:
        warnings.warn(NO_STRUCTURE, TopicWarning, stacklevel=2)
        found: dict[str, Any] = {"topics": LADDER[0], "finer": [], "curve": []}
    elif record.data.short:
        most = max(min(len(known) / _SHORT_TEXTS_A_TOPIC, _A_ROOT * len(known) ** 0.5), LADDER[0])
        ladder = [k for k in LADDER if k <= most]
        model = Model.untrained(_probe(record, 2), refits.cleaner, refits.vocabulary)
        found = _by_neighbours(job_of(model, sample, known, refits.device), pairs, ladder)
    else:
        most = max(len(refits.rows) / _DOCUMENTS_A_TOPIC, LADDER[0])
        found = _by_refits(refits, record, [k for k in LADDER if k <= most])
    return found | {"topics": found["topics"] + named, "finer": [k + named for k in found["finer"]]}


def _by_neighbours(job: Job, pairs: Pairs, ladder: list[int]) -> dict[str, Any]:
    """The clusters that hold the most links between like texts, beyond what their sizes explain.

    Links would go on dividing a subject that has no parts, so the ladder ends once the clusters
    account for the words that stand together.
    """
    generator = torch.Generator().manual_seed(job.settings.seed)
    space = Space.of(job, np.arange(len(job.corpus)), _USUAL, generator)
    links, scores = neighbours.graph(space.points, NEIGHBOURS), dict[int, float]()
    points = neighbours.smoothed(space.points, links) if space.follows_neighbours else space.points
    log.info("Choosing among %d to %d topics", ladder[0], ladder[-1])
    for topics in progress.bar("Choosing", "size", ladder):
        groups = nearest(points, consensus(points, topics, generator)).cpu().numpy()
        scores[topics] = neighbours.modularity(links, groups, _RESOLUTION)
        if pairs.explained(groups) >= _ALL:
            break
    chosen = max(scores, key=lambda topics: scores[topics] - _A_TOPIC * topics)
    curve = [{"topics": topics, "modularity": score} for topics, score in scores.items()]
    return {"topics": chosen, "finer": [], "curve": curve}


def _distinct(corpus: Corpus) -> np.ndarray:
    """The first document with each bag of words. Copies would pass for a subject."""
    marks = np.random.default_rng(0).random(len(corpus.words))
    return np.sort(np.unique((corpus.counts() @ marks).round(9), return_index=True)[1])


def _by_refits(refits: Refits, record: Record, ladder: list[int]) -> dict[str, Any]:
    rows, curve = refits.rows, dict[int, dict[str, float]]()
    step = math.ceil(len(rows) / sample_size(LADDER[-1]))
    spread = mapped.take(rows, np.arange(0, len(rows), step))
    known = refits.inputs.corpus.take(spread).restrict(refits.vocabulary.words)
    reference = reference_of(known, counted=True)  # by whole documents

    def add(topics: int) -> None:
        fits = [refits.topics(_probe(record, topics), number) for number in range(_FITS)]
        pairs = WordPairs([words for fit in fits for words in fit], SCORED_WORDS)
        npmi = fmean(reference.score(pairs, refits.device).npmi)
        stability = fmean(matching.stability(a, [b]).mean() for a, b in combinations(fits, 2))
        score = score_of(stability, npmi, fits)
        curve[topics] = {"stability": stability, "npmi": npmi, "score": score}

    log.info("Choosing among %d to %d topics", ladder[0], ladder[-1])
    with progress.bar("Choosing", "size", total=len(ladder)) as bar:
        for topics in ladder:
            add(topics)
            bar.update()
            scores = [point["score"] for point in curve.values()]
            if topics >= 30 and max(scores[-3:]) < max(scores) - _HOPELESS:
                break
        for topics in _near(peaks(_scores(curve))[0], sorted(curve)):
            add(topics)
    points = [{"topics": topics, **curve[topics]} for topics in sorted(curve)]
    chosen, *later = peaks(_scores(curve))
    return {"topics": chosen, "finer": [k for k in later if k >= 2 * chosen][:3], "curve": points}


def score_of(stability: float, npmi: float, fits: Sequence[matching.Topics]) -> float:
    """The score of a number of topics: its fits' mean stability plus their mean NPMI.

    A topic that repeats another comes back every time, so such topics' share of stability is lost.
    """
    return stability * fmean(1 - len(duplicate_topics(fit)) / len(fit) for fit in fits) + npmi


def peaks(scores: dict[int, float]) -> list[int]:
    """The numbers that score nearly the best, and no less than any up to twice as large.

    Subjects have parts, so there are often several. Two topics are stable almost for free, so they
    must be the very best.
    """
    best = max(scores.values())
    return [
        size
        for size, score in sorted(scores.items())
        if score >= (best - _NEARLY if size > 2 else best)
        and score >= max(s for k, s in scores.items() if size <= k < 2 * size)
    ]


def _scores(curve: dict[int, dict[str, float]]) -> dict[int, float]:
    return {topics: point["score"] for topics, point in curve.items()}


def _near(chosen: int, tried: list[int]) -> list[int]:
    """Up to two more numbers in the gap on each side."""
    place = tried.index(chosen)
    gaps = (np.linspace(chosen, end, 4) for end in tried[max(place - 1, 0) : place + 2])
    return sorted({round(float(number)) for gap in gaps for number in gap} - set(tried))


def _probe(record: Record, topics: int) -> Record:
    """The default model on the run's tokens, with the user's settings only if it is theirs too."""
    settings = record.settings
    if settings.model.name != DEFAULT:
        usual = Settings(model=ModelSettings(DEFAULT), seed=settings.seed)
        settings = settled(model_spec(DEFAULT), usual)
    settings = replace(settings, model=replace(settings.model, topics=topics))
    return replace(record, settings=settings, package=None)
