"""The admixture with more documents. The old ones' counts stay, and the new ones' are added."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize, pad

from topicpiece.datamodules import order
from topicpiece.datamodules.batches import Blocks, DocumentStore
from topicpiece.kernels import csr
from topicpiece.kernels.space import unit_rows
from topicpiece.models.clusters import Space
from topicpiece.models.new_themes import new_centres
from topicpiece.support import mapped
from topicpiece.training.em import expected_counts
from topicpiece.training.growth import Growth
from topicpiece.training.plan import sample_size

if TYPE_CHECKING:
    from topicpiece.models.admixture import Admixture

_MOST_NEW = 10_000  # documents among which new themes are sought
_PASSES = 6


@torch.no_grad()
def grown(old: Admixture, growth: Growth) -> Admixture:
    topics, device = len(old.log_sizes), growth.device
    random = np.random.default_rng(growth.seed)
    old_rows = order.sample(growth.old_rows, sample_size(topics), random)
    rows = np.concatenate([old_rows, order.sample(growth.new_rows, _MOST_NEW, random)])
    generator = torch.Generator().manual_seed(growth.seed)
    space = Space.of(growth.counts, growth.embeddings, rows, topics, generator, device)
    is_new = torch.arange(len(rows), device=device) >= len(old_rows)
    shares = torch.from_numpy(np.nan_to_num(mapped.take(growth.old_shares, old_rows))).to(device)
    old_centres = normalize(shares.square().T @ space.points[~is_new])
    added = new_centres(space.points, is_new, old_centres, generator)
    found = space.around(torch.cat([old_centres, added]))

    network = cast("Admixture", growth.untrained(topics + len(added)))
    for name, values in old.state_dict().items():  # for whatever is not found again below
        network.state_dict()[name][tuple(map(slice, values.shape))] = values
    network.topics.weigh(growth.counts, old.background_weight)
    network.to(device)
    for name in ("salience", "token_directions", "embedding_centre", "embedding_directions"):
        network.get_buffer(name).copy_(getattr(found, name))
    network.log_sizes.copy_(found.members.sum(0).log1p())
    if network.keywords and network.keywords.free > len(added):  # so the old run had a reach
        network.keywords.find_reach(unit_rows(space.counts, space.salience))

    weights = network.topics.token_weight.unsqueeze(1)
    before = _old_counts(old, growth).to(device)
    before = pad(before, (0, len(added), 0, len(weights) - len(before))) * weights
    in_clusters = found.counts.transposed.times(found.members * is_new.unsqueeze(1))
    network.topics.renew(before + in_clusters * weights)
    blocks = Blocks(DocumentStore(growth.counts, growth.embeddings, device), growth.new_rows)
    for _ in range(_PASSES):
        network.topics.renew(before + expected_counts(network, blocks, "torch")[0])
    return network.cpu()


def _old_counts(old: Admixture, growth: Growth) -> Tensor:
    """Each token's occurrences in each topic, which a run does not store: it has their shares.

    The least of a topic's is the smoothing, which would otherwise grow with each update.
    """
    mixture, rows, shares = old.topics, growth.old_rows, growth.old_shares
    weights, totals = mixture.token_weight, np.zeros(shares.shape[1], np.float32)
    for some in mapped.blocks(len(rows), shares[:1].nbytes + csr.row_bytes(growth.counts)):
        lengths = csr.take(growth.counts, rows[some])[:, : len(weights)] @ weights.numpy()
        totals += lengths @ np.nan_to_num(mapped.take(shares, rows[some]))
    totals /= 1 + old.background_weight
    counted = normalize(mixture.token_topic - mixture.token_topic.amin(0), p=1, dim=0)
    return counted * torch.from_numpy(totals) / weights.unsqueeze(1)
