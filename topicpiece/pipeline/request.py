"""What a user asked for, with the model chosen and the settings checked. No text is read yet."""

from __future__ import annotations

import warnings
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any

from topicpiece.knowledge.opening import check_exists
from topicpiece.models.registry import DEFAULT, model_spec, option_key
from topicpiece.models.settling import settled
from topicpiece.models.spec import ModelSpec
from topicpiece.run.record import Record
from topicpiece.settings import AUTO, MEANS, Settings
from topicpiece.support.errors import InputError, TopicWarning
from topicpiece.support.spelling import spelled
from topicpiece.text import keywords
from topicpiece.training.hooks import Hooks

_NEURAL = "prodlda"  # the model to suggest for a neural model's setting
_OF_GRADIENT_STEPS = (  # among Lightning's arguments
    *("precision", "accumulate_grad_batches", "gradient_clip_val"),
    *("limit_train_batches", "val_check_interval"),
)


@dataclass(frozen=True)
class Request:
    settings: Settings  # as the model settled them
    spec: ModelSpec
    asked: Settings
    hooks: Hooks = field(default_factory=Hooks)
    objects: dict[str, Any] = field(default_factory=dict)  # as `Record` has them

    @classmethod
    def of(
        cls, asked: Settings, hooks: Hooks | None = None, shared: Collection[str] = ()
    ) -> Request:
        """`shared` keys are set for all of a sweep's models, so need no warning if unread."""
        spec, hooks = model_spec(asked.model.name), hooks or Hooks()
        if asked.model.name == AUTO:
            _refuse_neural_settings(asked, spec)
        _check_trainer(asked, spec, hooks, shared)
        if spec.network.takes_embeddings and asked.model.embedding_model:
            asked = replace(asked, model=replace(asked.model, embed=True))
        settings = asked
        if asked.model.keywords is not None:  # a run keeps the words, and not a file's name
            model = replace(asked.model, keywords=keywords.read(asked.model.keywords))
            settings = replace(asked, model=model)
        settings = settled(spec, settings)
        _check_keywords(settings, spec)
        _check_knowledge(settings, spec)
        return cls(settings, spec, asked, hooks)

    def with_defaults_of(self, earlier: Record) -> Request:
        """To go on with a run. What both leave to the defaults stays as it was when that began."""
        now, asked = self.settings.to_keys(), {*self.asked.changed(), *earlier.asked}
        if earlier.settings.tokenizer.pieces or (
            "recovery.method" in asked and earlier.settings.recovery.method in MEANS
        ):
            asked.add("tokenizer.name")  # which followed from that choice, and is no default
        then = {
            key: value
            for key, value in earlier.settings.to_keys().items()
            if key not in asked and value != now.get(key)
        }
        if not then or then.get("model.name", self.spec.name) != earlier.settings.model.name:
            return self
        try:
            with warnings.catch_warnings(action="ignore", category=TopicWarning):  # given already
                again = Request.of(Settings.from_keys(self.asked.to_keys() | then), self.hooks)
        except InputError:  # the two do not go together, so this is other work
            return self
        return replace(self, settings=again.settings, spec=again.spec)

    @property
    def wants_gpu(self) -> bool:
        return self.spec.wants_gpu(self.settings.trainer.device)


def _unread_by(spec: ModelSpec, asked: Settings) -> list[str]:
    """The trainer's settings that were changed, and that this model does not read."""
    values = asked.to_keys()
    changed = [key for key in asked.changed() if (key, values[key]) not in spec.usual.items()]
    return [key for key in changed if key in spec.unread_settings]


def _refuse_neural_settings(asked: Settings, default: ModelSpec) -> None:
    neural = model_spec(_NEURAL)
    keys = [key for key in _unread_by(default, asked) if key not in neural.unread_settings]
    keys += [option_key(n) for n in asked.model.options if n in neural.options]
    keys += [f"trainer.arguments.{n}" for n in asked.trainer.arguments if n in _OF_GRADIENT_STEPS]
    if asked.model.shares == "encoder":
        keys.append("model.shares")
    if not keys:
        return
    cause = f"{spelled(keys[0])} is a neural model's setting, and the default model is {DEFAULT}."
    model = asked.model
    if model.keywords is not None or model.embed or model.options.keys() & default.options.keys():
        raise InputError(f"{cause} Your other settings need that model, so leave this one out.")
    raise InputError(f"{cause} Add {spelled('model.name', _NEURAL)}, or leave the setting out.")


def _check_trainer(asked: Settings, spec: ModelSpec, hooks: Hooks, shared: Collection[str]) -> None:
    trainer = asked.trainer
    if trainer.processes > 1 and not spec.trainer.uses_lightning:
        raise InputError(
            f"{spec.name} samples on one machine's CPU. Use {spelled('trainer.workers')} "
            f"in place of {spelled('trainer.devices')} and {spelled('trainer.nodes')}."
        )
    if unread := [spelled(key) for key in _unread_by(spec, asked) if key not in shared]:
        warnings.warn(f"{spec.name} does not read {', '.join(unread)}.", TopicWarning, stacklevel=3)
    if (hooks.callbacks or hooks.arguments) and not spec.trainer.uses_lightning:
        message = f"{spec.name} is not trained by Lightning, so callbacks and its arguments"
        warnings.warn(f"{message} are not used.", TopicWarning, stacklevel=3)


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
