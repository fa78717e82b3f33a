"""The processor's vectors in LLVM's terms, from which numba kernels' inner loops are written."""

from __future__ import annotations

from functools import partial
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.core.registry import cpu_target

FEATURES = cpu_target.target_context.codegen().magic_tuple()[2].split(",")
LANES = 16 if "+avx512f" in FEATURES else 8
FLOAT, INT = ir.FloatType(), ir.IntType(32)
VECTOR, INTS = ir.VectorType(FLOAT, LANES), ir.VectorType(INT, LANES)

# Sums may be reordered, but a NaN still spreads.
kernel = partial(
    numba.njit,
    cache=True,
    nogil=True,
    fastmath={"contract", "reassoc", "nsz"},
    error_model="numpy",
    no_cfunc_wrapper=True,
)


def call(builder: Any, name: str, result: Any, *operands: Any) -> Any:
    signature = ir.FunctionType(result, [operand.type for operand in operands])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), operands)


def spread(builder: Any, value: Any) -> Any:
    """A vector with the value in every lane."""
    first = builder.insert_element(VECTOR(None), value, INT(0))
    return builder.shuffle_vector(first, first, INTS(None))
