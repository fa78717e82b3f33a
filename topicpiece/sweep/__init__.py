"""The Hydra door: `python train.py`, or `topicpiece-train` once installed."""

from __future__ import annotations

import hashlib

import hydra
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf

from topicpiece.support import console
from topicpiece.sweep import resources, schema


def _sweep_name(*, _root_: DictConfig) -> str:
    """The same for the same command, so that repeating a sweep finds its finished jobs."""
    overrides = OmegaConf.to_container(_root_.hydra.overrides.task, resolve=False)
    assert isinstance(overrides, list)
    flags: tuple[str, ...] = ("resume=", "overwrite=", "launcher=", "logger=")
    flags += ("paper.labels=", "paper.measures=", "paper.others=")  # which only the tables read
    work = sorted(override for override in overrides if not override.startswith(flags))
    name = hashlib.sha256(ascii(work).encode()).hexdigest()[:8]
    # Hydra hands this cache on to the jobs, whose own overrides would give another name.
    return str(OmegaConf.get_cache(_root_)["topicpiece"].setdefault("sweep_name", name))


schema.store()
OmegaConf.register_new_resolver("topicpiece.usual_tokenizer", schema.usual_tokenizer)
OmegaConf.register_new_resolver("topicpiece.if_positive", lambda x, value: value if x else None)
OmegaConf.register_new_resolver("topicpiece.sweep_name", _sweep_name)
OmegaConf.register_new_resolver("topicpiece.parallel_jobs", resources.parallel_jobs)
OmegaConf.register_new_resolver("topicpiece.gpus_a_job", resources.gpus_a_job)


def main() -> None:
    schema.store()  # again, for the models that a script has registered since
    try:
        _job()
    except SystemExit as stop:
        if isinstance(stop.__context__, HydraException):  # a mistake that Hydra has explained
            raise SystemExit(2) from None
        raise


@hydra.main(version_base="1.3", config_path="pkg://topicpiece.conf", config_name="config")
def _job(config: DictConfig) -> float:
    """Fit one job into its own folder, and return its objective for Hydra's sweepers."""
    with console.command("hydra"):
        from topicpiece.sweep.job import run_job  # slow to import

        return run_job(config)
