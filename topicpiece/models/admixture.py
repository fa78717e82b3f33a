"""LDA's mixture of topics, fitted by EM from clusters of documents, and held close to them."""

from __future__ import annotations

from typing import Annotated, cast

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize, pad

from topicpiece.datamodules import order
from topicpiece.datamodules.batches import Batch, Blocks, DocumentStore
from topicpiece.kernels import csr
from topicpiece.kernels.mixing import Mixer
from topicpiece.kernels.space import unit_rows
from topicpiece.kernels.sparse import SparseRows
from topicpiece.models.keywords import Keywords
from topicpiece.models.new_themes import new_centres
from topicpiece.support import mapped
from topicpiece.support.options import About
from topicpiece.training.clusters import SHARPNESS, Clusters, Space, centred
from topicpiece.training.data import TrainingData
from topicpiece.training.em import Anchor, expected_counts
from topicpiece.training.fitted_topics import BACKGROUND, FittedTopics
from topicpiece.training.network import Growth, Network, Sizes
from topicpiece.training.plan import sample_size
from topicpiece.training.trainers import Passes
from topicpiece.training.weighing import warn_if_poor

_EMBEDDING_COUNTS = 20  # the prior in the final shares: an embedding is worth about 10 words
_SHORT_COUNTS = 10  # for short texts, whose few words would be led by any common one
_STEPS = 3  # on a document's shares, in a pass
_MOST_NEW = 10_000  # documents of an update, among which new themes are sought
_UPDATE_PASSES = 6

Anchoring = Annotated[float, About("the weight of a document's cluster beside its words", least=0)]
Background = Annotated[float, About("the weight of what all topics share, beside 1", least=0)]
Meaning = Annotated[
    float | None,
    About(
        "the weight of short English texts' static vectors beside their words",
        least=0,
        most=1,
        usual="by the texts' length",
    ),
]


