"""IntTM's rounds on hLDA's tree. The topics of a result are the nodes that pruning leaves."""

from __future__ import annotations

from dataclasses import replace
from typing import Protocol, cast

import numpy as np
import torch

from topicpiece.knowledge.naming import Name
from topicpiece.models.hdp.chain import State
from topicpiece.models.hdp.sampler import Sampler
from topicpiece.models.hdp.sources import point_scores
from topicpiece.models.hlda.chain import TreeChain, TreeState
from topicpiece.models.hlda.tree import nodes_of, pruned, tree_weights
from topicpiece.training.job import Job
from topicpiece.training.network import Network

_PILOT = 30  # sweeps with free priors, since a random topic is like no article


class _Tree(Protocol):
    """What the sampler reads of the model."""

    levels: int
    first_alpha: float


class TreeSampler(Sampler):
    state_type = TreeState

    def start(self, network: Network, job: Job, rng: np.random.Generator) -> State:
        chain, tree = cast(TreeChain, self.chain), cast(_Tree, network)
        state = chain.drawn(tree.levels, tree.first_alpha, rng)
        return chain.run(state, min(_PILOT, job.plan["sweeps"]), 0.0, rng)

    def round(
        self, state: State, sweeps: int, redraw: bool, merge: bool, rng: np.random.Generator
    ) -> State:
        """Nodes never merge: two with one article may have different parents."""
        return super().round(state, sweeps, redraw, False, rng)

    def finished(self, state: State) -> State:
        """Pruning gives a node the tokens of others, so its prior is chosen again for them all."""
        joined, nodes = self._pruned(state)
        evidence = self._evidence(joined)
        counts = joined.counts(self.chain.text)
        sources = np.full(state.topics, self.chain.base.free)
        points = np.zeros(state.topics, int)
        for k in self._labelled(evidence, nodes):
            sources[k] = evidence[k].candidates[0]
            points[k] = point_scores(counts[k], sources[k], self.chain.base).argmax()
        return replace(state, sources=sources, points=points)

    def reported(self, state: State) -> np.ndarray:
        return nodes_of(self._routes(state)[0])

    def names(self, state: State) -> list[Name] | None:
        return self._names(*self._pruned(state))

    def weights(self, state: State) -> dict[str, torch.Tensor]:
        text = self.chain.text
        routes, levels = self._routes(state)
        cuts = text.offsets[1:-1]
        documents = zip(np.split(text.tokens, cuts), np.split(levels, cuts), strict=True)
        tree = tree_weights(routes, documents, state.gamma * state.tau, text.vocabulary)
        return tree | self._word_priors(state, nodes_of(routes))

    def _pruned(self, state: State) -> tuple[State, np.ndarray]:
        """The state with its tokens in the nodes that are left, and those nodes."""
        routes, levels = self._routes(state)
        assigned = routes[self.chain.text.documents, levels].astype(np.int32)
        return replace(state, assigned=assigned), nodes_of(routes)

    def _routes(self, state: State) -> tuple[np.ndarray, np.ndarray]:
        """Each document's pruned path down to its deepest token, and each token's level."""
        assert isinstance(state, TreeState)
        levels = state.depths[state.assigned]
        deepest = np.maximum.reduceat(levels, self.chain.text.offsets[:-1])
        steps = np.minimum(np.arange(state.paths.shape[1]), deepest[:, None])
        return pruned(np.take_along_axis(state.paths, steps, 1)), levels
