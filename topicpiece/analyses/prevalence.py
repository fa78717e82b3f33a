"""Each topic's mean share in each group, with a confidence interval."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date

import numpy as np
from scipy import sparse, special

from topicpiece.analyses.groups import BLANK, Groups, groups_of
from topicpiece.errors import InputError
from topicpiece.inputs.metadata import Columns
from topicpiece.settings import CONFIDENCE

_MOST_CELLS = 20_000_000  # groups times topics
_FEWEST_RECORDS = 5  # in a typical group


@dataclass(frozen=True)
class Prevalence:
    """One row for each group that has a document with shares, and one column a topic."""

    by: str
    cluster: str | None
    confidence: float
    labels: list[str]
    starts: list[date] | None  # if the groups are periods
    documents: np.ndarray
    clusters: np.ndarray
    shares: np.ndarray
    margins: np.ndarray  # NaN where there is only one cluster

    @property
    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        return (self.shares - self.margins).clip(min=0), (self.shares + self.margins).clip(max=1)


def prevalence(
    document_topic: np.ndarray,
    columns: Columns,
    groups: Groups,
    cluster: str | None = None,
    confidence: float = CONFIDENCE,
) -> Prevalence:
    """With G clusters in a group of n documents, and each cluster's sum of deviations e:

        variance = G / (G - 1) * sum(e^2) / n^2

    and the interval is Student's with G - 1 degrees of freedom. Without `cluster`, each document
    is its own, which gives the usual interval; but paragraphs cluster by their record, where the
    groups have enough records for that.
    """
    if cluster is None and {"record", "paragraph"} <= set(columns):
        by_record = prevalence(document_topic, columns, groups, "record", confidence)
        if np.median(by_record.clusters) >= _FEWEST_RECORDS:
            return by_record
    if not 0 < confidence < 1:
        raise InputError(f"The confidence must be between 0 and 1, such as 0.95, not {confidence}.")
    rows = np.flatnonzero((groups.members >= 0) & ~np.isnan(document_topic[:, 0]))
    present, members = np.unique(groups.members[rows], return_inverse=True)
    if not 0 < len(present) * document_topic.shape[1] <= _MOST_CELLS:
        raise InputError(
            f"The column {groups.name!r} makes {len(present):,} groups. Choose another."
        )
    units = rows
    if cluster is not None:
        clusters = groups_of(columns, cluster, "none")
        units = clusters.members[rows]
        if clusters.labels[-1] == BLANK:  # nothing says that these belong together
            units = np.where(units == len(clusters.labels) - 1, len(clusters.labels) + rows, units)
    cells, cell_of = np.unique(members * np.int64(units.max() + 1) + units, return_inverse=True)
    group_of = cells // (units.max() + 1)
    documents, counts, sizes = np.bincount(members), np.bincount(group_of), np.bincount(cell_of)

    shares, squares = np.empty((2, len(present), document_topic.shape[1]))
    to_cells = sparse.csr_array(
        (np.ones(len(rows)), (cell_of, rows)), (len(cells), len(document_topic))
    )
    to_groups = sparse.csr_array((np.ones(len(cells)), (group_of, np.arange(len(cells)))))
    for start in range(0, shares.shape[1], 8):  # a few topics at a time, in double precision
        some = slice(start, start + 8)
        sums = to_cells @ document_topic[:, some].astype(np.float64)
        shares[:, some] = to_groups @ sums / documents[:, None]
        squares[:, some] = to_groups @ (sums - sizes[:, None] * shares[group_of, some]) ** 2
    freedom = np.where(counts > 1, counts - 1, np.nan)
    scale = special.stdtrit(freedom, (1 + confidence) / 2) * np.sqrt(counts / freedom) / documents
    return Prevalence(
        *(groups.name, cluster, confidence, [groups.labels[group] for group in present]),
        groups.starts and [groups.starts[group] for group in present],
        *(documents, counts, shares, np.sqrt(squares) * scale[:, None]),
    )
