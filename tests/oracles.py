"""Slow, plain versions of what the package computes fast."""

import itertools
import math

import numpy as np
from scipy import sparse


def brute_force_npmi(topics, documents, window=10):
    """Eq. 5 over windows that are really built."""
    windows = [
        set(document[start : start + window])
        for document in documents
        if document
        for start in range(max(1, len(document) - window + 1))
    ]

    def share(*words):
        return sum(all(word in held for word in words) for held in windows) / len(windows)

    def pair(first, second):
        if not share(first) or not share(second):
            return -1.0
        joint = share(first, second)
        if joint == 1:
            return 1.0
        value = math.log((joint + 1e-12) / (share(first) * share(second))) / -math.log(
            joint + 1e-12
        )
        return value if joint else min(value, 0.0)

    return [np.mean([pair(*two) for two in itertools.combinations(t, 2)]) for t in topics]


def random_counts(rows, columns, seed, density=0.2):
    rng = np.random.default_rng(seed)
    dense = rng.integers(1, 5, (rows, columns)) * (rng.random((rows, columns)) < density)
    return sparse.csr_array(dense.astype(np.float32))


def random_documents(rng, words, count=40, longest=30):
    """Some are empty, some are shorter than a window, and most repeat words."""
    weights = 1 / np.arange(1, len(words) + 1)
    return [
        rng.choice(words, rng.integers(longest), p=weights / weights.sum()).tolist()
        for _ in range(count)
    ]


def dense_cr2(x, y, clusters, weights, contrasts):
    """Bell and McCaffrey's errors and degrees of freedom, as their paper writes them."""
    x, y = x * np.sqrt(weights)[:, None], y * np.sqrt(weights)[:, None]
    solver = np.linalg.pinv(x)
    rest, errors, freedom = np.eye(len(x)) - x @ solver, [], []
    for loads in contrasts @ solver:
        columns = []
        for rows in (clusters == cluster for cluster in np.unique(clusters)):
            values, vectors = np.linalg.eigh(rest[rows][:, rows])
            roots = np.where(values > 1e-9, values.clip(min=1e-9) ** -0.5, 0)
            columns.append(rest[:, rows] @ (vectors * roots) @ vectors.T @ loads[rows])
        g = np.array(columns)
        values = np.linalg.eigvalsh(g @ g.T)
        errors.append(np.sqrt(((g @ y) ** 2).sum(0)))
        freedom.append(values.sum() ** 2 / (values**2).sum())
    return contrasts @ solver @ y, errors, freedom
