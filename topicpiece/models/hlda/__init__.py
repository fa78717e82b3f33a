"""Hierarchical LDA (Blei et al. 2003): a tree of topics, with each document on one path."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from topicpiece.datamodules.batches import Batch
from topicpiece.models.hlda.tree import tree_weights
from topicpiece.models.mixture import ZETA, Mixture, Zeta
from topicpiece.models.nesting import Levels
from topicpiece.training.gibbs import Tomotopy
from topicpiece.training.network import Sizes
from topicpiece.training.plan import SamplingPlan


class HLDA(Mixture):
    finds_topics = True
    default_tokenizer = "word"
    trained_by = Tomotopy(SamplingPlan(workers=1))  # with more, it would not repeat

    paths: Tensor  # (paths, topics): each topic's share of the path's tokens; 0 off the path
    path_documents: Tensor
    parents: Tensor  # of each topic; -1 for the root

    def __init__(self, sizes: Sizes, levels: Levels = 3, zeta: Zeta = ZETA, **priors: Any) -> None:
        super().__init__(sizes, **priors)
        self.levels, self.zeta = levels, zeta
        for name in ("paths", "path_documents", "parents"):
            self.register_buffer(name, torch.zeros(0))

    def new_sampler(self, seed: int) -> Any:
        import tomotopy

        priors = {"alpha": self.first_alpha, "eta": self.token_prior, "gamma": self.zeta}
        return tomotopy.HLDAModel(depth=self.levels, seed=seed, **priors)

    def copy_state(self, sampler: Any) -> None:
        self.load_state_dict(self.state_dict() | tree_weights(sampler, len(self.assigned)))

    def prior(self, batch: Batch) -> Tensor:
        """Alpha along each document's likeliest path."""
        path_token = (self.paths @ self.topic_token()).log().T.contiguous()
        best = (batch.counts.times(path_token) + self.path_documents.log()).argmax(1)
        return (self.paths[best] > 0) * self.log_alpha.exp()

    def topic_parents(self) -> list[int | None]:
        return [None if topic < 0 else topic for topic in self.parents.tolist()]
