"""hLDA's Markov chain when articles are among its priors, which tomotopy's cannot have."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import digamma

from topicpiece.kernels.nested import Tree, sweep
from topicpiece.kernels.sampling import count
from topicpiece.models.hdp.chain import MAX_TOPICS, Chain, State

_SPARE_SLOTS = 64  # the fewest nodes that one run of sweeps has room to add
_ALPHA_STEPS, _LEAST_ALPHA = 10, 1e-5


@dataclass(frozen=True)
class TreeState(State):
    """A topic is a node, and the root is the first. `gamma * tau` is each level's alpha."""

    paths: np.ndarray = field(kw_only=True)  # (documents, levels): each document's nodes

    @property
    def depths(self) -> np.ndarray:
        depths = np.zeros(self.topics, np.int64)
        depths[self.paths] = np.arange(self.paths.shape[1])
        return depths


class TreeChain(Chain):
    def drawn(self, depth: int, alpha: float, rng: np.random.Generator) -> TreeState:
        """Paths from the nested Chinese restaurant process, and levels at random."""
        text, free = self.text, np.full(1, self.base.free)
        tree = _empty(np.full((len(text.lengths), depth), -1), text.vocabulary, MAX_TOPICS)
        none = text.tokens[:0]
        alphas = np.full(depth, float(alpha))
        root = State(none, free, np.zeros(1, int), alphas / alphas.sum(), float(alphas.sum()))
        slots = self.slots(root, MAX_TOPICS)
        # With no tokens to explain, a sweep draws from the prior.
        sweep(
            none, np.zeros_like(text.offsets), np.zeros(0, np.int64), tree, alphas,
            float(self.zeta), 0.0, slots, self.base.priors, self.base.births, rng,
        )  # fmt: skip
        levels = rng.integers(depth, size=len(text.tokens))
        return self._living(replace(root, sources=slots.sources, points=slots.points), tree, levels)

    def run(self, state: State, sweeps: int, xi: float, rng: np.random.Generator) -> TreeState:
        assert isinstance(state, TreeState)
        text, base, paths = self.text, self.base, state.paths.copy()
        width = min(state.topics + max(_SPARE_SLOTS, state.topics // 2), MAX_TOPICS)
        tree = _empty(paths, text.vocabulary, width)
        slots = self.slots(state, width)
        tree.counts[:] = count(text.tokens, state.assigned, text.vocabulary, width)
        tree.sizes[:] = np.bincount(state.assigned, minlength=width)
        tree.visitors[:] = np.bincount(paths.ravel(), minlength=width)
        tree.parents[paths[:, 1:]] = paths[:, :-1]
        tree.depths[: state.topics] = state.depths
        levels = tree.depths[state.assigned]
        alpha = state.gamma * state.tau
        for _ in range(sweeps):
            sweep(
                text.tokens, text.offsets, levels, tree, alpha,
                float(self.zeta), float(xi), slots, base.priors, base.births, rng,
            )  # fmt: skip
        if self.learns_gamma:
            alpha = self._alpha(alpha, levels)
        state = replace(state, tau=alpha / alpha.sum(), gamma=float(alpha.sum()))
        state = replace(state, sources=slots.sources, points=slots.points)
        return self._living(state, tree, levels)

    def _living(self, state: State, tree: Tree, levels: np.ndarray) -> TreeState:
        """The state without its vacant slots."""
        alive, paths = np.unique(tree.paths, return_inverse=True)
        assigned = paths[self.text.documents, levels].astype(np.int32)
        sources, points = state.sources[alive], state.points[alive]
        return TreeState(
            assigned, sources, points, state.tau, state.gamma, state.steering, paths=paths
        )

    def _alpha(self, alpha: np.ndarray, levels: np.ndarray) -> np.ndarray:
        """Steps to Minka's fixed point, which is the maximum of the levels' evidence."""
        lengths, depth = self.text.lengths, len(alpha)
        cells = self.text.documents * depth + levels
        uses = np.bincount(cells, minlength=len(lengths) * depth).reshape(-1, depth)
        for _ in range(_ALPHA_STEPS):
            above = (digamma(uses + alpha) - digamma(alpha)).sum(0)
            below = (digamma(lengths + alpha.sum()) - digamma(alpha.sum())).sum()
            alpha = (alpha * above / below).clip(min=_LEAST_ALPHA)
        return alpha


def _empty(paths: np.ndarray, vocabulary: int, width: int) -> Tree:
    counts = np.zeros((vocabulary, width), np.int32)
    return Tree(paths, counts, *np.zeros((4, width), np.int64))
