"""`run.json`: how a run was made."""

from __future__ import annotations

import platform
import uuid
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields, replace
from importlib.metadata import distributions
from pathlib import Path
from typing import TYPE_CHECKING, Any

from topicpiece.inputs.covariates import Covariates
from topicpiece.models.registry import keys_of, model_names, model_spec
from topicpiece.run import layout
from topicpiece.run.migrate import record as migrate
from topicpiece.settings import DATA, Settings, differences
from topicpiece.support.errors import InputError, check_version
from topicpiece.support.files import read_json, reading, write_json
from topicpiece.support.version import __version__

if TYPE_CHECKING:
    from topicpiece.models.spec import ModelSpec
    from topicpiece.training.network import Network

_PACKAGES = (
    "torch", "pytorch-lightning", "numpy", "simplemma",
    "sentencepiece", "tokenizers", "sentence-transformers", "tomotopy", "numba",
    "spacy", "rjieba", "fugashi", "unidic-lite", "kiwipiepy", "pythainlp", "opencc", "py3langid",
    "wordllama",
)  # fmt: skip
_PROCESSES = ("trainer.devices", "trainer.nodes")


def installed_versions(package: str | None = None) -> dict[str, str]:
    ours = {"topicpiece": __version__, "python": platform.python_version()}
    names = filter(None, (*_PACKAGES, package))
    return ours | {name: found.version for name in names for found in distributions(name=name)}


def is_of_earlier_format(folder: Path) -> bool:
    """Of a finished run. If so, an earlier release may still change it."""
    return bool(read_json(folder / layout.RECORD)["format_version"] < layout.FORMAT_VERSION)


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
    sorted_words: bool = False  # given as texts whose words had lost their order
    spacy_pipeline: str = ""  # a digest of its files
    encoder_probe: list[float] = field(default_factory=list)  # see `text.embeddings.with_probe`
    encoder_prefix: str = ""  # what was put before each text for the encoder
    metadata_numbers: dict[str, list[float]] = field(default_factory=dict)  # as in `Covariates`
    metadata_lists: dict[str, str] = field(default_factory=dict)
    metadata_commas: list[str] = field(default_factory=list)
    stop_words: int = 0  # as in `Sizes`
    concealed: bool = False  # whether the stored inputs are as `Inputs.concealed` gives them
    language: str | None = None  # that the setting came to
    short: bool = False  # whether the texts are, or have static vectors
    meaning: float = 0.0  # the weight of the texts' static vectors, before they are judged
    vectors: str = ""  # a digest of the tokens' vectors, if it has any
    held_out: dict[str, int] = field(default_factory=dict)  # the validation and the test rows
    held_out_fingerprint: str = ""  # of those that are scored

    @property
    def covariates(self) -> Covariates:
        return Covariates(
            self.metadata, self.metadata_numbers, self.metadata_lists, self.metadata_commas
        )

    @property
    def has_order(self) -> bool:
        """Whether the words came in their order. If not, NPMI is counted on whole documents."""
        return not (self.counted or self.sorted_words)


@dataclass(frozen=True)
class Record:
    settings: Settings  # as the model settled them
    data: DataRecord
    plan: dict[str, Any]  # its trainer's
    device: str
    versions: dict[str, str] = field(default_factory=installed_versions)
    key: str = field(default_factory=lambda: uuid.uuid4().hex)  # ties checkpoints to their run
    package: str | None = None  # of a model that is not built in
    asked: list[str] = field(default_factory=list)  # the keys that were not left to defaults
    # Hydra's keys for callbacks and the like. They tell runs apart, and are never made again.
    objects: dict[str, Any] = field(default_factory=dict)
    topic_choice: dict[str, Any] | None = None  # if the settings' number stands for `auto`
    origin: dict[str, Any] = field(default_factory=dict)  # see `run.origin`

    @property
    def spec(self) -> ModelSpec:
        """A run names its model and never its class, so opening one imports nothing new."""
        name = self.settings.model.name
        if self.package and name not in model_names():
            cure = f"Install the package {self.package}, or call topicpiece.register_model first"
            if self.package == "__main__":
                cure = "Call topicpiece.register_model first"
            raise InputError(
                f"This run's model, {name!r}, is not installed. {cure}. Its topics and its report "
                "open without it."
            )
        return model_spec(name)

    @property
    def traits(self) -> type[Network]:
        """The model's class or, where that is not installed, one with the usual attributes."""
        from topicpiece.training.network import Network

        with suppress(InputError):
            return self.spec.network
        return Network

    @property
    def fits_shares(self) -> bool:
        """Whether the run has fitted topics beside its network."""
        return self.settings.model.shares == "fitted" and not self.traits.has_fitted_shares

    def save(self, path: Path) -> None:
        values = {"format_version": layout.FORMAT_VERSION, "seed": self.settings.seed}
        write_json(values | asdict(self), path)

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
        values = migrate.upgraded(values)
        own = {item.name: values[item.name] for item in fields(cls)}
        own["settings"] = Settings.from_dict(own["settings"])
        own["data"] = DataRecord(**own["data"])
        return cls(**own)

    def with_topics(self, choice: dict[str, Any]) -> Record:
        model = replace(self.settings.model, topics=choice["topics"])
        return replace(self, settings=replace(self.settings, model=model), topic_choice=choice)

    def differences(self, other: Record) -> list[str]:
        """What keeps two records from describing the same work. Paths and devices may differ."""
        kept = ({"data.keep_text": r.settings.data.keep_text} | r.work() for r in (self, other))
        return differences(*(keys | dict.fromkeys(_PROCESSES) for keys in kept))

    def work(self) -> dict[str, Any]:
        """The data's fingerprint and the settings that act on it."""
        keys = acting(self.settings)
        own = {key: value for key, value in keys.items() if not key.startswith("data.")}
        data = self.data.fingerprint + self.data.knowledge + self.data.held_out_fingerprint
        if self.data.sorted_words:  # a run that did not see this is cleaned and scored otherwise
            data += "sorted"
        return {DATA: data, **own, **self.objects}


def acting(settings: Settings) -> dict[str, Any]:
    """The settings by key, less those that only say where a fit runs and what it logs."""
    idle = ("trainer.device", "trainer.score_epochs")
    return {key: value for key, value in keys_of(settings).items() if key not in idle}
