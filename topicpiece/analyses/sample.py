"""The documents that an analysis is of: a run's own, or those in a table from `transform`."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from topicpiece.analyses import strings
from topicpiece.analyses.cells import counted, with_shares
from topicpiece.analyses.groups import clusters_of, groups_of, record_column
from topicpiece.inputs.metadata import Columns, categories, from_python, name_for
from topicpiece.inputs.opening import explained, suffix
from topicpiece.run.documents import MARK, attributes_of, main_topics
from topicpiece.settings import DataSettings
from topicpiece.support import mapped
from topicpiece.support.errors import InputError, TopicWarning
from topicpiece.support.export import is_string
from topicpiece.support.options import About
from topicpiece.support.spelling import spelled

if TYPE_CHECKING:
    from topicpiece.run.run import Run
    from topicpiece.text.corpus import Corpus

_LOOKED_AT = 10_000
_FEW_GROUPS, _MOST_LACKING = 10, 3  # so few are all named, and of more, those that lost the most
_A_MARK = re.compile(r"run-[0-9a-f]+-[0-9a-f]+")

Cluster = Annotated[
    Any, About("documents with the same value are not independent", metavar="COLUMN")
]
Weights = Annotated[
    Any, About("a column of numbers, or length for the documents' words", metavar="COLUMN")
]
Others = Annotated[
    Path | None, About("a table from transform, in place of the run's own", metavar="FILE")
]


@dataclass(frozen=True)
class Sample:
    shares: np.ndarray  # (documents, topics); NaN for a document with no usable word
    columns: Columns
    main_topics: np.ndarray  # as places among the topics; -1 without shares, or if none fits
    corpus: Corpus | None = None  # if these are the run's own documents
    has_dropped: bool = False  # topics, whose documents have no shares either

    @property
    def why_left_out(self) -> str:
        dropped = ", or for being on a dropped topic" if self.has_dropped else ""
        return f"Left out for having no usable word{dropped}"

    def named(self, given: Any, usual: str) -> tuple[Columns, list[str]]:
        """The columns with these names or numbers, or else the user's own values as columns."""
        documents = len(self.shares)
        if isinstance(given, str | Integral):
            return self.columns, [name_for(self.columns, str(given))]
        few = isinstance(given, list | tuple) and 0 < len(given) <= max(len(self.columns), 2)
        if few and len(given) != documents and all(isinstance(n, str | Integral) for n in given):
            return self.columns, [name_for(self.columns, name) for name in given]
        if not isinstance(given, pd.DataFrame):
            given = {str(getattr(given, "name", None) or usual): list(given)}
        own = from_python(given, documents)
        return own, list(own)

    def one(self, given: Any, option: str) -> tuple[Columns, str]:
        columns, names = self.named(given, option)
        if len(names) != 1:
            raise InputError(f"{spelled(option)} takes one column, not {len(names)}.")
        return columns, names[0]

    def clusters(self, given: Any) -> tuple[Columns, str | None]:
        """The column to cluster by, if any. Unless one is given, it is a paragraph's record."""
        if given is None:
            return self.columns, record_column(self.columns)
        if isinstance(given, str) and given == "none" and given not in self.columns:
            return {}, None
        return self.one(given, "cluster")

    def cluster_numbers(self, given: Any) -> tuple[np.ndarray | None, str | None]:
        """Each document's cluster by the column of `clusters`, and that column's name."""
        columns, name = self.clusters(given)
        return (clusters_of(columns, name) if name else None), name

    def counts(self, members: np.ndarray, groups: int) -> tuple[np.ndarray, ...]:
        """Each group's documents by main topic, those that fit none, and those with no shares."""
        topics = self.shares.shape[1]
        found = np.zeros((groups, topics + 2), np.int64)
        for rows in mapped.blocks(len(members), self.shares[:1].nbytes + 32):
            shares, own, main = self.shares[rows], members[rows], self.main_topics[rows]
            kinds = np.where(np.isnan(shares[:, 0]), topics + 1, np.where(main < 0, topics, main))
            np.add.at(found, (own[own >= 0], kinds[own >= 0]), 1)
        return found[:, :topics], found[:, topics], found[:, topics + 1]

    def totals(self) -> tuple[list[int], int, int]:
        """The same for all the documents."""
        texts, no_topic, left_out = self.counts(np.zeros(len(self.shares), np.int8), 1)
        return texts[0].tolist(), int(no_topic[0]), int(left_out[0])

    def left_out(self, names: Iterable[str]) -> str:
        """A sentence to append, on the documents without shares in each group of these columns."""
        lacking = ~with_shares(self.shares)
        if not lacking.any():
            return ""
        parts = []
        for name in names:
            groups = groups_of(self.columns, name, "none")
            sizes, left = counted(groups.members), counted(groups.members, lacking)
            named = _FEW_GROUPS if len(left) <= _FEW_GROUPS else _MOST_LACKING
            most = np.sort(np.argsort(-left, kind="stable")[:named])
            parts += [
                f"{left[g]:,.0f} of {sizes[g]:,} with {name} {groups.labels[g]}" for g in most
            ]
        where = f" ({', '.join(parts)})" if parts else ""
        return f". {self.why_left_out}: {lacking.sum():,}{where}"

    def weights(self, given: Any) -> tuple[np.ndarray | None, str | None]:
        """A weight for each document, and the weights' name."""
        if given is None:
            return None, None
        if isinstance(given, str) and given == "length" and given not in self.columns:
            if self.corpus is None:
                raise InputError(
                    "A table from transform does not hold its documents' lengths. Add a column of "
                    f"them to it, and name that with {spelled('weights')}."
                )
            return self.corpus.lengths.astype(np.float64), given
        columns, name = self.one(given, "weights")
        numbers, places = strings.numbers_of(columns, name)
        if wrong := int((~(numbers >= 0)[places] & with_shares(self.shares)).sum()):
            raise InputError(
                f"The weights in {name!r} are missing or negative for {wrong:,} documents. Give "
                "each a weight, or 0 to leave it out."
            )
        return np.nan_to_num(numbers)[places], name


