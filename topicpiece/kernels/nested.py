"""The hot loop of hLDA's sampler with a base measure (Blei et al. 2003), compiled with numba.

A node of the tree lives in a slot, as a topic of `sampling` does. The root has slot 0.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numba
import numpy as np

from topicpiece.kernels.sampling import Births, Priors, Slots, fill_slot, newborn

_FACTORS = 8  # of a product, before its logarithm is taken


class Tree(NamedTuple):
    """Each array but the first has a value for each slot."""

    paths: np.ndarray  # (documents, levels): each document's nodes, or -1 before it has any
    counts: np.ndarray  # (tokens, slots)
    sizes: np.ndarray  # in tokens
    visitors: np.ndarray  # the documents whose paths pass through it. With none it is vacant
    parents: np.ndarray
    depths: np.ndarray


@numba.njit(nogil=True, cache=True, error_model="numpy")
def sweep(
    tokens: np.ndarray,
    offsets: np.ndarray,
    levels: np.ndarray,
    tree: Tree,
    alpha: np.ndarray,
    zeta: float,
    xi: float,
    slots: Slots,
    priors: Priors,
    births: Births,
    rng: np.random.Generator,
) -> None:
    """Redraw each document's path given its tokens' `levels`, and then those given the path.

    A new node's likelihood is a sum over all the articles. In its place each level offers one new
    node with a source drawn for it, which leaves the posterior as it is (Neal 2000, algorithm 8).
    The source is drawn given one of the level's tokens, so that it has a chance to fit.
    """
    depth, width, visitors = len(alpha), len(tree.sizes), tree.visitors
    vacant = [k for k in range(width - 1, 0, -1) if not visitors[k]]
    fresh, fresh_fits = np.zeros(depth, np.int64), np.zeros(depth)
    scores, fits, seen = np.zeros(width), np.zeros(width), np.zeros(len(tree.counts), np.int32)

    for document in range(len(offsets) - 1):
        places, path = slice(offsets[document], offsets[document + 1]), tree.paths[document]
        own, at, seated = tokens[places], levels[places], path[0] >= 0
        if seated:
            _count(own, at, path, tree, np.int64(-1))
        scores[0] = 0  # every path has the root, so its tokens decide nothing
        for level in range(1, depth):
            some, nodes = _of_level(level, own, at, tree)
            first = some[int(rng.random() * len(some))] if len(some) else -1
            if seated and not visitors[path[level]]:  # its own node stands for the new one
                fresh[level] = path[level]
            elif len(vacant):
                fresh[level] = vacant.pop()
                source, point = _offered(first, xi, priors, births, rng)
                fill_slot(slots, fresh[level], source, point, priors)
            else:
                fresh[level], fresh_fits[level] = 0, -np.inf
            nodes.append(fresh[level])
            _fit(some, nodes, tree, slots, priors, seen, fits)
            new = nodes.pop()
            if new:
                fresh_fits[level] = fits[new] + _log_weight(first, new, xi, slots, priors, births)
            for node in nodes:
                parent = tree.parents[node]
                turn = visitors[node] / (visitors[parent] + zeta)
                scores[node] = scores[parent] + math.log(turn) + fits[node]

        last = _branching(scores, fresh_fits, tree, zeta, rng)
        reached = tree.depths[last]
        path[reached] = last
        for level in range(reached, 0, -1):
            path[level - 1] = tree.parents[path[level]]
        for level in range(1, depth):
            if level > reached:
                path[level] = fresh[level]
                tree.parents[path[level]], tree.depths[path[level]] = path[level - 1], level
            elif fresh[level]:
                vacant.append(fresh[level])
        _count(own, at, path, tree, np.int64(1))
        _redraw_levels(own, at, path, tree, alpha, slots, priors, rng)


@numba.njit(cache=True)
def _of_level(
    level: int, tokens: np.ndarray, levels: np.ndarray, tree: Tree
) -> tuple[list[int], list[int]]:
    """A document's tokens there, and the tree's nodes."""
    some = [tokens[i] for i in range(len(tokens)) if levels[i] == level]
    return some, [k for k in range(len(tree.sizes)) if tree.visitors[k] and tree.depths[k] == level]


@numba.njit(cache=True, error_model="numpy")
def _redraw_levels(
    tokens: np.ndarray,
    levels: np.ndarray,
    path: np.ndarray,
    tree: Tree,
    alpha: np.ndarray,
    slots: Slots,
    priors: Priors,
    rng: np.random.Generator,
) -> None:
    counts, sizes, extras, depth = tree.counts, tree.sizes, slots.extras, len(path)
    floors, masses, sums, uses = np.zeros(depth), np.zeros(depth), np.zeros(depth), alpha.copy()
    for level, k in enumerate(path):
        floors[level] = priors.floors[slots.sources[k], slots.points[k]]
        masses[level] = priors.totals[slots.sources[k], slots.points[k]]
    for level in levels:
        uses[level] += 1
    for i, token in enumerate(tokens):
        counts[token, path[levels[i]]] -= 1
        sizes[path[levels[i]]] -= 1
        uses[levels[i]] -= 1
        total = 0.0
        for level in range(depth):
            k = path[level]
            smoothed = counts[token, k] + extras[token, k] + floors[level]
            total += uses[level] * smoothed / (sizes[k] + masses[level])
            sums[level] = total
        rest, drawn = rng.random() * total, 0
        while drawn < depth - 1 and sums[drawn] <= rest:
            drawn += 1
        levels[i] = drawn
        counts[token, path[drawn]] += 1
        sizes[path[drawn]] += 1
        uses[drawn] += 1


@numba.njit(cache=True)
def _count(tokens: np.ndarray, levels: np.ndarray, path: np.ndarray, tree: Tree, sign: int) -> None:
    """Put a document on its path, or take it off."""
    for k in path:
        tree.visitors[k] += sign
    for i, token in enumerate(tokens):
        tree.counts[token, path[levels[i]]] += sign
        tree.sizes[path[levels[i]]] += sign


@numba.njit(cache=True)
def _offered(
    first: int, xi: float, priors: Priors, births: Births, rng: np.random.Generator
) -> tuple[int, int]:
    """A source and a point, given the `first` token. That is -1 if there is none."""
    free = len(priors.floors) - 1
    if xi and first >= 0:
        return newborn(first, xi, priors, births, rng)
    if rng.random() >= xi:
        return free, 0
    point = np.searchsorted(np.cumsum(priors.point_weights)[:-1], rng.random(), "right")
    return int(rng.random() * free), int(point)


@numba.njit(cache=True)
def _log_weight(
    first: int, slot: int, xi: float, slots: Slots, priors: Priors, births: Births
) -> float:
    """Of the slot's source: its chance in the base measure, over its chance of being offered."""
    if first < 0:
        return 0.0
    source, point, postings = slots.sources[slot], slots.points[slot], births.offsets
    labelled = births.sums[postings[first + 1]] - births.sums[postings[first]]
    overall = (1 - xi) / len(slots.extras) + xi * (births.floor_sums[-1] + labelled)
    delta = priors.floors[source, point] + slots.extras[first, slot]
    return math.log(overall * priors.totals[source, point] / delta)


