"""Drawing each topic's source (IntTM, Eq. 23 and 30 to 32), and steering xi (section 3.4)."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit

from topicpiece.kernels.sampling import log_evidence
from topicpiece.knowledge.matching import Matches
from topicpiece.models.hdp.base import BaseMeasure


@dataclass(frozen=True)
class Evidence:
    """For one topic: which article it has if it has one, and how strongly it wants one."""

    candidates: np.ndarray  # the shortlist, best first
    probabilities: np.ndarray  # of the shortlist's articles, and last of the tail
    log_odds: float  # of some article against the free prior, were xi one half

    @classmethod
    def by_likelihood(
        cls, counts: np.ndarray, shortlist: np.ndarray, base: BaseMeasure
    ) -> Evidence:
        """The paper's: Eq. 30 for the shortlist, and Eq. 32 for all the other articles."""
        ratios = _log_ratios(counts, shortlist, base)
        order = np.argsort(-ratios, kind="stable")
        head = ratios[order]
        # Eq. 32 as the sum that it stands for, with the decay of the shortlist's second half
        # as log rho.
        half, rest = head[len(head) // 2 :], base.free - len(head)
        decay = min((half[-1] - half[0]) / max(len(half) - 1, 1), -1e-9)
        terms = np.expm1(decay * rest) / np.expm1(decay)
        weights = np.append(head, head[-1] + decay + np.log(terms) if rest else -np.inf)
        total = np.logaddexp.reduce(weights)
        log_odds = total - np.log(base.free)
        return cls(shortlist[order], np.exp(weights - total), log_odds)

    @classmethod
    def by_likeness(cls, counts: np.ndarray, matches: Matches, base: BaseMeasure) -> Evidence:
        """The default: likeness chooses the article, and Eq. 30 says whether to have one."""
        ratios = _log_ratios(counts, matches.articles, base)
        log_odds = matches.probabilities @ ratios - np.log(base.free)
        return cls(matches.articles, np.append(matches.probabilities, 0), log_odds)

    def draw(self, articles: int, rng: np.random.Generator) -> int:
        tail = len(self.probabilities) - 1
        rank = rng.choice(tail + 1, p=self.probabilities / self.probabilities.sum())
        if rank == tail:  # whose articles have no order
            return int(rng.choice(np.delete(np.arange(articles), self.candidates)))
        return int(self.candidates[rank])


def _log_ratios(counts: np.ndarray, articles: np.ndarray, base: BaseMeasure) -> np.ndarray:
    """Each article's likelihood over the free prior's, with the grid integrated out."""
    found = log_evidence(counts, np.append(articles, base.free), base.priors)
    weighted = found[:-1] + np.log(base.priors.point_weights)
    return np.logaddexp.reduce(weighted, axis=1) - found[-1, 0]


def draw_components(
    counts: np.ndarray,
    evidence: Sequence[Evidence],
    probabilities: np.ndarray,
    base: BaseMeasure,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Each topic's source and grid point. `probabilities` are those of having a label."""
    sources = np.full(len(counts), base.free)
    points = np.zeros(len(counts), int)
    for k in np.flatnonzero(rng.random(len(counts)) < probabilities).tolist():
        sources[k] = evidence[k].draw(base.free, rng)
        scores = point_scores(counts[k], sources[k], base)
        points[k] = (scores + rng.gumbel(size=len(scores))).argmax()
    return sources, points


def point_scores(counts: np.ndarray, source: int, base: BaseMeasure) -> np.ndarray:
    """The log posterior of each point of the grid, up to a constant."""
    found = log_evidence(counts, np.array([source]), base.priors)[0]
    return found + np.log(base.priors.point_weights)


def label_probabilities(
    evidence: Sequence[Evidence], counted: np.ndarray, share: float
) -> np.ndarray:
    """Eq. 23, under the xi at which this share of the `counted` topics is expected to be labelled.

    A topic's evidence runs to hundreds of nats, so that xi is too near 0 or 1 to be held as such.
    """
    odds = np.array([item.log_odds for item in evidence])
    if not 0 < share < 1:
        return np.full(len(odds), share)
    reach = np.abs(odds).max() + abs(logit(share)) + 1
    shift = brentq(lambda shift: expit(odds[counted] + shift).mean() - share, -reach, reach)
    return expit(odds + shift)


def next_aim(observed: Sequence[Sequence[float]], xi: float) -> float:
    """Section 3.4: regress the labelled share on the share aimed at, and solve the line for xi.

    The two ends are known without sampling, and give the line its slope at the start.
    """
    if not 0 < xi < 1:
        return xi
    aims, shares = np.array([(0, 0), (1, 1), *observed]).T
    slope, intercept = np.polyfit(aims, shares, 1)
    return float(np.clip((xi - intercept) / max(slope, 0.1), xi / 10, 1 - (1 - xi) / 10))
