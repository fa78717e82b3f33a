"""`run.json`: how a run was made."""

from __future__ import annotations

import platform
import uuid
from dataclasses import asdict, dataclass, field
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from topicpiece import __version__
from topicpiece.errors import InputError, check_version
from topicpiece.files import read_json, write_json
from topicpiece.run import layout
from topicpiece.settings import Settings
from topicpiece.training.plan import GibbsPlan, Plan

DATA = "the data"  # among the keys of `Record.work`
_PACKAGES = (
    *("torch", "pytorch-lightning", "numpy", "simplemma"),
    *("sentencepiece", "tokenizers", "sentence-transformers", "tomotopy", "numba"),
)


def _versions() -> dict[str, str]:
    ours = {"topicpiece": __version__, "python": platform.python_version()}
    return ours | {name: found.version for name in _PACKAGES for found in distributions(name=name)}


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


@dataclass(frozen=True)
class Record:
    settings: Settings
    data: DataRecord
    plan: Plan | GibbsPlan
    device: str
    versions: dict[str, str] = field(default_factory=_versions)
    key: str = field(default_factory=lambda: uuid.uuid4().hex)  # ties checkpoints to their run

    @property
    def neural_plan(self) -> Plan:
        assert isinstance(self.plan, Plan)
        return self.plan

    @property
    def gibbs_plan(self) -> GibbsPlan:
        assert isinstance(self.plan, GibbsPlan)
        return self.plan

    def save(self, path: Path) -> None:
        header = {"format_version": layout.FORMAT_VERSION, "seed": self.settings.seed}
        write_json(header | asdict(self), path)

    @classmethod
    def load(cls, path: Path) -> Record:
        with layout.reading(path):
            values = read_json(path)
            check_version(values["format_version"], layout.FORMAT_VERSION, path)
            try:
                settings = Settings.from_dict(values["settings"])
            except InputError as error:
                message = f"{path} is damaged, or from a newer topicpiece. Upgrade topicpiece."
                raise InputError(f"{message} {error}") from error
            return cls(
                settings,
                DataRecord(**values["data"]),
                (GibbsPlan if settings.model.is_gibbs else Plan)(**values["plan"]),
                values["device"],
                values["versions"],
                values["key"],
            )

    def differences(self, other: Record) -> list[str]:
        """What keeps two records from describing the same work. Paths and devices may differ."""
        ours, theirs = (r.work() | {"--no-text": r.settings.data.keep_text} for r in (self, other))
        return [name for name in ours if ours[name] != theirs[name]]

    def work(self) -> dict[str, Any]:
        """The data's fingerprint and the settings that act on it."""
        keys = self.settings.to_keys()
        del keys["trainer.device"]
        acting = {key: value for key, value in keys.items() if not key.startswith("data.")}
        return {DATA: self.data.fingerprint + self.data.knowledge, **acting}
