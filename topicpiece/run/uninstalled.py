"""What stands in for a run's model where that model is not installed."""

from __future__ import annotations

from typing import Any

from torch import Tensor

from topicpiece.datamodules.batches import Batch
from topicpiece.support.errors import InputError
from topicpiece.training.network import Network


class Uninstalled(Network):
    """It has the run's topics, and hands its weights on unread."""

    def __init__(self, weights: dict[str, Tensor], topic_token: Tensor, reason: str) -> None:
        super().__init__()
        self._weights, self._topic_token, self.reason = weights, topic_token, reason

    def state_dict(self, *_: Any, **__: Any) -> Any:
        return self._weights

    def topic_token(self) -> Tensor:
        return self._topic_token

    def document_topic(self, batch: Batch) -> Tensor:
        raise InputError(self.reason)
