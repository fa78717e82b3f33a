"""The keys that Hydra knows, and a choice in the group `model` for every model."""

from __future__ import annotations

from dataclasses import dataclass, field, make_dataclass
from typing import Any

from hydra.core.config_store import ConfigStore
from omegaconf import OmegaConf

from topicpiece.models.registry import model_names, model_spec, shortcuts
from topicpiece.settings import AUTO, ModelSettings, Settings, TokenizerSettings
from topicpiece.support.errors import InputError

ModelKeys: Any = make_dataclass(
    "ModelKeys",
    [(n, o.kind | None, None) for n, o in shortcuts().items()],
    bases=(ModelSettings,),
)
ModelKeys.__module__ = __name__  # launchers pickle the config


@dataclass
class JobSettings(Settings):
    model: ModelKeys = field(default_factory=ModelKeys)
    logger: Any = None
    callbacks: Any = None
    resume: bool = False  # the jobs of a sweep always do, unless they overwrite
    overwrite: bool = False
    objective: str = "npmi"
    paper: dict[str, Any] = field(default_factory=dict)  # tables for an experiment's values


def store() -> None:
    schema = OmegaConf.structured(JobSettings)
    OmegaConf.set_struct(schema.model.options, False)  # so that an option needs no `+`
    ConfigStore.instance().store(name="schema", node=schema)
    for name in (AUTO, *model_names()):
        ConfigStore.instance().store(group="model", name=name, node={"name": name})


def usual_tokenizer(model: str, pieces: int | None, recovery: str) -> str:
    """Spelled out, since a config may name its folders by it."""
    try:
        return model_spec(model).usual_tokenizer(pieces, recovery)
    except InputError:  # which the job reports
        return TokenizerSettings.name
