"""`Mixer` as fused loops on the CPU.

A document takes all its steps while its tokens' rows of phi are in the core's first cache. The sums
are then divided among the threads by token, so they come out the same on any number of threads.
"""

from __future__ import annotations

from itertools import pairwise
from typing import Any

import numba
import numpy as np
import torch
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic
from torch import Tensor

from topicpiece.kernels.mixing import TINY, Mixer
from topicpiece.kernels.sparse import SparseRows
from topicpiece.kernels.threads import in_parallel
from topicpiece.kernels.vectors import FLOAT, INT, LANES, VECTOR, call, kernel, spread

_GROUP = 8  # tokens at a time, whose dot products then share one reduction and one division
_PARTS_A_THREAD = 4
_WORK_ROWS = 16  # more than are used, so that two threads write to no neighbouring cache lines
_RUN_BITS = 5  # a thread sums 32 tokens in a row, since neighbouring rows share cache lines
_LEAST_WORK = 1 << 16  # counts times topics, below which a second thread only costs


class CpuMixer(Mixer):
    def __init__(self, token_topic: Tensor, background: Tensor | None = None) -> None:
        super().__init__(token_topic, background)
        self._topics = token_topic.shape[1]
        self._padded = torch.nn.functional.pad(self.token_topic, (0, -self._topics % LANES))

    def fitted(
        self, counts: SparseRows, theta: Tensor, prior: Tensor, steps: int
    ) -> tuple[Tensor, Tensor]:
        theta = theta.clone(memory_format=torch.contiguous_format) if steps else theta.contiguous()
        ratios = torch.empty_like(counts.values)
        prior = prior.expand(-1 if prior.dim() == 2 else 1, self._topics).contiguous()
        offsets, parts = counts.offsets.numpy(), self._threads(counts) * _PARTS_A_THREAD
        cuts = np.searchsorted(offsets, np.linspace(0, offsets[-1], parts, endpoint=False))
        bounds = list(pairwise([*cuts.tolist(), len(counts)]))
        scratch = self._padded.new_zeros(parts, _WORK_ROWS, self._padded.shape[1]).numpy()
        tensors = counts.ids, counts.values, self._padded, self.background, prior, theta, ratios
        arrays = [tensor.numpy() for tensor in tensors]
        in_parallel(lambda n: _fit(offsets, *arrays, scratch[n], steps, *bounds[n]), parts)
        return theta, ratios

    def zeros(self) -> Tensor:
        return torch.zeros_like(self._padded)[:, : self._topics]

    def add(self, sums: Tensor, counts: SparseRows, ratios: Tensor, theta: Tensor) -> None:
        padded = sums.as_strided(self._padded.shape, self._padded.stride())  # as `zeros` made it
        parts = 1 << (self._threads(counts).bit_length() - 1)
        scratch = self._padded.new_zeros(parts, _WORK_ROWS, self._padded.shape[1]).numpy()
        tensors = counts.offsets, counts.ids, ratios, theta.contiguous(), padded
        arrays = [tensor.numpy() for tensor in tensors]
        in_parallel(lambda n: _add(*arrays, scratch[n], n, parts - 1), parts)

    def _threads(self, counts: SparseRows) -> int:
        return min(torch.get_num_threads(), 1 + len(counts.ids) * self._topics // _LEAST_WORK)


def _arrays(context: Any, builder: Any, kinds: Any, values: Any) -> list[Any]:
    return [context.make_array(k)(context, builder, v) for k, v in zip(kinds, values, strict=False)]


def _vector(builder: Any, row: Any, index: Any) -> Any:
    return builder.bitcast(builder.gep(row, [index]), VECTOR.as_pointer())


def _fma(builder: Any, left: Any, right: Any, total: Any) -> Any:
    return call(builder, f"llvm.fma.v{LANES}f32", VECTOR, left, right, total)


def _totals(builder: Any, vectors: list[Any]) -> Any:
    """One vector that holds the sum of each. Every round adds neighbouring lanes."""
    while len(vectors) > 1 or vectors[0].type.count > _GROUP:
        lanes = vectors[0].type.count // (1 if vectors[1:] else 2)
        pairs = zip(vectors[::2], vectors[1::2] or vectors, strict=True)
        sides = [ir.VectorType(INT, lanes)(list(range(first, 2 * lanes, 2))) for first in (0, 1)]
        vectors = [builder.fadd(*(builder.shuffle_vector(*p, s) for s in sides)) for p in pairs]
    return vectors[0]


@intrinsic
def _group(
    _: Any, ids: Any, x: Any, phi: Any, floor: Any, r: Any, work: Any, i: Any, end: Any, last: Any
) -> Any:
    """For the _GROUP counts from `i`, with theta in `work[0]`: add `r phi` to `work[1]` or, on the
    `last` step, store `r`. Places from `end` on repeat the one before it, with a count of 0."""
    kinds = ids, x, phi, floor, r, work

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        arrays, (first, stop, is_last) = _arrays(context, builder, kinds, arguments), arguments[6:]
        tokens, counts, matrix, floors, out, theta = (array.data for array in arrays)
        size, width = first.type, builder.extract_value(arrays[2].shape, 1)
        along = size(0), width, size(LANES)
        group = ir.VectorType(FLOAT, _GROUP)
        places, rows, above, below = [], [], group(None), group(None)
        for n in range(_GROUP):
            inside = builder.icmp_signed("<", place := builder.add(first, size(n)), stop)
            places.append(builder.select(inside, place, builder.sub(stop, size(1))))
            token = builder.sext(builder.load(builder.gep(tokens, places[-1:])), size)
            rows.append(builder.gep(matrix, [builder.mul(token, width)]))
            count = builder.select(inside, builder.load(builder.gep(counts, places[-1:])), FLOAT(0))
            above = builder.insert_element(above, count, INT(n))
            below = builder.insert_element(
                below, builder.load(builder.gep(floors, [token])), INT(n)
            )

        def load(row: Any, index: Any) -> Any:
            return builder.load(_vector(builder, row, index), align=4)

        sums = [cgutils.alloca_once_value(builder, VECTOR(None)) for _ in rows]
        with cgutils.for_range_slice(builder, *along) as (k, _):
            for row, total in zip(rows, sums, strict=True):
                more = _fma(builder, load(theta, k), load(row, k), builder.load(total))
                builder.store(more, total)
        below = builder.fadd(below, _totals(builder, [builder.load(total) for total in sums]))
        quotients = builder.fdiv(above, below)
        ratios = [builder.extract_element(quotients, INT(n)) for n in range(_GROUP)]
        with builder.if_else(is_last) as (store, pull):
            with store:
                for place, ratio in zip(places[::-1], ratios[::-1], strict=True):
                    builder.store(ratio, builder.gep(out, [place]))  # the real count goes last
            with pull:
                factors, target = [spread(builder, f) for f in ratios], builder.gep(theta, [width])
                with cgutils.for_range_slice(builder, *along) as (k, _):
                    total = load(target, k)
                    for factor, row in zip(factors, rows, strict=True):
                        total = _fma(builder, factor, load(row, k), total)
                    builder.store(total, _vector(builder, target, k), align=4)

    return numba.void(*kinds, numba.intp, numba.intp, numba.boolean), generate


@intrinsic
def _update(_: Any, work: Any) -> Any:
    """With rows theta, pull and prior: `theta = normalised(theta * pull + prior)`, `pull = 0`."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        (array,) = _arrays(context, builder, [work], arguments)
        width = builder.extract_value(array.shape, 1)
        rows = [builder.gep(array.data, [builder.mul(width, width.type(n))]) for n in range(3)]
        along = width.type(0), width, width.type(LANES)
        total = cgutils.alloca_once_value(builder, VECTOR(None))
        with cgutils.for_range_slice(builder, *along) as (k, _):
            places = [_vector(builder, row, k) for row in rows]
            new = _fma(builder, *(builder.load(place, align=4) for place in places))
            builder.store(new, places[0], align=4)
            builder.store(VECTOR(None), places[1], align=4)
            builder.store(builder.fadd(builder.load(total), new), total)
        name = f"llvm.vector.reduce.fadd.v{LANES}f32"
        whole = call(builder, name, FLOAT, FLOAT(TINY), builder.load(total))
        factor = spread(builder, builder.fdiv(FLOAT(1), whole))
        with cgutils.for_range_slice(builder, *along) as (k, _):
            place = _vector(builder, rows[0], k)
            builder.store(builder.fmul(builder.load(place, align=4), factor), place, align=4)

    return numba.void(work), generate


@intrinsic
def _add_row(_: Any, sums: Any, work: Any, row: Any, factor: Any) -> Any:
    """`sums[row] += factor * work[0]`."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        matrix, source = _arrays(context, builder, (sums, work), arguments)
        width = builder.extract_value(matrix.shape, 1)
        target = builder.gep(matrix.data, [builder.mul(arguments[2], width)])
        with cgutils.for_range_slice(builder, width.type(0), width, width.type(LANES)) as (k, _):
            places = [_vector(builder, start, k) for start in (source.data, target)]
            values = (builder.load(place, align=4) for place in places)
            builder.store(_fma(builder, spread(builder, arguments[3]), *values), places[1], align=4)

    return numba.void(sums, work, numba.intp, numba.float32), generate


@kernel
def _fit(
    offsets: np.ndarray,
    ids: np.ndarray,
    counts: np.ndarray,
    phi: np.ndarray,
    background: np.ndarray,
    prior: np.ndarray,
    theta: np.ndarray,
    ratios: np.ndarray,
    work: np.ndarray,
    steps: int,
    first: int,
    stop: int,
) -> None:
    topics = np.uint64(theta.shape[1])  # unsigned, or the test for a negative index stops vectors
    for document in range(first, stop):
        own, end = min(document, len(prior) - 1), offsets[document + 1]
        for k in range(topics, np.uint64(work.shape[1])):  # where a NaN may have been left
            work[0, k] = 0
        for k in range(topics):
            work[0, k], work[2, k] = theta[document, k], prior[own, k]
        for step in range(steps + 1):
            for i in range(offsets[document], end, _GROUP):
                _group(ids, counts, phi, background, ratios, work, i, end, step == steps)
            if step < steps:
                _update(work)
        if steps:
            for k in range(topics):
                theta[document, k] = work[0, k]


@kernel
def _add(
    offsets: np.ndarray,
    ids: np.ndarray,
    ratios: np.ndarray,
    theta: np.ndarray,
    sums: np.ndarray,
    work: np.ndarray,
    part: int,
    mask: int,
) -> None:
    """For the runs of tokens whose number ends in the bits `part`."""
    mine = np.empty(256, np.int32)
    for document in range(len(theta)):
        for k in range(np.uint64(theta.shape[1])):
            work[0, k] = theta[document, k]
        end = offsets[document + 1]
        for start in range(offsets[document], end, len(mine)):
            found = 0
            for i in range(start, min(start + len(mine), end)):  # with no branch to mispredict
                mine[found] = i
                found += ((ids[i] >> _RUN_BITS) & mask) == part
            for n in range(found):
                _add_row(sums, work, ids[mine[n]], ratios[mine[n]])
