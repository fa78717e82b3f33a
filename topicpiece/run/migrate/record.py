"""An older `run.json` or `unfinished.json` as today's."""

from __future__ import annotations

from copy import deepcopy
from typing import Any

from topicpiece.models.registry import model_spec
from topicpiece.run.migrate import values as then

# Before `origin`, a run had its inputs only in these settings, as they were typed.
_PATHS = (
    *(("data", "path"), ("data", "embeddings"), ("knowledge", "source"), ("tokenizer", "name")),
    *(("model", "embedding_model"), ("cleaning", "spacy_model")),
)


def upgraded(stored: dict[str, Any]) -> dict[str, Any]:
    """With every key of today's format."""
    groups = stored["settings"]
    completed = {
        name: deepcopy(keys) | groups.get(name, {}) for name, keys in then.SETTINGS.items()
    }
    record = stored | {"settings": {"seed": 0} | groups | completed}
    if stored["format_version"] == 1:
        is_first = stored.get("first_release") or "options" not in groups["model"]
        record = _from_version_1(record, is_first)
    return record


def _from_version_1(record: dict[str, Any], is_first: bool) -> dict[str, Any]:
    """daf1d0f, the first release, wrote version 1, and 2a02a84 wrote it with more keys."""
    record = {"package": None, "objects": {}, "topic_choice": None, **record}
    for name in ("unread", "first_release"):
        record.pop(name, None)
    settings, model = record["settings"], record["settings"]["model"]
    beside = {name: model.pop(name) for name in then.SHORTCUTS if name in model}
    if not record["package"]:
        spec = model_spec(model["name"])
        known = then.OPTIONS | beside | then.GAINED.get(spec.name, {})
        model["options"] = {n: known[n] for n in spec.options if n in known} | model["options"]
        if spec.network.has_fitted_shares:
            model["shares"] = "fitted"
    usual = _defaults(record, is_first)
    keys = {f"{g}.{name}": v for g in then.SETTINGS for name, v in settings[g].items()}
    for group in ("model.options", "trainer.arguments"):
        keys |= {f"{group}.{name}": value for name, value in keys.pop(group).items()}
    keys["seed"] = settings["seed"]
    record["asked"] = [key for key, value in keys.items() if (key, value) not in usual.items()]
    embeds = model["embed"] or (record["data"]["embedding_size"] and model["name"] != "admixture")
    if not embeds and "model.embedding_model" not in record["asked"]:  # every run named one
        model["embedding_model"] = None
    if not record.get("origin"):
        typed = (settings[group][name] for group, name in _PATHS)
        paths = [path for one in typed for path in (one if isinstance(one, list) else [one])]
        record["origin"] = {"folder": None, "inputs": [str(path) for path in paths if path]}
    return record


def _defaults(record: dict[str, Any], is_first: bool) -> dict[str, Any]:
    """What the run's release chose for this model, by key, when the user chose nothing."""
    name, is_own = record["settings"]["model"]["name"], bool(record["package"])
    usual = {f"{g}.{key}": v for g, keys in then.SETTINGS.items() for key, v in keys.items()}
    options = then.OPTIONS | then.GAINED.get(name, {})
    usual |= {f"model.options.{option}": value for option, value in options.items()} | {"seed": 0}
    if not is_own and model_spec(name).network.has_fitted_shares:
        usual["model.shares"] = "fitted"
    if is_first:
        return usual
    usual |= {"model.name": "admixture", "model.options.term_weight": "uniform"}
    if record.get("origin"):  # which came with the second rules
        usual["cleaning.rules"] = 2
    if name == "admixture":
        usual["model.refits"] = 3
    if name in ("prodlda", "combined_tm", "vrtm"):
        usual["model.shares"] = "fitted"
    if not is_own and name not in ("hdp", "hlda", "inttm"):
        usual["tokenizer.name"] = "word"
    return usual
