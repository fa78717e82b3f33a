"""The chain in which a topic's upper count is the number of documents that use it."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.special import digamma

from topicpiece.kernels.minimal_path import sweep
from topicpiece.kernels.sampling import count
from topicpiece.models.hdp.chain import MAX_TOPICS, Chain, State, padded

_SPARE_SLOTS = 8  # the fewest topics that one run of sweeps has room to add


class MinimalPathChain(Chain):
    def run(self, state: State, sweeps: int, xi: float, rng: np.random.Generator) -> State:
        """The state's `tau` is not read, since it follows from the assignments."""
        text, base, alpha = self.text, self.base, float(state.gamma)
        width = min(padded(state.topics + _SPARE_SLOTS), MAX_TOPICS)
        assigned = state.assigned.copy()
        slots = self.slots(state, width)
        counts = count(text.tokens, assigned, text.vocabulary, width)
        sizes = np.bincount(assigned, minlength=width)
        holders = np.zeros(width, np.int32)
        holders[: state.topics] = np.diff(state.document_counts(text).indptr)
        for _ in range(sweeps):
            from_above = sweep(
                text.tokens, text.offsets, assigned, counts, sizes, holders,
                alpha, float(self.zeta), float(xi), slots, base.priors, base.births, rng,
            )  # fmt: skip
            if self.learns_gamma:  # a step to Minka's fixed point, under an exponential prior
                below = (digamma(text.lengths + alpha) - digamma(alpha)).sum()
                alpha = from_above / (1 + float(below))

        alive = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
        numbers = np.zeros(width, np.int32)
        numbers[alive] = np.arange(len(alive))
        upper = np.append(holders[alive], self.zeta)
        return replace(
            state,
            assigned=numbers[assigned],
            sources=slots.sources[alive],
            points=slots.points[alive],
            tau=upper / upper.sum(),
            gamma=alpha,
        )
