"""What a pickle of a `TopicModel` holds, in the format of each release."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from topicpiece.estimator.fitted import FITTED
from topicpiece.models.registry import model_spec, register_model, registered
from topicpiece.run import first_pickles, packing
from topicpiece.run.run import Run
from topicpiece.support.errors import check_version

PICKLE_VERSION = 1

first_pickles.answer_to_old_names()


def pickled_form(attributes: Mapping[str, Any]) -> dict[str, Any]:
    state = {name: value for name, value in attributes.items() if name not in FITTED}
    run = packing.packed(attributes["_run"]) if "_run" in attributes else None
    # A search sends unfitted copies to other processes, where nothing is registered.
    network = None if run else registered(attributes["model"])
    found = {"format_version": PICKLE_VERSION, "state": state, "run": run, "network": network}
    return found | {"usual_xi": None}


def state_and_run(pickled: dict[str, Any]) -> tuple[dict[str, Any], Run | None]:
    if "format_version" in pickled:
        check_version(pickled["format_version"], PICKLE_VERSION, "This pickle")
        if network := pickled["network"]:
            register_model(pickled["state"]["model"], network)
        state, run = pickled["state"], pickled["run"] and packing.unpacked(pickled["run"])
    else:
        state, run = pickled, "_run" in pickled and first_pickles.renewed(pickled["_run"])
        state.pop("_sklearn_version", None)
        if "term_weight" not in model_spec(state["model"]).options:  # whose default was idf
            del state["term_weight"]
    if "usual_xi" not in pickled:  # it was 1 for every model, and these two did not read it
        usual = state["xi"] == 1 and "xi" not in state.get("_given", ())
        state["xi"] = None if usual or state["model"] in ("ntm", "hlda") else state["xi"]
    return state, run or None
