"""Fast topic models that you can read, name and apply to new texts. Begin with `TopicModel`.

`__all__` is the public API. Everything reached through a submodule is internal.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from topicpiece.support.errors import InputError, TopicWarning
from topicpiece.support.options import About
from topicpiece.support.version import __version__ as __version__

if TYPE_CHECKING:
    from topicpiece.estimator import TopicModel
    from topicpiece.evaluation.coherence import npmi
    from topicpiece.evaluation.diversity import topic_uniqueness
    from topicpiece.evaluation.metrics import NPMI, BestTopics, TopicUniqueness
    from topicpiece.kernels.transport import Transport
    from topicpiece.models.registry import register_model
    from topicpiece.recovery.words import recover_words
    from topicpiece.training.network import Network

__all__ = [
    "NPMI",
    "About",
    "BestTopics",
    "InputError",
    "Network",
    "TopicModel",
    "TopicUniqueness",
    "TopicWarning",
    "Transport",
    "npmi",
    "recover_words",
    "register_model",
    "topic_uniqueness",
]

# Imported on first use, because torch takes longer to load than `--help` may take to answer.
_HOMES = {
    "TopicModel": "estimator",
    "Network": "training.network",
    "Transport": "kernels.transport",
    "register_model": "models.registry",
    "npmi": "evaluation.coherence",
    "topic_uniqueness": "evaluation.diversity",
    "NPMI": "evaluation.metrics",
    "BestTopics": "evaluation.metrics",
    "TopicUniqueness": "evaluation.metrics",
    "recover_words": "recovery.words",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'topicpiece' has no attribute {name!r}")
    return getattr(import_module(f"topicpiece.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
