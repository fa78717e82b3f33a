"""Vector arithmetic on blocks that fit a core's cache, for numba kernels to call.

`multiply` is written in LLVM's vector types, because numba cannot keep a tile of sums in
registers. A *paired* operand holds two bfloat16 values in each float32's bits, and the processor
multiplies and adds both at once. `pair_columns` makes a left operand, `pair_rows` a right one.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numba
import numpy as np
from numba.core import cgutils
from numba.extending import intrinsic

from topicpiece.kernels.vectors import (
    FEATURES,
    FLOAT,
    INT,
    INTS,
    LANES,
    VECTOR,
    call,
    kernel,
    spread,
)

HAS_PAIRS = "+avx512bf16" in FEATURES
# A tile of ROWS by _VECTORS sums leaves room among 32, or 16, registers for its operands.
_VECTORS = 4 if LANES == 16 else 3
ROWS, TILE_COLUMNS = 4, _VECTORS * LANES

# A polynomial for 2^x, fitted from -0.5 to 0.5.
_EXP2 = 0.00132669704, 0.00967545975, 0.0555074262, 0.240221218, 0.693146949, 1.00000007


def _multiply_add(builder: Any, total: Any, left: Any, right: Any, paired: bool) -> Any:
    if not (paired and HAS_PAIRS):
        return call(builder, f"llvm.fma.v{LANES}f32", VECTOR, left, right, total)
    pairs = (builder.bitcast(x, INTS) for x in (left, right))  # as LLVM 15 and later all take them
    return call(builder, "llvm.x86.avx512bf16.dpbf16ps.512", VECTOR, total, *pairs)


@intrinsic(prefer_literal=True)
def _tile(_: Any, out: Any, a: Any, b: Any, row: Any, column: Any, add: Any, n: Any, p: Any) -> Any:
    """`multiply` for ROWS rows and `n` vectors of `out`. `n`, and `p` for paired, are constants."""
    signature = numba.void(out, a, b, numba.intp, numba.intp, add, n, p)
    places = [(r, v) for r in range(ROWS) for v in range(n.literal_value)]

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        def address(operand: int, i: Any, j: Any, down: int = 0, across: int = 0) -> Any:
            kind = signature.args[operand]
            array = context.make_array(kind)(context, builder, arguments[operand])
            index = [builder.add(i, i.type(down)), builder.add(j, j.type(across * LANES))]
            found = cgutils.get_item_pointer(context, builder, kind, array, index)
            return found if operand == 1 else builder.bitcast(found, VECTOR.as_pointer())

        top, left, keep = arguments[3:6]
        sums = {place: cgutils.alloca_once_value(builder, VECTOR(None)) for place in places}
        with builder.if_then(keep):
            for place, total in sums.items():
                builder.store(builder.load(address(0, top, left, *place), align=4), total)
        depth = builder.extract_value(
            context.make_array(a)(context, builder, arguments[1]).shape, 1
        )
        with cgutils.for_range(builder, depth) as loop:
            for (r, v), total in sums.items():  # LLVM loads each operand once
                one = spread(builder, builder.load(address(1, top, loop.index, r)))
                other = builder.load(address(2, loop.index, left, 0, v), align=4)
                more = _multiply_add(builder, builder.load(total), one, other, p.literal_value)
                builder.store(more, total)
        for place, total in sums.items():
            builder.store(builder.load(total), address(0, top, left, *place), align=4)

    return signature, generate


@kernel("void(f4[:, ::1], f4[:, :], f4[:, ::1], b1, b1)")
def multiply(out: np.ndarray, a: np.ndarray, b: np.ndarray, add: bool, paired: bool) -> None:
    """`out = a @ b`, or `out += a @ b`. The sizes of `out` are multiples of ROWS and LANES."""
    for column in range(0, out.shape[1], TILE_COLUMNS):
        vectors = min(_VECTORS, (out.shape[1] - column) // LANES)
        for row in range(0, len(out), ROWS):
            if paired and vectors == 4:
                _tile(out, a, b, row, column, add, 4, True)
            elif paired and vectors == 3:
                _tile(out, a, b, row, column, add, 3, True)
            elif paired and vectors == 2:
                _tile(out, a, b, row, column, add, 2, True)
            elif paired:
                _tile(out, a, b, row, column, add, 1, True)
            elif vectors == 4:
                _tile(out, a, b, row, column, add, 4, False)
            elif vectors == 3:
                _tile(out, a, b, row, column, add, 3, False)
            elif vectors == 2:
                _tile(out, a, b, row, column, add, 2, False)
            else:
                _tile(out, a, b, row, column, add, 1, False)


def _along(context: Any, builder: Any, kinds: Any, rows: Any) -> Iterator[tuple[Any, list[Any]]]:
    """Emit a loop over the rows' vectors, and one over what is left of the first row's length.

    numba's own loops take several vectors a turn, and leave much of a short row to single steps.
    """
    arrays = [context.make_array(k)(context, builder, r) for k, r in zip(kinds, rows, strict=True)]
    size = arrays[0].nitems
    whole = builder.and_(size, size.type(-LANES))
    for kind, start, stop, step in (
        (VECTOR, size.type(0), whole, LANES),
        (FLOAT, whole, size, 1),
    ):
        with cgutils.for_range_slice(builder, start, stop, size.type(step)) as (index, _):
            places = (builder.gep(array.data, [index]) for array in arrays)
            yield kind, [builder.bitcast(place, kind.as_pointer()) for place in places]


@intrinsic
def combine(_: Any, out: Any, a: Any, x: Any, b: Any, y: Any) -> Any:
    """`out = a * x + b * y`, for contiguous rows that are at least as long as `out`."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        for kind, (target, *rows) in _along(context, builder, (out, x, y), arguments[::2]):
            factors = (spread(builder, f) if kind is VECTOR else f for f in arguments[1::2])
            terms = map(builder.fmul, factors, (builder.load(row, align=4) for row in rows))
            builder.store(builder.fadd(*terms), target, align=4)

    return numba.void(out, numba.float32, x, numba.float32, y), generate


