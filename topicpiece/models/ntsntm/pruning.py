"""From the truncated tree, most of whose nodes are idle, to the topics that a run has.

No node's mass is lost: one that is not kept joins one that is.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

import numpy as np

KEPT_MASS = 0.95  # of the leaves'
# Cosines of the roots of probabilities. Siblings share their parent's words, and must be closer.
_SAME_AS_ANCESTOR, _SAME_AS_OTHER = 0.9, 0.95


def pruned(
    parents: list[int], mass: np.ndarray, leaves: int, topic: Callable[[int], np.ndarray]
) -> tuple[list[int], list[int | None]]:
    """Each node's topic and each topic's parent, with topics numbered depth first.

    Nodes are numbered from the leaves up, and `parents` has those of all but the last, the root.
    """
    root = len(parents)
    heaviest = np.argsort(-mass[:leaves], kind="stable").tolist()
    sums = mass[heaviest].cumsum()
    least = mass[heaviest[np.searchsorted(sums, KEPT_MASS * sums[-1])]]
    into, ends = np.arange(root + 1), list[int]()  # `ends` are the kept nodes without children
    children: list[list[int]] = [[] for _ in into]
    roots = cache(lambda node: np.sqrt(topic(node)))

    def likeness(node: int, other: int) -> float:
        """Each stands for those that joined it, by the words of the heaviest."""
        one, two = (int(np.where(into == n, mass, -1).argmax()) for n in (node, other))
        return float(roots(one) @ roots(two))

    def home(node: int) -> int:
        """Of a node without children: itself, or the one that it joins."""
        if mass[into == node].sum() < least:
            return parents[node]
        bars = dict.fromkeys(ends, _SAME_AS_OTHER) | {root: _SAME_AS_ANCESTOR}
        if mass[parents[node]] >= least:  # an idle parent's words are arbitrary
            bars[parents[node]] = _SAME_AS_ANCESTOR
        margins = {node: 0.0} | {other: likeness(node, other) - bar for other, bar in bars.items()}
        return max(margins, key=margins.__getitem__)

    for node in (*heaviest, *range(leaves, root)):
        if len(children[node]) == 1:  # the two share their documents, as in hLDA
            (only,) = children[node]
            into[into == only], children[node] = node, children[only]
            ends[:] = [end for end in ends if end != only]
        if not children[node]:
            if (other := home(node)) != node:
                into[into == node] = other
                continue
            ends.append(node)
        children[parents[node]].append(node)
    numbers, above = _depth_first(children)
    return [numbers[node] for node in into.tolist()], above


def _depth_first(children: list[list[int]]) -> tuple[dict[int, int], list[int | None]]:
    numbers = dict[int, int]()
    above = list[int | None]()
    waiting = [(len(children) - 1, -1)]
    while waiting:
        node, parent = waiting.pop()
        numbers[node] = len(numbers)
        above.append(numbers.get(parent))
        waiting += [(child, node) for child in reversed(children[node])]
    return numbers, above
