"""A map of documents, on which each topic is an island.

Only the topics are laid out, and a document is then placed by its shares. That costs a small part
of what t-SNE or UMAP of the documents would, and a document's place can be explained.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from topicpiece.analyses.cells import rows_where
from topicpiece.report.page import rounded

_DOTS = 4000
_NEIGHBOURS = 4
_ASPECT = 2.0  # of the space that the page has for it
_STEPS, _PAIRS = 150, 4_000_000  # many topics get fewer steps
_MARGIN = 1.22  # an island's room, over the radius of its documents when they are packed


def sample_rows(has_shares: np.ndarray) -> np.ndarray:
    """A random sample of the documents that have shares, so that an island's size is its due."""
    return np.sort(np.random.default_rng(0).permutation(rows_where(has_shares))[:_DOTS])


def document_map(theta: np.ndarray, likeness: np.ndarray) -> dict[str, Any]:
    """Places are complex numbers here. Neighbouring documents end about 1 apart."""
    main = theta.argmax(1)
    random = np.random.default_rng(0)
    radii = np.sqrt((np.bincount(main, minlength=len(likeness)) + 1) / np.pi)
    centres = _islands(likeness, _MARGIN * radii + 0.6, random)

    # Each of a document's other topics draws it towards that side of its island.
    ways = centres - centres[:, None]
    ways *= 2.6 * radii[:, None] / np.abs(ways).clip(min=1e-9)
    weights = theta**1.5 / (theta**1.5).sum(1, keepdims=True)
    drawn = (weights * ways[main]).sum(1)
    drawn *= np.minimum(1, 1.15 * radii[main] / np.abs(drawn).clip(min=1e-9))
    noise = 0.3 * radii[main] * (random.normal(size=(len(main), 2)) @ [1, 1j])
    dots = drawn + noise
    for topic in np.unique(main):
        dots[main == topic] = centres[topic] + _widened(dots[main == topic])
    dots = _spread(dots)
    for topic in np.unique(main):
        centres[topic] = dots[main == topic].mean()
    return {"dots": _pairs(dots), "topics": main.tolist(), "centres": _pairs(centres)}


def _islands(likeness: np.ndarray, radii: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Kamada and Kawai's layout of the graph of nearest topics, and then no two overlap."""
    from scipy.sparse import csgraph

    count, touching = len(radii), radii + radii[:, None]
    if count == 1:
        return np.zeros(1, complex)
    unlike = (1 - likeness).clip(min=1e-3) * (1 - np.eye(count))
    near = unlike.argsort(1).argsort(1) <= min(_NEIGHBOURS, count // 3)
    near |= csgraph.minimum_spanning_tree(unlike).toarray() > 0
    wanted = csgraph.shortest_path(near * touching * unlike / unlike[near].max(), directed=False)

    squares = wanted**2 - (wanted**2).mean(0)
    values, vectors = np.linalg.eigh(squares.mean(1, keepdims=True) - squares)
    places = vectors[:, -2:] * np.sqrt(np.abs(values[-2:]) / 2) @ [1j, 1]
    places += random.normal(size=(count, 2)) @ [0.1, 0.1j]  # so that twins can part
    steps = int(np.clip(_PAIRS // count**2, 15, _STEPS))
    weights = (1 - np.eye(count)) / (wanted + np.eye(count)) ** 2
    for _ in range(steps):
        ways, lengths = _ways(places)
        places -= 0.8 * (weights * ways * (lengths - wanted)).sum(1) / weights.sum(1)

    # The longest side goes across, and the whole gets the room that its islands need.
    places -= places.mean()
    places *= np.exp(-0.5j * np.angle((places**2).sum()))
    side = np.sqrt((radii**2).sum() / _ASPECT) * 0.52
    across, down = (part / max(part.std(), 1e-9) for part in (places.real, places.imag))
    places = side * (_ASPECT * across + 1j * down)
    for step in range(steps):
        ways, lengths = _ways(places)
        places += 0.5 * (ways * (touching - lengths).clip(min=0)).sum(1)
        if step < 0.8 * steps:
            places -= 0.004 * (places.real + 1j * _ASPECT**2 * places.imag)
    return places


def _ways(places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """To each place from each other: the direction, and the distance."""
    differences = places[:, None] - places
    lengths = np.abs(differences)
    return differences / lengths.clip(min=1e-9), lengths


def _widened(dots: np.ndarray) -> np.ndarray:
    """Around 0, and each far enough from it to leave room for those that are nearer."""
    ways = dots - dots.mean()
    least = 0.95 * np.sqrt(np.abs(ways).argsort().argsort() / np.pi)
    return ways * np.maximum(1, least / np.abs(ways).clip(min=1e-9))


def _spread(dots: np.ndarray) -> np.ndarray:
    """Until hardly any hides another."""
    from scipy.spatial import KDTree

    for step in range(24):
        if step % 3 == 0:
            tree = KDTree(np.column_stack([dots.real, dots.imag]))
            first, second = tree.query_pairs(1.3, output_type="ndarray").T
        ways = dots[first] - dots[second]
        pushes = 0.45 * ways * (1 / np.abs(ways).clip(1e-9, 1) - 1)
        np.add.at(dots, first, pushes)
        np.subtract.at(dots, second, pushes)
    return dots


def _pairs(places: np.ndarray) -> Any:
    return rounded(np.column_stack([places.real, places.imag]), 2)
