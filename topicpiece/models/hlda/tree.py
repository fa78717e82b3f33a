"""From a sampled tree to the arrays of `HLDA`.

A document's *route* is its nodes from the root down, with the last repeated to the deepest level.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from torch import Tensor

_LEAST_DOCUMENTS = 0.002  # as a share; the tokens of a smaller node go to its parent


def tomotopy_weights(sampler: Any, vocabulary: int) -> dict[str, Tensor]:
    tokens = np.array(list(sampler.used_vocabs), dtype=np.int64)
    levels = np.array([sampler.level(node) for node in range(sampler.k)])
    routes = np.array([_route(sampler, d.topics[levels[d.topics].argmax()]) for d in sampler.docs])
    documents = ((tokens[d.words], levels[d.topics]) for d in sampler.docs)
    return tree_weights(pruned(routes), documents, sampler.alpha, vocabulary)


def pruned(routes: np.ndarray) -> np.ndarray:
    routes, small = routes.copy(), np.bincount(routes.ravel()) < _LEAST_DOCUMENTS * len(routes)
    for level in range(1, routes.shape[1]):
        routes[:, level] = np.where(small[routes[:, level]], routes[:, level - 1], routes[:, level])
    return _without_only_children(routes)


def nodes_of(routes: np.ndarray) -> np.ndarray:
    """In the order of the topics: parents come before their children."""
    return np.array([*dict.fromkeys(np.unique(routes, axis=0).ravel().tolist())])


def tree_weights(
    routes: np.ndarray,
    documents: Iterable[tuple[np.ndarray, np.ndarray]],
    level_alpha: np.ndarray,
    vocabulary: int,
) -> dict[str, Tensor]:
    """A document is its tokens and their levels."""
    nodes = nodes_of(routes)
    numbers = np.zeros(nodes.max() + 1, np.int64)
    numbers[nodes] = np.arange(len(nodes))
    paths, path_of = np.unique(numbers[routes], axis=0, return_inverse=True)

    assigned, shares = np.zeros((vocabulary, len(nodes))), np.zeros((len(paths), len(nodes)))
    shares[np.arange(len(paths))[:, None], paths] = 1
    for (tokens, levels), path in zip(documents, path_of, strict=True):
        topics = paths[path][levels]
        np.add.at(assigned, (tokens, topics), 1)
        np.add.at(shares[path], topics, 1)
    parents, alpha = np.full(len(nodes), -1), np.zeros(len(nodes))
    for level in reversed(range(paths.shape[1])):
        parents[paths[:, level]] = paths[:, level - 1] if level else -1
        alpha[paths[:, level]] = level_alpha[level]
    arrays = {
        "assigned": assigned,
        "log_alpha": np.log(alpha),
        "paths": shares / shares.sum(1, keepdims=True),
        "path_documents": np.bincount(path_of),
    }
    weights = {name: torch.tensor(values, dtype=torch.float32) for name, values in arrays.items()}
    return weights | {"parents": torch.from_numpy(parents)}


def _without_only_children(routes: np.ndarray) -> np.ndarray:
    """An only child joins its parent: they share their documents, so chance divides the words."""
    for level in reversed(range(1, routes.shape[1])):
        edges = np.unique(routes[:, level - 1 : level + 1], axis=0)
        edges = edges[edges[:, 0] != edges[:, 1]]
        for parent, child in edges[np.bincount(edges[:, 0])[edges[:, 0]] == 1]:
            routes[routes == child] = parent
    return routes


def _route(sampler: Any, deepest: int) -> list[int]:
    """From the root down to a document's deepest topic, which then repeats to the last level."""
    route = [int(deepest)]
    while route[0]:
        route.insert(0, sampler.parent_topic(route[0]))
    return route + route[-1:] * (sampler.depth - len(route))
