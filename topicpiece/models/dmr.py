"""DMR (Mimno and McCallum 2008): LDA whose prior depends on each document's metadata."""

from __future__ import annotations

from typing import Annotated, Any

import numpy as np
import torch
from scipy import sparse
from scipy.special import digamma, gammaln
from torch import Tensor

from topicpiece.datamodules.batches import Batch
from topicpiece.models.lda import LDA
from topicpiece.support.options import About
from topicpiece.training.gibbs import Tomotopy
from topicpiece.training.network import Sizes
from topicpiece.training.plan import SamplingPlan

_DECILES = np.arange(1, 10) / 10


class DMR(LDA):
    """Each column's value adds its own effect to log alpha, and a number adds a multiple of one."""

    reads_metadata = True
    # An estimate of this prior costs as much as many sweeps.
    trained_by = Tomotopy(SamplingPlan(sweeps=1000, prior_interval=100))
    sampler_class = "DMRModel"

    effects: Tensor  # (values, topics); row 0 stays 0, for a value that training never saw

    def __init__(
        self,
        sizes: Sizes,
        numbers: Annotated[Any, About("columns with one slope, with commas between them")] = None,
        lists: Annotated[Any, About("columns with several values a cell, such as a;b")] = None,
        **options: Any,
    ) -> None:
        """`numbers` and `lists` say how the metadata is encoded, which is done by then."""
        super().__init__(sizes, **options)
        self.register_buffer("effects", torch.zeros(sizes.metadata_values + 1, sizes.topics))
        self._given: np.ndarray | None = None  # while training, if it has numbers or lists

    def prior(self, batch: Batch) -> Tensor:
        assert batch.metadata is not None
        if batch.metadata.ndim == 2:
            added = self.effects.double()[batch.metadata]
        else:
            codes, amounts = batch.metadata.unbind(2)
            added = self.effects.double()[codes.long()] * amounts.unsqueeze(2)
        return (self.log_alpha + added.sum(1)).exp().to(self.effects.dtype)

    def metadata_effects(self) -> Tensor:
        return torch.cat([self.log_alpha.unsqueeze(0), self.effects[1:]])

    def binned(self, metadata: np.ndarray) -> np.ndarray:
        """tomotopy takes only categories, so it gets each number's tenths, under unused codes."""
        self._given, free = metadata, len(self.effects)
        codes = metadata[..., 0].astype(np.int32)
        amounts = metadata[..., 1]
        for place in np.flatnonzero((amounts != 1).any(0)):
            given = amounts[:, place]
            edges = np.unique(np.quantile(given, _DECILES))
            # A value that many documents share is an edge, and gets a bin of its own.
            bins = np.searchsorted(edges, given, "left") + np.searchsorted(edges, given, "right")
            codes[:, place], free = free + bins, free + bins.max() + 1
        return codes

    def copy_prior(self, sampler: Any) -> None:
        if self._given is None:
            coefficients = torch.tensor(sampler.lambda_[:, 0].T)  # the intercept, then each value's
            self.log_alpha.copy_(coefficients[0])
            self.effects[list(map(int, sampler.multi_metadata_dict))] = coefficients[1:]
            return
        found = np.zeros(self.effects.shape)
        found[0] = np.log(self.first_alpha)
        if sampler.optim_interval:
            weights = self.token_weight.numpy()[np.array(list(sampler.used_vocabs), np.int64)]
            counts = [np.bincount(d.topics, weights[d.words], found.shape[1]) for d in sampler.docs]
            found = _most_probable(self._given, np.array(counts), found)
        self.log_alpha.copy_(torch.from_numpy(found[0]))
        self.effects[1:] = torch.from_numpy(found[1:])
        self._given = None


def _most_probable(metadata: np.ndarray, counts: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """The paper's step for the coefficients, each normal with variance 1 around `centre`."""
    from scipy import optimize

    codes = metadata[..., 0].astype(np.int32)
    amounts = metadata[..., 1]
    rows = np.indices(codes.shape)[0]
    shape = (len(codes), len(centre))
    x = sparse.csr_array((amounts.ravel(), (rows.ravel(), codes.ravel())), shape)
    x = sparse.hstack([np.ones((len(codes), 1)), x[:, 1:]], format="csr")
    used, lengths = counts.nonzero(), counts.sum(1)

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        moved = flat.reshape(centre.shape)
        alpha = np.exp((x @ (centre + moved)).clip(-30, 30))
        total, own = alpha.sum(1), alpha[used]
        value = (gammaln(total + lengths) - gammaln(total)).sum() + flat @ flat / 2
        value -= (gammaln(own + counts[used]) - gammaln(own)).sum()
        slope = alpha * (digamma(total + lengths) - digamma(total))[:, None]
        slope[used] -= own * (digamma(own + counts[used]) - digamma(own))
        return value, (x.T @ slope + moved).ravel()

    start = np.zeros(centre.size)
    best = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 300})
    return centre + best.x.reshape(centre.shape)
