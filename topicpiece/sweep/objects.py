"""Lightning's callbacks and loggers, from a job's `_target_` entries. Nothing else resolves one."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any

from hydra.errors import InstantiationException
from hydra.utils import instantiate
from omegaconf import DictConfig, ListConfig

from topicpiece.support.errors import InputError


def objects(node: Any, key: str, folder: Path) -> list[Any]:
    """From one entry, or a list or a dict of them. A `save_dir` of null is the run's `logs`."""
    if node is None:
        return []
    if not isinstance(node, DictConfig | ListConfig):
        raise InputError(f"{key} needs a _target_, the class to make, and not {node!r}.")
    if isinstance(node, DictConfig) and "_target_" in node:
        here = {"save_dir": str(folder / "logs")} if node.get("save_dir", "") is None else {}
        return [made(node, key, **here)]
    entries = node.items() if isinstance(node, DictConfig) else enumerate(node)
    return [item for name, entry in entries for item in objects(entry, f"{key}.{name!s}", folder)]


def made(node: Any, key: str, **arguments: Any) -> Any:
    try:
        if not arguments:
            return instantiate(node, _convert_="all")
        # Hydra would expand a `${...}` in them.
        return instantiate(node, _convert_="all", _partial_=True)(**arguments)
    except (InstantiationException, ImportError, TypeError) as error:
        cause = " ".join(str(error.__cause__ or error).split())
        raise InputError(f"Cannot make {key}: {cause}") from error


def dotted(value: Any, key: str) -> dict[str, Any]:
    """A config's values by their full keys, as JSON holds them."""
    if not isinstance(value, dict | list):
        finite = not isinstance(value, float) or math.isfinite(value)
        return {} if value is None else {key: value if finite else str(value)}
    entries = value.items() if isinstance(value, dict) else enumerate(value)
    return {k: v for name, entry in entries for k, v in dotted(entry, f"{key}.{name}").items()}
