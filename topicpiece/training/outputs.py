"""A network's start, matrices and tree, checked. Anyone may write a network."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from numbers import Integral
from typing import Any, TypeVar

import torch
from torch import Tensor

from topicpiece.datamodules.batches import Batch
from topicpiece.kernels.copies import fetched
from topicpiece.support.errors import InputError
from topicpiece.training.data import TrainingData
from topicpiece.training.network import Network

T = TypeVar("T")


@torch.no_grad()
def prepare(network: Network, data: TrainingData) -> None:
    """What it keeps outside its constructor's tensors would be lost when the run is opened."""

    def kept() -> dict[str, Any]:
        # torch's own layers may renew their attributes, as an LSTM does when it is moved.
        parts = ((at, m) for at, m in network.named_modules() if m.__module__[:6] != "torch.")
        plain = {f"{at}.{name}".lstrip("."): v for at, m in parts for name, v in vars(m).items()}
        return plain | {name: str(t.shape) for name, t in network.state_dict().items()}

    def is_same(old: Any, new: Any) -> bool:
        return old is new or (isinstance(old, str) and old == new)

    before = kept()
    network.prepare(data)
    network.eval()  # as it was, should it have changed its mode
    for name, value in kept().items():
        if name not in before or not is_same(before[name], value):
            raise InputError(
                f"{type(network).__name__}.prepare adds, replaces or resizes {name!r}, which an "
                "opened or resumed run would not have. Make it a parameter or a buffer in the "
                "constructor, and fill it with copy_()."
            )


@torch.no_grad()
def topic_token_of(network: Network, topics: int | None, tokens: int) -> Tensor:
    """p(token | topic) on the CPU. `topics` is None for a model that finds their number."""
    given = network.topic_token()
    shape = {"topics": topics or len(given), "tokens": tokens}
    source = f"{type(network).__name__}.topic_token"
    matrix = _probabilities(_shaped(given, shape, source).cpu(), source)
    if not matrix.isfinite().all():
        raise InputError(f"{type(network).__name__}.topic_token gave a topic of NaN or of zeros.")
    return matrix


def document_topics_of(
    network: Network, batches: Iterable[tuple[T, Batch]], topics: int
) -> Iterator[tuple[T, Tensor]]:
    """Each batch's shares on the CPU, with what came beside it.

    A document that the network gives no topic gets a row of NaN.
    """
    source = f"{type(network).__name__}.document_topic"

    @torch.no_grad()
    def given(batch: Batch) -> Tensor:
        shape = {"documents": len(batch), "topics": topics}
        return _shaped(network.document_topic(batch), shape, source)

    for beside, shares in fetched((beside, given(batch)) for beside, batch in batches):
        yield beside, _probabilities(shares, source)


@torch.no_grad()
def tree_of(network: Network, topics: int) -> dict[str, list[Any]]:
    """For `topics.json`: each topic's `parent` among the topics, and the `branches` above it."""
    if (given := network.topic_parents()) is None:
        return {}
    source = f"{type(network).__name__}.topic_parents"
    parents: list[Any] = given.tolist() if isinstance(given, Tensor) else list(given)
    if len(parents) < topics:
        raise InputError(f"{source} gave {len(parents)} parents for {topics} topics.")
    for node, parent in enumerate(parents):
        earlier = range(node if node < topics else 0)
        later = range(max(topics, node + 1), len(parents))
        known = isinstance(parent, Integral) and (parent in earlier or parent in later)
        if not (known or parent is None):
            raise InputError(
                f"{source} gave {parent!r} as the parent of {node}. A topic's is None, an earlier "
                "topic or a branch in the list, and a branch's is None or a later branch."
            )

    def branches(node: int) -> list[int]:
        parent = parents[node]
        if parent is None or parent < topics:
            return []
        return [*branches(parent), int(parent) - topics]

    own = [None if p is None or p >= topics else int(p) for p in parents[:topics]]
    if len(parents) == topics:
        return {"parent": own}
    above = {"branches": list(map(branches, range(topics)))}
    return above if own == [None] * topics else {"parent": own, **above}


def _shaped(matrix: Tensor, shape: dict[str, int], source: str) -> Tensor:
    if not isinstance(matrix, Tensor) or matrix.shape != tuple(shape.values()):
        found = tuple(matrix.shape) if isinstance(matrix, Tensor) else type(matrix).__name__
        raise InputError(
            f"{source} must return a tensor of shape ({', '.join(shape)}), here "
            f"{tuple(shape.values())}, and not {found}."
        )
    return matrix.detach().float()


def _probabilities(matrix: Tensor, source: str) -> Tensor:
    if (matrix < 0).any():
        raise InputError(f"{source} gave negative values. Apply a softmax to each row of logits.")
    sums = matrix.sum(1, keepdim=True)
    return torch.where((sums - 1).abs() < 1e-4, matrix, matrix / sums)