class Admixture(Network):
    """Left to the likelihood alone, topics drift from subjects to turns of phrase. So in training
    each document has a prior on the clusters that it is like.

    The final shares rest on the words alone, since that prior would hide a document's lesser
    subjects. A small prior stays for short texts, and with embeddings, which enter in no other way.
    """

    trained_by = Passes(passes=6)
    default_tokenizer = "word"
    takes_embeddings = takes_vectors = takes_keywords = True
    has_fitted_shares = True
    usual_recovery = "attribution"
    usual_refits = 3
    unread_settings = ("start", "patience", "batch_size", "learning_rate", "precision", "compile")

    salience: Tensor
    token_directions: Tensor
    embedding_centre: Tensor
    embedding_directions: Tensor
    log_sizes: Tensor

    def __init__(
        self,
        sizes: Sizes,
        anchoring: Anchoring = 0.6,
        background: Background = BACKGROUND,
        meaning: Meaning = None,
    ) -> None:
        """`meaning` is read where the texts are prepared."""
        super().__init__()
        self.static, self.short = sizes.static, sizes.short
        self.anchoring, self.background_weight = anchoring, background
        self.topics = FittedTopics(sizes.tokens, sizes.topics)
        self.register_buffer("salience", torch.ones(sizes.tokens))
        self.register_buffer("token_directions", torch.zeros(sizes.tokens, sizes.topics))
        self.register_buffer("embedding_centre", torch.zeros(sizes.embedding))
        self.register_buffer("embedding_directions", torch.zeros(sizes.embedding, sizes.topics))
        self.register_buffer("log_sizes", torch.zeros(sizes.topics))
        self.keywords: Keywords | None = None

    def seek(self, keywords: Tensor) -> None:
        self.keywords = Keywords(keywords, len(self.log_sizes), self.static)

    def prepare(self, data: TrainingData) -> None:
        job, rows = data.job, data.rows
        self.topics.weigh(job.counts, self.background_weight)
        self.to(job.device)
        if self.keywords:
            found = self.keywords.clusters(job, rows)
        else:
            found = Clusters.of(job, rows, len(self.log_sizes))
        if len(self.embedding_centre) > self.static and not job.is_refit:
            warn_if_poor(found.embedding_weight)
        self._keep_clusters(found)
        in_clusters = found.counts.transposed.times(found.members)
        self.topics.renew(in_clusters * self.topics.token_weight.unsqueeze(1))

    def _keep_clusters(self, found: Clusters) -> None:
        for name in ("salience", "token_directions", "embedding_centre", "embedding_directions"):
            self.get_buffer(name).copy_(getattr(found, name))
        self.log_sizes.copy_(found.members.sum(0).log1p())

    def anchor(self, batch: Batch) -> Anchor:
        counts = self.topics.weighted(batch.counts)
        allowed, lift = self._by_keywords(batch)
        expected = self._expected(batch, lift)
        strength = self.anchoring * counts.row_sums().unsqueeze(1)
        prior = torch.addcmul(self.topics.alpha, expected, strength)
        start = expected.add_(1 / len(self.log_sizes)).mul_(0.5)
        if allowed is not None:  # a share that starts at 0 with no prior stays there
            start, prior = start * allowed, prior * allowed
        return Anchor(counts.values, start, prior)

    def expect(self, batch: Batch, anchor: Anchor, topics: Mixer, sums: Tensor) -> Tensor:
        """Add a block's part of the E step to `sums`. Gives its negative log likelihood."""
        counts = batch.counts.with_values(anchor.values)
        theta, ratios = topics.fitted(counts, anchor.start, anchor.prior, _STEPS)
        topics.add(sums, counts, ratios, theta)
        return counts.values @ (ratios * (1 + self.background_weight) / counts.values).log()

    def topic_token(self) -> Tensor:
        """p(token | topic), with the tokens' weights taken out again."""
        unweighted = self.topics.token_topic.detach().T / self.topics.token_weight
        return normalize(unweighted, p=1)

    def document_topic(self, batch: Batch) -> Tensor:
        topics, alpha = len(self.log_sizes), self.topics.alpha
        allowed, lift = self._by_keywords(batch)
        if self.short:
            alpha = alpha + _SHORT_COUNTS * self._expected(batch, lift)
        elif batch.embeddings is not None:
            are_used = self.embedding_directions.any()  # those that got no weight have none
            alpha = alpha + _EMBEDDING_COUNTS * are_used * self._expected(batch, lift)
        even = alpha.new_full((len(batch), topics), 1 / topics)
        if allowed is not None:
            even = normalize(even * allowed, p=1)
            alpha = alpha * allowed
        return self.topics.shares(batch.counts, even, alpha)

    def log_likelihood(self, shares: Tensor, counts: SparseRows) -> Tensor:
        """With the background, and without the weights: a text is made of plain occurrences."""
        topics = self.topics
        parts = torch.cat([topics.token_topic, topics.background.unsqueeze(1)], 1)
        parts = parts / topics.token_weight.unsqueeze(1)
        shares = pad(shares, (0, 1), value=1.0)
        shares = shares / (shares @ parts.sum(0)).unsqueeze(1)
        return counts.values @ counts.sampled_product(shares, parts).log()

    def _by_keywords(self, batch: Batch) -> tuple[Tensor | None, Tensor | None]:
        """Which topics each document may have, and what that adds to its likeness to them."""
        if not self.keywords:
            return None, None
        vectors = self.log_sizes.new_zeros(len(batch), 0)
        if batch.embeddings is not None:
            vectors = centred(
                batch.embeddings[:, : self.static], self.embedding_centre, self.static
            )
        allowed, lift = self.keywords.of(unit_rows(batch.counts, self.salience), vectors)
        return allowed, lift.masked_fill(~allowed, -torch.inf)

    def _expected(self, batch: Batch, lift: Tensor | None) -> Tensor:
        """Shares by likeness to the clusters alone."""
        likeness = unit_rows(batch.counts, self.salience).times(self.token_directions)
        if batch.embeddings is not None:
            # In double precision a document's result does not depend on the rows beside it.
            vectors = centred(batch.embeddings, self.embedding_centre, self.static, torch.float64)
            directions = self.embedding_directions[: vectors.shape[1]]  # the user's may be lacking
            likeness += (vectors @ directions.double()).float()
        if lift is not None:
            likeness += lift
        return torch.add(self.log_sizes, likeness, alpha=SHARPNESS).softmax(1)

    @torch.no_grad()
    def grown(self, growth: Growth) -> Admixture:
        """A network with more documents. The old ones' counts stay, and the new ones' are added."""
        topics, device = len(self.log_sizes), growth.device
        random = np.random.default_rng(growth.seed)
        old_rows = order.sample(growth.old_rows, sample_size(topics), random)
        rows = np.concatenate([old_rows, order.sample(growth.new_rows, _MOST_NEW, random)])
        generator = torch.Generator().manual_seed(growth.seed)
        space = Space.of(growth, rows, topics, generator)
        is_new = torch.arange(len(rows), device=device) >= len(old_rows)
        old_shares = np.nan_to_num(mapped.take(growth.old_shares, old_rows))
        shares = torch.from_numpy(old_shares).to(device)
        old_centres = normalize(shares.square().T @ space.points[~is_new])
        added = new_centres(space.points, is_new, old_centres, space.follows_neighbours, generator)
        found = space.around(torch.cat([old_centres, added]))

        network = cast(Admixture, growth.untrained(topics + len(added)))
        for name, values in self.state_dict().items():  # for whatever is not found again below
            network.state_dict()[name][tuple(map(slice, values.shape))] = values
        network.topics.weigh(growth.counts, self.background_weight)
        network.to(device)
        network._keep_clusters(found)
        if network.keywords and network.keywords.free > len(added):  # so the old run had a reach
            network.keywords.find_reach(unit_rows(space.counts, space.salience), space.vectors)

        weights = network.topics.token_weight.unsqueeze(1)
        before = self._old_counts(growth).to(device)
        before = pad(before, (0, len(added), 0, len(weights) - len(before))) * weights
        in_clusters = found.counts.transposed.times(found.members * is_new.unsqueeze(1))
        network.topics.renew(before + in_clusters * weights)
        blocks = Blocks(DocumentStore(growth.counts, growth.embeddings, device), growth.new_rows)
        for _ in range(_UPDATE_PASSES):
            network.topics.renew(before + expected_counts(network, blocks, "torch")[0])
        return network.cpu()

    def _old_counts(self, growth: Growth) -> Tensor:
        """Each token's occurrences in each topic, which a run does not store: it has their shares.

        The least of a topic's is the smoothing, which would otherwise grow with each update.
        """
        mixture, rows, shares = self.topics, growth.old_rows, growth.old_shares
        weights, totals = mixture.token_weight, np.zeros(shares.shape[1], np.float32)
        for some in mapped.blocks(len(rows), shares[:1].nbytes + csr.row_bytes(growth.counts)):
            lengths = csr.take(growth.counts, rows[some])[:, : len(weights)] @ weights.numpy()
            totals += lengths @ np.nan_to_num(mapped.take(shares, rows[some]))
        totals /= 1 + self.background_weight
        counted = normalize(mixture.token_topic - mixture.token_topic.amin(0), p=1, dim=0)
        return counted * torch.from_numpy(totals) / weights.unsqueeze(1)
