"""VRTM's language model: what the words before a place add to the topics' account of it."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, softplus

from topicpiece.datamodules.sequences import Sequences
from topicpiece.kernels.mixing import TINY
from topicpiece.training.network import Sizes


class Context(nn.Module):
    """A document is read in windows, each from a new state. A step reads one of them."""

    def __init__(self, sizes: Sizes, width: int, window: int, predicted: int) -> None:
        super().__init__()
        self.window, self.predicted = window, predicted
        self.recurrent = nn.LSTM(width, width, batch_first=True)
        self.gate, self.stop_outputs = nn.Linear(width, 1), nn.Linear(width, sizes.stop_words)
        self.outputs = nn.Parameter(torch.zeros(sizes.tokens, width))

    def losses(
        self, sequences: Sequences, embeddings: Tensor, log_theta: Tensor, beta: Tensor
    ) -> dict[str, Tensor]:
        """Estimates of sums over the whole documents."""
        windows = (sequences.lengths + self.window - 1) // self.window
        chosen = (torch.rand_like(windows, dtype=beta.dtype) * windows).long()
        ids = sequences.window(chosen * self.window - 1, self.window + 1)
        states = self.recurrent(embedding(ids[:, :-1] % len(embeddings), embeddings))[0]
        states, words = states.flatten(0, 1), ids[:, 1:].flatten()
        weights = ((ids[:, 1:] >= 0) * windows.unsqueeze(1)).flatten().to(beta.dtype)
        is_stop = words >= len(beta)
        odds = self.gate(states).squeeze(1)
        gate = weights @ softplus(torch.where(is_stop, -odds, odds))

        places, scales = self._sample(weights * is_stop)
        log_probabilities = self.stop_outputs(states.index_select(0, places)).log_softmax(1)
        stops = log_probabilities.gather(1, (words[places] - len(beta)).clamp(min=0).unsqueeze(1))
        stop_words = gate - scales @ stops.squeeze(1)

        places, scales = self._sample(weights * ~is_stop)
        gains = self._gains(
            states.index_select(0, places),
            words[places].clamp(0, len(beta) - 1),
            embedding(places // self.window, log_theta),
            beta,
        )
        return {"stop_words": stop_words, "context": -scales @ gains}

    def _sample(self, weights: Tensor) -> tuple[Tensor, Tensor]:
        """Places with a weight, and weights that make up for those left out.

        There are always as many, so that the host need not ask. Spare ones have a weight of 0.
        """
        size = min(self.predicted, len(weights))
        wanted = weights > 0
        places = (torch.rand_like(weights) + 2 * wanted).topk(size, sorted=False).indices
        return places, weights[places] * (wanted.sum().to(weights.dtype) / size).clamp(min=1)

    def _gains(self, states: Tensor, tokens: Tensor, log_theta: Tensor, beta: Tensor) -> Tensor:
        """Each token's log probability with its state, less that without.

        A topic's normaliser is exp(logits) @ softmax(beta), so no tensor of (places, topics,
        tokens) is made.
        """
        log_topics, logits = beta.log_softmax(0), states @ self.outputs.T
        most = logits.detach().amax(1, keepdim=True)
        normalisers = logits.sub_(most).exp_() @ log_topics.exp() + TINY
        own = (states * embedding(tokens, self.outputs)).sum(1, keepdim=True) - most
        topics = (log_theta + embedding(tokens, log_topics)).log_softmax(1)
        return (topics + own - normalisers.log()).logsumexp(1)