@numba.njit(cache=True, error_model="numpy")
def _fit(
    tokens: list[int],
    nodes: list[int],
    tree: Tree,
    slots: Slots,
    priors: Priors,
    seen: np.ndarray,
    fits: np.ndarray,
) -> None:
    """Write the tokens' log-likelihood under each of the nodes to `fits`. `seen` stays all 0."""
    floors, products = np.empty(len(nodes)), np.ones(len(nodes))
    counts, extras = tree.counts, slots.extras
    for j, k in enumerate(nodes):
        floors[j] = priors.floors[slots.sources[k], slots.points[k]]
        mass = tree.sizes[k] + priors.totals[slots.sources[k], slots.points[k]]
        fits[k] = math.lgamma(mass) - math.lgamma(mass + len(tokens))
    for i, token in enumerate(tokens):
        for j in range(len(nodes)):
            products[j] *= (
                counts[token, nodes[j]] + extras[token, nodes[j]] + floors[j] + seen[token]
            )
        seen[token] += 1
        if (i + 1) % _FACTORS == 0 or i + 1 == len(tokens):
            for j in range(len(nodes)):
                fits[nodes[j]] += math.log(products[j])
                products[j] = 1
    for token in tokens:
        seen[token] = 0


@numba.njit(cache=True, error_model="numpy")
def _branching(
    scores: np.ndarray, fresh_fits: np.ndarray, tree: Tree, zeta: float, rng: np.random.Generator
) -> int:
    """Draw the last node that a path shares with others: a leaf, or one that it branches from.

    `scores` are those of reaching each node, and are used up.
    """
    nodes = [k for k in range(len(scores)) if k == 0 or tree.visitors[k] > 0]
    best, total = -np.inf, 0.0
    for k in nodes:
        if tree.depths[k] + 1 < len(fresh_fits):
            scores[k] += math.log(zeta / (tree.visitors[k] + zeta))
        for level in range(tree.depths[k] + 1, len(fresh_fits)):
            scores[k] += fresh_fits[level]
        best = max(best, scores[k])
    for k in nodes:
        scores[k] = total = total + math.exp(scores[k] - best)
    rest = rng.random() * total
    for k in nodes:
        if rest < scores[k]:
            break
    return k
