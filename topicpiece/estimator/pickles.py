"""What a pickle of a `TopicModel` holds."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from topicpiece.estimator.fitted import FITTED
from topicpiece.models.registry import register_model, registered
from topicpiece.pipeline.textless import without_documents
from topicpiece.run import packing
from topicpiece.run.migrate import pickles as migrate
from topicpiece.run.run import Run
from topicpiece.support.errors import check_version

FORMAT_VERSION = 2


def pickled_form(attributes: Mapping[str, Any], whole: bool = False) -> dict[str, Any]:
    """Pickles get passed around, so the run goes without its documents unless it is `whole`."""
    state = {name: value for name, value in attributes.items() if name not in FITTED}
    run = None
    if held := attributes.get("_run"):
        run = packing.packed(held if whole else without_documents(held))
    # A search sends unfitted copies to other processes, where nothing is registered.
    network = None if run else registered(attributes["model"])
    return {"format_version": FORMAT_VERSION, "state": state, "run": run, "network": network}


def state_and_run(pickled: dict[str, Any]) -> tuple[dict[str, Any], Run | None]:
    pickled = migrate.upgraded(pickled)
    check_version(pickled["format_version"], FORMAT_VERSION, "This pickle")
    if network := pickled["network"]:
        register_model(pickled["state"]["model"], network)
    return pickled["state"], packing.unpacked(pickled["run"]) if pickled["run"] else None
