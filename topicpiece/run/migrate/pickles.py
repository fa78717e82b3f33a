"""An older pickle of a `TopicModel` as today's.

Version 1 also remembered which parameters were typed. Before it, a pickle had no version, and held
a fitted model as its live objects, some of whose classes have moved.
"""

from __future__ import annotations

import sys
from dataclasses import replace
from importlib import import_module
from types import ModuleType, SimpleNamespace
from typing import Any

from topicpiece.models import BUILT_IN
from topicpiece.run import packing
from topicpiece.run.curation import Curation
from topicpiece.run.documents import Shares
from topicpiece.run.inputs import Inputs
from topicpiece.run.migrate import files, values
from topicpiece.run.model import Model
from topicpiece.run.record import Record
from topicpiece.run.results import Results
from topicpiece.run.run import Run
from topicpiece.run.sources import Sources
from topicpiece.run.texts import Held
from topicpiece.settings import AUTO
from topicpiece.support.devices import CPU
from topicpiece.text.cleaning import Cleaner
from topicpiece.text.corpus import Corpus
from topicpiece.text.vocabulary import Vocabulary

# pickle looks a module up in `sys.modules` before it searches for a file.
for _name in ("cleaning", "corpus", "tokenizers", "vocabulary"):
    sys.modules[f"topicpiece.corpus.{_name}"] = import_module(f"topicpiece.text.{_name}")
_plans = sys.modules["topicpiece.run.plan"] = ModuleType("topicpiece.run.plan")
vars(_plans).update(Plan=SimpleNamespace, GibbsPlan=SimpleNamespace)

# In version 1, any of these made `auto` ProdLDA.
_NEURAL = (
    *("hidden_units", "layers", "dropout", "start", "patience", "batch_size", "learning_rate"),
    *("validation_share", "precision"),
)
_NEURAL_ARGUMENTS = (
    *("precision", "accumulate_grad_batches", "gradient_clip_val", "limit_train_batches"),
    "val_check_interval",
)


def upgraded(pickled: dict[str, Any]) -> dict[str, Any]:
    if "format_version" not in pickled:
        pickled = _from_live_objects(pickled)
    if pickled["format_version"] == 1:
        pickled = pickled | {"format_version": 2, "state": _parameters(pickled["state"])}
    return pickled


def _parameters(stored: dict[str, Any]) -> dict[str, Any]:
    """A parameter that was left at its default, and is now None by default, becomes None."""
    state = dict(stored)
    usual = values.OPTIONS | values.SETTINGS["trainer"] | values.SETTINGS["model"]
    usual["term_weight"] = "uniform"
    changed = {name for name in usual.keys() & state.keys() if _differs(state[name], usual[name])}
    given = {*state.pop("_given", ()), *changed}
    if state["model"] == AUTO and _meant_prodlda(state, given):
        state["model"] = "prodlda"
    for name in (*values.SHORTCUTS, "embedding_model"):
        is_unread = name in values.GAINED.get(state["model"], ())
        is_usual = name in values.SHORTCUTS and name not in changed and state["model"] in BUILT_IN
        if name not in given or is_unread or is_usual:
            state[name] = None
    return state


def _differs(value: Any, usual: Any) -> bool:
    """A parameter may be any object, such as a DataFrame, whose `==` gives no plain answer."""
    return not isinstance(value, str | int | float | None) or value != usual


def _meant_prodlda(state: dict[str, Any], given: set[str]) -> bool:
    options = state.get("options") or {}
    if state.get("embed") or state.get("keywords") is not None:
        return False
    if options.keys() & {"anchoring", "background"}:
        return False
    return bool(
        {*given, *options} & {*_NEURAL}
        or {*(state.get("trainer") or ())} & {*_NEURAL_ARGUMENTS}
        or state.get("shares") == "encoder"
    )


def _from_live_objects(stored: dict[str, Any]) -> dict[str, Any]:
    state = {
        name: value for name, value in stored.items() if name not in ("_run", "_sklearn_version")
    }
    if state["model"] not in ("lda", "dmr"):  # the others did not read it, and its default was idf
        del state["term_weight"]
    run = packing.packed(_renewed(stored["_run"])) if "_run" in stored else None
    return {"format_version": 1, "state": state, "run": run, "network": None}


def _renewed(old: Any) -> Run:
    """`old` has today's classes, with the attributes that they had then."""
    model, record = old.model, old.model.record
    settings = {n: g if n == "seed" else vars(g) for n, g in vars(record.settings).items()}
    parts = {"settings": settings, "data": vars(record.data), "plan": vars(record.plan)}
    cleaner, words = Cleaner(**vars(model.cleaner)), model.vocabulary.words
    shown = files.shown_forms(words, not cleaner.pretokenized)
    restored = Model.restored(
        Record.from_dict(vars(record) | parts | {"format_version": 1}),
        cleaner,
        Vocabulary(words, model.vocabulary.tokenizer, model.vocabulary.piece_ids, shown),
        vars(model)["network"].state_dict(),
    )
    restored = replace(restored, curation=Curation(**files.curation(vars(model.curation))))
    data = Inputs(**vars(old.data) | {"corpus": Corpus(**vars(old.data.corpus))})
    excerpts = vars(old)["excerpts"]
    sources = Sources(None if excerpts is None else Held(excerpts["text"]))
    topics = files.topics(old.results.topics, not cleaner.pretokenized)
    shares = Shares(old.recoverer.document_topic)
    recoverer = restored.recoverer(data.corpus, shares, CPU)
    return Run(
        restored, data, Results(topics, old.results.metrics), recoverer, old.columns, sources
    )
