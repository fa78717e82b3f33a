"""The decoder's normaliser as two Triton kernels, laid out as flash attention is.

No logit leaves the chip. The first kernel sweeps the tokens for a block of documents and gives
each document's logsumexp and `q`'s gradient. The second sweeps the documents for a block of tokens
and gives `k`'s gradient. Neither uses atomics, so every run gives the same bits.

A batch has too few blocks of documents to fill a large GPU, so the first kernel also splits the
tokens, and torch merges the splits.
"""

from __future__ import annotations

from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

_SPLITS = 16


def launch_options(topics: int, dtype: torch.dtype) -> dict[str, Any]:
    """Blocks shrink as K grows, to stay within the 99 KB of shared memory that an A40 has.

    Exact float32 products get no matrix units, and a thread holds whole rows of both operands. So
    their blocks are smaller still, or registers would spill to memory.
    """
    width = max(16, triton.next_power_of_2(topics))
    block = min(64, 8192 // width)
    if dtype == torch.float32:
        block = 32 if width <= 128 else 16
    return {"WIDTH": width, "BLOCK": block, "num_warps": 4, "num_stages": 1 if width > 128 else 2}


@triton.jit
def _dot(left: tl.tensor, right: tl.tensor) -> tl.tensor:
    """Left to itself, Triton would round float32 operands to TF32."""
    return tl.dot(left, right, input_precision="ieee")


@triton.jit
def _rows(
    matrix: tl.tensor, rows: tl.tensor, count: tl.tensor, topics: tl.tensor, WIDTH: tl.constexpr
) -> tuple:
    columns = tl.arange(0, WIDTH)[None, :]
    inside = (rows[:, None] < count) & (columns < topics)
    return matrix + rows[:, None] * topics + columns, inside


@triton.jit(do_not_specialize=["tokens"])  # on whether 16 divides it, which is chance
def _over_tokens(
    q: tl.tensor,
    k: tl.tensor,
    peaks: tl.tensor,
    sums: tl.tensor,
    mixtures: tl.tensor,
    documents: tl.tensor,
    tokens: tl.tensor,
    topics: tl.tensor,
    span: tl.tensor,
    WIDTH: tl.constexpr,
    BLOCK: tl.constexpr,
) -> None:
    rows, split = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK), tl.program_id(1)
    places, inside = _rows(q, rows, documents, topics, WIDTH)
    queries = tl.load(places, mask=inside, other=0.0)
    peak = tl.full([BLOCK], -1e30, tl.float32)
    total = tl.zeros([BLOCK], tl.float32)
    mixture = tl.zeros([BLOCK, WIDTH], tl.float32)
    for offset in range(0, span, BLOCK):
        columns = split * span + offset + tl.arange(0, BLOCK)
        key_places, known = _rows(k, columns, tokens, topics, WIDTH)
        keys = tl.load(key_places, mask=known, other=0.0)
        logits = tl.where(columns[None, :] < tokens, _dot(queries, tl.trans(keys)), -float("inf"))
        new_peak = tl.maximum(peak, tl.max(logits, 1))
        fade, weights = tl.exp(peak - new_peak), tl.exp(logits - new_peak[:, None])
        total = total * fade + tl.sum(weights, 1)
        mixture = mixture * fade[:, None] + _dot(weights.to(keys.dtype), keys)
        peak = new_peak
    tl.store(peaks + split * documents + rows, peak, mask=rows < documents)
    tl.store(sums + split * documents + rows, total, mask=rows < documents)
    out, inside = _rows(mixtures + split * documents * topics, rows, documents, topics, WIDTH)
    tl.store(out, mixture, mask=inside)


@triton.jit(do_not_specialize=["tokens"])
def _over_documents(
    q: tl.tensor,
    k: tl.tensor,
    log_sums: tl.tensor,
    lengths: tl.tensor,
    k_gradient: tl.tensor,
    documents: tl.tensor,
    tokens: tl.tensor,
    topics: tl.tensor,
    WIDTH: tl.constexpr,
    BLOCK: tl.constexpr,
) -> None:
    columns = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    places, known = _rows(k, columns, tokens, topics, WIDTH)
    keys = tl.load(places, mask=known, other=0.0)
    gradient = tl.zeros([BLOCK, WIDTH], tl.float32)
    for start in range(0, documents, BLOCK):
        rows = start + tl.arange(0, BLOCK)
        query_places, inside = _rows(q, rows, documents, topics, WIDTH)
        queries = tl.load(query_places, mask=inside, other=0.0)
        log_sum = tl.load(log_sums + rows, mask=rows < documents, other=0.0)
        length = tl.load(lengths + rows, mask=rows < documents, other=0.0)
        expected = tl.exp(_dot(keys, tl.trans(queries)) - log_sum[None, :]) * length[None, :]
        gradient += _dot(expected.to(queries.dtype), queries)
    out, known = _rows(k_gradient, columns, tokens, topics, WIDTH)
    tl.store(out, gradient, mask=known)


def triton_normalizer(q: Tensor, k: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """A `Normalizer` for a float32 `q` and up to 512 topics."""
    (documents, topics), tokens = q.shape, len(k)
    options = launch_options(topics, k.dtype)
    block = options["BLOCK"]
    queries, keys = q.to(k.dtype).contiguous(), k.contiguous()

    span = triton.cdiv(tokens, block * _SPLITS) * block
    splits = triton.cdiv(tokens, span)
    peaks, sums = q.new_empty(splits, documents), q.new_empty(splits, documents)
    mixtures = q.new_empty(splits, documents, topics)
    _over_tokens[triton.cdiv(documents, block), splits](
        queries, keys, peaks, sums, mixtures, documents, tokens, topics, span, **options
    )
    log_sums = (peaks + sums.log()).logsumexp(0)
    q_gradient = (mixtures * ((peaks - log_sums).exp() * lengths).unsqueeze(2)).sum(0)

    k_gradient = q.new_empty(tokens, topics)
    _over_documents[(triton.cdiv(tokens, block),)](
        queries, keys, log_sums, lengths, k_gradient, documents, tokens, topics, **options
    )
    return (lengths * log_sums).sum(), q_gradient, k_gradient
