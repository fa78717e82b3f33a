"""Every setting and its default, for the command line, Hydra and Python alike.

The field names are Hydra's config keys and are stored in `run.json`, so they never change.
`None` means "scale to the corpus" unless a comment says otherwise. This module imports nothing
heavy, because `--help` reads it.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field, fields, is_dataclass
from numbers import Integral, Real
from typing import Any

from topicpiece.errors import InputError

NEURAL_MODELS = ("prodlda", "combined_tm", "zeroshot_tm")
SOURCE_MODELS = ("source_lda", "inttm")  # which a knowledge source shapes, and does not just name
GIBBS_MODELS = ("lda", "dmr", "hlda", "hdp", *SOURCE_MODELS)
MODELS = (*NEURAL_MODELS, *GIBBS_MODELS)
SOURCE_PRIORS = ("smoothed", "paper")
TERM_WEIGHTS = ("idf", "uniform")
DATASETS = ("none", "arxiv", "un", "yahoo", "yelp")
MEANS = ("hmean", "gmean", "mean", "sum")
RECOVERIES = ("attribution", *MEANS)
PRUNINGS = ("rst", "rps", "none")
SPLITS = ("none", "paragraphs")
STARTS = ("clusters", "random")
PRECISIONS = ("auto", "float32", "bfloat16")
KERNELS = ("torch", "triton")
PERIODS = ("day", "week", "month", "quarter", "year", "decade")
CONFIDENCE = 0.95  # of a prevalence's intervals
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
    """How a text becomes words (the BPE paper's Appendix A.1)."""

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

    def __post_init__(self) -> None:
        for name in ("min_word_length", "min_word_count", "min_document_words"):
            _whole(self, name, least=1)
        if isinstance(self.extra_stop_words, str | None):
            raise InputError("extra_stop_words must be a list of words, not one string or None.")
        self.extra_stop_words = sorted(self.extra_stop_words)


@dataclass
class TokenizerSettings:
    """How a word becomes pieces."""

    name: str = "bpe"  # bpe, word, llama, a file or a hub id
    pieces: int | None = None  # the most pieces that `bpe` learns

    def __post_init__(self) -> None:
        _whole(self, "pieces", least=1, most=1_000_000)


@dataclass
class ModelSettings:
    """The model, with a neural model's encoder and then a Gibbs model's priors."""

    name: str = "prodlda"
    topics: int = 20
    hidden_units: int = 256
    layers: int = 1
    dropout: float = 0.1
    embedding_model: str = "sentence-transformers/all-MiniLM-L6-v2"
    alpha: float = 1.0  # where the document-topic prior starts
    eta: float | None = None  # the topic-token prior; None for the model's usual
    term_weight: str = "idf"  # of LDA and DMR
    metadata: list[str] = field(default_factory=list)  # the columns that DMR's prior depends on
    zeta: float = 1.0  # how readily a model that finds its topics adds one
    xi: float = 1.0  # the share of topics that take their prior from an article
    source_prior: str = "smoothed"
    levels: int = 3  # of hLDA's tree

    def __post_init__(self) -> None:
        _choice(self, "name", MODELS, "model")
        _whole(self, "topics", least=2, most=MAX_TOPICS)
        _whole(self, "hidden_units", least=1)
        _whole(self, "layers", least=1, most=100)
        _real(self, "dropout", below=1)
        _positive(self, "alpha")
        _positive(self, "eta")
        _choice(self, "term_weight", TERM_WEIGHTS)
        _positive(self, "zeta")
        _share(self, "xi")
        _choice(self, "source_prior", SOURCE_PRIORS)
        _whole(self, "levels", least=2, most=10)
        self.metadata = list(dict.fromkeys(map(str, self.metadata)))

    @property
    def is_gibbs(self) -> bool:
        return self.name in GIBBS_MODELS

    @property
    def finds_topics(self) -> bool:
        return self.name in ("hlda", "hdp", "inttm")

    def token_prior(self, tokens: int) -> float:
        """Where the model finds its topics, a heavy prior keeps rare words from starting some.

        In a vocabulary of few tokens none is rare, and that weight would blur the topics.
        """
        if self.name in ("lda", "dmr"):
            return self.eta or 0.01
        return self.eta or min(tokens / 1000, max(1500 / tokens, 0.5))


@dataclass
class TrainerSettings:
    """The optimiser, when to stop, and where to run."""

    start: str = "clusters"  # where the weights begin; the papers' is random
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

    def __post_init__(self) -> None:
        _whole(self, "epochs", least=1)
        _whole(self, "patience", least=1)
        _whole(self, "batch_size", least=2)
        _positive(self, "learning_rate")
        _real(self, "validation_share", below=1)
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

    method: str = "attribution"
    shortlist: int = 100  # the means only: a word's pieces must all rank this high; 0 for no limit
    prune: str = "rst"  # the means only

    def __post_init__(self) -> None:
        _choice(self, "method", RECOVERIES, "recovery")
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
        _share(self, "min_confidence")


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
            for item in fields(group):
                value, kind = getattr(group, item.name), type(item.default)
                if (kind is bool and value not in (True, False)) or (
                    kind is str and not isinstance(value, str)
                ):
                    raise InputError(f"{item.name} must be a {kind.__name__}, not {value!r}.")

    @property
    def wants_gpu(self) -> bool:
        """A Gibbs model samples on the CPU, and takes a GPU for the rest only if it is told to."""
        device = self.trainer.device
        return device == "cuda" or (device == "auto" and not self.model.is_gibbs)

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> Settings:
        """The inverse of `dataclasses.asdict`. A key that is left out takes its default."""
        known = asdict(cls())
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
            group, _, name = key.rpartition(".")
            (nested.setdefault(group, {}) if group else nested)[name] = value
        return cls.from_dict(nested)

    def to_keys(self) -> dict[str, Any]:
        """The inverse of `from_keys`."""
        groups = asdict(self)
        seed = {"seed": groups.pop("seed")}
        return {f"{g}.{k}": v for g, group in groups.items() for k, v in group.items()} | seed


def _choice(owner: object, name: str, choices: Collection[str], label: str = "") -> None:
    if (value := getattr(owner, name)) not in choices:
        raise InputError(f"Unknown {label or name} {value!r}. Choose from {', '.join(choices)}.")


def _is_automatic(owner: object, name: str) -> bool:
    return getattr(owner, name) is None and getattr(type(owner), name) is None


def _whole(owner: object, name: str, least: int, most: float = math.inf) -> None:
    """Check a whole number, and make it a plain `int`, which JSON and checkpoints can hold."""
    if _is_automatic(owner, name):
        return
    value = getattr(owner, name)
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    if int(value) > most:
        raise InputError(f"The limit for {name} is {most:,}, so {value:,} is too many.")
    setattr(owner, name, int(value))


def _real(owner: object, name: str, below: float) -> None:
    if _is_automatic(owner, name):
        return
    value = getattr(owner, name)
    if not isinstance(value, Real) or not 0 <= float(value) < below:
        raise InputError(f"{name} must be at least 0 and below {below}, not {value!r}.")
    setattr(owner, name, float(value))


def _share(owner: object, name: str) -> None:
    value = getattr(owner, name)
    if not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise InputError(f"{name} must be from 0 to 1, not {value!r}.")
    setattr(owner, name, float(value))


def _positive(owner: object, name: str) -> None:
    _real(owner, name, below=math.inf)
    if getattr(owner, name) == 0:
        raise InputError(f"{name} must be above 0.")
