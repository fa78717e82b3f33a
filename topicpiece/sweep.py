"""The Hydra door: `python train.py`, or `topicpiece-train` once installed."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import hydra
from hydra.core.config_store import ConfigStore
from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig, OmegaConf

from topicpiece import console
from topicpiece.settings import Settings


@dataclass
class JobSettings(Settings):
    resume: bool = False
    overwrite: bool = False


ConfigStore.instance().store(name="schema", node=JobSettings)


@hydra.main(version_base="1.3", config_path="pkg://topicpiece.conf", config_name="config")
def main(config: DictConfig) -> float:
    """Fit one job into its own folder, and return its NPMI for Hydra's sweepers."""
    with console.command():
        from topicpiece.pipeline.fit import fit_files

        values = cast(dict[str, Any], OmegaConf.to_container(config, resolve=True))
        out = Path(HydraConfig.get().runtime.output_dir)
        run = fit_files(Settings.from_dict(values), out, config.resume, config.overwrite)
        console.print_results(run.results.topics, run.results.metrics)
        print(f"The run is in {out}")
    return float(run.results.metrics["npmi"])
