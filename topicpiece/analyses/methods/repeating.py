"""The commands, or the lines of Python, that make a run again."""

from __future__ import annotations

import json
import os
import shlex
from collections.abc import Iterator
from itertools import groupby
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

from topicpiece.models.registry import keys_of, option_key
from topicpiece.models.spec import ModelSpec
from topicpiece.settings import AUTO, Settings
from topicpiece.support.spelling import NAMES, Names, flag, parameter

if TYPE_CHECKING:
    from topicpiece.run.curation import Curation
    from topicpiece.run.edits import Edit
    from topicpiece.run.model import Model
    from topicpiece.run.moves import Move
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
        lines += [shlex.join(["topicpiece", "edit", _OUT, *_flags(edit)]) for edit in edits]
    else:
        lines = [_python(record, keys), *map(_call, edits)]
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
    if record.data.metadata or record.data.held_out:
        arguments.append("metadata=metadata")
    parameters = ", ".join(f"{name}={value!r}" for name, value in given.items())
    return f"model = TopicModel({parameters}).fit({', '.join(arguments)})"


def moves_by_hand(curation: Curation) -> list[Move]:
    """All but those of the texts from which a topic was added."""
    chosen = {(row, added["new"]) for added in curation.added for row in added["rows"]}
    return [m for m in curation.moves if chosen.isdisjoint((row, m["to"]) for row in m["rows"])]


def _edits(curation: Curation, topics: int) -> Iterator[Edit]:
    """Edits that arrange the topics alike. A new one's number is lower if another was undone."""
    made = sorted(curation.made, key=lambda edit: edit["new"])
    numbers = {edit["new"]: topics + count for count, edit in enumerate(made)}
    merged: dict[int, int] = {}

    def number(part: int) -> int:
        while part in merged:
            part = merged[part]
        return numbers.get(part, part)

    def merging(parts: list[int]) -> Iterator[Edit]:
        if len(apart := [part for part in parts if part not in merged]) > 1:
            yield {"merge": list(map(number, apart))}
            merged.update(dict.fromkeys(apart[1:], apart[0]))

    added = {each["new"]: each for each in curation.added}
    splits = {each["new"]: each["parts"] for each in curation.splits}
    for new in numbers:
        if new in added:
            label = curation.label(new) or f"Topic {number(new)}"
            yield {"add": label, "words": added[new]["words"], "rows": added[new]["rows"]}
        else:
            yield from merging(splits[new])
            yield {"split": number(splits[new][0])}
    for part, moves in groupby(moves_by_hand(curation), lambda move: move["to"]):
        yield {"move": [move["rows"][0] for move in moves], "to": number(part)}
    for kept in sorted(set(curation.merged_into.values())):
        yield from merging([kept, *curation.merged(kept)])
    for dropped in curation.dropped:
        yield {"drop": number(dropped)}


def _flags(edit: Edit) -> list[str]:
    match edit:
        case {"add": label, "words": words, "rows": rows}:
            return ["--add", label, *words, *(["--rows", *map(str, rows)] if rows else [])]
        case {"move": rows, "to": number}:
            return ["--move", *map(str, rows), str(number)]
        case {"merge": numbers}:
            return ["--merge", *map(str, numbers)]
    ((kind, number),) = edit.items()
    return [f"--{kind}", str(number)]


def _call(edit: Edit) -> str:
    match edit:
        case {"add": label, "words": words, "rows": rows}:
            return f"model.add_topic({label!r}, words={words}, rows={rows})"
        case {"move": rows, "to": number}:
            return f"model.move_texts({rows}, {number})"
        case {"merge": numbers}:
            return f"model.merge_topics({', '.join(map(str, numbers))})"
    ((kind, number),) = edit.items()
    return f"model.{kind}_topic({number})"
