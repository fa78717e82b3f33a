"""The settings that all models share, each declared once: its type, default, help and limits.

The flags, Hydra's keys, `TopicModel`'s parameters and docs/settings.md are made from these lines.
The field names are Hydra's keys and are stored in `run.json`, so they never change. This module
imports nothing heavy, because `--help` reads it.
"""

# ruff: noqa: RUF009

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from functools import cache, reduce
from os import PathLike
from typing import Any, ClassVar, cast, get_type_hints

from topicpiece.support.errors import InputError
from topicpiece.support.options import About, Option, option_of
from topicpiece.support.spelling import NAMES, Names, spelled, switch

AUTO = "auto"  # as a setting's value: chosen for the user
DATA = "the data"  # beside the settings' keys, where two runs are compared
ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
MEANS = ("hmean", "gmean", "mean", "sum")
RECOVERIES = ("attribution", *MEANS)
PERIODS = ("day", "week", "month", "quarter", "year", "decade")
CONFIDENCE = 0.95  # of a prevalence's intervals
WEAK = 0.5  # a topic of less stability is marked
MAX_TOPICS = 5000
TASKS = ("word", "topic", "pairs")  # of a study
DEVICES = ("auto", "cpu", "cuda")

_SCALED = "scaled to the corpus"


def setting(
    default: Any,
    text: str,
    *,
    name: str | None = None,
    parameter: str | None = None,
    python: bool | str = True,
    **about: Any,
) -> Any:
    """A field with its help. The keywords are those of `Names`, and then those of `About`."""
    metadata = {"about": About(text, **about), "names": Names(name, parameter, python)}
    if isinstance(default, list | dict):
        return field(default_factory=type(default), metadata=metadata)
    return field(default=default, metadata=metadata)


@dataclass
class _Group:
    prefix: ClassVar[str] = ""

    def __post_init__(self) -> None:
        """Check each value against its declaration, and make it a plain one."""
        for key, option in _declared(cast(type, type(self))).items():
            if option.kind in (bool, int, float, str) and not option.many:
                setattr(self, option.name, option.checked(getattr(self, option.name), spelled(key)))


@dataclass
class DataSettings(_Group):
    """Where the documents are and how to read them."""

    prefix = "data."

    path: Any = setting(None, "a file or a folder, or several", python=False)
    text_column: Any = setting(
        None,
        "the texts' column, by its name or its number from 1",
        usual="found",
        metavar="NAME|NUMBER",
        python=False,
    )
    id_column: Any = setting(
        None, "a column that comes first in the output", metavar="NAME|NUMBER", python=False
    )
    partition_column: Any = setting(
        None, "a column of train, val and test: fit only the training rows", metavar="NAME|NUMBER"
    )
    header: bool = setting(True, "take the first row for the columns' names", python=False)
    encoding: str = setting("utf-8", "the encoding of text files", metavar="NAME", python=False)
    split: str = setting(
        "none", "make each paragraph a document", choices=("none", "paragraphs"), python=False
    )
    embeddings: str | None = setting(
        None, "your own, with one row a document", metavar="FILE.npy", python="embeddings"
    )
    keep_text: bool = setting(True, "store the texts, or any column that repeats them")
    dataset: str = setting(
        "none",
        "read one of the BPE paper's corpora from its publisher's files",
        choices=("none", "arxiv", "un", "yahoo", "yelp"),
        python=False,
    )

    @property
    def paths(self) -> list[str]:
        if self.path is None:
            return []
        return [str(path) for path in (self.path if isinstance(self.path, list) else [self.path])]


