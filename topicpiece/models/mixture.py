"""What the sampled models share: a document is a mixture of topics, as in LDA.

A sampler fills in the parameters. From then on the model needs none.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Annotated, Any

import torch
from torch import Tensor

from topicpiece.datamodules.batches import Batch
from topicpiece.kernels.sparse import SparseRows
from topicpiece.support.options import About
from topicpiece.training.network import Network, Sizes

Alpha = Annotated[
    float, About("where the prior on a document's topics starts", above=0, shortcut=True)
]
Eta = Annotated[
    float | None,
    About("the prior on a topic's tokens", usual="the model's own", above=0, shortcut=True),
]
Zeta = Annotated[float, About("how readily a topic is added", above=0, shortcut=True)]
ALPHA = ZETA = 1.0

_ROUNDS = 30  # the same for all documents, so that none depends on the others


class Mixture(Network):
    has_fitted_shares = True

    assigned: Tensor  # each token's occurrences in each topic at the last sweep, (tokens, topics)
    eta: Tensor  # of a shape that broadcasts to that
    token_weight: Tensor
    log_alpha: Tensor

    def __init__(self, sizes: Sizes, alpha: Alpha = ALPHA, eta: Eta = None) -> None:
        super().__init__()
        self.first_alpha, self.token_prior = alpha, eta or self.usual_eta(sizes.tokens)
        self.register_buffer("eta", torch.tensor(self.token_prior))
        self.register_buffer("assigned", torch.zeros(sizes.tokens, sizes.topics))
        self.register_buffer("token_weight", torch.ones(sizes.tokens))
        self.register_buffer("log_alpha", torch.zeros(sizes.topics))

    @staticmethod
    def usual_eta(tokens: int) -> float:
        """Where the model finds its topics, a heavy prior keeps rare words from starting some.

        In a vocabulary of few tokens none is rare, and that weight would blur the topics.
        """
        return min(tokens / 1000, max(1500 / tokens, 0.5))

    def load_state_dict(self, state_dict: Mapping[str, Any], *_: Any, **__: Any) -> Any:
        """Take the shapes too, because some models find their own number of topics."""
        if len(state_dict["assigned"]) != len(self.assigned):
            raise ValueError("the weights do not match the vocabulary")
        for name, _buffer in list(self.named_buffers()):
            setattr(self, name, state_dict[name].clone())

    def prior(self, batch: Batch) -> Tensor:
        """Alpha, of a shape that broadcasts to (documents, topics)."""
        return self.log_alpha.exp()

    def topic_token(self) -> Tensor:
        return self._smoothed(self.assigned * self.token_weight.unsqueeze(1)).T

    def document_topic(self, batch: Batch) -> Tensor:
        """Repeat the sampler's step in expectation, with the topics held fixed:

        gamma[d, k] = alpha[k] + sum_v x[d, v] gamma[d, k] phi[k, v] / sum_j gamma[d, j] phi[j, v]
        """
        phi = self.topic_token().T.contiguous()
        alpha = self.prior(batch)
        counts = batch.counts
        weighted = counts.values * self.token_weight[counts.ids]
        gamma = phi.new_ones(len(counts), 1) * (alpha > 0)
        for _ in range(_ROUNDS):
            totals = counts.sampled_product(gamma, phi).clamp(min=1e-30)
            gamma = gamma * counts.with_values(weighted / totals).times(phi) + alpha
        return torch.nn.functional.normalize(gamma.double(), p=1)

    def log_likelihood(self, shares: Tensor, counts: SparseRows) -> Tensor:
        # Weights steer the sampler, but a text is made of plain occurrences.
        probabilities = counts.sampled_product(shares, self._smoothed(self.assigned))
        return counts.values @ probabilities.log()

    def _smoothed(self, token_topic: Tensor) -> Tensor:
        token_topic = token_topic + self.eta
        return token_topic / token_topic.sum(0)
