"""The commands, or the lines of Python, that make a run again."""

from __future__ import annotations

import json
import os
import shlex
from collections.abc import Iterator
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

from topicpiece.models.registry import keys_of, option_key
from topicpiece.models.spec import ModelSpec
from topicpiece.settings import AUTO, Settings
from topicpiece.support.spelling import NAMES, Names, flag, parameter

if TYPE_CHECKING:
    from topicpiece.run.curation import Curation
    from topicpiece.run.model import Model
    from topicpiece.run.record import Record
    from topicpiece.run.results import Results

_OUT = "run-again"


def repeating(model: Model, results: Results) -> str:
    """A heading, and then the lines to run."""
    record, keys = model.record, _chosen(model.record)
    heading = "To fit it again:"
    edits = list(_edits(model.curation, model.topics))
    if model.curation.splits and model.curation.dropped:  # the run does not keep their order
        heading = "To fit it again (if you dropped a topic before a split, do the same here):"
    paths, updates = record.settings.data.paths, results.metrics.get("updates", ())
    if updates:
        heading = "To fit all its texts at once, which gives other topics than its updates did:"
        edits = []
    # Texts that were given in Python, at the fit or in an update, are in no file that it knows.
    is_from_files = len(paths) > len(updates)
    if is_from_files or (record.origin.get("folder") and not updates):
        lines = [_command(record, keys)]
        lines += [
            shlex.join(["topicpiece", "edit", _OUT, f"--{kind}", *map(str, numbers)])
            for kind, numbers in edits
        ]
    else:
        methods = {"merge": "merge_topics", "split": "split_topic", "drop": "drop_topic"}
        lines = [_python(record, keys)]
        lines += [
            f"model.{methods[kind]}({', '.join(map(str, numbers))})" for kind, numbers in edits
        ]
    return "\n".join([heading, *lines])


def _chosen(record: Record) -> dict[str, Any]:
    """The settings that are not today's defaults, since a run's own release may have had others."""
    settings = record.settings
    spec = ModelSpec.of(settings.model.name, record.traits, record.package)
    usual = keys_of(Settings()) | spec.usual | {"tokenizer.name": spec.network.default_tokenizer}
    if settings.tokenizer.name == "word":
        usual["tokenizer.name"] = spec.usual_tokenizer(None, settings.recovery.method)
    usual |= {option_key(name): option.default for name, option in spec.options.items()}
    keys = {k: v for k, v in keys_of(settings).items() if (k, v) not in usual.items()}
    keys.pop("data.path", None)
    if "data.keep_text" not in record.asked:  # a pickle loses its texts after the fit
        keys.pop("data.keep_text", None)
    if not record.traits.finds_topics:
        keys["model.topics"] = AUTO if record.topic_choice else settings.model.topics
    return keys | {"seed": settings.seed}


def _command(record: Record, keys: dict[str, Any]) -> str:
    paths = [f"./{path}" if path.startswith("-") else path for path in record.settings.data.paths]
    words = ["topicpiece", "fit" if paths else "demo", *paths, "--out", _OUT]
    if "model.keywords" in keys:
        keys = keys | {"model.keywords": _keywords_file(record)}
    for key, value in keys.items():
        if key.startswith("trainer.arguments."):  # which only Python and Hydra can give
            continue
        if key.startswith("model.options."):
            words += ["--option", f"{key.removeprefix('model.options.')}={_typed(value)}"]
        elif key not in keys_of(Settings()):  # a model's option that has a flag
            words.append(f"{flag(key)}={_typed(value)}")
        elif isinstance(value, bool):
            words.append(flag(key, value))
        elif isinstance(value, list):
            words += [flag(key), *map(str, value)]
        else:
            words += (
                [f"{flag(key)}={value}"] if str(value).startswith("-") else [flag(key), str(value)]
            )
    return shlex.join(words)


def _typed(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _keywords_file(record: Record) -> str:
    """The settings hold its words, so it is the one input that they do not name."""
    values = [*record.settings.to_keys().values(), *record.settings.data.paths]
    named = {PurePath(value).name for value in values if isinstance(value, str)}
    inputs = record.origin.get("inputs", ())
    found = next((path for path in inputs if PurePath(path).name not in named), "KEYWORDS.csv")
    # The inputs are stored in full. The folder of the fit is what the first was typed without.
    typed = "".join(record.settings.data.paths[:1])
    if typed and inputs and inputs[0].endswith(end := f"{os.sep}{PurePath(typed)}"):
        return found.removeprefix(inputs[0].removesuffix(end) + os.sep)
    return found


def _python(record: Record, keys: dict[str, Any]) -> str:
    given: dict[str, Any] = {}
    for key, value in keys.items():
        if key.count(".") > 1:
            group, _, name = key.rpartition(".")
            given.setdefault(parameter(group), {})[name] = value
        elif NAMES.get(key, Names()).python is True:
            given[parameter(key)] = value
    arguments = ["counts, vocabulary=vocabulary" if record.data.counted else "texts"]
    if record.data.own_embeddings:
        arguments.append("embeddings=embeddings")
    if record.data.metadata:
        arguments.append("metadata=metadata")
    parameters = ", ".join(f"{name}={value!r}" for name, value in given.items())
    return f"model = TopicModel({parameters}).fit({', '.join(arguments)})"


def _edits(curation: Curation, topics: int) -> Iterator[tuple[str, list[int]]]:
    """Edits that arrange the topics alike. A half's number is lower if a split was undone."""
    numbers = {split["new"]: topics + count for count, split in enumerate(curation.splits)}
    merged: set[int] = set()

    def merging(parts: list[int]) -> Iterator[tuple[str, list[int]]]:
        if len(apart := [part for part in parts if part not in merged]) > 1:
            merged.update(apart[1:])
            yield "merge", [numbers.get(part, part) for part in apart]

    for split in curation.splits:
        yield from merging(split["parts"])
        yield "split", [numbers.get(split["parts"][0], split["parts"][0])]
    for kept in sorted(set(curation.merged_into.values())):
        yield from merging([kept, *curation.merged(kept)])
    for dropped in curation.dropped:
        yield "drop", [numbers.get(dropped, dropped)]
