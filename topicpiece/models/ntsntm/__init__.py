"""nTSNTM (Chen et al. 2021): a tree whose leaves get their weights by breaking a stick.

    leaves ~ GEM(concentration)
    parents = children @ softmax(links), level by level up to one root
    levels = softmax(g(z)), with z ~ Normal(0, 1)

Each token comes from a node, by its level's weight times its own weight in the level.
"""

from __future__ import annotations

from itertools import accumulate, pairwise
from typing import Annotated

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from topicpiece.datamodules.batches import Batch
from topicpiece.kernels.consensus import one_hot
from topicpiece.kernels.likelihood import mixture, softmax_mixture
from topicpiece.kernels.sparse import SparseRows
from topicpiece.models import nesting
from topicpiece.models.layers import CountLayer, HiddenUnits, full_precision
from topicpiece.models.ntsntm.pruning import pruned
from topicpiece.models.ntsntm.start import expected_leaves, first_tree
from topicpiece.models.ntsntm.sticks import Kumaraswamy, pieces
from topicpiece.support.options import About
from topicpiece.training.data import TrainingData
from topicpiece.training.network import Network, Sizes
from topicpiece.training.trainers import Lightning

Concentration = Annotated[float, About("more gives more leaves", least=0.1, most=100)]

_LEAVES, _INNER = 200, 30  # at which the levels are cut
_TEMPERATURE = 0.05  # of the links, once annealed
_ANNEALING = 1 / 3  # of the steps from a random start
_PARENT_BONUS = 7.0  # at the start, what a parent's logit has over a stranger's
_LANE = 4.0  # at the start, how far being in a cluster lowers the log of its break's `b`
_MOST_LOG = 6.0  # by which a posterior's parameter may leave the prior's
_MOMENTUM = 0.02


