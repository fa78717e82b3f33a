import json
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest
import torch

from tests.no_card.cards import A40, GTX_1080, H100, answer_as
from topicpiece.pipeline.request import Request
from topicpiece.settings import Settings
from topicpiece.sweep.gpus import own_gpu

TRAIN = Path(__file__).parents[2] / "train.py"


def train(folder, *overrides):
    """In a process of its own, which takes some seconds to start."""
    command = [sys.executable, TRAIN, *overrides]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


@pytest.fixture
def small(planted_csv):
    return "-m", f'data.path="{planted_csv}"', "model=lda", "trainer.epochs=5"


def finished(sweep):
    """Each run's K and the time at which it was written, by its folder's name."""
    return {
        path.parent.name: (
            json.loads(path.read_text())["settings"]["model"]["topics"],
            path.stat().st_mtime_ns,
        )
        for path in sweep.glob("*/run.json")
    }


@pytest.mark.slow
def test_a_multirun_gives_the_command_lines_results(planted, planted_csv, neural_run, tmp_path):
    np.save(tmp_path / "vectors.npy", np.vstack([planted.embeddings(), np.zeros((2, 8))]))
    done = train(
        *(tmp_path, "-m", "model=prodlda,combined_tm", "model.topics=4", "trainer.epochs=15"),
        *(f'data.path="{planted_csv}"', "data.embeddings=vectors.npy", "hydra.sweep.dir=sweep"),
        *("tokenizer=bpe", "trainer.start=clusters", "recovery=attribution"),
    )
    assert done.returncode == 0, done.stderr
    records = [json.loads((tmp_path / f"sweep/{job}/run.json").read_text()) for job in (0, 1)]
    assert [r["settings"]["model"]["name"] for r in records] == ["prodlda", "combined_tm"]
    assert (tmp_path / "sweep/0/topics.json").read_text() == (
        neural_run / "topics.json"
    ).read_text()


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("data.path=absent.csv", "absent.csv does not exist"),
        ("model=nope", "nope"),
        ("+topics=5", "no setting topics"),
    ],
)
def test_a_mistake_exits_2_without_a_traceback(override, message, hydra):
    errors = hydra(override, status=2).errors
    assert (message in errors, "Traceback" in errors) == (True, False)


def test_a_failure_stops_no_other_job_and_a_repeat_skips_the_finished(small, hydra, tmp_path):
    errors = hydra(*small, "model.topics=2,999,1,3", status=2).errors
    (sweep,) = (tmp_path / "multirun").iterdir()
    runs = finished(sweep)
    assert "Traceback" not in errors
    assert {name: topics for name, (topics, _) in runs.items()} == {"0": 2, "3": 3}
    assert "999 topics need" in (sweep / "1/error.txt").read_text()
    assert errors.count("failed: ") == 2

    hydra(*small, "model.topics=2,999,1,3", status=2)
    assert (list(sweep.parent.iterdir()), finished(sweep)) == ([sweep], runs)

    hydra(*small, "model.topics=4,2,3", f"hydra.sweep.dir={sweep}")
    now = finished(sweep)
    assert (now.pop("0-2")[0], now) == (4, runs)
    assert sorted(path.name for path in sweep.glob("[0-9]*")) == ["0", "0-2", "3"]


@pytest.mark.slow
def test_parallel_jobs_prepare_the_corpus_once(small, tmp_path, monkeypatch):
    monkeypatch.setenv("TOPICPIECE_CACHE", str(tmp_path / "cache"))
    options = "launcher=workstation", "hydra.launcher.n_jobs=2", "model.topics=2,3,999"
    done = train(tmp_path, *small, *options)
    (sweep,) = (tmp_path / "multirun").iterdir()
    assert (done.returncode, sorted(finished(sweep))) == (2, ["0", "1"]), done.stderr
    assert done.stderr.count("Using the cached corpus") == 2


@pytest.mark.slow
def test_submitit_runs_the_jobs_and_gets_their_objectives(small, hydra, tmp_path):
    import pickle

    options = "hydra/launcher=submitit_local", "model.topics=2,4", "objective=quality"
    hydra(*small, *options)
    (sweep,) = (tmp_path / "multirun").iterdir()
    results = [pickle.loads(p.read_bytes())[1] for p in sweep.glob(".submitit/*/*_result.pkl")]
    scores = [json.loads(path.read_text()) for path in sweep.glob("*/metrics.json")]
    expected = [
        s["npmi"] * (s["topic_uniqueness"] if s["npmi"] > 0 else 2 - s["topic_uniqueness"])
        for s in scores
    ]
    assert len(results) == 2
    assert sorted(result.return_value for result in results) == pytest.approx(sorted(expected))


def test_no_two_jobs_hold_one_gpu(monkeypatch):
    current, busy, seen = threading.local(), [], []
    answer_as(monkeypatch, A40, GTX_1080, H100)
    monkeypatch.setattr(torch.cuda, "set_device", lambda index: setattr(current, "index", index))

    def job():
        with own_gpu(Request.of(Settings())):
            busy.append(current.index)
            time.sleep(0.2)
            seen.append(sorted(busy))
            busy.remove(current.index)

    jobs = [threading.Thread(target=job) for _ in range(5)]
    for thread in jobs:
        thread.start()
    for thread in jobs:
        thread.join()
    assert len(seen) == 5
    assert max(seen, key=len) == [0, 2]
    assert all(len(set(held)) == len(held) for held in seen)


@pytest.mark.parametrize("keys", [{"model.name": "lda"}, {"trainer.device": "cpu"}])
def test_a_job_on_the_cpu_does_not_wait_for_the_gpu(keys, monkeypatch):
    answer_as(monkeypatch, A40)
    monkeypatch.setattr(time, "sleep", lambda _: pytest.fail("the job waits"))
    with own_gpu(Request.of(Settings())), own_gpu(job := Request.of(Settings.from_keys(keys))):
        assert not job.wants_gpu


def test_jobs_have_their_own_runs_for_a_callback_but_not_for_an_unread_option(
    small, hydra, tmp_path
):
    stop = "{_target_: pytorch_lightning.callbacks.EarlyStopping, monitor: val_loss, min_delta: 99}"
    options = f"+callbacks.stop={stop}", "+callbacks.stop.patience=1,2", "model.alpha=1,2"
    hydra(*small[:2], "model.topics=4", *options, "hydra.sweep.dir=sweep")
    logs = [path.read_text() for path in sorted(tmp_path.glob("sweep/*/logs/metrics.csv"))]
    assert [log.count("\n") - 1 for log in logs] == [2, 3]
