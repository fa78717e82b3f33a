"""The Markov chain: its state, and sweeps over the corpus (Infinite LDA, Heinrich 2011)."""

from __future__ import annotations

import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from topicpiece.kernels import ragged
from topicpiece.kernels import sampling as kernels
from topicpiece.models.hdp.base import BaseMeasure
from topicpiece.text.corpus import Corpus

MAX_TOPICS = 1000
_SPARE_SLOTS = 8  # a worker: the most topics that it can add in one sweep
_LANES = 16  # floats in a vector register


def padded(topics: int) -> int:
    """The number of slots for these topics, which fills whole vector registers."""
    return math.ceil(topics / _LANES) * _LANES


@dataclass(frozen=True)
class Text:
    """The training documents as runs of tokens."""

    tokens: np.ndarray  # int32
    offsets: np.ndarray
    vocabulary: int
    words: np.ndarray  # of which each token is a piece
    pieces: np.ndarray  # the number of them in each word of the vocabulary

    @classmethod
    def of(cls, corpus: Corpus, rows: np.ndarray, word_token: sparse.csr_array) -> Text:
        """Some documents of a corpus over the vocabulary's words."""
        pieces = word_token.sum(axis=1).astype(np.int32)
        ids = corpus.ids[np.repeat(np.isin(np.arange(len(corpus)), rows), corpus.lengths)]
        spelled = word_token[ids]
        tokens = np.repeat(spelled.indices, spelled.data.astype(np.int32)).astype(np.int32)
        offsets = np.unique(ragged.offsets_of(pieces[ids])[ragged.offsets_of(corpus.lengths[rows])])
        return cls(tokens, offsets, word_token.shape[1], np.repeat(ids, pieces[ids]), pieces)

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    @property
    def documents(self) -> np.ndarray:
        """Each token's document."""
        return np.repeat(np.arange(len(self.lengths)), self.lengths)


@dataclass(frozen=True)
class State:
    assigned: np.ndarray  # int32: z, each token's topic
    sources: np.ndarray  # of each topic
    points: np.ndarray
    tau: np.ndarray  # of each topic, and last the rest of the stick
    gamma: float
    steering: list[list[float]] = field(default_factory=list)  # labelled shares: aimed at, and got

    @property
    def topics(self) -> int:
        return len(self.sources)

    def counts(self, text: Text) -> np.ndarray:
        """Shape (topics, tokens)."""
        return kernels.count(text.tokens, self.assigned, text.vocabulary, self.topics).T.copy()

    def word_counts(self, text: Text) -> np.ndarray:
        """Shape (topics, words). Each piece carries its part of its word."""
        counts = kernels.count(text.words, self.assigned, len(text.pieces), self.topics)
        return np.divide(counts.T, text.pieces.clip(min=1), dtype=np.float32, order="C")

    def document_counts(self, text: Text) -> sparse.csc_array:
        ones = np.ones(len(text.tokens), np.int32)
        shape = (len(text.lengths), self.topics)
        counts = sparse.csr_array((ones, self.assigned, text.offsets), shape).tocsc()
        counts.sum_duplicates()
        return counts

    def regrouped(self, targets: np.ndarray) -> State:
        """Give each topic's tokens to its target. Topics that are no one's target go."""
        kept, numbers = np.unique(targets, return_inverse=True)
        tau = np.append(np.bincount(numbers, self.tau[:-1]), self.tau[-1])
        assigned = numbers.astype(np.int32)[self.assigned]
        return replace(
            self, assigned=assigned, sources=self.sources[kept], points=self.points[kept], tau=tau
        )