@dataclass
class CleaningSettings(_Group):
    """How a text becomes words."""

    prefix = "cleaning."

    language: str = setting(AUTO, "of the texts, such as de; auto finds it", metavar="CODE")
    pretokenized: bool = setting(False, "split texts at white space, and change or drop nothing")
    lemmatize: bool = setting(True, "bring each word to its dictionary form")
    extra_stop_words: list[str] = setting([], "drop these words too", metavar="WORD")
    phrases: bool = setting(True, "join frequent phrases, such as united_nations")
    min_word_length: int | None = setting(
        None, "drop shorter words", usual="3, or 2 in some languages", least=1
    )
    min_word_count: int | None = setting(
        None, "drop words that the corpus has fewer times", usual=_SCALED, least=1
    )
    min_document_words: int | None = setting(
        None, "train only on documents of this many words", usual=_SCALED, least=1
    )
    split_compounds: bool = setting(False, "make two words of a compound that the dictionary lacks")
    spacy_model: str | None = setting(
        None, "lemmatise with this spaCy pipeline in place of simplemma", metavar="NAME"
    )
    stop_words: Any = setting(
        None, "a file or a list of more words and phrases to drop", metavar="FILE"
    )
    keep_words: Any = setting(None, "a file or a list of words to keep as they are", metavar="FILE")
    phrase_list: Any = setting(
        None, "a file or a list of phrases that are each one word", metavar="FILE"
    )
    rules: int = setting(
        3,
        "the version of the rules; 1 is the BPE paper's, which keeps no terms",
        least=1,
        most=3,
        metavar="VERSION",
        name="cleaning_rules",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.extra_stop_words, str | None):
            raise InputError("extra_stop_words must be a list of words, not one string or None.")
        self.extra_stop_words = sorted(map(str, self.extra_stop_words))
        for name in ("stop_words", "keep_words", "phrase_list"):
            setattr(self, name, _file_or_list(getattr(self, name), f"cleaning.{name}"))
            if getattr(self, name) and self.rules == 1:
                first = spelled("cleaning.rules", 1)
                raise InputError(f"{first} has no {spelled(f'cleaning.{name}')}. Leave one out.")


@dataclass
class TokenizerSettings(_Group):
    """How a word becomes pieces."""

    prefix = "tokenizer."

    name: str = setting(
        AUTO,
        "word, bpe (learned from your texts), llama, a file or a hub id",
        usual="the model's usual, or bpe with a number of pieces or a mean as the recovery",
        metavar="NAME",
        name="tokenizer",
    )
    pieces: int | None = setting(
        None, "the most pieces that bpe learns", usual=_SCALED, least=1, most=1_000_000
    )


@dataclass
class ModelSettings(_Group):
    """Which model. Each declares its own options, beside its code."""

    prefix = "model."

    name: str = setting(
        AUTO, "{models}, or a model of your own", usual="admixture", metavar="NAME", name="model"
    )
    topics: Any = setting(
        20,
        "how many topics, or auto to choose",
        least=2,
        most=MAX_TOPICS,
        metavar="K",
        parameter="n_topics",
    )
    shares: str = setting(
        AUTO,
        "a neural model's shares: fitted to each text's words, or its encoder's own",
        usual="fitted for the built-in models",
        choices=(AUTO, "fitted", "encoder"),
    )
    refits: int | None = setting(
        None,
        "fits on samples, which give each topic its stability",
        usual="3 for admixture, else 0",
        least=0,
        most=1000,
    )
    embedding_model: str | None = setting(
        None,
        "the encoder's hub id or folder; naming one gives admixture embeddings too",
        usual=ENCODER,
        metavar="NAME",
    )
    embed: bool = setting(False, "give admixture embeddings too")
    metadata: list[str] = setting(
        [], "the columns that dmr reads", metavar="COLUMN", python="metadata"
    )
    keywords: Any = setting(
        None, "labels and words, for topics on the subjects that you name", metavar="TABLE"
    )
    options: dict[str, Any] = setting({}, "the model's own options, by name")

    def __post_init__(self) -> None:
        super().__post_init__()
        label = spelled("model.topics")
        if not isinstance(self.topics, str):
            whole = replace(_declared(ModelSettings)["model.topics"], kind=int)
            self.topics = whole.checked(self.topics, label)
        elif self.topics != AUTO:  # which a run replaces with the number that was chosen
            raise InputError(f"{label} must be a whole number or {AUTO}, not {self.topics!r}.")
        self.metadata = list(dict.fromkeys(map(str, self.metadata)))

    @property
    def encoder(self) -> str:
        return self.embedding_model or ENCODER


