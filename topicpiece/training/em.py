"""A pass of EM over blocks of documents. Its counts add up over blocks and over processes."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple, Protocol

from torch import Tensor

from topicpiece.datamodules.batches import Batch
from topicpiece.kernels.mixing import Mixer
from topicpiece.kernels.tally import Tally
from topicpiece.training.fitted_topics import FittedTopics

_KEPT_BYTES = 1 << 27


class Anchor(NamedTuple):
    """What a block's documents bring to every pass, whatever the topics are."""

    values: Tensor  # of their weighted counts
    start: Tensor  # of their shares
    prior: Tensor


class Expecting(Protocol):
    """What EM needs of a network."""

    topics: FittedTopics

    def anchor(self, batch: Batch) -> Anchor: ...

    def expect(self, batch: Batch, anchor: Anchor, topics: Mixer, sums: Tensor) -> Tensor:
        """Add a block's `r' theta` to `sums`, and give its loss."""


class Anchors:
    """Those of the first blocks of a pass, kept for the next passes over the same blocks."""

    def __init__(self) -> None:
        self._kept: dict[int, Anchor] = {}
        self._bytes = 0

    def of(self, network: Expecting, block: Batch, number: int) -> Anchor:
        if number in self._kept:
            return self._kept[number]
        anchor = network.anchor(block)
        self._bytes += sum(part.nbytes for part in anchor)
        if self._bytes <= _KEPT_BYTES:
            self._kept[number] = anchor
        return anchor


def expected_counts(
    network: Expecting, blocks: Iterable[Batch], kernel: str, anchors: Anchors | None = None
) -> tuple[Tensor, Tensor]:
    """Each token's expected count in each topic, and the summed loss."""
    topics = network.topics.mixer(kernel)
    tally, loss = Tally(topics), topics.token_topic.new_zeros(())
    for number, block in enumerate(blocks):
        anchor = anchors.of(network, block, number) if anchors else network.anchor(block)
        loss = loss + network.expect(block, anchor, topics, tally.sums_for(len(block)))
    return tally.total() * topics.token_topic, loss
