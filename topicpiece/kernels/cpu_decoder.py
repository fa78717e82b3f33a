"""The decoder's loss and gradients as a fused kernel for x86 cores. `decoder.py` has the algebra.

Each thread owns a run of tokens and goes through it a block at a time, so that every step on a
block finds it in the core's cache. A first sweep makes the exponentials, their sums and `q`'s
gradient. A second, once the sums are known, makes `beta`'s. Between them only the exponentials
are kept, and `spread` waits where the gradient will be: memory is slower than making `k` again.

Arrays are padded with zeros: tokens to whole blocks, documents to whole panels, and topics to
`depth` where they count rows and to `width` where they count columns.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from topicpiece.kernels import simd
from topicpiece.kernels.decoder import EPS, LOG2_E, Kernel, Terms
from topicpiece.kernels.simd import (
    combine,
    dot,
    exp2,
    kernel,
    multiply,
    pair_columns,
    pair_rows,
    scale,
)
from topicpiece.kernels.sparse import SparseRows
from topicpiece.kernels.threads import in_parallel

Array = np.ndarray

_BLOCK = 96  # tokens
_PANEL = simd.TILE_COLUMNS  # documents
_LEAST_BLOCKS = 4  # for a thread to be worth waking


class _Run(NamedTuple):
    """One thread's tokens and buffers."""

    first: int
    end: int
    exponentials: Array  # (blocks, panels, _BLOCK, _PANEL or, in pairs, half of it)
    # Its parts of sums over all the tokens:
    sums: Array  # (panels, _PANEL), of the exponentials
    mixtures: Array  # (panels, depth, _PANEL), of k weighted by the exponentials
    observed: Array  # (documents, width), of k weighted by the counts
    through_c: Array  # (depth, width)
    # For one block at a time:
    k: Array
    product: Array  # shaped as k
    tile: Array
    k_by_rows: Array  # in pairs, as are the rest
    k_by_columns: Array
    product_by_rows: Array
    tile_by_rows: Array


@dataclass(frozen=True)
class CpuKernel(Kernel):
    """For float32 weights, and batches of up to `BOUNDED_BATCH` documents."""

    _runs: dict[tuple[int, ...], list[_Run]] = field(default_factory=dict, compare=False)

    def terms(self, q: Tensor, centre: Tensor, beta: Tensor, counts: SparseRows) -> Terms:
        documents, topics = q.shape
        paired = self.dtype == torch.bfloat16 and simd.HAS_PAIRS
        if (shape := (documents, *beta.shape)) not in self._runs:
            self._runs[shape] = _runs(documents, len(beta), topics, paired)
        runs, lengths, by_token = self._runs[shape], counts.row_sums(), counts.transposed
        depth, width = runs[0].through_c.shape
        padded = pad(q, (0, width - topics, 0, -documents % _PANEL))
        results = torch.empty_like(beta), beta.new_empty(len(beta)), beta.new_empty(len(beta))
        tokens = _arrays(beta, *results)

        def total(name: str) -> Tensor:
            return torch.from_numpy(sum(getattr(run, name) for run in runs))

        queries = _operands(padded.view(-1, _PANEL, width).mT[:, :depth] * LOG2_E, paired)
        given = _arrays(centre, padded.T @ padded / documents, queries)
        in_parallel(lambda part: _first_sweep(runs[part], *tokens, *given, paired), len(runs))

        sums = total("sums").ravel()
        weights = (pad(lengths, (0, -documents % _PANEL)) / sums).unsqueeze(1)
        weighted = _operands((padded * weights).view(-1, _PANEL, width), paired)
        given = _arrays(padded, weighted, by_token.offsets, by_token.ids, by_token.values)
        in_parallel(lambda part: _second_sweep(runs[part], *tokens, *given, paired), len(runs))

        observed = total("observed")[:, :topics]
        q_gradient = (total("mixtures").mT.flatten(0, 1) * weights)[:documents, :topics] - observed
        q_gradient.addmm_(q, total("through_c")[:topics, :topics], alpha=-1 / documents)
        return Terms(lengths @ sums[:documents].log() - (observed * q).sum(), q_gradient, *results)


