"""What a user asked for, with the model chosen and the settings checked. No text is read yet."""

from __future__ import annotations

import logging
import warnings
from collections.abc import Set
from dataclasses import dataclass, field, replace
from typing import Any

import torch

from topicpiece.knowledge.opening import check_exists
from topicpiece.models.registry import DEFAULT, NEURAL_DEFAULT, model_spec, shortcut_defaults
from topicpiece.models.spec import ModelSpec
from topicpiece.run.record import Record
from topicpiece.settings import AUTO, Settings, TrainerSettings, option_key
from topicpiece.support.devices import training_device
from topicpiece.support.errors import InputError, TopicWarning
from topicpiece.support.options import Option
from topicpiece.support.spelling import spelled
from topicpiece.text import keywords
from topicpiece.training.hooks import Hooks

log = logging.getLogger(__name__)

# Whoever sets one of these means a neural model, as all did before there was another default.
_OF_NEURAL_MODELS = (
    *("start", "patience", "batch_size", "learning_rate", "validation_share"),
    *("precision", "kernel", "compile"),
    *("arguments.precision", "arguments.accumulate_grad_batches", "arguments.gradient_clip_val"),
    *("arguments.limit_train_batches", "arguments.val_check_interval"),
)
_LEFT_OPEN = ("tokenizer.name", "model.shares", "trainer.start", "recovery.method")
_FIRST_DEFAULTS = {"model.name": NEURAL_DEFAULT, "tokenizer.name": "bpe", "model.refits": 0}


@dataclass(frozen=True)
class Request:
    settings: Settings  # as the model settled them
    spec: ModelSpec
    asked: Settings
    given: Set[str]  # the keys that the user set, even if to their defaults
    hooks: Hooks = field(default_factory=Hooks)
    unread: dict[str, Any] = field(default_factory=dict)  # options given that the model lacks
    objects: dict[str, Any] = field(default_factory=dict)  # as `Record` has them

    @classmethod
    def of(
        cls, asked: Settings, hooks: Hooks | None = None, given: Set[str] = frozenset()
    ) -> Request:
        typed = asked
        if asked.model.keywords is not None:  # a run keeps the words, and not a file's name
            model = replace(asked.model, keywords=keywords.read(asked.model.keywords))
            asked = replace(asked, model=model)
        # The default model's own start asks for no other model.
        usual = [*Settings().to_keys().items(), ("trainer.start", model_spec(DEFAULT).usual_start)]
        hooks = hooks or Hooks()
        given = given | {key for key, value in asked.to_keys().items() if (key, value) not in usual}
        spec = model_spec(_model_name(asked, given))
        _check(asked, spec, hooks)
        shortcuts = shortcut_defaults() if asked.model.options else {}
        unread = {
            name: Option(name).checked(value, name)
            for name, value in asked.model.options.items()
            if name not in spec.options and (name, value) not in shortcuts.items()
        }
        model = replace(asked.model, name=spec.name)
        if spec.network.takes_embeddings and "model.embedding_model" in given:
            model = replace(model, embed=True)
        settings = spec.settled(replace(asked, model=model))
        _check_keywords(settings, spec)
        _check_knowledge(settings, spec)
        return cls(settings, spec, typed, given, hooks, unread)

    def going_on_from(self, earlier: Record) -> Request:
        """A command that began a run in an earlier release still means what it meant then."""
        name = NEURAL_DEFAULT if self.asked.model.name == AUTO else self.spec.name
        cleaning, then = self.asked.cleaning, dict[str, Any]()
        meant = name if earlier.first_release else self.spec.name
        if earlier.is_older and earlier.settings.model.name == meant:
            stored, asked = earlier.settings.to_keys(), self.asked.to_keys()
            then |= {key: stored[key] for key in _LEFT_OPEN if asked[key] == AUTO}
        listed = cleaning.stop_words or cleaning.keep_words or cleaning.phrase_list
        if earlier.before_terms and not listed:
            then["cleaning.rules"] = 1
        if earlier.first_release and name != DEFAULT and not self.spec.package:
            spec = model_spec(name)
            then |= _FIRST_DEFAULTS
            if not spec.network.has_fitted_shares:
                then["model.shares"] = "encoder"
            if "term_weight" in spec.options:  # a config file may have set it to today's default
                then["model.term_weight"] = earlier.settings.model.options.get("term_weight", "idf")
        if not then:
            return self
        keys = self.asked.to_keys() | {k: v for k, v in then.items() if k not in self.given}
        with warnings.catch_warnings(action="ignore", category=TopicWarning):  # given once
            again = Request.of(Settings.from_keys(keys), self.hooks, self.given)
        return replace(again, unread=self.unread, objects=self.objects)

    @property
    def wants_gpu(self) -> bool:
        return self.spec.wants_gpu(self.settings.trainer.device)

    def device(self) -> torch.device:
        return training_device(self.settings, self.wants_gpu)


