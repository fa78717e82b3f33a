"""Topics as a mixture, and the shares that best explain a document's tokens by them.

The admixture is trained as one. A neural model gets one after its training: its encoder's own
shares are much flatter than the documents are, and show only a part of a difference between groups.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from topicpiece.distributed.group import ALONE, Group
from topicpiece.kernels import csr
from topicpiece.kernels.choice import mixer
from topicpiece.kernels.mixing import Mixer
from topicpiece.kernels.sparse import SparseRows
from topicpiece.kernels.tally import Tally

BACKGROUND = 0.5
_IDF_POWER = 0.5
_SMOOTHING = 0.05  # of each token's count in each topic
_ALPHA = 0.1  # of a document's counts, over all the topics
_STEPS = 20  # the same for all documents, so that none depends on the others
_REFINEMENTS = 4


class FittedTopics(nn.Module):
    """p(token | document) is proportional to `shares @ token_topic.T + background`."""

    token_weight: Tensor  # on its counts
    background: Tensor  # which takes the tokens that all subjects use
    kernel = "torch"  # for shares on a GPU. It is set on the copy that goes there, and not stored

    def __init__(self, tokens: int, topics: int) -> None:
        super().__init__()
        # No gradient reaches it, but DDP refuses a module without a parameter.
        self.token_topic = nn.Parameter(torch.full((tokens, topics), 1 / tokens))
        self.register_buffer("token_weight", torch.ones(tokens))
        self.register_buffer("background", torch.zeros(tokens))

    @property
    def alpha(self) -> Tensor:
        topics = self.token_topic.shape[1]
        return self.background.new_full((topics,), _ALPHA / topics)

    def weigh(
        self, counts: sparse.csr_array, background: float = BACKGROUND, group: Group = ALONE
    ) -> None:
        """Set the tokens' weights, and the background's mass, from a corpus."""
        tokens, documents = counts.shape[1], 0
        holders, totals = np.zeros(tokens, np.int64), np.zeros(tokens)
        for block in csr.blocks(counts):
            holders += np.bincount(block.indices, minlength=tokens)
            totals += np.bincount(block.indices, block.data, tokens)
            documents += int(np.count_nonzero(np.diff(block.indptr)))
        for sums in (holders, totals):
            group.summed(torch.from_numpy(sums))
        documents = sum(group.gathered(documents))
        weights = np.log((documents + 2) / (holders + 1)) ** _IDF_POWER
        self.token_weight.copy_(torch.from_numpy(weights))
        self.background.copy_(torch.from_numpy(totals * weights))
        self.background *= background / self.background.sum()

    def weighted(self, counts: SparseRows) -> SparseRows:
        return counts.with_values(counts.values * self.token_weight.index_select(0, counts.ids))

    def mixer(self, kernel: str | None = None) -> Mixer:
        return mixer(self.token_topic, self.background, kernel or self.kernel)

    @torch.no_grad()
    def renew(self, token_counts: Tensor) -> None:
        """From each token's weighted count in each topic."""
        smoothed = token_counts + _SMOOTHING
        self.token_topic.copy_(smoothed / smoothed.sum(0))

    def shares(self, counts: SparseRows, start: Tensor, prior: Tensor | None = None) -> Tensor:
        prior = self.alpha if prior is None else prior
        counts, few = self.weighted(counts), len(self.background) // 4
        if not counts.ids.is_cpu or not 0 < len(counts.ids) < few:
            return self.mixer().fitted(counts, start, prior, _STEPS)[0]
        # A mixer copies its topics, so a few texts get one of their own tokens alone.
        own = mixer(self.token_topic.detach()[counts.ids], self.background[counts.ids])
        places = torch.arange(len(counts.ids), dtype=counts.ids.dtype)
        counts = SparseRows(places, counts.values, counts.offsets, len(places))
        return own.fitted(counts, start, prior, _STEPS)[0]

    def explain(
        self, blocks: Callable[[], Iterable[tuple[SparseRows, Tensor]]], group: Group = ALONE
    ) -> None:
        """Fit the topics to documents' counts and shares. The first round has uniform topics."""
        for _ in range(1 + _REFINEMENTS):
            topics = self.mixer()
            tally = Tally(topics)
            for counts, shares in blocks():
                ratios = topics.ratios(self.weighted(counts), shares)
                topics.add(tally.sums_for(len(counts)), counts, ratios, shares)
            self.renew(group.summed(tally.total() * topics.token_topic))
