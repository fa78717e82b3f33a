"""A pass of EM over blocks of documents. Its counts add up over blocks and over processes."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Protocol, cast

import numpy as np
from torch import Tensor

from topicpiece.datamodules.batches import Batch, Blocks, DocumentStore
from topicpiece.kernels.mixing import Mixer
from topicpiece.kernels.tally import Tally
from topicpiece.support.devices import gpu_memory, matmul_precision
from topicpiece.training.fitted_topics import FittedTopics
from topicpiece.training.job import Job
from topicpiece.training.network import Network


class Expecting(Protocol):
    """What EM needs of a network."""

    topics: FittedTopics

    def expect(self, batch: Batch, topics: Mixer, sums: Tensor) -> Tensor:
        """Add a block's `r' theta` to `sums`, and give its loss."""


def expected_counts(
    network: Expecting, blocks: Iterable[Batch], kernel: str
) -> tuple[Tensor, Tensor]:
    """Each token's expected count in each topic, and the summed loss."""
    topics = network.topics.mixer(kernel)
    tally = Tally(topics)
    losses = (network.expect(block, topics, tally.sums_for(len(block))) for block in blocks)
    loss = sum(losses, topics.token_topic.new_zeros(()))
    return tally.total() * topics.token_topic, loss


@gpu_memory("refitting")
def refit(network: Network, job: Job) -> None:
    """The passes alone, for a fit that nothing logs, stops or resumes."""
    model, settings = cast(Expecting, network), job.settings
    with matmul_precision("highest"):
        network.initialize_from(job, np.random.default_rng(settings.seed).permutation(job.rows))
    blocks = Blocks(DocumentStore(job.counts, job.embeddings, job.device), job.rows)
    for _ in range(job.plan["epochs"]):
        model.topics.renew(expected_counts(model, blocks, settings.trainer.kernel)[0])
    network.cpu()
