"""What a row of a comparison is called: its model, and the settings that a reader must know."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from topicpiece.models.registry import option_key
from topicpiece.models.spec import ModelSpec
from topicpiece.run.record import Record
from topicpiece.settings import AUTO, DATA, ENCODER, MEANS, SETTINGS, Settings
from topicpiece.support.errors import InputError

INPUT, MODEL, TOKENIZER, TOPICS = "input", "model.name", "tokenizer.name", "model.topics"
_RECOVERY = "recovery.method"
_MAIN = (INPUT, MODEL, TOKENIZER, TOPICS)
# A paper leaves these to its user, so they are named only where they differ between rows.
_OPEN = (
    INPUT, DATA, TOPICS, "model.shares", "cleaning.", "knowledge.source",
    "trainer.precision", "trainer.kernel", "trainer.compile",
    "trainer.devices", "trainer.nodes", "trainer.workers",
)  # fmt: skip
_LONGEST_VALUE = 40

Keys = Mapping[str, Any]


def read_settings(record: Record) -> dict[str, Any]:
    """The input, and the settings that the run's scores can depend on. The seed is left out."""
    settings, network, data = record.settings, record.traits, record.data
    on_words, by_mean = settings.tokenizer.name == "word", settings.recovery.method in MEANS
    spec = ModelSpec.of(settings.model.name, network, record.package)
    read = {
        "seed": False,
        "model.refits": False,
        TOPICS: not network.finds_topics,
        "model.shares": not network.has_fitted_shares,
        "model.embed": network.takes_embeddings,
        "model.embedding_model": bool(data.embedding_size),
        "model.metadata": network.reads_metadata,
        "model.keywords": network.takes_keywords,
        "tokenizer.pieces": settings.tokenizer.name == "bpe",
        "recovery.shortlist": by_mean,
        "recovery.prune": by_mean and not on_words,
        **dict.fromkeys(spec.unread_settings, False),
    }

    def is_read(key: str) -> bool:
        if key.startswith("trainer.arguments."):
            return spec.trainer.uses_lightning
        if key.startswith("knowledge."):
            return bool(data.knowledge)
        return read.get(key, True)

    found = {key: value for key, value in record.work().items() if is_read(key)}
    if on_words and by_mean:  # which are then all the same
        found[_RECOVERY] = MEANS[0]
    if network.takes_embeddings:
        found["model.embed"] = bool(data.embedding_size)
    if data.own_embeddings:
        found["model.embedding_model"] = "own"
    return {INPUT: " ".join(Path(path).name for path in settings.data.paths) or "-", **found}


def departures(record: Record) -> set[str]:
    """The keys in which a run is not the published model, or for ours, the default one."""
    published = Settings().to_keys() | {MODEL: None, TOKENIZER: "word"}
    published["model.embedding_model"] = ENCODER
    published |= {"trainer.start": "random", _RECOVERY: record.traits.usual_recovery}
    options = {option_key(name): value for name, value in record.settings.model.options.items()}
    with suppress(InputError):  # the model is not installed, and its defaults are unknown
        options = {option_key(name): o.default for name, o in record.spec.options.items()}
    published |= {**options, **record.traits.published}
    return {
        key
        for key, value in read_settings(record).items()
        if _text(value) != _text(published.get(key)) and not key.startswith(_OPEN)
    }


def varying_keys(rows: Sequence[Keys]) -> list[str]:
    """Those that differ among the rows that read them."""
    keys = dict.fromkeys([*_MAIN, *(key for row in rows for key in row if key != DATA), DATA])
    return [key for key in keys if len(_values(key, rows)) > 1]


def label(own: Keys, rows: Sequence[Keys], departing: set[str]) -> str:
    """Of one of `rows`. The data's fingerprint is named only where nothing else explains it."""
    kin = [row for row in rows if row.get(MODEL) == own.get(MODEL)]
    among_models = (key for key in varying_keys(rows) if not _is_the_models(key))
    keys = {*among_models, *varying_keys(kin), *departing} - {DATA}
    named = [key for key in dict.fromkeys([*_MAIN, *own]) if key in keys and key in own]
    parts = [_part(key, own, rows) for key in named]
    alike = (row for row in rows if all(row.get(key) == own[key] for key in named))
    if any(row[DATA] != own[DATA] for row in alike):
        parts.append(f"data={_digest(own[DATA])}")
    return " ".join(parts)


def _is_the_models(key: str) -> bool:
    """Whether each model has its own default, so that a difference between models says nothing."""
    return key == "model.shares" or (key.startswith("model.") and key not in SETTINGS)


def _part(key: str, own: Keys, rows: Sequence[Keys]) -> str:
    text = _short(own[key])
    if sum(_short(value) == text for value in _values(key, rows)) > 1:
        text += f"#{_digest(own[key])}"
    if key in _MAIN:
        return f"K={text}" if key == TOPICS else text.removesuffix(".model")
    if key == _RECOVERY:
        by_probability = own[TOKENIZER] == "word" and text in MEANS
        return f"recovery={'probability' if by_probability else text}"
    if key.endswith("._target_"):  # a callback, or another of Hydra's objects
        return text.rpartition(".")[2]
    if own[key] is None:
        text = "none" if key in SETTINGS and not SETTINGS[key].about.usual else AUTO
    return f"{key.rpartition('.')[2]}={text}"


def _values(key: str, rows: Sequence[Keys]) -> list[Any]:
    """The distinct ones. A Lightning argument that one row lacks has its default there."""
    having = [row for row in rows if key in row or key.startswith("trainer.arguments.")]
    return list({_text(row.get(key)): row.get(key) for row in having}.values())


def _short(value: Any) -> str:
    text = ",".join(map(str, value)) if isinstance(value, list | dict) else str(value)
    text = (Path(text).name if isinstance(value, str) else text) or "none"
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}..."


def _text(value: Any) -> str:
    """The same for 1 and 1.0, and for a tuple and a list."""
    return json.dumps(float(value) if type(value) is int else value, sort_keys=True, default=str)


def _digest(value: Any) -> str:
    return hashlib.sha256(_text(value).encode()).hexdigest()[:6]
