"""Articles from the user's files, cleaned and counted."""

from __future__ import annotations

import math
import warnings
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
from scipy import sparse

from topicpiece.inputs import columns
from topicpiece.inputs.batching import batches
from topicpiece.inputs.documents import Documents
from topicpiece.inputs.opening import uncompressed
from topicpiece.inputs.reading import is_table, read_documents, read_lines
from topicpiece.knowledge import wikipedia
from topicpiece.knowledge.source import Part
from topicpiece.settings import AUTO, CleaningSettings, DataSettings
from topicpiece.support.errors import InputError, TopicWarning
from topicpiece.text import detection
from topicpiece.text.cleaning import Cleaner

_TITLE_COLUMNS = ("title", "label", "name")
_PART_ARTICLES = 32_768
_SAMPLE_ARTICLES = 100  # of a dump, to find its language


def cleaner_for(path: Path, settings: CleaningSettings, data: DataSettings) -> Cleaner:
    """In the language of the articles. It learns nothing else from them, to serve every corpus."""
    if settings.language != AUTO or settings.pretokenized or settings.rules < 3:
        return Cleaner.from_settings(settings)
    if wikipedia.is_dump(path):
        first = islice(wikipedia.dump_articles(path, None), _SAMPLE_ARTICLES)
        some = [text for _, text in first]
    elif path.is_dir() or is_table(path):
        with warnings.catch_warnings(action="ignore", category=TopicWarning):  # they come again
            texts = read_documents([path], replace(data, split="none")).texts
        some = detection.sample_of(texts).to_pylist()
    else:
        some = read_lines(path)[:_SAMPLE_ARTICLES]
    language = detection.language_of(pa.chunked_array([some], pa.large_string()))
    return Cleaner.from_settings(replace(settings, language=language))


def read_parts(
    paths: Sequence[Path],
    cleaner: Cleaner,
    data: DataSettings,
    title_column: str | None = None,
    wanted: Container[str] | None = None,
) -> Iterator[Part]:
    """`wanted` limits the titles."""
    for path in paths:
        if wikipedia.is_dump(path):
            yield from cleaned_parts(wikipedia.dump_articles(path, wanted), cleaner)
            continue
        if path.is_dir() or is_table(path):
            whole = _from_texts(path, cleaner, data, title_column)
        else:
            whole = _from_counts(path, cleaner)
        rows = [row for row, title in enumerate(whole.titles) if wanted is None or title in wanted]
        for start in range(0, len(rows), _PART_ARTICLES):
            some = rows[start : start + _PART_ARTICLES]
            yield Part([whole.titles[row] for row in some], whole.words, whole.counts[some])


def cleaned_parts(articles: Iterable[tuple[str, str]], cleaner: Cleaner) -> Iterator[Part]:
    """From a stream of titles and texts."""
    for batch in batches(articles, lambda article: len(article[1])):
        titles, texts = zip(*batch, strict=True)
        corpus = cleaner.clean(Documents.from_texts(texts).texts)
        yield Part(list(titles), corpus.words, corpus.counts())


def _from_texts(path: Path, cleaner: Cleaner, data: DataSettings, title_column: str | None) -> Part:
    documents = read_documents([path], replace(data, split="none"))
    if path.is_dir() and documents.text_column is None:  # and so it is no folder of tables
        files = documents.columns["file"].to_pylist()
        cells = [uncompressed(Path(file)).stem for file in files]
    else:
        cells = documents.columns[_title_column(documents, title_column, path)].to_pylist()
    titles = [" ".join((columns.as_string(cell) or "").split()) for cell in cells]
    if untitled := titles.count(""):
        message = f"Skipped {untitled} of the rows of {path}, which have no title."
        warnings.warn(message, TopicWarning, stacklevel=2)
    corpus = cleaner.clean(documents.texts)
    return _by_title(titles, np.ones(len(titles)), corpus.words, corpus.counts())


def _title_column(documents: Documents, wanted: str | None, path: Path) -> str:
    names = list(documents.columns)
    for name in _TITLE_COLUMNS if wanted is None else [wanted]:
        if found := columns.find(name, documents.columns):
            return found
    if wanted is None and len(names) == 1:
        return names[0]
    raise InputError(
        f"A knowledge source needs a title for each text. Beside its texts, {path} has the "
        f"columns {', '.join(map(repr, names)) or '(none)'}. Call one of them 'title', or name it "
        "to `topicpiece knowledge build` with --title-column."
    )


def _from_counts(path: Path, cleaner: Cleaner) -> Part:
    """Source-LDA's lines: `label word count word count ...`."""
    titles, words, counts = [], [], []
    for number, line in enumerate(read_lines(path), 1):
        title, *pairs = line.split()
        try:
            values = [float(value) for value in pairs[1::2]]
            if len(pairs) % 2 or not all(0 <= value < math.inf for value in values):
                raise ValueError
        except ValueError:
            raise InputError(
                f"Entry {number} of {path} does not read `label word count word count ...`. Give "
                "such lines, a table of titles and texts, a folder of articles or a Wikipedia dump."
            ) from None
        titles += [title] * len(values)
        words += pairs[::2]
        counts += values
    corpus = cleaner.clean(pa.chunked_array([words], pa.large_string()))
    return _by_title(titles, np.array(counts), corpus.words, corpus.counts())


def _by_title(
    titles: list[str], weights: np.ndarray, words: list[str], counts: sparse.csr_array
) -> Part:
    """Rows with the same title add up to one article."""
    numbers = {"": 0}
    rows = [numbers.setdefault(title, len(numbers)) for title in titles]
    members = sparse.csr_array(
        (weights.astype(np.float32), (rows, np.arange(len(rows)))), shape=(len(numbers), len(rows))
    )
    summed = members[1:] @ counts
    summed.eliminate_zeros()
    return Part(list(numbers)[1:], words, summed)