@dataclass
class TrainerSettings(_Group):
    """The optimiser, when to stop, and where to run."""

    prefix = "trainer."

    start: str = setting(
        AUTO,
        "where a neural model's weights begin",
        usual="random",
        choices=(AUTO, "random", "clusters"),
    )
    epochs: int | None = setting(
        None, "at most this many passes; for a Gibbs model, sweeps", usual=_SCALED, least=1
    )
    patience: int = setting(8, "a run that stops early waits this many epochs", least=1)
    batch_size: int | None = setting(None, "documents in one step", usual=_SCALED, least=2)
    learning_rate: float | None = setting(
        None, "Adam's peak rate", usual=_SCALED, above=0, metavar="RATE"
    )
    validation_share: float = setting(
        0.05, "the share of documents that is held out", least=0, below=1, metavar="P"
    )
    precision: str = setting(
        AUTO, "of a neural decoder's large products", choices=(AUTO, "float32", "bfloat16")
    )
    kernel: str = setting(
        "torch", "what computes a step on a GPU", choices=("torch", "triton"), python=False
    )
    compile: bool = setting(False, "use torch.compile, and on a GPU CUDA graphs", python=False)
    device: str = setting(AUTO, "auto takes a GPU if there is one", choices=DEVICES)
    devices: int = setting(1, "to train on, on each node", least=1, python="trainer['devices']")
    nodes: int = setting(
        1, "machines, each of which runs this command", least=1, python="trainer['num_nodes']"
    )
    workers: int | None = setting(
        None, "a Gibbs sampler's threads", usual="up to one a core", least=1, most=512
    )
    prior_interval: int | None = setting(
        None, "sweeps between estimates of alpha; 0 fixes it", usual="10, or 100 for dmr", least=0
    )
    score_epochs: bool = setting(False, "log NPMI and Topic Uniqueness after each epoch")
    arguments: dict[str, Any] = setting(
        {}, "further arguments of Lightning's Trainer, by name", parameter="trainer"
    )

    @property
    def processes(self) -> int:
        return self.devices * self.nodes


@dataclass
class RecoverySettings(_Group):
    """How topics over pieces become topics over words."""

    prefix = "recovery."

    method: str = setting(
        AUTO,
        "how a topic's words are ranked; on words, a mean ranks by probability",
        usual="attribution for admixture, else hmean",
        choices=(AUTO, *RECOVERIES),
        name="recovery",
    )
    shortlist: int = setting(
        100, "for the means: a word's pieces must all rank this high; 0 for any", least=0
    )
    prune: str = setting(
        "rst", "for the means: drop words that are parts of others", choices=("rst", "rps", "none")
    )


@dataclass
class KnowledgeSettings(_Group):
    """The articles that name the topics."""

    prefix = "knowledge."

    source: str | None = setting(
        None,
        "articles to name the topics after: a table, a built source or wikipedia",
        metavar="SOURCE",
        name="knowledge",
    )
    articles: int = setting(100_000, "keep this many articles: those most like the corpus", least=1)
    candidates: int = setting(10, "the articles that each topic chooses from", least=1)
    min_confidence: float = setting(
        0.2, "leave a topic unnamed below this cosine", least=0, most=1, metavar="C"
    )


