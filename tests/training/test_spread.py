"""Three processes under torchrun, each with its own part, against one with the whole corpus."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from lightning_fabric.plugins.environments.lightning import find_free_network_port

from tests.networks import NEURAL_BASELINES
from tests.training import spread_files, spread_fits
from tests.warned import may_repeat_topics, may_warn
from topicpiece.run.run import Run

pytestmark = [pytest.mark.slow, may_repeat_topics, may_warn("finds its own number of topics")]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    spread_files.write(folder := tmp_path_factory.mktemp("files"), spread_fits.corpus()[0])
    return folder


@pytest.fixture(scope="module")
def three(files, tmp_path_factory):
    folder = tmp_path_factory.mktemp("spread")
    meeting = "--master-addr", "127.0.0.1", "--master-port", str(find_free_network_port())
    torchrun = sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "3", *meeting
    subprocess.run(
        [*torchrun, "-m", spread_fits.__name__, folder, files],
        env=os.environ | {"TOPICPIECE_CACHE": str(folder / "cache")},
        cwd=Path(__file__).parents[2],
        check=True,
        timeout=900,
    )
    return [pickle.loads((folder / rank).read_bytes()) for rank in "012"]


@pytest.fixture(scope="module")
def one(files, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TOPICPIECE_CACHE", str(tmp_path_factory.mktemp("cache")))
        spread_fits.in_small_blocks(patch.setattr)
        return spread_fits.fits(1, files)


@pytest.mark.parametrize("name", ["keywords", "encoder"])
def test_the_admixture_gives_what_one_process_does(three, one, name):
    spread, alone = three[0][name], one[name]
    assert spread["vocabulary"].words == alone["vocabulary"].words
    assert spread["vocabulary"].shown == alone["vocabulary"].shown != {}
    np.testing.assert_allclose(spread["weights"], alone["weights"], rtol=1e-3)
    np.testing.assert_allclose(spread["shares"], alone["shares"], atol=1e-4)
    logs = (pd.DataFrame(fit["metrics"]["training"]["history"]) for fit in (spread, alone))
    pd.testing.assert_frame_equal(*logs, rtol=1e-4)


@pytest.mark.parametrize("name", ["keywords", "encoder"])
def test_words_scores_and_novelty_are_those_of_one_process(three, one, name):
    spread, alone = three[0][name], one[name]
    for key in ("words", "npmi", "texts"):
        assert [t[key] for t in spread["scored"]] == [t[key] for t in alone["scored"]]
    np.testing.assert_allclose(spread["novelty"], alone["novelty"], atol=1e-3)
    np.testing.assert_array_equal(spread["unfit"], alone["unfit"])


def test_shared_refits_come_in_their_order(three, one):
    spread, alone = three[0]["keywords"], one["keywords"]
    assert [t["stability"] for t in spread["scored"]] == [t["stability"] for t in alone["scored"]]
    np.testing.assert_allclose(spread["refits"].shares, alone["refits"].shares, atol=1e-3)


def test_a_neural_model_learns_a_sorted_corpus_as_well(three, one, planted):
    spread, alone = three[0]["neural"], one["neural"]
    assert planted.matches(spread["topics"]) == planted.matches(alone["topics"]) == [10] * 4
    losses = (fit["metrics"]["training"]["history"][-1]["val_loss"] for fit in (spread, alone))
    assert next(losses) == pytest.approx(next(losses), rel=0.03)
    # The fitted topics come from sums over the parts, and the shares are in the input's order.
    np.testing.assert_allclose(spread["shares"], spread["again"], atol=1e-4)
    assert np.nanmean(np.abs(spread["shares"] - alone["shares"])) < 0.02


@pytest.mark.parametrize("name", NEURAL_BASELINES)
def test_a_baseline_learns_as_in_one_process(three, one, name):
    spread, alone = three[0][name], one[name]
    losses = (fit["metrics"]["training"]["history"][-1]["val_loss"] for fit in (spread, alone))
    assert next(losses) == pytest.approx(next(losses), rel=0.03)
    np.testing.assert_allclose(spread["shares"], spread["again"], atol=1e-4)
    assert np.nanmean(np.abs(spread["shares"] - alone["shares"])) < 0.02


def test_every_copy_of_a_script_gets_the_model(three):
    for other in three[1:]:
        np.testing.assert_array_equal(other["neural"]["again"], three[0]["neural"]["again"])


def test_a_mistake_in_one_process_ends_the_fit_in_all_and_spoils_no_later_one(three):
    messages = [fits["broken"] for fits in three]
    assert ["holds NaN" in message for message in messages] == [False, False, True]
    assert all("Another process" in message for message in messages[:2])


@pytest.mark.parametrize("name", spread_files.INPUTS)
def test_an_input_that_is_read_together_is_what_one_process_reads(three, one, name):
    (found, warned, held), (expected, expected_warnings, _) = (
        three[0]["read"][name],
        one["read"][name],
    )
    assert (found, warned) == (expected, expected_warnings)
    assert isinstance(found, str) == (name == "damaged")
    assert bool(warned) == (name in ("shards", "unlike"))
    for start, texts in held:
        assert texts == found[0][start : start + len(texts)]
    readers = {"two files": 1, "unlike": 0, "one file": 0, "damaged": 0}.get(name, 2)
    assert sum(0 < len(texts) < len(found[0]) for _, texts in held) == readers


@pytest.mark.parametrize("name", spread_files.FITS)
def test_the_run_folder_is_that_of_one_process(three, one, files, name):
    ours, theirs = (files / f"{name} in {devices}" for devices in (3, 1))
    for file in ("vocabulary.json", "cleaning.json", "corpus.safetensors"):
        assert (ours / file).read_bytes() == (theirs / file).read_bytes()
    for file in ("excerpts", "remainders", "origins", "documents"):
        tables = (pd.read_parquet(run / f"{file}.parquet") for run in (ours, theirs))
        pd.testing.assert_frame_equal(*tables, atol=1e-4)
    assert Run.load(ours).results.metrics["repeats"] == Run.load(theirs).results.metrics["repeats"]
    given = pd.read_parquet(files / "groups.parquet")
    texts = given["body"][given["part"] == "train"] if name == "held out" else given["body"]
    assert Run.load(ours).sources.texts(range(len(texts))) == list(texts)
