import json
import signal

import pytest

from tests.training.test_loop import at_step


@pytest.mark.filterwarnings("ignore::topicpiece.TopicWarning")
@pytest.mark.parametrize(("model", "start"), [("sawetm", "clusters"), ("ntsntm", "random")])
def test_an_interrupted_fit_ends_the_same(model, start, planted_csv, cli, tmp_path, monkeypatch):
    """nTSNTM is cut while it anneals."""
    fit = "fit", planted_csv, "--model", model, "--start", start, "--hidden-units", 8
    fit = *fit, "--epochs", 6, "--batch-size", 200, "--out"
    cut, whole = tmp_path / "cut", tmp_path / "whole"
    with monkeypatch.context() as patch:
        at_step(patch, 3, lambda _: signal.raise_signal(signal.SIGINT))
        cli(*fit, cut, status=130)
    cli(*fit, cut, "--resume")
    cli(*fit, whole)
    for name in ("weights.safetensors", "logs/metrics.csv"):
        assert (cut / name).read_bytes() == (whole / name).read_bytes()
    scored = json.loads(cli("evaluate", cut / "checkpoints/best.ckpt", "--json").output)
    assert scored["topics"] == json.loads((whole / "topics.json").read_text())
