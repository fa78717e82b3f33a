"""Triton reads TRITON_INTERPRET on import, so each check runs in a process of its own."""

import os
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest

pytestmark = pytest.mark.skipif(not find_spec("triton"), reason="triton is not installed")

SHAPES = [(2, 2, 3), (70, 20, 1100), (33, 100, 130), (40, 129, 50), (20, 512, 40)]
# Compute capability, topics and the products' type.
CASES = [
    (86, 100, "fp32"),
    (86, 128, "fp32"),
    (90, 100, "fp32"),
    (86, 512, "fp32"),
    (86, 100, "bf16"),
    (86, 512, "bf16"),
    (90, 128, "bf16"),
]


def matches_the_dense_formula(device, dtype=None, tolerance=1e-4, shapes=SHAPES):
    import torch

    from tests.kernels.test_decoder import dense_loss, problem, with_gradients
    from topicpiece.kernels import decoder
    from topicpiece.kernels.triton_decoder import triton_normalizer

    for shape in shapes:
        theta, beta, _, dense = problem(*shape)
        expected = with_gradients(dense_loss(theta, beta, dense), theta, beta)
        theta, beta, rows, _ = problem(*shape, dtype=torch.float32, device=device)
        loss = decoder.training_loss(theta, beta, rows, decoder.Kernel(triton_normalizer, dtype))[0]
        for ours, exact in zip(with_gradients(loss, theta, beta), expected, strict=True):
            assert (ours.cpu() - exact).norm() <= tolerance * (exact.norm() + 10), shape


def fits_an_a40_and_an_h100(cases=CASES):
    """Compile to machine code, which needs no card."""
    import torch
    import triton
    from triton.backends.compiler import GPUTarget

    from topicpiece.kernels import triton_decoder

    sizes = ("documents", "tokens", "topics", "span")
    dtypes = {"fp32": torch.float32, "bf16": torch.bfloat16}
    for kernel in (triton_decoder._over_tokens, triton_decoder._over_documents):
        for capability, topics, kind in cases:
            options = triton_decoder.launch_options(topics, dtypes[kind])
            constants = {name: options.pop(name) for name in ("WIDTH", "BLOCK")}
            types = {"q": f"*{kind}", "k": f"*{kind}"} | dict.fromkeys(sizes, "i32")
            types |= dict.fromkeys(constants, "constexpr")
            signature = {name: types.get(name, "*fp32") for name in kernel.arg_names}
            # What a launch tells the compiler of aligned arguments. It then stages more loads.
            aligned = {
                (place,): [["tt.divisibility", 16]]
                for place, name in enumerate(kernel.arg_names)
                if name not in constants and (name != "topics" or topics % 16 == 0)
                if not kernel.params[place].do_not_specialize
            }
            source = triton.compiler.ASTSource(kernel, signature, constants, aligned)
            compiled = triton.compile(source, GPUTarget("cuda", capability, 32), options)
            assert compiled.metadata.shared <= 101_376, f"too much shared memory for K = {topics}"
            assert ".tf32" not in compiled.asm["ptx"], "float32 is rounded to TF32"
            assert not spilled_bytes(compiled), f"registers spill for K = {topics} in {kind}"


def spilled_bytes(compiled):
    """A thread's stack, which holds nothing else, as ptxas has recorded it in the machine code."""
    from triton import knobs

    with TemporaryDirectory() as folder:
        (path := Path(folder, "kernel.cubin")).write_bytes(compiled.asm["cubin"])
        report = subprocess.check_output([knobs.nvidia.cuobjdump.path, "-res-usage", path])
    return int(re.search(rb"STACK:(\d+)", report)[1])


def finds_planted_faults():
    import triton
    import triton.language as tl

    from topicpiece.kernels import triton_decoder

    @triton.jit
    def rounding_dot(left, right):
        return tl.dot(left, right)

    wide = {"WIDTH": 512, "BLOCK": 64, "num_warps": 4, "num_stages": 2}
    crowded = {"WIDTH": 32, "BLOCK": 64, "num_warps": 4, "maxnreg": 32}
    for name, fault, case, message in (
        ("_dot", rounding_dot, (86, 16, "fp32"), "TF32"),
        ("launch_options", lambda *_: dict(wide), (86, 512, "bf16"), "shared memory"),
        ("launch_options", lambda *_: dict(crowded), (86, 32, "bf16"), "spill"),
    ):
        with pytest.MonkeyPatch.context() as patch, pytest.raises(AssertionError, match=message):
            patch.setattr(triton_decoder, name, fault)
            fits_an_a40_and_an_h100([case])


def finds_a_planted_error():
    import triton.language as tl

    tl.exp = tl.exp2
    with pytest.raises(AssertionError):
        matches_the_dense_formula("cpu", shapes=SHAPES[1:2])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("calls", "interpret"),
    [
        ("matches_the_dense_formula('cpu'); finds_a_planted_error()", "1"),
        ("fits_an_a40_and_an_h100()", "0"),
        ("finds_planted_faults()", "0"),
    ],
)
def test_kernels(calls, interpret, tmp_path):
    in_a_process(f"from tests.kernels.test_triton_decoder import *; {calls}", interpret, tmp_path)


def in_a_process(code, interpret, tmp_path):
    if interpret == "1" and np.lib.NumpyVersion(np.__version__) >= "2.4.0":
        pytest.importorskip("triton", "3.7", "an older Triton's interpreter fails with this NumPy")
    done = subprocess.run(
        [sys.executable, "-c", code],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"TRITON_INTERPRET": interpret, "TRITON_CACHE_DIR": str(tmp_path)},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr[-3000:]