@kernel(inline="always")
def scale(out: np.ndarray, a: float, x: np.ndarray) -> None:
    """`out = a * x`."""
    combine(out, a, x, 0, x)


@intrinsic
def dot(_: Any, x: Any, y: Any) -> Any:
    """Of contiguous rows, over the length of `x`."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        sums = {kind: cgutils.alloca_once_value(builder, kind(None)) for kind in (VECTOR, FLOAT)}
        for kind, rows in _along(context, builder, (x, y), arguments):
            product = builder.fmul(*(builder.load(row, align=4) for row in rows))
            builder.store(builder.fadd(builder.load(sums[kind]), product), sums[kind])
        name, totals = f"llvm.vector.reduce.fadd.v{LANES}f32", (sums[FLOAT], sums[VECTOR])
        return call(builder, name, FLOAT, *map(builder.load, totals))

    return numba.float32(x, y), generate


@intrinsic
def _pair(_: Any, low: Any, high: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        one, other = (builder.add(builder.bitcast(x, INT), INT(0x8000)) for x in arguments)
        bits = builder.or_(builder.lshr(one, INT(16)), builder.and_(other, INT(-0x10000)))
        return builder.bitcast(bits, FLOAT)

    return numba.float32(numba.float32, numba.float32), generate


@kernel("void(f4[:, ::1], f4[:, ::1])")
def pair_rows(out: np.ndarray, values: np.ndarray) -> None:
    """Pair each row with the one that is `len(out)` further down."""
    for i in range(len(out)):
        target, low, high = out[i], values[i], values[i + len(out)]
        for j in range(len(target)):
            target[j] = _pair(low[j], high[j])


@kernel("void(f4[:, ::1], f4[:, ::1])")
def pair_columns(out: np.ndarray, values: np.ndarray) -> None:
    """Pair each column with the one that is `out.shape[1]` further on."""
    half = np.uint64(out.shape[1])  # unsigned, or the test for a negative index stops vectorising
    for i in range(len(out)):
        for j in range(half):
            out[i, j] = _pair(values[i, j], values[i, j + half])


@intrinsic
def exp2(_: Any, x: Any) -> Any:
    """2 to the power of a float32 within 126 of 0, to 7 digits, in a form that vectorises."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        # Adding this rounds to a whole number, and leaves it in the lowest bits. Steps that have
        # flags of their own do not get numba's leave to cancel each other.
        large, flags = FLOAT(1.5 * 2**23), ("nsz",)
        shifted = builder.fadd(arguments[0], large, flags=flags)
        rest = builder.fsub(arguments[0], builder.fsub(shifted, large, flags=flags), flags=flags)
        value = FLOAT(_EXP2[0])
        for coefficient in _EXP2[1:]:
            value = builder.fma(value, rest, FLOAT(coefficient))
        power = builder.shl(builder.add(builder.bitcast(shifted, INT), INT(127)), INT(23))
        return builder.fmul(value, builder.bitcast(power, FLOAT))

    return numba.float32(numba.float32), generate
