"""Hierarchical LDA (Blei et al. 2003): a tree of topics, with each document on one path."""

from __future__ import annotations

import torch
from torch import Tensor

from topicpiece.datamodules.batches import Batch
from topicpiece.models.lda import LDA
from topicpiece.settings import ModelSettings
from topicpiece.training.network import Sizes


class HLDA(LDA):
    paths: Tensor  # (paths, topics): each topic's share of the path's tokens; 0 off the path
    path_documents: Tensor
    parents: Tensor  # of each topic; -1 for the root

    def __init__(self, model: ModelSettings, sizes: Sizes) -> None:
        super().__init__(model, sizes)
        for name in ("paths", "path_documents", "parents"):
            self.register_buffer(name, torch.zeros(0))

    def prior(self, batch: Batch) -> Tensor:
        """Alpha along each document's likeliest path."""
        path_token = (self.paths @ self.topic_token()).log().T.contiguous()
        best = (batch.counts.times(path_token) + self.path_documents.log()).argmax(1)
        return (self.paths[best] > 0) * self.log_alpha.exp()

    def topic_details(self) -> dict[str, list[int | None]]:
        return {"parent": [None if topic < 0 else topic for topic in self.parents.tolist()]}
