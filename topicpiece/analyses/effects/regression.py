"""Weighted least squares for all topics at once, with errors that hold for few or unequal clusters.

The errors are Bell and McCaffrey's (2002), known as CR2, with Satterthwaite's degrees of freedom.
statsmodels has only the plain clustered errors, which are too small with such clusters, and would
factor the design once for each topic. With Q an orthonormal basis of the weighted design, an
estimate is c'Q'y for some c. With Q_g a cluster's rows and e_g its residuals,

    u_g = (I - Q_g Q_g')^(-1/2) Q_g c        variance = sum_g (u_g' e_g)^2

`Regression` does this for any design, and `group_means` for one that has only groups.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from topicpiece.analyses.cells import Cells, counted, paired, renumbered
from topicpiece.analyses.effects.estimates import Estimates
from topicpiece.support import mapped
from topicpiece.support.errors import InputError

Rows = Callable[[slice], np.ndarray]  # some rows of an array that may not fit in memory

_RANK, _SLACK = 1e-11, 1e-6
_MOST_UNSEEN = 0.05  # the part of a variance that may rest on clusters that are fitted exactly
_HEAVIEST = 300  # clusters. Overlaps between lighter ones do not move the degrees of freedom
_CONTRASTS = 32


@dataclass(frozen=True)
class _Batch:
    """Clusters of one size. Only one that is larger than a block has several parts."""

    count: int
    size: int
    parts: list[slice]

    def by_cluster(self, rows: np.ndarray) -> np.ndarray:
        return rows.reshape(self.count, len(rows) // self.count, -1)

    def __iter__(self) -> Iterator[slice]:
        for part in self.parts:
            yield part
            mapped.release()


class Regression:
    """`sizes` has the number of clusters of each size. The rows come cluster by cluster in that
    order, so that many clusters can be taken as one array."""

    def __init__(self, design: Rows, weights: Rows, sizes: Mapping[int, int]) -> None:
        self._sizes, self._rows = sizes, sum(size * count for size, count in sizes.items())
        blocks = mapped.blocks(self._rows, 64)
        roots = (np.sqrt(weights(rows))[:, None] for rows in blocks)
        self._roots = mapped.joined(roots, float, (1,))
        self._orthonormalise(lambda rows: self._roots[rows] * design(rows))

        adjusted = mapped.Spool(float, (self.rank,))
        exact = np.zeros((0, self.rank))
        for batch in self._batches(4 * self.rank):
            values, right = self._leverages(batch)
            lost = values > 1 - _SLACK**1.5  # such as a group of one cluster: it has no residual
            gains = np.where(lost, 0, 1 / np.sqrt(np.where(lost, 1, 1 - values**2)))
            for rows in batch:
                turned = batch.by_cluster(self._q[rows]) @ right.transpose(0, 2, 1)
                adjusted.append((turned * gains[:, None] @ right).reshape(-1, self.rank))
            exact = np.concatenate([exact, right[lost]])
        self._adjusted, self._exact = adjusted.array(), exact

    def _orthonormalise(self, design: Rows) -> None:
        """Q from the design's R. That loses digits where columns are alike, which a second turn
        by the Cholesky factor gives back."""
        width = design(slice(0, 1)).shape[1]
        r = np.zeros((0, width))
        for rows in self._blocks(4 * width):
            r = _triangle(np.vstack([r, design(rows)]))
        self._scales = np.linalg.norm(r, axis=0)
        self._scales[self._scales == 0] = 1
        _, values, right = np.linalg.svd(r / self._scales)
        self.rank = rank = int((values > _RANK * values[0]).sum())
        if not rank:
            raise InputError("The formula's terms are 0 for every document. Choose others.")
        self._null, inverse = right[rank:], right[:rank] / values[:rank, None]

        def rough() -> Iterator[np.ndarray]:
            return (design(rows) @ (inverse / self._scales).T for rows in self._blocks(4 * width))

        products = sum((q.T @ q for q in rough()), np.zeros((rank, rank)))
        turn = np.linalg.inv(np.linalg.cholesky(products))
        self._q = mapped.joined((q @ turn.T for q in rough()), float, (rank,))
        self._inverse = turn @ inverse
        self._totals = self.solved(lambda rows: np.ones((rows.stop - rows.start, 1)), 1)

    def _leverages(self, batch: _Batch) -> tuple[np.ndarray, np.ndarray]:
        """The singular values of each cluster's rows of Q, and their right vectors."""
        r = batch.by_cluster(self._q[batch.parts[0]])
        if batch.size == 1:
            values = np.linalg.norm(r, axis=2)
            return values, r / values[..., None].clip(min=1e-300)
        for rows in batch.parts[1:]:
            r = _triangle(np.concatenate([r, self._q[None, rows]], axis=1))
            mapped.release()
        return np.linalg.svd(r, full_matrices=False)[1:]

    def solved(self, shares: Rows, topics: int) -> np.ndarray:
        """Q'y, from which `point` gives any estimate."""
        found = np.zeros((self.rank, topics))
        for rows in self._blocks(self.rank + 2 * topics):
            found += (self._q[rows] * self._roots[rows]).T @ shares(rows)
        return found

    def point(self, contrasts: np.ndarray, solved: np.ndarray) -> np.ndarray:
        return self._turned(contrasts).T @ solved

    def estimates(
        self, contrasts: np.ndarray, shares: Rows, solved: np.ndarray, topics: int
    ) -> Estimates:
        """The estimates of `contrasts @ coefficients`, with their errors.

        `topics` is how many columns `shares` reads to give its own, and sets the blocks' size.
        """
        turned = self._turned(contrasts)
        c = np.nan_to_num(turned)
        some = (c[:, first : first + _CONTRASTS] for first in range(0, len(contrasts), _CONTRASTS))
        freedom = np.where(np.isnan(turned[0]), np.nan, np.concatenate([*map(self._freedom, some)]))
        variance, spread = self._variance(c, shares, solved, topics)
        errors = np.sqrt(variance)
        # Where a share never varies, an estimate and its error are both mere rounding.
        errors[np.isnan(freedom)[:, None] | (spread < 1e-12)] = np.nan
        return Estimates(turned.T @ solved, errors, np.broadcast_to(freedom[:, None], errors.shape))

    def _turned(self, contrasts: np.ndarray) -> np.ndarray:
        """Each one's c, or NaN if collinear columns leave it open."""
        scaled = (contrasts / self._scales).T
        outside = np.linalg.norm(self._null @ scaled, axis=0)
        open_ones = outside > _SLACK * np.linalg.norm(scaled, axis=0)
        return np.where(open_ones, np.nan, self._inverse @ scaled)

    def _variance(
        self, c: np.ndarray, shares: Rows, solved: np.ndarray, topics: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """The variances, of shape (contrasts, topics), and the range of each topic's shares."""
        total = np.zeros((c.shape[1], solved.shape[1]))
        low = np.inf
        high = -np.inf
        for batch in self._batches(2 * (self.rank + c.shape[1] + topics), total.size):
            sums = np.zeros(1)
            for rows in batch:
                y = shares(rows)
                u = self._adjusted[rows] @ c
                low = np.minimum(low, y.min(0))
                high = np.maximum(high, y.max(0))
                residuals = self._roots[rows] * y - self._q[rows] @ solved
                if batch.size == 1:
                    total += np.square(u).T @ np.square(residuals)
                else:
                    loads = batch.by_cluster(u).transpose(0, 2, 1)
                    sums = sums + loads @ batch.by_cluster(residuals)
            total += np.square(sums).sum(0)
        return total, np.subtract(high, low)

    def _freedom(self, c: np.ndarray) -> np.ndarray:
        """The degrees of freedom: tr(M)^2 / tr(M^2), where M[g, h] = u_g' (I - Q Q')[g, h] u_h."""
        inexact = c - self._exact.T @ (self._exact @ c)
        trace, squares, seen = np.zeros((3, c.shape[1]))
        heaviest = np.zeros((3, 0, c.shape[1]))  # their entries of M, first rows and sizes
        for batch in self._batches(self.rank + 8 * c.shape[1]):
            diagonal, sums = np.zeros((2, batch.count, c.shape[1]))
            for rows in batch:
                loads = self._q[rows] @ inexact
                diagonal += batch.by_cluster(np.square(loads)).sum(1)
                sums += batch.by_cluster(self._roots[rows] * loads).sum(1)
            trace += diagonal.sum(0)
            squares += np.square(diagonal).sum(0)
            seen += np.square(sums).sum(0)
            starts = batch.parts[0].start + batch.size * np.arange(batch.count)[:, None]
            heaviest = np.hstack([heaviest, np.broadcast_arrays(diagonal, starts, batch.size)])
            best = np.argpartition(-heaviest[0], min(_HEAVIEST, heaviest.shape[1] - 1), axis=0)
            heaviest = np.take_along_axis(heaviest, best[None, :_HEAVIEST], axis=1)
        for number, (starts, sizes) in enumerate(heaviest[1:].astype(int).transpose(2, 0, 1)):
            overlaps = self._overlaps(c[:, number], starts, sizes)
            squares[number] += 2 * np.square(np.triu(overlaps @ overlaps.T, 1)).sum()
        # Under noise in documents and in clusters alike, how much would leave no residual?
        unseen = ((1 + (self._exact @ self._totals) ** 2) * np.square(self._exact @ c)).sum(0)
        told = unseen < _MOST_UNSEEN * (unseen + trace + seen)
        return np.where(told, trace**2 / squares.clip(min=1e-300), np.nan)

    def _overlaps(self, c: np.ndarray, starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """u_g' Q_g for the clusters that begin at these rows."""
        found = np.zeros((len(starts), self.rank))
        ends = np.cumsum(sizes)
        for block in mapped.blocks(ends[-1], 24 * self.rank + 64):
            places = np.arange(block.start, block.stop)
            owners = np.searchsorted(ends, places, "right")
            rows = places + (starts + sizes - ends)[owners]
            u = mapped.take(self._adjusted, rows) @ c
            summing = sparse.csr_array((u, (owners, places - block.start)), (len(ends), len(u)))
            found += summing @ mapped.take(self._q, rows)
        return found

    def _blocks(self, width: int) -> Iterator[slice]:
        return mapped.blocks(self._rows, 8 * width)

    def _batches(self, of_row: int, of_cluster: int = 0) -> Iterator[_Batch]:
        """Batches that fit a block, at so many numbers a row and a cluster of several rows."""
        first = 0
        for size, count in self._sizes.items():
            numbers = max(size * of_row, of_cluster) if size > 1 else of_row
            for some in mapped.blocks(count, 8 * numbers):
                start, clusters = first + size * some.start, some.stop - some.start
                parts = mapped.blocks(size * clusters, 8 * of_row)
                slices = [slice(start + part.start, start + part.stop) for part in parts]
                yield _Batch(clusters, size, slices)
            first += size * count


def in_cluster_order(clusters: np.ndarray) -> tuple[np.ndarray, dict[int, int]]:
    """The order in which a `Regression` wants rows with these clusters, and its `sizes`."""
    units = renumbered(clusters)[1]
    sizes = counted(units)
    kinds, counts = np.unique(sizes, return_counts=True)
    order = np.argsort(paired(sizes[units], units, len(sizes)), kind="stable")
    return order, dict(zip(kinds.tolist(), counts.tolist(), strict=True))


def group_means(shares: np.ndarray, cells: Cells, members: np.ndarray, groups: int) -> Estimates:
    """Each group's mean shares, as a `Regression` on the groups gives them, but with no design.

    A cell is one cluster's documents in one group, and `members` has each document's group. With h
    a cell's part of its group's weight n, and e its weighted sum of deviations from the mean,

        variance = sum(e^2 / (1 - h)) / n^2

    and in `Regression._freedom`'s M, times n, the diagonal is h and the other entries' squares are
    the products of two cells' h^2 / (1 - h). A group of one cluster has no error.
    """
    totals = np.zeros(groups)
    for some in mapped.blocks(len(cells), 64):
        totals += np.bincount(members[cells.firsts(some)], cells.totals(some), groups)

    # The deviations are taken from a first cell's mean, which is near enough to the group's that
    # moving them there loses no digits. So the shares are read once.
    seen = np.zeros(groups, bool)
    near, sums, squares, crossing = np.zeros((4, groups, shares.shape[1]))
    weight_squares, diagonal, loads, load_squares, alone = np.zeros((5, groups))
    for some in mapped.blocks(len(cells), 16 * shares.shape[1] + 64):
        present, first, places = np.unique(members[cells.firsts(some)], True, True)
        sizes = cells.totals(some)
        deviations = cells.sums(shares, some)
        new = ~seen[present]
        near[present[new]] = deviations[first[new]] / sizes[first[new], None]
        seen[present] = True
        deviations -= sizes[:, None] * near[present][places]

        h = sizes / totals[present][places]
        gains = 1 / (1 - h).clip(min=_SLACK)
        to_groups = sparse.csr_array((np.ones(len(places)), (places, np.arange(len(places)))))
        sums[present] += to_groups @ deviations
        crossing[present] += (to_groups * (gains * sizes)) @ deviations
        squares[present] += (to_groups * gains) @ np.square(deviations, out=deviations)
        weight_squares[present] += to_groups @ (gains * sizes**2)
        diagonal[present] += to_groups @ h**2
        loads[present] += to_groups @ (gains * h**2)
        load_squares[present] += to_groups @ (gains * h**2) ** 2
        alone[present] += to_groups @ (h > 1 - _SLACK)

    moved = sums / totals[:, None]
    squares += moved * (moved * weight_squares[:, None] - 2 * crossing)
    errors = np.sqrt(squares.clip(min=0)) / totals[:, None]
    freedom = 1 / (diagonal + (loads**2 - load_squares))
    errors[alone > 0] = freedom[alone > 0] = np.nan
    return Estimates(near + moved, errors, freedom[:, None])


def _triangle(rows: np.ndarray) -> np.ndarray:
    return np.asarray(np.linalg.qr(rows, mode="r"))
