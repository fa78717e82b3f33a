import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hydra import compose, initialize_config_module
from omegaconf import OmegaConf

import topicpiece.sweep
from topicpiece.settings import Settings

TRAIN = Path(__file__).parents[1] / "train.py"
CONF = Path(topicpiece.sweep.__file__).parent / "conf"


def train(folder, *overrides):
    command = [sys.executable, TRAIN, *overrides]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


def settings(*overrides):
    with initialize_config_module("topicpiece.conf", version_base="1.3"):
        return Settings.from_dict(OmegaConf.to_container(compose("config", list(overrides))))


def test_hydra_has_the_same_defaults():
    assert settings() == Settings()


@pytest.mark.parametrize("path", sorted(CONF.glob("*/*.yaml")), ids=lambda path: path.stem)
def test_every_config_file_gives_valid_settings(path):
    group, found = path.parent.name, settings(f"{path.parent.name}={path.stem}")
    content = OmegaConf.to_container(OmegaConf.load(path))
    content.pop("defaults", None)
    for name, values in (content if group == "experiment" else {group: content}).items():
        assert {key: getattr(getattr(found, name), key) for key in values} == values


def test_a_multirun_gives_the_command_lines_results(planted, planted_csv, run_folder, tmp_path):
    np.save(tmp_path / "vectors.npy", np.vstack([planted.embeddings(), np.zeros((2, 8))]))
    done = train(
        *(tmp_path, "-m", "model=prodlda,combined_tm", "model.topics=4", "trainer.epochs=15"),
        *(f'data.path="{planted_csv}"', "data.embeddings=vectors.npy", "hydra.sweep.dir=sweep"),
    )
    assert done.returncode == 0, done.stderr
    records = [json.loads((tmp_path / f"sweep/{job}/run.json").read_text()) for job in (0, 1)]
    assert [r["settings"]["model"]["name"] for r in records] == ["prodlda", "combined_tm"]
    assert (tmp_path / "sweep/0/topics.json").read_text() == (
        run_folder / "topics.json"
    ).read_text()


def test_a_mistake_exits_2_without_a_traceback(tmp_path):
    done = train(tmp_path, "data.path=absent.csv")
    assert (done.returncode, "Traceback" in done.stderr) == (2, False)
    assert "absent.csv does not exist" in done.stderr
