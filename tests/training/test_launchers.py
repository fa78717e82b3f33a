"""Who takes part in one fit, by the launchers' variables."""

import os

import pytest

from topicpiece import InputError
from topicpiece.distributed.places import Place, as_launched, place_of
from topicpiece.settings import Settings, TrainerSettings

BY_HAND = {"NODE_RANK": 1, "MASTER_ADDR": "first", "MASTER_PORT": 29500}
TORCHRUN = {"TORCHELASTIC_RUN_ID": "none", "WORLD_SIZE": 8, "GROUP_WORLD_SIZE": 2}
TORCHRUN |= {"LOCAL_WORLD_SIZE": 4, "GROUP_RANK": 1, "LOCAL_RANK": 3} | BY_HAND | {"NODE_RANK": 0}
SBATCH = {"SLURM_JOB_ID": 7, "SLURM_NTASKS": 4, "SLURM_NODEID": 0, "SLURM_LOCALID": 0}


def srun(tasks, nodes, node=0, local=0, step=0):
    sizes = {"SLURM_STEP_NUM_TASKS": tasks, "SLURM_STEP_NUM_NODES": nodes, "SLURM_STEP_ID": step}
    own = {"SLURM_NODEID": node, "SLURM_LOCALID": local, "SLURM_STEP_NODELIST": "gpu[07-08]"}
    return SBATCH | sizes | own


@pytest.fixture
def place(monkeypatch):
    def under(variables, devices=1, nodes=1):
        monkeypatch.setattr(os, "environ", {name: str(v) for name, v in variables.items()})
        return place_of(TrainerSettings(devices=devices, nodes=nodes))

    return under


@pytest.mark.parametrize(
    ("variables", "devices", "nodes", "expected"),
    [
        (BY_HAND, 4, 2, Place(1, 0, "first", 29500)),
        (TORCHRUN, 4, 2, Place(1, 3, "first", 29500, starts_others=False)),
        (srun(8, 2, 1, 3), 4, 2, Place(1, 3, "gpu07", 15707, starts_others=False)),
        (srun(2, 2, 1), 4, 2, Place(1, 0, "gpu07", 15707)),
        (srun(2, 2, 1), 1, 2, Place(1, 0, "gpu07", 15707)),
        (srun(2, 2, 1) | BY_HAND, 4, 2, Place(1, 0, "first", 29500)),
    ],
)
def test_each_launcher_gives_a_process_its_place(place, variables, devices, nodes, expected):
    assert place(variables, devices, nodes) == expected


@pytest.mark.parametrize(
    ("variables", "devices"),
    [(srun(4, 2, 1, 1), 1), (srun(1, 1), 4), (srun(4, 1, 0, 3), 2), (SBATCH, 4), (TORCHRUN, 1)],
)
def test_fits_that_only_share_a_launcher_stay_apart(place, variables, devices):
    assert place(variables, devices) == Place()


def test_steps_of_one_job_meet_at_different_ports(place):
    assert len({place(srun(2, 1, step=step), 2).port for step in range(50)}) == 50


def test_a_command_takes_its_sizes_from_torchrun(place):
    place(TORCHRUN)
    assert as_launched(Settings()).trainer == TrainerSettings(devices=4, nodes=2)
    place(srun(4, 1))
    assert as_launched(Settings()) == Settings()


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        (TORCHRUN, "torchrun started 4 processes on each of 2 nodes"),
        (TORCHRUN | {"WORLD_SIZE": 7}, "same --nproc-per-node"),
        (srun(4, 2, 0, 2), "--ntasks-per-node=2"),
        (srun(6, 2), "a task for each node or for each device"),
        (BY_HAND | {"NODE_RANK": 2}, "NODE_RANK"),
    ],
)
def test_a_launch_that_does_not_fit_the_settings_is_refused(place, variables, message):
    with pytest.raises(InputError, match=message):
        place(variables, devices=2, nodes=2)
