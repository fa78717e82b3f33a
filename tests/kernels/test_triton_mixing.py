"""Triton reads TRITON_INTERPRET on import, so each check runs in a process of its own."""

from importlib.util import find_spec

import pytest

from tests.kernels.test_triton_decoder import in_a_process, spilled_bytes

pytestmark = pytest.mark.skipif(not find_spec("triton"), reason="triton is not installed")


def is_the_dense_formula(device):
    from tests.kernels.test_mixing import matches_the_dense_formula
    from topicpiece.kernels.triton_mixing import TritonMixer

    for shape in ((1, 2, 2, 1), (20, 30, 5, 0.05), (5, 200, 100, 0.5), (3, 40, 512, 0.5)):
        for steps, shared_prior in ((0, False), (1, True), (2, False)):
            matches_the_dense_formula(TritonMixer, shape, steps, shared_prior, device)


def finds_a_planted_error():
    import triton.language as tl

    tl.maximum = tl.minimum
    with pytest.raises(AssertionError):
        is_the_dense_formula("cpu")


def fits_an_a40_and_an_h100():
    """Compile to machine code, which needs no card."""
    import triton
    from triton.backends.compiler import GPUTarget

    from topicpiece.kernels.triton_mixing import _fit, launch_options

    for capability, topics in ((86, 20), (86, 512), (90, 100)):
        options = launch_options(topics)
        constants = {name: options.pop(name) for name in ("WIDTH", "BLOCK")}
        types = {"offsets": "*i32", "ids": "*i32", "tiny": "fp32"}
        types |= dict.fromkeys(("topics", "prior_stride", "steps"), "i32")
        types |= dict.fromkeys(constants, "constexpr")
        signature = {name: types.get(name, "*fp32") for name in _fit.arg_names}
        source = triton.compiler.ASTSource(_fit, signature, constants)
        compiled = triton.compile(source, GPUTarget("cuda", capability, 32), options)
        assert compiled.metadata.shared <= 101_376
        assert "atom." not in compiled.asm["ptx"], "an atomic sum would not repeat"
        assert not spilled_bytes(compiled)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("calls", "interpret"),
    [
        ("is_the_dense_formula('cpu'); finds_a_planted_error()", "1"),
        ("fits_an_a40_and_an_h100()", "0"),
    ],
)
def test_the_kernel(calls, interpret, tmp_path):
    in_a_process(f"from tests.kernels.test_triton_mixing import *; {calls}", interpret, tmp_path)
