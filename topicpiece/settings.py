"""The settings that all models share, for the command line, Hydra and Python alike.

The field names are Hydra's config keys and are stored in `run.json`, so they never change.
`None` means "scale to the corpus" unless a comment says otherwise. This module imports nothing
heavy, because `--help` reads it.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, fields, is_dataclass, replace
from functools import reduce
from os import PathLike
from typing import Any

from topicpiece.support.errors import InputError
from topicpiece.support.options import About, Option
from topicpiece.support.spelling import spelled, switch

# Options of built-in models that also have a flag, a parameter and a key of their own.
SHORTCUTS = (
    *("hidden_units", "layers", "dropout", "alpha", "eta", "term_weight"),
    *("zeta", "xi", "source_prior", "levels"),
)
AUTO = "auto"  # as a setting's value: chosen for the user
DATA = "the data"  # beside the settings' keys, where two runs are compared
DATASETS = ("none", "arxiv", "un", "yahoo", "yelp")
MEANS = ("hmean", "gmean", "mean", "sum")
RECOVERIES = ("attribution", *MEANS)
PRUNINGS = ("rst", "rps", "none")
SPLITS = ("none", "paragraphs")
SHARES = (AUTO, "fitted", "encoder")
STARTS = (AUTO, "random", "clusters")
PRECISIONS = ("auto", "float32", "bfloat16")
KERNELS = ("torch", "triton")
PERIODS = ("day", "week", "month", "quarter", "year", "decade")
CONFIDENCE = 0.95  # of a prevalence's intervals
WEAK = 0.5  # a topic of less stability is marked
MAX_TOPICS = 5000
TASKS = ("word", "topic", "pairs")  # of a study
DEVICES = ("auto", "cpu", "cuda")
MEASURES = ("c_v", "umass")  # coherence measures beside NPMI, counted on request


@dataclass
class DataSettings:
    """Where the documents are and how to read them."""

    path: Any = None  # a file or folder, or a list of them
    text_column: str | None = None  # a name, or a number from 1; None finds it
    id_column: str | None = None
    header: bool = True
    encoding: str = "utf-8"
    split: str = "none"
    embeddings: str | None = None  # a .npy file with one row a document
    keep_text: bool = True  # store excerpts in the run
    dataset: str = "none"  # one of the BPE paper's corpora, as its publishers distribute it

    def __post_init__(self) -> None:
        _choice(self, "split", SPLITS)
        _choice(self, "dataset", DATASETS)

    @property
    def paths(self) -> list[str]:
        if self.path is None:
            return []
        return [str(path) for path in (self.path if isinstance(self.path, list) else [self.path])]


@dataclass
class CleaningSettings:
    """How a text becomes words."""

    language: str = "en"
    pretokenized: bool = False  # split on white space; change or drop nothing
    lemmatize: bool = True
    extra_stop_words: list[str] = field(default_factory=list)
    phrases: bool = True  # join the frequent ones
    min_word_length: int | None = None  # None for the language's usual
    min_word_count: int | None = None
    min_document_words: int | None = None
    split_compounds: bool = False
    spacy_model: str | None = None  # lemmatise with this spaCy pipeline; None for simplemma
    # Each is a file, a list of entries, or None for none.
    stop_words: Any = None  # beside the language's
    keep_words: Any = None
    phrase_list: Any = None
    rules: int = 2  # their version. The first is the BPE paper's

    def __post_init__(self) -> None:
        for name in ("min_word_length", "min_word_count", "min_document_words"):
            _whole(self, name, least=1)
        if isinstance(self.extra_stop_words, str | None):
            raise InputError("extra_stop_words must be a list of words, not one string or None.")
        self.extra_stop_words = sorted(map(str, self.extra_stop_words))
        _whole(self, "rules", least=1, most=2)
        for name in ("stop_words", "keep_words", "phrase_list"):
            setattr(self, name, _file_or_list(getattr(self, name), f"cleaning.{name}"))
            if getattr(self, name) and self.rules == 1:
                first = spelled("cleaning.rules", 1)
                raise InputError(f"{first} has no {spelled(f'cleaning.{name}')}. Leave one out.")


@dataclass
class TokenizerSettings:
    """How a word becomes pieces."""

    name: str = AUTO  # the model's usual; or bpe, word, llama, a file or a hub id
    pieces: int | None = None  # the most pieces that `bpe` learns

    def __post_init__(self) -> None:
        _whole(self, "pieces", least=1, most=1_000_000)


@dataclass
class ModelSettings:
    """Which model. Each declares its own options, beside its code."""

    name: str = AUTO
    topics: Any = 20  # or AUTO, which a run replaces with the number that was chosen
    shares: str = AUTO  # a neural model's
    refits: int | None = None  # behind each topic's stability; None for the model's usual
    embedding_model: str = "sentence-transformers/all-MiniLM-L6-v2"
    embed: bool = False  # for a model that can do without; naming an embedding model sets it
    metadata: list[str] = field(default_factory=list)  # the columns that the model reads
    keywords: Any = None  # a table of labels and words, or a dict of them; None for none
    options: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if isinstance(self.topics, str) and self.topics != AUTO:
            wanted = f"{spelled('model.topics')} must be a whole number or {AUTO}"
            raise InputError(f"{wanted}, not {self.topics!r}.")
        if not isinstance(self.topics, str):
            _whole(self, "topics", least=2, most=MAX_TOPICS)
        _choice(self, "shares", SHARES)
        _whole(self, "refits", least=0, most=1000)
        self.metadata = list(dict.fromkeys(map(str, self.metadata)))


@dataclass
class TrainerSettings:
    """The optimiser, when to stop, and where to run."""

    start: str = AUTO  # where a neural model's weights begin; AUTO is its paper's, at random
    epochs: int | None = None  # for a Gibbs model, sweeps
    patience: int = 8
    batch_size: int | None = None
    learning_rate: float | None = None
    validation_share: float = 0.05
    precision: str = "auto"  # of the decoder's large products; all else is float32
    kernel: str = "torch"  # of the decoder's loss
    compile: bool = False  # with torch.compile, and on a GPU with CUDA graphs
    device: str = "auto"
    devices: int = 1  # on each node
    nodes: int = 1
    workers: int | None = None  # the Gibbs sampler's threads; None for as many as torch uses
    prior_interval: int | None = None  # sweeps between estimates of alpha; 0 keeps it fixed
    score_epochs: bool = False  # log NPMI and Topic Uniqueness after each
    arguments: dict[str, Any] = field(default_factory=dict)  # more, for Lightning's Trainer

    def __post_init__(self) -> None:
        _whole(self, "epochs", least=1)
        _whole(self, "patience", least=1)
        _whole(self, "batch_size", least=2)
        _real(self, "learning_rate", above=0)
        _real(self, "validation_share", least=0, below=1)
        _choice(self, "start", STARTS)
        _choice(self, "precision", PRECISIONS)
        _choice(self, "kernel", KERNELS)
        _choice(self, "device", DEVICES)
        _whole(self, "devices", least=1)
        _whole(self, "nodes", least=1)
        _whole(self, "workers", least=1, most=512)
        _whole(self, "prior_interval", least=0)

    @property
    def processes(self) -> int:
        return self.devices * self.nodes


@dataclass
class RecoverySettings:
    """How topics over pieces become topics over words."""

    method: str = AUTO  # attribution for the admixture, and hmean for the others
    shortlist: int = 100  # the means only: a word's pieces must all rank this high; 0 for no limit
    prune: str = "rst"  # the means only

    def __post_init__(self) -> None:
        _choice(self, "method", (AUTO, *RECOVERIES))
        _whole(self, "shortlist", least=0)
        _choice(self, "prune", PRUNINGS)


@dataclass
class KnowledgeSettings:
    """The articles that name the topics."""

    source: str | None = None  # a built source, articles, or "wikipedia"; None for no names
    articles: int = 100_000  # keep this many: those most like the corpus
    candidates: int = 10  # the shortlist of each topic
    min_confidence: float = 0.2  # for a name given after training

    def __post_init__(self) -> None:
        _whole(self, "articles", least=1)
        _whole(self, "candidates", least=1)
        _real(self, "min_confidence", least=0, most=1)


@dataclass
class Settings:
    """All that decides a run's result, beside the data."""

    data: DataSettings = field(default_factory=DataSettings)
    cleaning: CleaningSettings = field(default_factory=CleaningSettings)
    tokenizer: TokenizerSettings = field(default_factory=TokenizerSettings)
    model: ModelSettings = field(default_factory=ModelSettings)
    trainer: TrainerSettings = field(default_factory=TrainerSettings)
    recovery: RecoverySettings = field(default_factory=RecoverySettings)
    knowledge: KnowledgeSettings = field(default_factory=KnowledgeSettings)
    seed: int = 0

    def __post_init__(self) -> None:
        _whole(self, "seed", least=0, most=2**63 - 1)
        for group in filter(is_dataclass, vars(self).values()):
            for item in (item for item in fields(group) if type(item.default) in (bool, str)):
                _check(group, Option(item.name, kind=type(item.default)))

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> Settings:
        """The inverse of `dataclasses.asdict`. A key that is left out takes its default."""
        known, model = asdict(cls()), dict(values.get("model", {}))
        if not isinstance(options := model.get("options", {}), Mapping):
            raise InputError(f"options must be a dict of names and values, not {options!r}.")
        short = {name: model.pop(name) for name in SHORTCUTS if name in model}
        if short.get("xi", 0) is None:  # the model's usual
            del short["xi"]
        for name in (name for name in short if options.get(name, short[name]) != short[name]):
            raise InputError(
                f"{spelled(f'model.{name}', short[name])} disagrees with "
                f"{spelled(f'model.options.{name}', options[name])}. Give only one of them."
            )
        model["options"] = short | dict(options)
        values = {**values, "model": model}
        unknown = [name for name in values if name not in known]
        for name in known.keys() & values.keys() - {"seed"}:
            unknown += [f"{name}.{key}" for key in values[name] if key not in known[name]]
        if unknown:
            raise InputError(f"There is no setting {unknown[0]}.")
        groups: dict[str, Any] = {
            group.name: group.default_factory(**values.get(group.name, {}))
            for group in fields(cls)
            if callable(group.default_factory)
        }
        return cls(**groups, seed=values.get("seed", cls.seed))

    @classmethod
    def from_keys(cls, values: Mapping[str, Any]) -> Settings:
        """Build from dotted keys such as `model.topics`."""
        nested: dict[str, Any] = {}
        for key, value in values.items():
            *groups, name = key.split(".", 2)
            reduce(lambda inner, group: inner.setdefault(group, {}), groups, nested)[name] = value
        return cls.from_dict(nested)

    def to_keys(self) -> dict[str, Any]:
        """The inverse of `from_keys`."""
        groups = asdict(self)
        seed, model, trainer = {"seed": groups.pop("seed")}, groups["model"], groups["trainer"]
        for name, value in model.pop("options").items():
            model[option_key(name).removeprefix("model.")] = value
        trainer |= {f"arguments.{name}": value for name, value in trainer.pop("arguments").items()}
        return {f"{g}.{k}": v for g, group in groups.items() for k, v in group.items()} | seed

    def acting(self) -> dict[str, Any]:
        """The keys, less those that only say where a fit runs and what it logs."""
        idle = ("trainer.device", "trainer.score_epochs")
        return {key: value for key, value in self.to_keys().items() if key not in idle}