def design_note(weights: str | None, cluster: str | None, clusters: int) -> str:
    """What a regression's title adds of its weights and its clusters, by their columns' names."""
    weighted = f", weighted by {weights}" if weights else ""
    clustered = f", in {clusters:,} clusters by {cluster}" if cluster else ""
    return weighted + clustered


def sample_of(run: Run, documents: Any = None) -> Sample:
    """The run's own sample, or that in a file, DataFrame or array with a column a topic."""
    own, corpus = run.recoverer.document_topic, run.data.corpus
    has_dropped = bool(run.model.curation.dropped)
    if documents is None:
        return Sample(own, run.columns, run.main_topics, corpus, has_dropped)
    wanted = [f"topic_{number}" for number in run.results.numbers]
    is_array = isinstance(documents, np.ndarray)  # which can carry no mark
    if is_array and documents.shape[1:] == (len(wanted),):
        documents = pd.DataFrame(documents, columns=wanted)
    if isinstance(documents, str | Path):
        source = str(documents)
        table, attributes = _read(Path(documents).expanduser(), wanted)
        _check_topics(table.column_names, wanted, source)
        columns = {name: table[name] for name in table.column_names if name not in wanted}
        frames = (part.to_pandas() for part in mapped.parts_of(table.select(wanted)))
    else:
        source, frame = "The table of documents", pd.DataFrame(documents)
        attributes = getattr(documents, "attrs", {})
        _check_topics(list(map(str, frame.columns)), wanted, source)
        columns = from_python(frame.drop(columns=wanted), len(frame))
        frames = (frame.iloc[rows][wanted] for rows in mapped.blocks(len(frame), 8 * len(wanted)))
    shares = mapped.joined((_shares(part, source) for part in frames), np.float32, (len(wanted),))
    if marks := _marks(columns, attributes.get(MARK)):
        _check_marks(marks, run.model.mark, source)
    is_known = marks or ("novelty" in columns and _has_our_labels(columns, shares, run, source))
    same = shares.shape == own.shape and all(
        np.allclose(shares[rows], own[rows], atol=1e-4, equal_nan=True)
        for rows in mapped.blocks(len(own), 4 * own[:1].nbytes)
    )
    if not (is_known or same or is_array):
        warnings.warn(
            f"{source} has no mark of its run, so it may be another run's. Make it again with the "
            "command transform from this run, which marks it.",
            TopicWarning,
            stacklevel=2,
        )
    main = main_topics(shares, _unfit(columns))
    return Sample(shares, columns, main, corpus if same else None, has_dropped)


