"""`TopicModel`'s parameters to settings, and back. `spelling.parameter` pairs their names."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Set
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from topicpiece.inputs.documents import Documents
from topicpiece.inputs.metadata import from_python
from topicpiece.models.registry import model_spec, shortcut_defaults
from topicpiece.models.spec import ModelSpec
from topicpiece.pipeline.request import Request
from topicpiece.run.record import Record
from topicpiece.settings import SHORTCUTS, Settings, option_key
from topicpiece.support.errors import InputError
from topicpiece.support.export import write_table
from topicpiece.support.files import cache_folder
from topicpiece.support.spelling import parameter
from topicpiece.text import keywords
from topicpiece.training.hooks import hooked

USUAL = shortcut_defaults()


def chosen(params: Mapping[str, Any]) -> frozenset[str]:
    """All the parameters at once are a copy of another model's, and no choice."""
    return frozenset() if params.keys() >= set(SHORTCUTS) else frozenset(params)


def request_of(
    params: Mapping[str, Any], given: Set[str], documents: Documents, numbered: bool
) -> Request:
    """`given` names the parameters that were set. `numbered` words are a matrix's columns."""
    params = {name: str(v) if isinstance(v, Path) else v for name, v in params.items()}
    if params["knowledge"] is not None:
        params["knowledge"] = source_of(params["knowledge"])
    spec = model_spec(params["model"])
    keys = {key: params[name] for key in Settings().to_keys() if (name := parameter(key)) in params}
    if params["keywords"] is not None:  # a DataFrame cannot be compared, as settings are
        keys["model.keywords"] = (
            params["keywords"]
            if isinstance(params["keywords"], str)
            else keywords.read(params["keywords"])
        )
    keys["model.options"] = {} if params["options"] is None else params["options"]
    for name in SHORTCUTS:
        if params[name] != USUAL[name] or (name in given and name in spec.options):
            keys[f"model.{name}"] = params[name]
    keys["model.metadata"] = list(documents.columns) if spec.network.reads_metadata else []
    if not isinstance(params["embedding_model"], str):  # an object, which no setting can hold
        del keys["model.embedding_model"]
    if numbered:  # a number has no pieces
        keys["tokenizer.name"] = "word"
    if documents.tokenized:
        keys["cleaning.pretokenized"] = True
    set_keys = {key for key in (*keys, *map(option_key, SHORTCUTS)) if parameter(key) in given}
    settings, hooks = hooked(
        Settings.from_keys(keys), params["callbacks"], params["logger"], params["trainer"]
    )
    return Request.of(settings, hooks, set_keys)


def source_of(knowledge: Any) -> str:
    """A setting names its articles, so a DataFrame of them becomes a file in the cache."""
    if isinstance(knowledge, str | Path):
        return str(knowledge)
    if not isinstance(knowledge, pd.DataFrame):
        raise InputError(
            "knowledge must be a DataFrame of titles and texts, a path or 'wikipedia', not a "
            f"{type(knowledge).__name__}."
        )
    table = knowledge.reset_index(drop=knowledge.index.name is None)
    digest = hashlib.sha256(table.to_csv().encode(errors="replace")).hexdigest()
    path = cache_folder("knowledge") / f"DataFrame-{digest[:16]}.parquet"
    write_table(pa.table(from_python(table, len(table))), path)
    return str(path)


def parameters_of(record: Record) -> dict[str, Any]:
    """Those that would fit the run again. A setting that is no parameter is among them too."""
    settings, own = record.settings, bool(record.package)
    values = {parameter(key): value for key, value in settings.to_keys().items()}
    values = {name: value for name, value in record.unread.items() if name in SHORTCUTS} | values
    options = {n: v for n, v in settings.model.options.items() if own or n not in SHORTCUTS}
    if not own:  # as they were before the model filled them in
        options = {n: v for n, v in options.items() if v != record.spec.options[n].default}
    values = {n: v for n, v in values.items() if not (n in SHORTCUTS and n in options)}
    values |= {"options": options or None, "trainer": settings.trainer.arguments or None}
    values["extra_stop_words"] = tuple(values["extra_stop_words"])
    spec = ModelSpec.of(settings.model.name, record.traits, record.package)
    if "xi" in spec.options and values.get("xi") == spec.options["xi"].default:
        del values["xi"]
    defaults = Settings().to_keys()
    for key, usual in spec.usual.items():
        if values[parameter(key)] == usual:
            values[parameter(key)] = defaults[key]
    return values