def option_key(name: str) -> str:
    return f"model.{name}" if name in SHORTCUTS else f"model.options.{name}"


def differences(ours: Mapping[str, Any], theirs: Mapping[str, Any]) -> list[str]:
    """The settings whose values differ, as the user would write them."""
    keys = [key for key in {**ours, **theirs} if ours.get(key) != theirs.get(key)]
    if "model.name" in keys:  # and so, of course, do its options
        keys = [key for key in keys if key in ours and key in theirs]
    negated = [key for key, value in Settings().to_keys().items() if value is True]
    return [key if key == DATA else switch(key) if key in negated else spelled(key) for key in keys]


def _file_or_list(value: Any, key: str) -> str | list[str] | None:
    if value is None or isinstance(value, str | PathLike):
        return value if value is None else str(value)
    if not isinstance(value, Iterable):
        raise InputError(f"{spelled(key)} must be a file or a list, not {value!r}.")
    return sorted(map(str, value))


def _check(owner: object, option: Option) -> None:
    """A default of None allows None."""
    option = replace(option, optional=getattr(type(owner), option.name) is None)
    group = type(owner).__name__.removesuffix("Settings").lower()
    label = spelled(f"{group}.{option.name}".lstrip("."))
    setattr(owner, option.name, option.checked(getattr(owner, option.name), label))


def _choice(owner: object, name: str, choices: tuple[str, ...]) -> None:
    _check(owner, Option(name, choices=choices))


def _whole(owner: object, name: str, **limits: Any) -> None:
    _check(owner, Option(name, kind=int, about=About(**limits)))


def _real(owner: object, name: str, **limits: Any) -> None:
    _check(owner, Option(name, kind=float, about=About(**limits)))