@dataclass
class Settings(_Group):
    """All that decides a run's result, beside the data."""

    data: DataSettings = field(default_factory=DataSettings)
    cleaning: CleaningSettings = field(default_factory=CleaningSettings)
    tokenizer: TokenizerSettings = field(default_factory=TokenizerSettings)
    model: ModelSettings = field(default_factory=ModelSettings)
    trainer: TrainerSettings = field(default_factory=TrainerSettings)
    recovery: RecoverySettings = field(default_factory=RecoverySettings)
    knowledge: KnowledgeSettings = field(default_factory=KnowledgeSettings)
    seed: int = setting(0, "the same seed and device give the same result", least=0, most=2**63 - 1)

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> Settings:
        """The inverse of `dataclasses.asdict`. A key that is left out takes its default."""
        unknown = [name for name in values if name not in GROUPS and name not in SETTINGS]
        keys = (f"{group}.{name}" for group in GROUPS for name in values.get(group, ()))
        if unknown := unknown + [key for key in keys if key not in SETTINGS]:
            raise InputError(f"There is no setting {unknown[0]}.")
        groups = {name: kind(**values.get(name, {})) for name, kind in GROUPS.items()}
        return cls(**{**values, **groups})

    @classmethod
    def from_keys(cls, values: Mapping[str, Any]) -> Settings:
        """Build from dotted keys, such as `model.topics` and `model.options.width`.

        Any other `model.NAME` is a model's option too, and None leaves that at the model's default.
        """
        nested: dict[str, Any] = {"model": {}}
        short = {k: v for k, v in values.items() if k.startswith("model.") and k.count(".") == 1}
        short = {key: value for key, value in short.items() if key not in SETTINGS}
        for key in (key for key in values if key not in short):
            *groups, name = key.split(".", 2)
            inner = reduce(lambda outer, group: outer.setdefault(group, {}), groups, nested)
            inner[name] = values[key]
        if not isinstance(options := nested["model"].get("options", {}), Mapping):
            raise InputError(f"options must be a dict of names and values, not {options!r}.")
        nested["model"]["options"] = options = dict(options)
        for key, value in short.items():
            name = key.removeprefix("model.")
            if value is not None and options.setdefault(name, value) != value:
                raise InputError(
                    f"{spelled(key, value)} disagrees with "
                    f"{spelled(f'model.options.{name}', options[name])}. Give only one of them."
                )
        return cls.from_dict(nested)

    def to_keys(self) -> dict[str, Any]:
        """The inverse of `from_keys`. Each entry of a dict of options has a key of its own."""
        values, keys = asdict(self), dict[str, Any]()
        for key, option in SETTINGS.items():
            value = reduce(lambda group, name: group[name], key.split("."), values)
            if isinstance(option.default, dict):
                keys |= {f"{key}.{name}": entry for name, entry in value.items()}
            else:
                keys[key] = value
        return keys

    def changed(self) -> list[str]:
        """The keys that are not at their defaults."""
        usual = Settings().to_keys().items()
        return [key for key, value in self.to_keys().items() if (key, value) not in usual]


@cache
def _declared(group: type) -> dict[str, Option]:
    """A group's settings by their keys. It also tells `spelled` their names."""
    kinds, found = get_type_hints(group), {}
    for item in (item for item in fields(group) if item.metadata):
        default = item.default_factory() if callable(item.default_factory) else item.default
        key = getattr(group, "prefix", "") + item.name
        found[key] = option_of(item.name, kinds[item.name], default, item.metadata["about"])
        NAMES[key] = item.metadata["names"]
    return found


GROUPS: dict[str, Any] = {f.name: f.default_factory for f in fields(Settings) if not f.metadata}
SETTINGS = {k: v for group in (*GROUPS.values(), Settings) for k, v in _declared(group).items()}


def differences(ours: Mapping[str, Any], theirs: Mapping[str, Any]) -> list[str]:
    """The settings whose values differ, as the user would write them."""
    keys = [key for key in {**ours, **theirs} if ours.get(key) != theirs.get(key)]
    if "model.name" in keys:  # and so, of course, do its options
        keys = [key for key in keys if key in ours and key in theirs]
    negated = [key for key, option in SETTINGS.items() if option.default is True]
    return [key if key == DATA else switch(key) if key in negated else spelled(key) for key in keys]


def _file_or_list(value: Any, key: str) -> str | list[str] | None:
    if value is None or isinstance(value, str | PathLike):
        return value if value is None else str(value)
    if not isinstance(value, Iterable):
        raise InputError(f"{spelled(key)} must be a file or a list, not {value!r}.")
    return sorted(map(str, value))
