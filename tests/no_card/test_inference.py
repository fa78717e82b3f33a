"""Shares and novelty on a simulated card: the CPU's, from large blocks, with the run's kernel."""

import json
import shutil
import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import torch

from tests.no_card.cards import CUDA, simulated_card
from tests.planted import planted_corpus
from topicpiece import TopicModel
from topicpiece.kernels.copies import fetched
from topicpiece.kernels.mixing import Mixer
from topicpiece.pipeline.transform import tables_of
from topicpiece.recovery import novelty
from topicpiece.run.model import Model
from topicpiece.support import devices
from topicpiece.topics import shares


@pytest.fixture(params=["run_folder", "neural_run"])
def folder(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def card(folder, monkeypatch):
    with simulated_card(monkeypatch) as card:
        yield card


@pytest.fixture
def triton_run(folder, tmp_path):
    run = shutil.copytree(folder, tmp_path / "run")
    record = json.loads((run / "run.json").read_text())
    record["settings"]["trainer"] |= {"kernel": "triton", "device": "cuda"}
    (run / "run.json").write_text(json.dumps(record))
    return run


@pytest.fixture
def table(planted_csv, cli, tmp_path):
    def transformed(run, device):
        out = tmp_path / "shares.parquet"
        cli("transform", run, planted_csv, "--out", out, "--device", device)
        found = pd.read_parquet(out)
        out.unlink()
        return found.filter(regex=r"topic_\d|novelty")

    return transformed


@pytest.fixture
def kernel_calls(monkeypatch):
    """The documents and steps of each call. Triton's own kernel cannot run on this card."""
    calls = []

    class Counting(Mixer):
        def fitted(self, counts, theta, prior, steps):
            calls.append((len(counts), steps))
            return super().fitted(counts, theta, prior, steps)

    stand_in = SimpleNamespace(TritonMixer=Counting)
    monkeypatch.setitem(sys.modules, "topicpiece.kernels.triton_mixing", stand_in)
    monkeypatch.setattr(devices, "find_spec", lambda name: stand_in)
    return calls


def test_more_blocks_give_the_cpus_table_and_no_more_waits(folder, card, table, monkeypatch):
    on_cpu, in_one = table(folder, "cpu"), table(folder, "cuda")
    work = {step: card.work[step] for step in (shares.shares_of, novelty.novelty)}
    waits = card.waits.pop(tables_of)
    monkeypatch.setattr(shares, "_CARD_WORDS", 4000)
    monkeypatch.setattr(novelty, "_CARD_WORDS", 4000)
    in_many = table(folder, "cuda")
    assert all(card.work[step] > 4 * before > 0 for step, before in work.items())
    assert card.waits[tables_of] == waits
    assert not card.waits[Model.novelty]
    assert on_cpu.shape[1] == 5
    for on_card in (in_one, in_many):
        pd.testing.assert_frame_equal(on_card, on_cpu, atol=1e-5)


def test_a_card_takes_large_blocks_through_the_runs_kernel(
    folder, triton_run, card, kernel_calls, planted
):
    TopicModel.load(folder, device="cuda").transform(planted.texts)
    assert not kernel_calls
    TopicModel.load(triton_run, device="cuda").transform(["violin harbour"] * 10_000)
    assert kernel_calls == [(10_000, 20)]


def test_a_triton_run_needs_no_card(folder, triton_run, kernel_calls, table):
    pd.testing.assert_frame_equal(table(triton_run, "auto"), table(folder, "cpu"), check_exact=True)
    assert not kernel_calls


def test_a_triton_run_needs_no_triton(folder, triton_run, card, kernel_calls, table, monkeypatch):
    monkeypatch.setattr(devices, "find_spec", lambda name: None)
    pd.testing.assert_frame_equal(table(triton_run, "cuda"), table(folder, "cpu"), atol=1e-5)
    assert not kernel_calls


@pytest.mark.parametrize("folder", ["run_folder"], indirect=True)
def test_a_triton_run_is_updated_without_a_card(folder, triton_run, kernel_calls):
    models = (TopicModel.load(run, device="cpu") for run in (folder, triton_run))
    texts = planted_corpus(50, seed=1).texts
    found = [model.partial_fit(texts).transform(texts) for model in models]
    np.testing.assert_array_equal(*found)
    assert not kernel_calls


def test_a_block_is_handed_on_once_the_next_is_asked_for(monkeypatch):
    asked = []

    def blocks():
        for number, device in enumerate([CUDA, CUDA, "cpu", CUDA]):
            asked.append(number)
            yield number, torch.full((2,), number, device=device)

    with simulated_card(monkeypatch):
        found = [(number, block.tolist(), asked[-1]) for number, block in fetched(blocks())]
        assert found == [(0, [0, 0], 1), (1, [1, 1], 2), (2, [2, 2], 2), (3, [3, 3], 3)]
        planted_early_read = torch.ones(2, device=CUDA).to("cpu", non_blocking=True)
        assert planted_early_read.tolist() != [1, 1]
