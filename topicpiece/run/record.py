"""`run.json`: how a run was made."""

from __future__ import annotations

import platform
import uuid
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from topicpiece import __version__
from topicpiece.inputs.covariates import Covariates
from topicpiece.models.registry import model_names, model_spec, shortcut_defaults
from topicpiece.models.spec import ModelSpec
from topicpiece.run import layout, unstated
from topicpiece.settings import DATA, SHORTCUTS, Settings, differences
from topicpiece.support.errors import InputError, check_version
from topicpiece.support.files import read_json, reading, write_json
from topicpiece.training.network import Network

_PACKAGES = (
    *("torch", "pytorch-lightning", "numpy", "simplemma"),
    *("sentencepiece", "tokenizers", "sentence-transformers", "tomotopy", "numba"),
    *("spacy", "rjieba", "fugashi", "unidic-lite", "kiwipiepy", "pythainlp"),
)
_PROCESSES = ("trainer.devices", "trainer.nodes")


def installed_versions(package: str | None = None) -> dict[str, str]:
    ours = {"topicpiece": __version__, "python": platform.python_version()}
    names = filter(None, (*_PACKAGES, package))
    return ours | {name: found.version for name in names for found in distributions(name=name)}


@dataclass(frozen=True)
class DataRecord:
    """The data, and the thresholds that were scaled to it."""

    fingerprint: str
    documents: int
    text_column: str | None
    min_word_count: int
    min_document_words: int
    embedding_size: int  # 0 for a model that reads none
    own_embeddings: bool  # given by the user, who must then give them for new texts too
    metadata: dict[str, list[str]] = field(default_factory=dict)  # DMR's columns and their values
    knowledge: str = ""  # a fingerprint of the articles that shaped the topics
    keywords: dict[str, list[str]] = field(default_factory=dict)  # by label, as the corpus's words
    counted: bool = False  # given as a matrix of counts, whose columns are the corpus's words
    spacy_pipeline: str = ""  # a digest of its files
    encoder_probe: list[float] = field(default_factory=list)  # see `text.embeddings.for_model`
    metadata_numbers: dict[str, list[float]] = field(default_factory=dict)  # as in `Covariates`
    metadata_lists: dict[str, str] = field(default_factory=dict)
    stop_words: int = 0  # as in `Sizes`

    @property
    def covariates(self) -> Covariates:
        return Covariates(self.metadata, self.metadata_numbers, self.metadata_lists)


@dataclass(frozen=True)
class Record:
    settings: Settings  # as the model settled them
    data: DataRecord
    plan: dict[str, Any]  # its trainer's
    device: str
    versions: dict[str, str] = field(default_factory=installed_versions)
    key: str = field(default_factory=lambda: uuid.uuid4().hex)  # ties checkpoints to their run
    package: str | None = None  # of a model that is not built in
    unread: dict[str, Any] = field(default_factory=dict)  # options given that the model lacks
    # Hydra's keys for callbacks and the like. They tell runs apart, and are never made again.
    objects: dict[str, Any] = field(default_factory=dict)
    topic_choice: dict[str, Any] | None = None  # if the settings' number stands for `auto`
    first_release: bool = False  # made by it, whose defaults were others
    origin: dict[str, Any] = field(default_factory=dict)  # see `run.origin`

    @property
    def spec(self) -> ModelSpec:
        """A run names its model and never its class, so opening one imports nothing new."""
        name = self.settings.model.name
        if self.package and name not in model_names():
            cure = "" if self.package == "__main__" else f"Install the package {self.package}, or "
            cure += f"{'call' if cure else 'Call'} topicpiece.register_model first"
            raise InputError(
                f"This run's model, {name!r}, is not installed. {cure}. Its topics and its report "
                "open without it."
            )
        return model_spec(name)

    @property
    def traits(self) -> type[Network]:
        """The model's class or, where that is not installed, one with the usual attributes."""
        with suppress(InputError):
            return self.spec.network
        return Network

    @property
    def is_older(self) -> bool:
        """Whether another version made it, whose `auto` may have chosen otherwise."""
        return self.versions.get("topicpiece") != __version__

    @property
    def before_terms(self) -> bool:
        """Whether its release had only the first cleaning rules. Those recorded no origin."""
        return self.settings.cleaning.rules == 1 and not self.origin

    @property
    def fits_shares(self) -> bool:
        """Whether the run has fitted topics beside its network."""
        return self.settings.model.shares == "fitted" and not self.traits.has_fitted_shares

    def save(self, path: Path) -> None:
        values = {"format_version": layout.FORMAT_VERSION, "seed": self.settings.seed}
        values |= asdict(self)
        settings: Any = values["settings"]
        # Programs read the shortcuts here too.
        given = self.unread | self.settings.model.options
        settings["model"] |= {n: given.get(n, usual) for n, usual in shortcut_defaults().items()}
        write_json(values, path)

    @classmethod
    def load(cls, path: Path) -> Record:
        with reading(path):
            values = read_json(path)
            check_version(values["format_version"], layout.FORMAT_VERSION, path)
            try:
                return cls.from_dict(values)
            except InputError as error:
                message = f"{path} is damaged, or from a newer topicpiece. Upgrade topicpiece."
                raise InputError(f"{message} {error}") from error

    @classmethod
    def from_dict(cls, values: dict[str, Any]) -> Record:
        groups, stated = unstated.completed(values["settings"]), values["settings"]["model"]
        model = {name: value for name, value in groups["model"].items() if name not in SHORTCUTS}
        package, unread = values.get("package"), values.get("unread", {})
        added = ("objects", "topic_choice", "first_release", "origin")
        later = {name: values[name] for name in added if name in values}
        if not package:
            spec, then = model_spec(model["name"]), unstated.OPTIONS
            beside = {name: stated.get(name, then[name]) for name in SHORTCUTS}
            known = then | beside | unstated.GAINED.get(spec.name, {})
            model["options"] = {n: known[n] for n in spec.options if n in known} | model["options"]
            if spec.network.has_fitted_shares:
                model["shares"] = "fitted"
            if "options" not in stated:  # the first release stored the shortcuts alone, and all
                later["first_release"] = True
                unread = {n: v for n, v in beside.items() if n not in spec.options and v != then[n]}
        settings = Settings.from_dict(groups | {"model": model})
        plan, device, versions, key = (values[n] for n in ("plan", "device", "versions", "key"))
        data = DataRecord(**values["data"])
        return cls(settings, data, plan, device, versions, key, package, unread, **later)

    def with_topics(self, choice: dict[str, Any]) -> Record:
        model = replace(self.settings.model, topics=choice["topics"])
        return replace(self, settings=replace(self.settings, model=model), topic_choice=choice)

    def differences(self, other: Record) -> list[str]:
        """What keeps two records from describing the same work. Paths and devices may differ."""
        kept = ({"data.keep_text": r.settings.data.keep_text} | r.work() for r in (self, other))
        return differences(*(keys | dict.fromkeys(_PROCESSES) for keys in kept))

    def work(self) -> dict[str, Any]:
        """The data's fingerprint and the settings that act on it."""
        keys = self.settings.acting()
        acting = {key: value for key, value in keys.items() if not key.startswith("data.")}
        return {DATA: self.data.fingerprint + self.data.knowledge, **acting, **self.objects}
