import shutil

import pytest
import torch

from tests.networks import QUICK_FLAGS
from topicpiece.settings import ENCODER

AS_STORED = "--epochs", 15  # of `run_folder` and `neural_run`


@pytest.fixture(autouse=True)
def no_real_card():
    if torch.cuda.is_available():
        pytest.skip("there is a GPU, so tests/gpu runs in place of these")


@pytest.fixture
def stages(planted, planted_csv, run_folder, neural_run, hub, tmp_path, monkeypatch):
    """For a stage, the command in which it is the first to use a device."""
    fit = "fit", planted_csv, "--topics", 4, "--epochs", 3, "--out", tmp_path / "run"
    neural = *fit, "--model", "prodlda", "--tokenizer", "bpe", *QUICK_FLAGS

    def unfinished(run):
        shutil.copytree(run, tmp_path / "run")
        (tmp_path / "run/run.json").rename(tmp_path / "run/unfinished.json")

    def arguments(stage):
        match stage:
            case "clusters" | "passes" | "refits":
                return fit
            case "keywords":
                (tmp_path / "keywords.csv").write_text("label,words\nSea,harbour\nSky,galaxy\n")
                return *fit, "--keywords", tmp_path / "keywords.csv"
            case "resumed passes":
                unfinished(run_folder)
                return *fit, *AS_STORED, "--resume"
            case "start" | "fitted shares":
                return neural
            case "training":
                return *neural, "--start", "random"
            case "resume":
                unfinished(neural_run)
                return *neural, *AS_STORED, "--resume"
            case "inference" | "neural inference":
                run = run_folder if stage == "inference" else neural_run
                return "transform", run, planted_csv, "--out", tmp_path / "shares.csv"
            case "recovery":
                shutil.copytree(run_folder, tmp_path / "run")
                (tmp_path / "run/topic_word.safetensors").unlink()  # which is then found again
                return "report", tmp_path / "run", "--out", tmp_path / "report.html"
            case "npmi":
                (tmp_path / "topics.txt").write_text("\n".join(map(" ".join, planted.topics)))
                return "coherence", tmp_path / "topics.txt", "--reference", planted_csv
            case "embeddings":
                hub(ENCODER, "config.json")
                monkeypatch.setenv("TOPICPIECE_CACHE", str(tmp_path / "cache"))
                (tmp_path / "few.txt").write_text("\n".join(planted.texts[:40]))
                return "fit", tmp_path / "few.txt", *fit[2:], "--model", "combined_tm"

    return arguments