@dataclass(frozen=True)
class Chain:
    text: Text
    base: BaseMeasure
    zeta: float
    workers: int = 1
    fixed: bool = False  # the number of topics
    learns_gamma: bool = True

    def run(self, state: State, sweeps: int, xi: float, rng: np.random.Generator) -> State:
        """Sweep with the sources of the existing topics held fixed.

        Each worker has its own documents and its own copy of the counts, which are joined after
        every sweep (Newman et al. 2009). One worker is the exact sampler.
        """
        text, base, workers = self.text, self.base, self.workers
        spare = 0 if self.fixed else min(_SPARE_SLOTS * workers, MAX_TOPICS - state.topics)
        width = padded(state.topics + spare)
        usable = np.arange(width) < (0 if self.fixed else MAX_TOPICS)
        slots = self.slots(state, width)
        assigned = state.assigned.copy()
        gamma = state.gamma
        counts = kernels.count(text.tokens, assigned, text.vocabulary, width)
        sizes = np.bincount(assigned, minlength=width)
        tau = np.zeros(width + 1)
        tau[: state.topics], tau[-1] = state.tau[:-1], state.tau[-1]
        cuts = np.searchsorted(text.offsets, np.linspace(0, len(assigned), workers + 1))

        def work(worker: int, stream: np.random.Generator) -> tuple[np.ndarray, ...]:
            # A shared topic cannot die within the sweep: another worker may be adding to it.
            owned = usable & ((tau[:-1] == 0) | (workers == 1))
            owned &= np.cumsum(owned) % workers == worker
            own_counts, own_sizes = counts, sizes
            if workers > 1:
                own_counts, own_sizes = counts.copy(), sizes.copy()
            tables = kernels.sweep(
                text.tokens, text.offsets[cuts[worker] : cuts[worker + 1] + 1], assigned,
                own_counts, own_sizes, gamma * tau[:-1], gamma * tau[-1], owned, self.zeta, xi,
                slots, base.priors, base.births, stream,
            )  # fmt: skip
            if workers > 1:
                own_counts -= counts
            return own_counts, own_sizes - sizes, tables

        with ThreadPoolExecutor(workers) as pool:
            for _ in range(sweeps):
                spread = pool.map if workers > 1 else map
                parts = list(spread(work, range(workers), rng.spawn(workers)))
                if workers > 1:
                    for added, added_sizes, _ in parts:
                        counts += added
                        sizes += added_sizes
                tables = np.sum([part[2] for part in parts], axis=0)
                tau = self._tau(tables, state.topics, rng)
                if self.learns_gamma:
                    gamma = self._gamma(gamma, int(tables.sum()), rng)

        alive = np.flatnonzero(tau[:-1])
        if not self.fixed:
            alive = alive[np.argsort(-sizes[alive], kind="stable")]  # the draw meets these first
        numbers = np.zeros(width, np.int32)
        numbers[alive] = np.arange(len(alive))
        tau = np.append(tau[alive], tau[-1])
        sources, points = slots.sources[alive], slots.points[alive]
        return State(numbers[assigned], sources, points, tau, gamma, state.steering)

    def slots(self, state: State, width: int) -> kernels.Slots:
        """The topics' priors, and then free ones."""
        extras = np.zeros((self.text.vocabulary, width), np.float32)
        slots = kernels.Slots(np.full(width, self.base.free), np.zeros(width, int), extras)
        for slot, component in enumerate(zip(state.sources, state.points, strict=True)):
            kernels.fill_slot(slots, slot, *component, self.base.priors)
        return slots

    def _tau(self, tables: np.ndarray, topics: int, rng: np.random.Generator) -> np.ndarray:
        shape = np.append(tables, 0.0)
        if self.fixed:
            shape[:topics] += 1
        else:
            shape[-1] = self.zeta
        drawn = rng.gamma(shape)
        return drawn / drawn.sum()

    def _gamma(self, gamma: float, tables: int, rng: np.random.Generator) -> float:
        """Under a Gamma(1, 1) prior, by the auxiliary variables of Teh et al. (2006)."""
        lengths = self.text.lengths
        rate = 1 - np.log(rng.beta(gamma + 1, lengths)).sum()
        shape = 1 + tables - (rng.random(len(lengths)) * (lengths + gamma) < lengths).sum()
        return float(rng.gamma(shape, 1 / rate))

    def log_likelihood(self, state: State) -> float:
        """log p(tokens | topics, sources), a token."""
        topics = enumerate(zip(state.counts(self.text), state.points, strict=True))
        total = sum(
            kernels.log_evidence(counts, state.sources[k : k + 1], self.base.priors)[0, point]
            for k, (counts, point) in topics
        )
        return float(total) / len(self.text.tokens)
