"""One job: alone, or among the others of a sweep."""

from __future__ import annotations

import math
import sys
import time
import traceback
from contextlib import suppress
from dataclasses import fields, replace
from itertools import count
from pathlib import Path
from typing import Any, cast

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig, OmegaConf

from topicpiece.distributed.places import as_launched, is_first
from topicpiece.evaluation.protocol import quality
from topicpiece.models.registry import model_spec, shortcuts
from topicpiece.output.topics import print_results
from topicpiece.pipeline.fit import fit_files
from topicpiece.pipeline.request import Request
from topicpiece.run import layout
from topicpiece.run.record import Record, acting
from topicpiece.run.results import Results
from topicpiece.run.writer import BusyError
from topicpiece.settings import AUTO, GROUPS, Settings, TrainerSettings
from topicpiece.support.errors import InputError
from topicpiece.sweep.gpus import own_gpu
from topicpiece.sweep.objects import dotted, made, objects
from topicpiece.training.hooks import hooked

OBJECTIVES = (
    *("npmi", "npmi_top50", "topic_uniqueness", "topic_uniqueness_top50"),
    *("inverted_rbo", "quality"),
)
_SECONDS_TO_WAIT = 5
_OF_THE_JOB = ("resume", "overwrite", "objective", "paper", "logger", "callbacks")


def run_job(config: DictConfig) -> float:
    hydra = HydraConfig.get()
    folder = Path(hydra.runtime.output_dir)
    typed = [line.lstrip("+").partition("=")[0] for line in hydra.overrides.task]
    if not OmegaConf.is_missing(hydra.job, "num"):
        return _in_sweep(config, typed, folder)
    request = job_request(config, typed)
    results = _fit(config, request, folder, config.resume)
    if is_first(request.settings):
        print_results(results.topics, results.metrics, request.spec.name)
        print(f"The run is in {folder}")
    return _objective(config, results)


def _in_sweep(config: DictConfig, typed: list[str], numbered: Path) -> float:
    """A failure is written down and scores NaN, so that the other jobs go on."""
    folder = _free_folder(numbered)
    try:
        request = job_request(config, typed)
        folder = _earlier_folder(numbered.parent, request) or folder
        with own_gpu(request):
            results = _fit_in_turn(config, request, folder)
        value = _objective(config, results)
        if is_first(request.settings):
            print(f"{folder}: {config.objective} {value:.3f}")
    except Exception as error:
        expected = isinstance(error, InputError | OSError)
        message = f"{error}\n" if expected else traceback.format_exc()
        print(f"error: {message}", end="", file=sys.stderr)
        folder.mkdir(exist_ok=True)
        (folder / layout.ERROR).write_text(message, encoding="utf-8")
        value = math.nan
    return value


def job_request(config: DictConfig, typed: list[str]) -> Request:
    """`typed` are the keys that the command line sets."""
    if config.objective not in OBJECTIVES:
        raise InputError(
            f"Unknown objective {config.objective!r}. Choose from {', '.join(OBJECTIVES)}."
        )
    values = cast(dict[str, Any], OmegaConf.to_container(config, resolve=True))
    described = dotted(values["callbacks"], "callbacks")
    values = {key: value for key, value in values.items() if key not in _OF_THE_JOB}
    model, trainer = values["model"], values["trainer"]
    # A config file may serve all the models of a sweep, so what one does not read needs no warning.
    for name in shortcuts().keys() - model_spec(model["name"]).options.keys():
        if f"model.{name}" not in typed:
            del model[name]
    ours = [item.name for item in fields(TrainerSettings)]
    theirs = {name: trainer.pop(name) for name in list(trainer) if name not in ours}
    theirs |= trainer.pop("arguments")
    for name, value in theirs.items():
        described |= dotted(value, f"trainer.{name}") if "_target_" in repr(value) else {}
    if "usual_tokenizer" in repr(config.tokenizer):  # which is no choice of the user's
        values["tokenizer"]["name"] = AUTO
    if str(model["topics"]).isdecimal():  # as an environment variable gives it
        model["topics"] = int(model["topics"])
    groups = {name: values.pop(name) for name in GROUPS}
    values |= {f"{name}.{key}": value for name in groups for key, value in groups[name].items()}
    settings, hooks = hooked(Settings.from_keys(values), None, None, made(theirs, "trainer"))
    shared = [key for key in settings.changed() if key not in typed]
    return replace(Request.of(as_launched(settings), hooks, shared), objects=described)


def _fit(config: DictConfig, request: Request, folder: Path, resume: bool) -> Results:
    if config.data.dataset != "none" and not config.data.path:
        raise InputError(f"Say where the {config.data.dataset} corpus is with data.path=...")
    callbacks, loggers = (objects(config[key], key, folder) for key in ("callbacks", "logger"))
    hooks = replace(
        request.hooks,
        callbacks=request.hooks.callbacks + callbacks,
        loggers=request.hooks.loggers + loggers,
    )
    return fit_files(replace(request, hooks=hooks), folder, resume, config.overwrite)


def _fit_in_turn(config: DictConfig, request: Request, folder: Path) -> Results:
    """Jobs that come to the same settings share a folder, and a launcher may run them at once."""
    while True:
        with suppress(BusyError):
            return _fit(config, request, folder, not config.overwrite)
        time.sleep(_SECONDS_TO_WAIT)


def _objective(config: DictConfig, results: Results) -> float:
    metrics = results.metrics
    if config.objective == "quality":
        return quality(metrics["npmi"], metrics["topic_uniqueness"])
    return float(metrics[config.objective])


def _earlier_folder(sweep: Path, request: Request) -> Path | None:
    """The folder in which this job was begun before, if it was.

    Jobs are matched by their settings, because a sweep that has grown numbers them anew.
    """
    for name in (layout.RECORD, layout.UNFINISHED_RECORD):
        for path in sorted(sweep.glob(f"*/{name}")):
            with suppress(InputError):  # damaged, or renamed just now by its own job
                record = Record.load(path)
                keys = acting(record.settings)
                if record.topic_choice:
                    keys["model.topics"] = AUTO
                jobs = request, request.with_defaults_of(record)
                if record.objects == request.objects and keys in (acting(j.settings) for j in jobs):
                    return path.parent
    return None


def _free_folder(numbered: Path) -> Path:
    """The job's own number or, if other settings' run has that, `7-2`, `7-3` and so on."""
    names = (numbered.name + (f"-{n}" if n > 1 else "") for n in count(1))
    return next(f for f in map(numbered.with_name, names) if not any(f.glob("[!.]*")))
