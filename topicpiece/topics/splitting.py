"""Finding the two subjects in a topic, from its documents alone."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn.functional import normalize

from topicpiece.evaluation import matching
from topicpiece.evaluation.words import SCORED_WORDS
from topicpiece.kernels import space
from topicpiece.kernels.consensus import consensus, nearest, one_hot
from topicpiece.kernels.sparse import SparseRows
from topicpiece.recovery.attribution import RARITY_WEIGHT
from topicpiece.run.arrangement import Split
from topicpiece.run.run import Run
from topicpiece.run.splits import Splitter
from topicpiece.support import mapped
from topicpiece.support.errors import InputError
from topicpiece.topics.refitting import SHARE
from topicpiece.training.fitted_topics import FittedTopics
from topicpiece.training.plan import sample_size

_LEAST_SHARE = 0.5  # of the topic's largest, in a document that is about it
_LEAST_DOCUMENTS = 6
_DIMENSIONS = 20
_LEAST_WEIGHT = 1e-3


def split_of(run: Run, number: int) -> tuple[Split, Splitter]:
    """The record of this topic's split, and the splitter that divides a document's share of it."""
    (place,) = run.results.places([number])
    model, recoverer, known = run.model, run.recoverer, run.recoverer.known
    word_token, seed = model.vocabulary.word_token, model.record.settings.seed
    about = np.concatenate([block[:, 0] for block in _about(run, [place])])
    rows = np.flatnonzero(about)
    refusal = InputError(
        f"Topic {number} cannot be split: it has too few different documents ({len(rows):,} in "
        "all). Fit again with more topics, or with more texts."
    )
    if len(rows) < _LEAST_DOCUMENTS:
        raise refusal
    held = recoverer.topic_word[place] @ word_token / (known.frequencies() @ word_token).clip(min=1)
    held = torch.from_numpy(held).float().clamp(_LEAST_WEIGHT, 1)

    def fitted(refit: int) -> Splitter:
        order = np.random.default_rng([seed, refit]).permutation(rows)
        size = int(SHARE * len(rows)) if refit else len(rows)
        sample = order[: min(size, sample_size(2))]
        return _splitter(known.take(sample).counts(word_token), held, seed + refit)

    splitter = fitted(0)
    theta, sums, sides = recoverer.document_topic, np.zeros(2), set()
    for some in mapped.blocks(len(theta), theta[:1].nbytes + 8 * len(known.ids) / len(known)):
        parts = splitter.of_documents(known.between(some.start, some.stop).counts(word_token))
        shares = np.nan_to_num(theta[some, place]).astype(np.float64)
        sums += shares @ parts, shares.sum()
        sides |= set(np.unique(np.sign(parts[about[some]] - 0.5)).tolist())
    fraction = float(sums[0] / sums[1])
    new_side = 1
    if fraction > 0.5:  # the larger half keeps the number
        splitter.token_topic = splitter.token_topic[:, ::-1].copy()
        fraction, new_side = 1 - fraction, -1
    if new_side not in sides or len(sides) < 2:
        raise refusal
    refits = range(1, 1 + (model.record.settings.model.refits or 0))
    fits = [_best(fitted(refit)) for refit in refits]
    split = Split(
        parts=[int(number), *model.curation.merged(number)],
        new=model.curation.next_number(model.topics),
        fraction=fraction,
        stability=matching.stability(_best(splitter), fits).round(4).tolist() if fits else [],
    )
    return split, splitter


def _about(run: Run, places: list[int]) -> Iterator[np.ndarray]:
    """For blocks of documents, whether each is about each of these topics."""
    theta, known = run.recoverer.document_topic, run.recoverer.known
    largest = np.fmax.reduce([np.fmax.reduce(block) for block in mapped.blocks_of(theta)])[places]
    for rows in mapped.blocks(len(theta), theta[:1].nbytes):
        shares, main = theta[rows][:, places], theta[rows].argmax(1)[:, None]
        about = (shares > _LEAST_SHARE * largest) | (main == places)
        yield about & (shares > 0) & (known.between(rows.start, rows.stop).lengths > 0)[:, None]


@torch.no_grad()
def _splitter(counts: sparse.csr_array, held: Tensor, seed: int) -> Splitter:
    """Two clusters, as the admixture starts. `held` is the topic's part of each token."""
    generator = torch.Generator().manual_seed(seed)
    sample = SparseRows.from_scipy(counts)
    sample = sample.keeping_transpose()
    documents = space.unit_rows(sample, space.salience(sample) * held.sqrt())
    points = normalize(documents.times(space.main_directions(documents, _DIMENSIONS, generator)))
    members = one_hot(nearest(points, consensus(points, 2, generator)), 2)
    pair = FittedTopics(counts.shape[1], 2)
    in_halves = sample.transposed.times(members) * held.unsqueeze(1)
    pair.renew(in_halves)
    background = 0.5 * normalize(in_halves.sum(1), p=1, dim=0)
    return Splitter(pair.token_topic.detach().numpy(), held.numpy(), background.numpy())


def _best(splitter: Splitter) -> list[list[str]]:
    """Each half's first tokens, ranked as attribution ranks words."""
    both = torch.from_numpy(splitter.token_topic)
    scores = both / both.sum(1, keepdim=True).pow(RARITY_WEIGHT)
    best = scores.topk(min(SCORED_WORDS, len(both)), dim=0).indices.T
    return [list(map(str, tokens)) for tokens in best.tolist()]
