import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from tests.kernels.test_decoder import dense_loss, problem, with_gradients
from topicpiece.kernels import decoder, threads
from topicpiece.kernels.choice import cpu_kernel
from topicpiece.kernels.cpu_decoder import CpuKernel

pytestmark = pytest.mark.skipif(
    not isinstance(cpu_kernel(256, 1000, torch.float32), CpuKernel), reason="it needs x86 Linux"
)


def matches_the_dense_formula(seed, dtype=torch.float32, tolerance=1e-4):
    shape = np.random.default_rng(seed).integers([8, 2, 3], [200, 130, 1000])
    kernel = CpuKernel(dtype=dtype)
    for draw in range(2):  # the second reuses the buffers
        theta, beta, _, dense = problem(*shape, seed + draw)
        logits = (theta @ beta.T).detach()
        exact = with_gradients(dense_loss(theta, beta, dense), theta, beta)
        exact += logits.mean(0), logits.var(0, correction=0)
        theta, beta, rows, _ = problem(*shape, seed + draw, torch.float32)
        loss, *moments = decoder.training_loss(theta, beta, rows, kernel)
        for ours, value in zip((*with_gradients(loss, theta, beta), *moments), exact, strict=True):
            assert (ours - value).norm() <= tolerance * value.norm(), shape


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-4), (torch.bfloat16, 2e-2)])
def test_random_shapes_match_the_dense_formula(seed, dtype, tolerance):
    matches_the_dense_formula(seed, dtype, tolerance)


@pytest.mark.slow
def test_the_build_for_a_processor_with_only_avx2(tmp_path):
    code = "from tests.kernels.test_cpu_decoder import *; [*map(matches_the_dense_formula, (0, 1))]"
    processor = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma"}
    environment = os.environ | processor | {"NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-c", code]
    assert subprocess.call(command, cwd=Path(__file__).parents[2], env=environment) == 0


def test_one_outlier_in_the_largest_batch_does_not_overflow():
    _, beta, rows, dense = problem(decoder.BOUNDED_BATCH, 2, 6, dtype=torch.float32)
    theta = torch.tensor([[1.0, 0.0]] + [[0.0, 1.0]] * (len(rows) - 1))
    loss = decoder.training_loss(theta, 100 * beta, rows, CpuKernel())[0]
    torch.testing.assert_close(loss, dense_loss(theta, 100 * beta, dense), rtol=1e-3, atol=0)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_a_weight_that_is_not_finite_reaches_the_loss(dtype):
    theta, beta, rows, _ = problem(64, 5, 900, dtype=torch.float32)
    beta.data[700, 2] = np.nan
    assert not decoder.training_loss(theta, beta, rows, CpuKernel(dtype=dtype))[0].isfinite()


def test_each_part_runs_once_and_an_error_comes_through():
    done = []
    threads.in_parallel(done.append, 9)
    assert sorted(done) == list(range(9))
    with pytest.raises(ZeroDivisionError):
        threads.in_parallel(lambda part: 1 / (part - 3), 9)