class NTSNTM(Network):
    loss_is_sum = True
    finds_topics = True
    default_tokenizer = "word"
    default_shares = "fitted"
    trained_by = Lightning(starts_from_clusters=True)
    unread_settings = ("kernel",)
    inference_dtype = torch.float64

    mass: Tensor  # each node's running mean weight in the training documents
    annealed: Tensor  # from 0 to 1: the divergences' weight, and how far the links have cooled
    annealing_step: Tensor

    def __init__(
        self,
        sizes: Sizes,
        levels: nesting.Levels = 3,
        hidden_units: HiddenUnits = 256,
        dimensions: nesting.Dimensions = 100,
        concentration: Concentration = 10.0,
    ) -> None:
        super().__init__()
        self.concentration, self.widths = concentration, [_LEAVES, *[_INNER] * (levels - 2), 1]
        self.tokens = nesting.small_weights(sizes.tokens, dimensions)
        self.nodes = nesting.small_weights(sum(self.widths), dimensions)  # from the leaves up
        self.links = nn.ParameterList(nesting.small_weights(*two) for two in pairwise(self.widths))
        self.from_counts = CountLayer(sizes.tokens, hidden_units)
        self.to_sticks = _near_zero(hidden_units, 2 * (_LEAVES - 1))
        self.to_gaussian = _near_zero(hidden_units, 2 * hidden_units)
        self.to_levels = nn.Sequential(
            nn.Linear(hidden_units, hidden_units), nn.Sigmoid(), _near_zero(hidden_units, levels)
        )
        self.register_buffer("mass", torch.full((len(self.nodes),), 1e-9))
        self.register_buffer("annealed", torch.ones(()))
        self.register_buffer("annealing_step", torch.zeros(()))

    @torch.no_grad()
    def prepare(self, data: TrainingData) -> None:
        job, rows = data.job, data.rows
        if job.settings.trainer.start != "clusters":
            self.annealed.zero_()
            self.annealing_step.fill_(1 / (_ANNEALING * job.plan["epochs"] * job.plan["steps"]))
            nesting.scatter(job, rows, self.tokens, self.nodes)
            self.nodes[:, 1:].mul_(2)  # there are many more to tell apart than in SawETM
            leaves = self.nodes[: expected_leaves(self.concentration), 1:]
            self._open_lanes(self.tokens[:, 1:] @ leaves.T / 3)
            self.to_levels[-1].get_parameter("bias")[0] = 2  # most of the weight, to the leaves
            return
        self.to(job.device)
        first = first_tree(job, rows, self.widths, self.concentration)
        tokens, nodes = nesting.factors(first.topics, self.tokens.shape[1])
        self.tokens.add_(tokens)
        self.nodes.add_(nodes)
        for links, chosen in zip(self.links, first.parents, strict=True):
            links.add_(chosen, alpha=_PARENT_BONUS * _TEMPERATURE)
        self._open_lanes(first.evidence)
        self.to_levels[-1].get_parameter("bias").copy_(torch.tensor(first.level_weights).log())

    def _open_lanes(self, evidence: Tensor) -> None:
        """Give each of the first leaves a hidden unit, which lengthens that leaf's break.

        While an encoder cannot tell the leaves apart, they blur and the upper levels take over.
        """
        lanes = min(evidence.shape[1], self.to_sticks.in_features, _LEAVES - 1)
        self.from_counts.weight[:, :lanes].add_(evidence[:, :lanes])
        self.to_sticks.weight[_LEAVES - 1 :].diagonal()[:lanes].sub_(_LANE)
        self.to_sticks.bias[_LEAVES - 1 :][:lanes].add_(_LANE / 3)

    def posteriors(self, batch: Batch) -> tuple[Kumaraswamy, Tensor, Tensor]:
        """Of the breaks, and then z's mean and log deviation."""
        hidden = self.from_counts(batch.counts.with_values(batch.counts.values.log1p())).sigmoid()
        a, b = self.to_sticks(hidden).clamp(-_MOST_LOG, _MOST_LOG).exp().chunk(2, 1)
        mean, log_deviation = self.to_gaussian(hidden).chunk(2, 1)
        return Kumaraswamy(a, b * self.concentration), mean, log_deviation

    def node_weights(self, log_v: Tensor, z: Tensor) -> Tensor:
        """Shape (documents, nodes). A row sums to 1."""
        weights = [pieces(log_v)]
        levels = self.to_levels(z).softmax(1).split(1, 1)
        for links in self.links:
            weights.append(weights[-1] @ (links * (self.annealed / _TEMPERATURE)).softmax(1))
        return torch.cat([w * level for w, level in zip(weights, levels, strict=True)], 1)

    def loss(self, batch: Batch) -> dict[str, Tensor]:
        """The negative evidence lower bound, summed over the batch, from one sample a document."""
        if self.training:
            self.annealed.add_(self.annealing_step).clamp_(max=1)
        with full_precision(self.tokens):
            sticks, mean, log_deviation = self.posteriors(batch)
            log_v, deviation = sticks.log_sample(), log_deviation.exp()
            weights = self.node_weights(log_v, mean + deviation * torch.randn_like(mean))
            reconstruction = -softmax_mixture(batch.counts, weights, self.tokens @ self.nodes.T)
        gaussian = (mean.square() + deviation.square() - 1) / 2 - log_deviation
        divergence = sticks.divergence(self.concentration, log_v).sum() + gaussian.sum()
        if self.training:
            self.mass.lerp_(weights.detach().mean(0), _MOMENTUM)
        loss = reconstruction + (self.annealed * divergence if self.training else divergence)
        return {"loss": loss, "divergence": divergence, "reconstruction": reconstruction}

    def document_topic(self, batch: Batch) -> Tensor:
        sticks, mean, _ = self.posteriors(batch)
        return self.node_weights(sticks.log_mean(), mean) @ self._tree()[0].to(mean)

    def log_likelihood(self, shares: Tensor, counts: SparseRows) -> Tensor:
        return mixture(counts, shares, self.topic_token())

    def topic_token(self) -> Tensor:
        """Each is the mixture of the nodes that joined it."""
        mixtures = normalize(self._tree()[0].T.to(self.mass) * self.mass, p=1, eps=1e-30)
        return mixtures @ (self.nodes @ self.tokens.T).softmax(1)

    def topic_parents(self) -> list[int | None]:
        return self._tree()[1]

    def _tree(self) -> tuple[Tensor, list[int | None]]:
        """One-hot (nodes, topics), and the topics' parents. The same on any device."""
        own = self.tokens, self.nodes, self.mass
        tokens, nodes, mass = (values.detach().cpu().double() for values in own)
        levels = zip(accumulate(self.widths), self.links, strict=False)
        parents = torch.cat([first + links.argmax(1) for first, links in levels]).tolist()
        topics, above = pruned(
            parents, mass.numpy(), _LEAVES, lambda node: (tokens @ nodes[node]).softmax(0).numpy()
        )
        return one_hot(torch.tensor(topics), len(above)), above


def _near_zero(inputs: int, outputs: int) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.normal_(layer.weight, std=0.01)
    nn.init.zeros_(layer.bias)
    return layer
