"""What a launcher should ask for. It decides once for a sweep, before any job is composed."""

from __future__ import annotations

import os
from itertools import product

from hydra.core.override_parser.overrides_parser import OverridesParser
from omegaconf import DictConfig

from topicpiece.models.registry import model_spec
from topicpiece.settings import DEVICES
from topicpiece.support.errors import InputError


def parallel_jobs(*, _root_: DictConfig) -> int:
    from topicpiece.sweep.gpus import usable_cards  # which imports torch

    return (_wants_gpu(_root_) and len(usable_cards())) or os.cpu_count() or 1


def gpus_a_job(*, _root_: DictConfig) -> int | None:
    return 1 if _wants_gpu(_root_) else None


def _wants_gpu(config: DictConfig) -> bool:
    """Whether any job does. A choice from the user's own config files may."""
    models, devices = _values(config, "model", "name"), _values(config, "trainer", "device")
    try:
        return any(
            device not in DEVICES or model_spec(model).wants_gpu(device)
            for model, device in product(models, devices)
        )
    except InputError:
        return devices != ["cpu"]


def _values(config: DictConfig, group: str, key: str) -> list[str]:
    """Those that a key takes in the sweep. Each choice of these groups is named for its value."""
    grid = config.hydra.sweeper.get("params") or {}
    lines = [*(f"{name}={values}" for name, values in grid.items()), *config.hydra.overrides.task]
    given = {o.key_or_group: o for o in OverridesParser.create().parse_overrides(lines)}
    override = given.get(f"{group}.{key}") or given.get(group)
    if override is None or not override.is_discrete_sweep():
        return [config[group][key]]
    return list(override.sweep_string_iterator())
