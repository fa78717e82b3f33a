"""The weights behind a name's probability, and whether it means what it says."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy.optimize import minimize
from scipy.special import softmax

from benchmarks.corpora import Corpora
from benchmarks.judged import CALIBRATION, HELD_OUT, Judged, judged
from benchmarks.table import Table
from topicpiece.knowledge.probabilities import Evidence, pool

_SIZES = (None, 1000, 30, 6)  # of the source, beside some right articles; None is all of it
# A topic counts once as it is, and half without its right articles. Half then have none.
_WITHHELD = 0.5
_RIDGE = 0.03


@dataclass(frozen=True)
class Case:
    features: np.ndarray  # (articles, weights)
    right: np.ndarray  # of each article, and last of none
    weight: float
    words: str
    titles: list[str]

    def chances(self, weights: np.ndarray) -> np.ndarray:
        return softmax(np.append(self.features @ weights, 0))


def cases(found: Judged, sizes: tuple[int | None, ...] = _SIZES) -> Iterator[Case]:
    rng, every = np.random.default_rng(0), sorted(found.titles)
    wanted = sorted(set().union(*found.right.values()))
    for size in sizes:
        titles = [*rng.choice(every, size), *rng.permutation(wanted)[:size]] if size else every
        matcher = found.matcher(set(titles))
        topics, names = matcher.plain(found.run.recoverer.topic_word), matcher.library.titles
        for k, right in found.right.items():
            near = pool(matcher, topics[k])
            wrong = near[[names[article] not in right for article in near]]
            words = ", ".join(found.run.results.topics[k]["words"][:10]).replace("_", " ")
            for articles, weight in ((near, 1), (wrong, _WITHHELD)):
                offered = [names[article] for article in articles]
                fits = [title in right for title in offered]
                features = Evidence.of(matcher, topics[k], articles).features()
                yield Case(features, np.array([*fits, not any(fits)]), weight, words, offered)


def loss(weights: np.ndarray, some: list[Case]) -> tuple[float, np.ndarray]:
    """With its gradient. Any of a topic's right titles will do."""
    total, gradient = 0.0, np.zeros(len(weights))
    for case in some:
        chances = case.chances(weights)
        right = chances @ case.right + 1e-300
        total -= case.weight * np.log(right)
        gradient += case.weight * (chances * (1 - case.right / right))[:-1] @ case.features
    return total, gradient


def fitted_weights(some: list[Case]) -> np.ndarray:
    def penalised(weights: np.ndarray) -> tuple[float, np.ndarray]:
        total, gradient = loss(weights, some)
        return total + _RIDGE * weights @ weights, gradient + 2 * _RIDGE * weights

    return minimize(penalised, np.zeros(some[0].features.shape[1]), jac=True, tol=0.01).x


def calibration(corpora: Corpora, device: torch.device) -> None:
    """For `knowledge/probabilities.py`. Wiki-25, UN and BBC have no part in it."""
    every = [case for name in CALIBRATION for case in cases(judged(corpora, name))]
    untitled = [replace(case, features=case.features * (1, 1, 1, 0)) for case in every]
    title = f"Weights, from {len(every) // 2 // len(_SIZES)} topics"
    table = Table(title, "", "constant", "overlap", "crowd", "title")
    for name, some in (("WEIGHTS", every), ("WEIGHTS_WITHOUT_TITLES", untitled)):
        table.row(name, *fitted_weights(some).round(2))


def rerankers(corpora: Corpora, device: torch.device) -> None:
    """Whether a neural score of the topic's words and the title would earn its download."""
    from sentence_transformers import CrossEncoder, SentenceTransformer

    def shortlisted(names: dict[str, int]) -> list[Case]:
        found = []
        for case in (c for name in names for c in cases(judged(corpora, name), (None,))):
            best = np.argsort(-case.features[:, 1] - case.features[:, 3])[:10]
            right = np.append(case.right[best], not case.right[best].any())
            titles = [case.titles[article] for article in best]
            found.append(replace(case, features=case.features[best], right=right, titles=titles))
        return found

    known, new = shortlisted(CALIBRATION), shortlisted(HELD_OUT)
    pairs = sorted({(title, case.words) for case in known + new for title in case.titles})
    texts = sorted({text for pair in pairs for text in pair})
    encoder = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device=str(device))
    vectors = dict(zip(texts, encoder.encode(texts), strict=True))
    crossed = CrossEncoder("cross-encoder/ms-marco-MiniLM-L6-v2", device=str(device))
    table = Table("UN and BBC", "also", "log loss", "first is right", "named", "named right")
    for name, values in {
        "nothing": np.zeros(len(pairs)),
        "all-MiniLM-L6-v2": [vectors[title] @ vectors[words] for title, words in pairs],
        "ms-marco-MiniLM-L6-v2": crossed.predict(pairs) / 10,
    }.items():
        scores = dict(zip(pairs, values, strict=True))
        weights = fitted_weights([_with(scores, case) for case in known])
        tried = [_with(scores, case) for case in new]
        chances = np.array([case.chances(weights)[:-1] for case in tried[::2]])
        right = np.array([c.right[p.argmax()] for c, p in zip(tried[::2], chances, strict=True)])
        mean, named = loss(weights, tried)[0] / sum(c.weight for c in tried), chances.max(1) >= 0.5
        table.row(name, f"{mean:.2f}", right.sum(), named.sum(), right[named].sum())


def _with(scores: dict[tuple[str, str], float], case: Case) -> Case:
    added = [scores[title, case.words] for title in case.titles]
    return replace(case, features=np.column_stack([case.features, added]))