def _runs(documents: int, tokens: int, topics: int, paired: bool) -> list[_Run]:
    depth, width = topics + -topics % simd.ROWS, topics + -topics % simd.LANES
    blocks, panels = -(-tokens // _BLOCK), -(-documents // _PANEL)

    def zeros(*shape: int) -> Array:
        # torch starts an array on a cache line, and NumPy does not.
        return torch.zeros(shape, dtype=torch.float32).numpy()

    def run(first: int, end: int) -> _Run:
        return _Run(
            first=first * _BLOCK,
            end=min(end * _BLOCK, tokens),
            exponentials=zeros(end - first, panels, _BLOCK, _PANEL // 2 if paired else _PANEL),
            sums=zeros(panels, _PANEL),
            mixtures=zeros(panels, depth, _PANEL),
            observed=zeros(documents, width),
            through_c=zeros(depth, width),
            k=zeros(_BLOCK, width),
            product=zeros(_BLOCK, width),
            tile=zeros(_BLOCK, _PANEL),
            k_by_rows=zeros(_BLOCK // 2, width),
            k_by_columns=zeros(_BLOCK, depth // 2),
            product_by_rows=zeros(_BLOCK // 2, width),
            tile_by_rows=zeros(_BLOCK // 2, _PANEL),
        )

    parts = max(1, min(torch.get_num_threads(), blocks // _LEAST_BLOCKS))
    return [run(*ends) for ends in pairwise(blocks * part // parts for part in range(parts + 1))]


def _arrays(*tensors: Tensor) -> list[Array]:
    return [tensor.detach().contiguous().numpy() for tensor in tensors]


def _operands(panels: Tensor, paired: bool) -> Tensor:
    """Each panel as a right operand of `multiply`."""
    if not paired:
        return panels
    pairs = panels.new_empty(len(panels), panels.shape[1] // 2, panels.shape[2])
    for out, panel in zip(*_arrays(pairs, panels), strict=True):
        pair_rows(out, panel)
    return pairs


@kernel
def _inverse_root(variance: np.float32) -> np.float32:
    return np.float32(1) / np.sqrt(variance + np.float32(EPS))


@kernel
def _first_sweep(
    run: _Run,
    beta: Array,
    spread: Array,
    mean: Array,
    variance: Array,
    centre: Array,
    covariance: Array,
    queries: Array,
    paired: bool,
) -> None:
    k, product, sums, topics = run.k, run.product, run.sums, len(centre)
    sums.fill(0)
    for block, first in enumerate(range(run.first, run.end, _BLOCK)):
        size = min(_BLOCK, run.end - first)
        k[size:].fill(0)
        for i in range(size):
            scale(k[i, :topics], 1, beta[first + i])
        multiply(product, k[:, :topics], covariance, False, False)
        for i, token in enumerate(range(first, first + size)):
            mean[token], variance[token] = dot(centre, k[i]), max(dot(k[i], product[i]), 0)
            scale(spread[token], 1, product[i])
        for i in range(size):
            scale(k[i], _inverse_root(variance[first + i]), k[i])

        if paired:
            pair_columns(run.k_by_columns, k)
            pair_rows(run.k_by_rows, k)
        keys = run.k_by_columns if paired else k[:, : queries.shape[1]]
        for panel in range(len(queries)):
            kept = run.exponentials[block, panel]
            tile = run.tile if paired else kept
            multiply(tile, keys, queries[panel], False, paired)
            for i in range(size):
                for j in range(tile.shape[1]):
                    tile[i, j] = exp2(tile[i, j])
                    sums[panel, j] += tile[i, j]
            if paired:
                pair_columns(kept, tile)
                pair_rows(run.tile_by_rows, tile)
            left, right = (run.k_by_rows, run.tile_by_rows) if paired else (k, tile)
            multiply(run.mixtures[panel], left.T, right, block > 0, paired)


@kernel
def _second_sweep(
    run: _Run,
    beta: Array,
    gradient: Array,  # which holds `spread` until then
    _: Array,
    variance: Array,
    q: Array,
    weighted: Array,
    offsets: Array,  # with the next two, the counts by token
    documents: Array,
    counts: Array,
    paired: bool,
) -> None:
    k, product, observed = run.k, run.product, run.observed
    observed.fill(0)
    for block, first in enumerate(range(run.first, run.end, _BLOCK)):
        for panel in range(len(weighted)):
            multiply(product, run.exponentials[block, panel], weighted[panel], panel > 0, paired)
        for i in range(min(_BLOCK, run.end - first)):
            token, key, row = first + i, k[i], product[i]  # which is k's gradient at first
            factor = _inverse_root(variance[token])
            scale(key[: beta.shape[1]], factor, beta[token])
            for entry in range(offsets[token], offsets[token + 1]):
                document, count = documents[entry], counts[entry]
                combine(row, 1, row, -count, q[document])
                combine(observed[document], 1, observed[document], count, key)
            pull = dot(key, row)
            combine(gradient[token], factor, row, -pull * factor**2, gradient[token])
            scale(row, pull, key)
        if paired:
            pair_rows(run.k_by_rows, k)
            pair_rows(run.product_by_rows, product)
        left, right = (run.k_by_rows, run.product_by_rows) if paired else (k, product)
        multiply(run.through_c, left.T, right, block > 0, paired)
