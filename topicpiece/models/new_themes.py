"""Places in the documents' space where new documents gather, and old ones hardly are."""

from __future__ import annotations

import torch
from scipy.special import bdtr
from torch import Tensor
from torch.nn.functional import normalize

from topicpiece.kernels.consensus import consensus, nearest, one_hot

# Odds are of new documents to old ones. These two multiply the usual odds.
_NEIGHBOURS, _NEIGHBOURS_ODDS = 10, 1.5
_ODDS, _CHANCE = 3.0, 1e-4
_LEAST_ODDS = 0.5  # that count as usual, however small the batch: a new theme is mostly new
_LEAST_DOCUMENTS, _LEAST_SHARE = 8, 0.005  # of the new ones
_LIKE_OLD = 0.6  # the cosine with an old topic's centre above which a theme is that topic
_LIKE_OLD_VECTORS = 0.8  # by static vectors, narrow subjects of one field are all much alike
_LEAST_JOINING = 0.25
_CORE = 0.25  # the quantile of likeness at which a theme's edge is drawn
_ROUNDS = 4
_BLOCK = 256


def new_centres(
    points: Tensor,
    is_new: Tensor,
    old_centres: Tensor,
    by_vectors: bool,
    generator: torch.Generator,
) -> Tensor:
    """Of length 1, the largest theme's first. There may be none.

    The space knows no document's age, so where nothing is new, old and new are mixed by chance.
    """
    new = int(is_new.sum())
    ratio = new / (len(points) - new)
    least = max(_LEAST_DOCUMENTS, _LEAST_SHARE * new)
    seeds = points[is_new][_among_new(points, is_new, _NEIGHBOURS_ODDS * max(ratio, _LEAST_ODDS))]
    if len(seeds) < least:
        return old_centres[:0]
    parts = int(min(len(seeds) / least, 2 * len(old_centres) + 10))
    sums = one_hot(nearest(seeds, consensus(seeds, parts, generator)), parts).T @ seeds
    common = normalize(points[~is_new].sum(0), dim=0)
    like_old = _LIKE_OLD_VECTORS if by_vectors else _LIKE_OLD
    for _ in range(_ROUNDS):
        centres = normalize(_unlike(sums, old_centres, common, like_old))
        owners = nearest(points, torch.cat([old_centres, centres]))
        kept = []
        for number, centre in enumerate(centres, len(old_centres)):
            members, are_new = points[owners == number], is_new[owners == number]
            # A batch that dwells on an old topic is frequent in every part of it.
            beside = is_new[owners == (old_centres @ centre).argmax()]
            usual = max(ratio, float(beside.sum() / (~beside).sum().clamp(min=1)))
            if are_new.sum() >= least and _is_new(members, are_new, usual):
                kept.append(members[are_new].sum(0))
        if not kept:
            return old_centres[:0]
        sums = torch.stack(kept)
    return normalize(sums[sums.norm(dim=1).argsort(descending=True, stable=True)])


def _is_new(members: Tensor, are_new: Tensor, usual_odds: float) -> bool:
    """Whether a cluster's core has few old documents, and fewer than chance would leave it."""
    # Each new one is left out of the centre, which would otherwise draw the new ones to the core.
    others = members[are_new].sum(0) - members * are_new.unsqueeze(1)
    likeness = (members * normalize(others)).sum(1)
    core = likeness >= likeness[are_new].quantile(_CORE)
    size, old = int(core.sum()), int((core & ~are_new).sum())
    by_chance = bdtr(old, size, 1 / (1 + usual_odds))
    return bool(size - old >= _ODDS * max(usual_odds, _LEAST_ODDS) * old and by_chance < _CHANCE)


def _among_new(points: Tensor, is_new: Tensor, odds: float) -> Tensor:
    """For each new document, whether its nearest neighbours are new at these odds."""
    count = min(_NEIGHBOURS + 1, len(points))  # with itself
    blocks = points[is_new].split(_BLOCK)
    new = torch.cat([is_new[(b @ points.T).topk(count).indices].sum(1) for b in blocks])
    return new - 1 >= odds * (count - new)


def _unlike(sums: Tensor, old_centres: Tensor, common: Tensor, like_old: float) -> Tensor:
    """Join the parts that are alike, the closest first, and leave out those like an old topic.

    Parts are alike if they are as close as the old topics are to their neighbours, so that new
    topics are about as broad as those.
    """

    def own(centres: Tensor) -> Tensor:
        return normalize(centres - torch.outer(centres @ common, common))

    old = own(old_centres)
    joining = max(float((old @ old.T).fill_diagonal_(-1).amax(1).median()), _LEAST_JOINING)
    while len(sums) > 1:
        cosines = (own(sums) @ own(sums).T).triu(1)
        one, other = divmod(int(cosines.argmax()), len(sums))
        if cosines[one, other] < joining:
            break
        sums[one] += sums[other]
        sums = torch.cat([sums[:other], sums[other + 1 :]])
    return sums[(own(sums) @ old.T).amax(1) < like_old]
