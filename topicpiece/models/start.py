"""The weights that training starts from.

From random weights, ProdLDA spends thousands of steps pulling its topics apart, and leaves many as
near duplicates. Started from clusters of documents, it has distinct topics from the first step.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import torch
from scipy import sparse
from torch.nn.functional import normalize

from topicpiece.kernels.space import unit_rows
from topicpiece.models.clusters import Clusters
from topicpiece.support import mapped
from topicpiece.training.plan import sample_size

if TYPE_CHECKING:
    from topicpiece.models.autoencoder import TopicAutoencoder

_BETA_SIZE = 0.1  # many steps of the optimiser
_BETA_NOISE = 0.02  # separates clusters that came out the same


@torch.no_grad()
def start(
    network: TopicAutoencoder,
    counts: sparse.csr_array,
    embeddings: np.ndarray | None,
    rows: np.ndarray,
    clustered: bool,
    seed: int,
    device: torch.device,
) -> None:
    """Move a new network to `device`, and fit it to the first of `rows`, which come shuffled."""
    network.to(device)
    topics, units = network.beta.shape[1], network.posterior.in_features
    rows = np.resize(rows, np.clip(len(rows), topics, sample_size(topics)))
    if embeddings is not None:
        vectors = network.from_embeddings.calibrate(
            torch.as_tensor(mapped.take(embeddings, rows), device=device)
        )
    if not clustered:
        return

    found = Clusters.of(counts, embeddings, rows, topics, seed, device)
    documents, members = unit_rows(found.counts, found.salience).keeping_transpose(), found.members
    centres = normalize(documents.transposed.times(members), dim=0)
    sizes = centres.square().mean(1, keepdim=True).sqrt().clamp(min=1e-9)
    centres -= centres.mean(1, keepdim=True)

    # The decoder standardises each token, so these sizes only decide how topics rank the tokens:
    # rare ones, and those that all clusters share, start small.
    frequency = documents.transposed.offsets.diff().unsqueeze(1)
    evidence = (frequency / (frequency + topics)).sqrt()
    network.beta.mul_(_BETA_NOISE / network.beta.abs().max())
    network.beta.add_(_BETA_SIZE * evidence * centres / sizes)

    # Each cluster's likeness to the document runs down a lane of its own to the posterior's mean.
    lanes = torch.eye(topics, units)
    if units < topics:
        torch.nn.init.orthogonal_(lanes, generator=torch.Generator().manual_seed(0))
        # What all topics have in common cancels in the softmax, so it gets no lane.
        lanes = torch.linalg.qr(lanes - lanes.mean(0)).Q
    lanes = lanes.to(device)
    if network.reads_counts:
        network.from_counts.weight.addmm_(centres * found.salience.unsqueeze(1), lanes)
    if embeddings is not None:
        directions = vectors.T @ members
        directions /= (vectors @ directions).std(0).clamp(min=1e-9)
        network.from_embeddings.weight.addmm_(directions, lanes)
    for layer in network.hidden:
        layer.get_parameter("weight").add_(lanes.T @ lanes)
    network.posterior.weight[:topics] += lanes
