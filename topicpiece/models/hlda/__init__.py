"""Hierarchical LDA (Blei et al. 2003): a tree of topics, with each document on one path."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor

from topicpiece.datamodules.batches import Batch
from topicpiece.models.hdp import Baseline
from topicpiece.models.hlda.tree import tomotopy_weights
from topicpiece.models.nesting import Levels
from topicpiece.training.gibbs import Tomotopy
from topicpiece.training.job import Job, Trained
from topicpiece.training.network import Network, Sizes
from topicpiece.training.plan import SamplingPlan

if TYPE_CHECKING:
    from topicpiece.models.hdp.chain import Chain
    from topicpiece.models.hdp.sampler import Sampler


class TreeSampling(Tomotopy):
    """tomotopy has one eta for all nodes, so a tree with articles is sampled as IntTM is."""

    def train(self, network: Network, job: Job) -> Trained:
        if job.matcher:
            return Baseline.trained_by.train(network, job)
        return super().train(network, job)


class HLDA(Baseline):
    trained_by = TreeSampling(SamplingPlan(workers=1))  # with more, it would not repeat

    paths: Tensor  # (paths, topics): each topic's share of the path's tokens; 0 off the path
    path_documents: Tensor
    parents: Tensor  # of each topic; -1 for the root

    def __init__(self, sizes: Sizes, levels: Levels = 3, **priors: Any) -> None:
        super().__init__(sizes, **priors)
        self.levels = levels
        for name in ("paths", "path_documents", "parents"):
            self.register_buffer(name, torch.zeros(0))

    @staticmethod
    def chain() -> type[Chain]:
        from topicpiece.models.hlda.chain import TreeChain  # which imports numba

        return TreeChain

    @staticmethod
    def sampler() -> type[Sampler]:
        from topicpiece.models.hlda.sampler import TreeSampler  # likewise

        return TreeSampler

    def new_sampler(self, seed: int) -> Any:
        import tomotopy

        priors = {"alpha": self.first_alpha, "eta": self.token_prior, "gamma": self.zeta}
        return tomotopy.HLDAModel(depth=self.levels, seed=seed, **priors)

    def copy_state(self, sampler: Any) -> None:
        self.load_state_dict(self.state_dict() | tomotopy_weights(sampler, len(self.assigned)))

    def prior(self, batch: Batch) -> Tensor:
        """Alpha along each document's likeliest path."""
        path_token = (self.paths @ self.topic_token()).log().T.contiguous()
        best = (batch.counts.times(path_token) + self.path_documents.log()).argmax(1)
        return (self.paths[best] > 0) * self.log_alpha.exp()

    def topic_parents(self) -> list[int | None]:
        return [None if topic < 0 else topic for topic in self.parents.tolist()]
