"""Imports that a command can spare itself."""

from __future__ import annotations

from contextlib import AbstractContextManager
from typing import Any

from lightning_utilities.core.imports import RequirementCache

from topicpiece.support import patching


def bare_torchmetrics() -> AbstractContextManager[Any]:
    """Lightning imports torchmetrics, which takes over a second to import these if it finds them.

    It then lacks BERTScore and its plots, so this is only for a process that runs our code alone.
    """
    is_met = RequirementCache.__bool__

    def is_met_and_needed(cache: RequirementCache) -> bool:
        spared = str(cache.requirement).startswith(("transformers", "matplotlib"))
        return not spared and is_met(cache)

    return patching.attribute(RequirementCache, "__bool__", is_met_and_needed)
