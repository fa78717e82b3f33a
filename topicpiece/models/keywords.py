"""The admixture's first topics, held to the subjects that the user's keywords name."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize, pad

from topicpiece.kernels import csr
from topicpiece.kernels.consensus import one_hot
from topicpiece.kernels.space import unit_rows
from topicpiece.kernels.sparse import SparseRows
from topicpiece.support import mapped
from topicpiece.training.clusters import Clusters, Space
from topicpiece.training.job import Job
from topicpiece.training.plan import sample_size

_FEWEST = 50  # documents with a topic's keywords, that the sample should have
_ADVANTAGE = 0.3  # in likeness, over the free topics, in a document whose words allow the topic
_BY_MEANING = 0.05  # the same where only its vector does. With more, a narrow topic swells
# The rate of keywords at the edge of a subject, beside that at its core. A rare subject's
# neighbours outnumber it, so its edge is drawn closer.
_SHARES, _EDGE_RATES = (0.01, 0.03, 0.1), (0.85, 0.55, 0.3)  # at these shares of the documents
_SHUNNED, _SURE = 0.25, 3  # a word that has keywords beside it this seldom, by so many errors
_NEAR = 0.27  # of the usual likeness to their subject of the texts with a keyword
_TELLING = 15  # words, at which a text needs twice that: it would have said so in words
_ROUNDS = 3
_FAR = 1e9  # a reach beyond all scores. Training takes an infinite weight for a failure


class Keywords(nn.Module):
    """A document may have a keyword topic if it has a keyword, or reads like those that do.

    Left free, a narrow topic swells into its neighbours: HIV takes in all of health and poverty.
    """

    tokens: Tensor  # 1 for each topic's keywords, shape (tokens, keyword topics)
    context: Tensor  # how far each other token speaks for the subject
    reach: Tensor  # what a document needs of that
    # With static vectors, the same for what a text means.
    directions: Tensor
    nearness: Tensor

    def __init__(self, tokens: Tensor, topics: int, static: int) -> None:
        super().__init__()
        self.free = topics - tokens.shape[1]
        self.register_buffer("tokens", tokens)
        self.register_buffer("context", torch.zeros_like(tokens))
        self.register_buffer("reach", torch.zeros(tokens.shape[1]))
        self.register_buffer("directions", torch.zeros(static, tokens.shape[1]), static > 0)
        self.register_buffer("nearness", torch.full_like(self.reach, _FAR), static > 0)

    def clusters(self, job: Job, rows: np.ndarray) -> Clusters:
        """A keyword topic's stays where its keywords are. The others share what is left."""
        topics = len(self.reach) + self.free
        generator = torch.Generator().manual_seed(job.settings.seed)
        rows = self._sample(job, rows, topics)
        space = Space.of(job, rows, topics, generator)
        points, documents = space.points, unit_rows(space.counts, space.salience)
        evidence = documents.times(self.tokens)
        self.find_reach(documents, space.vectors)
        allowed, lift = self.of(documents, space.vectors)
        centres = anchors = normalize(evidence.T @ points)
        if self.free:
            taken = allowed[:, : len(anchors)].any(1)
            # If the subjects leave too little, the free topics start at their edges too.
            count = max(int((~taken).sum()), self.free, len(points) * self.free // topics // 4)
            rest = ((points @ anchors.T).amax(1) + 2 * taken).argsort(stable=True)[:count]
            centres = torch.cat([anchors, space.centres(points[rest], self.free, generator)])
        for _ in range(_ROUNDS):
            likeness = (points @ centres.T + lift).masked_fill(~allowed, -torch.inf)
            members = one_hot(likeness.argmax(1), topics)
            moved = normalize(members.T @ points + 1e-4 * centres)
            centres = torch.cat([anchors, moved[len(anchors) :]])
        return space.around(centres, members)

    def of(self, documents: SparseRows, vectors: Tensor) -> tuple[Tensor, Tensor]:
        """For unit rows: which topics each may have, and what is added to its likeness to them."""
        evidence = documents.times(self.tokens)
        by_words = (evidence > 0) | (documents.times(self.context) >= self.reach)
        words = documents.with_values(torch.ones_like(documents.values)).row_sums().unsqueeze(1)
        needed = self.nearness * (1 + words / _TELLING)
        allowed = by_words | (vectors.double() @ self.directions.double() >= needed)
        lift, everything = evidence + torch.where(by_words, _ADVANTAGE, _BY_MEANING), (0, self.free)
        return pad(allowed, everything, value=True), pad(lift, everything)

    def _sample(self, job: Job, rows: np.ndarray, topics: int) -> np.ndarray:
        tokens = self.tokens.cpu().numpy()
        found = (block @ tokens > 0 for block in csr.blocks(job.counts))
        having = mapped.joined(found, bool, tokens.shape[1:])
        first = [np.flatnonzero(column)[:_FEWEST] for column in mapped.take(having, rows).T]
        usual = np.arange(min(sample_size(topics), len(rows)))
        chosen = rows[np.unique(np.concatenate([usual, *first]))]
        if len(job.rows) > len(rows) + job.plan["held_out"]:  # they are a sample themselves
            rare = (topic for topic, some in enumerate(first) if len(some) < _FEWEST)
            more = np.concatenate([rows[:0], *(_spread(having, job.rows, topic) for topic in rare)])
            chosen = np.concatenate([chosen, np.setdiff1d(more, chosen)])
        return np.resize(chosen, max(len(chosen), topics))

    def find_reach(self, documents: SparseRows, vectors: Tensor) -> None:
        """From a sample's unit rows, and its centred static vectors."""
        if not self.free:  # so every document must have one of these
            self.reach.fill_(-_FAR)
            return
        evidence = documents.times(self.tokens)
        hits = (evidence > 0).float()
        weights = normalize(evidence, p=1, dim=0)
        context = documents.transposed.times(weights - 1 / len(weights)) * (1 - self.tokens)
        scores = documents.times(context)
        # Texts on COVID-19 read like those on HIV, and are told by words that shun its keywords.
        inside = (scores >= _edges(scores, hits)).float()
        holders = documents.with_values(torch.ones_like(documents.values)).transposed
        rate = (inside * hits).sum(0) / inside.sum(0).clamp(min=1)
        expected = rate * holders.times(inside)
        found = holders.times(inside * hits)
        sure = expected - found > _SURE * (expected * (1 - rate)).sqrt()
        shunning = sure & (found < _SHUNNED * expected)
        self.context.copy_(torch.where(shunning, -3 * context.amax(0), context))
        self.reach.copy_(_edges(documents.times(self.context), hits))
        if len(self.directions):
            self._find_nearness(vectors, hits)

    def _find_nearness(self, vectors: Tensor, hits: Tensor) -> None:
        """A text on a subject seldom has one of its few keywords, if it is short."""
        self.directions.copy_(normalize(vectors.T @ hits, dim=0))
        for topic, cosines in enumerate((vectors @ self.directions).T):
            if len(own := cosines[hits[:, topic] > 0]):
                self.nearness[topic] = _NEAR * own.median()


def _spread(having: np.ndarray, rows: np.ndarray, topic: int) -> np.ndarray:
    """Some of those that have a topic's keywords, from all over the corpus."""
    parts = (some[mapped.take(having, some)[:, topic]] for some in mapped.blocks_of(rows))
    found = np.concatenate(list(parts))
    return found[:: max(1, len(found) // _FEWEST)]


def _edges(scores: Tensor, hits: Tensor) -> Tensor:
    """Down each topic's ranking of the documents, the score at which its keywords grow scarce."""
    ranked, order = scores.cpu().sort(dim=0, descending=True, stable=True)
    hits = hits.cpu().gather(0, order)
    edges = []
    for column, found in zip(ranked.T, hits.T, strict=True):
        core = found[: max(int(found.sum()) // 2, 1)].mean()
        share = np.interp(float(found.mean()), _SHARES, _EDGE_RATES)
        edge = column[(found - share * core).cumsum(0).argmax()]
        edges.append(edge if core else _FAR)
    return torch.tensor(edges, device=scores.device)