def _unfit(columns: Columns) -> np.ndarray:
    """The rows for which `transform` gave no main topic."""
    if "main_topic" not in columns:
        return np.zeros(0, np.int64)
    return np.flatnonzero(categories(columns, "main_topic").is_null())


def _check_topics(names: list[str], wanted: list[str], source: str) -> None:
    if sorted(name for name in names if re.fullmatch(r"topic_\d+", name)) != sorted(wanted):
        raise InputError(
            f"{source} does not have one column for each of this run's topics, {wanted[0]} to "
            f"{wanted[-1]}. Make it with transform from this run, after any edits."
        )


def _shares(frame: pd.DataFrame, source: str) -> np.ndarray:
    try:
        shares = frame.replace("", np.nan).to_numpy(np.float32, na_value=np.nan, copy=True)
    except ValueError as error:
        raise InputError(f"{source} has a share that is not a number ({error}).") from None
    shares[np.isnan(shares).any(1)] = np.nan
    return shares


def _marks(columns: Columns, of_table: str | None) -> set[str]:
    """What a table says of its run. One with the column may have rows from several."""
    found = {of_table}
    if MARK in columns and is_string(columns[MARK].type):
        for part in mapped.parts_of(columns[MARK]):
            found.update(pc.unique(part).to_pylist())
    return {mark for mark in found if isinstance(mark, str) and _A_MARK.fullmatch(mark)}


def _check_marks(marks: set[str], ours: str, source: str) -> None:
    if others := marks - {ours}:
        cause = "has shares from another run"
        if all(mark.split("-")[1] == ours.split("-")[1] for mark in others):
            cause = (
                "was made when this run's topics were merged, split or dropped otherwise, or "
                "before an addition or a move"
            )
        raise InputError(f"{source} {cause}. Make it again with transform from this run.")


def _has_our_labels(columns: Columns, shares: np.ndarray, run: Run, source: str) -> bool:
    """For a table without a mark, by some rows' main labels. Topics may have been renamed."""
    rows = np.arange(0, len(shares), len(shares) // _LOOKED_AT + 1)
    shares = mapped.take(shares, rows)
    labels = [None] * len(rows)
    if "main_label" in columns:
        labels = mapped.rows_of(columns["main_label"], rows).to_pylist()
    ours = np.array([(topic["label"] or "").lstrip("'") for topic in run.results.topics])
    theirs = np.array([str(label or "").lstrip("'") for label in labels])
    usable = ~np.isnan(shares[:, 0])
    other = (theirs != ours[shares.argmax(1)]) & usable
    few = 0.01 * usable.sum()  # a tie may fall the other way in a CSV
    if (other & np.isin(theirs, ours[ours != ""])).sum() > few:
        raise InputError(
            f"{source} has this run's labels on other topics, so it is from another run or from "
            "before an edit. Make it again with transform from this run."
        )
    return bool((other | ((theirs == "") & usable)).sum() <= few)


def _read(path: Path, names: list[str]) -> tuple[pa.Table, dict[str, str]]:
    """The table in a file of any format: the user may have added columns in a spreadsheet."""
    from topicpiece.inputs.formats import TABLES  # with every format's reader

    with explained(path):
        path.stat()
        if suffix(path) not in TABLES:
            raise InputError(f"{path} is not a table. Name the file that transform wrote.")
        table = TABLES[suffix(path)](path, DataSettings(), names).table
        is_parquet = path.suffix.lower() == ".parquet" and path.is_file()
        return table, attributes_of(pq.read_schema(path)) if is_parquet else {}