def _model_name(settings: Settings, given: Set[str]) -> str:
    if settings.model.name != AUTO:
        return settings.model.name
    if settings.model.embed or settings.model.keywords:
        return DEFAULT
    if settings.model.options.keys() & model_spec(DEFAULT).options.keys():
        return DEFAULT
    neural = {f"trainer.{name}" for name in _OF_NEURAL_MODELS}
    neural |= set(map(option_key, model_spec(NEURAL_DEFAULT).options))
    neural |= {"model.shares"} if settings.model.shares == "encoder" else set()
    if not (causes := sorted(neural & given)):
        return DEFAULT
    log.info(f"Using {NEURAL_DEFAULT}, since {spelled(causes[0])} is a neural model's setting")
    return NEURAL_DEFAULT


def _check_keywords(settings: Settings, spec: ModelSpec) -> None:
    named, topics = len(settings.model.keywords or ()), settings.model.topics
    if named and not (spec.network.takes_keywords and settings.tokenizer.name == "word"):
        wanted = spelled("model.name", DEFAULT), spelled("tokenizer.name", "word")
        raise InputError(f"{spelled('model.keywords')} needs {' and '.join(wanted)}.")
    if topics != AUTO and topics < named:
        raise InputError(
            f"{spelled('model.topics')} counts the {named} keyword topics too. Raise it."
        )


def _check_knowledge(settings: Settings, spec: ModelSpec) -> None:
    if settings.knowledge.source is not None:
        check_exists(settings.knowledge.source)
    elif spec.network.labelled_share(settings.model.options):
        raise InputError(
            f"{spec.name} needs articles to name its topics after. Give "
            f"{spelled('knowledge.source')} a table of titles and texts, or `wikipedia`. With "
            f"{spelled('model.xi', 0)} it needs none, and nor does the model `hdp`."
        )


def _check(settings: Settings, spec: ModelSpec, hooks: Hooks) -> None:
    trainer = settings.trainer
    usual = [*vars(TrainerSettings()).items(), ("start", spec.usual_start)]
    names = (n for n in spec.network.unread_settings if (n, vars(trainer)[n]) not in usual)
    if unread := ", ".join(spelled(f"trainer.{name}") for name in names):
        message = f"{spec.name} does not read {unread}. ProdLDA does."
        warnings.warn(message, TopicWarning, stacklevel=3)
    if spec.network.trained_by.uses_lightning:
        return
    if trainer.processes > 1:
        raise InputError(
            f"{spec.name} samples on one machine's CPU. Use {spelled('trainer.workers')} "
            f"in place of {spelled('trainer.devices')} and {spelled('trainer.nodes')}."
        )
    if hooks.callbacks or hooks.arguments or trainer.score_epochs:
        unused = f"callbacks, its arguments and {spelled('trainer.score_epochs')}"
        message = f"{spec.name} is not trained by Lightning, so {unused} are not used."
        warnings.warn(message, TopicWarning, stacklevel=3)
