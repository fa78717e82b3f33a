"""`TopicModel`'s parameters, which are made from the settings, and the way to settings and back."""

from __future__ import annotations

import hashlib
import textwrap
from collections.abc import Mapping
from inspect import Parameter, Signature
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from topicpiece.inputs.columns import find
from topicpiece.inputs.documents import Documents
from topicpiece.inputs.metadata import from_python
from topicpiece.models import BUILT_IN
from topicpiece.models.registry import model_spec, option_uses, shortcuts
from topicpiece.models.spec import ModelSpec
from topicpiece.pipeline.request import Request
from topicpiece.run.record import Record
from topicpiece.settings import ENCODER, SETTINGS, Settings
from topicpiece.support.errors import InputError
from topicpiece.support.export import write_table
from topicpiece.support.files import PRIVATE_FILE, cache_folder
from topicpiece.support.options import About, Option
from topicpiece.support.spelling import NAMES, parameter
from topicpiece.text import keywords
from topicpiece.training.hooks import hooked

_FIRST = "n_topics"  # the only one that may be positional
_KEYS = {parameter(key): key for key in SETTINGS if NAMES[key].python is True}
_KEYS |= {name: f"model.{name}" for name in shortcuts()}
_OF_PYTHON_ALONE = (
    Option("callbacks", None, about=About("Lightning callbacks")),
    Option("logger", None, about=About("a Lightning logger, or a list of them")),
    Option("verbose", False, about=About("show progress on standard error")),
)
PARAMETERS = {name: SETTINGS.get(key) or shortcuts()[name] for name, key in _KEYS.items()}
PARAMETERS |= {option.name: option for option in _OF_PYTHON_ALONE}


def default_of(name: str) -> Any:
    """scikit-learn wants defaults that cannot be changed in place."""
    default = PARAMETERS[name].default
    return None if isinstance(default, dict) else () if isinstance(default, list) else default


def signature() -> Signature:
    """That of `TopicModel.__init__`."""
    either, keyword = Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY
    first = Parameter("self", either), Parameter(_FIRST, either, default=default_of(_FIRST))
    others = (Parameter(n, keyword, default=default_of(n)) for n in PARAMETERS if n != _FIRST)
    return Signature([*first, *others])


def described() -> str:
    """A docstring's lines for them all."""
    lines, uses = list[str](), option_uses(BUILT_IN)
    for name in list(signature().parameters)[1:]:
        option = PARAMETERS[name]
        text = option.help.format(models=", ".join(BUILT_IN))
        text += f". By default {option.about.usual}." if option.about.usual else "."
        if name in shortcuts():
            text = f"{'; '.join(uses[name])}. None stands for that default."
        lines += textwrap.wrap(f"{name}: {text}", 92, subsequent_indent="    ")
    return "\n".join(lines)


def request_of(params: Mapping[str, Any], documents: Documents, numbered: bool) -> Request:
    """`numbered` says that the words are a matrix's columns, which have no names."""
    keys = {key: params[name] for name, key in _KEYS.items()}
    keys = {key: str(value) if isinstance(value, Path) else value for key, value in keys.items()}
    arguments = keys.pop("trainer.arguments")
    if params["options"] is None:
        del keys["model.options"]
    if params["knowledge"] is not None:
        keys["knowledge.source"] = source_of(params["knowledge"])
    if not isinstance(keys["model.keywords"], str | None):  # settings cannot compare a DataFrame
        keys["model.keywords"] = keywords.read(params["keywords"])
    if model_spec(params["model"]).network.reads_metadata:
        partition = find(str(params["partition_column"] or ""), documents.columns)
        keys["model.metadata"] = [name for name in documents.columns if name != partition]
    if not isinstance(keys["model.embedding_model"], str):  # no setting can hold an object
        del keys["model.embedding_model"]
    if numbered:  # a number has no pieces
        keys["tokenizer.name"] = "word"
    if documents.tokenized:
        keys["cleaning.pretokenized"] = True
    settings = Settings.from_keys(keys)
    return Request.of(*hooked(settings, params["callbacks"], params["logger"], arguments))


def parameters_of(record: Record) -> dict[str, Any]:
    """Those that would fit the run again. What is the model's usual is left at its default."""
    settings = record.settings
    spec = ModelSpec.of(settings.model.name, record.traits, record.package)
    keys = {k: v for k, v in settings.to_keys().items() if (k, v) not in spec.usual.items()}
    if settings.model.embedding_model == ENCODER:
        del keys["model.embedding_model"]
    values = {name: keys[key] for name, key in _KEYS.items() if key in keys}
    usual = {name: option.default for name, option in spec.options.items()}
    options = {n: v for n, v in settings.model.options.items() if (n, v) not in usual.items()}
    values |= {name: options.pop(name) for name in shortcuts() if options.get(name) is not None}
    values |= {"options": options or None, "trainer": settings.trainer.arguments or None}
    return values | {"extra_stop_words": tuple(values["extra_stop_words"])}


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
    path.chmod(PRIVATE_FILE)
    return str(path)
