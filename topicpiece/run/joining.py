"""A run's documents with new ones after them."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topicpiece.inputs import columns
from topicpiece.inputs.batching import cells_of
from topicpiece.inputs.documents import Documents, Placed, origins_of, places_of, repeated
from topicpiece.inputs.metadata import Columns
from topicpiece.run import texts
from topicpiece.run.documents import stored_names
from topicpiece.run.inputs import Inputs
from topicpiece.run.run import Run
from topicpiece.run.sources import Sources
from topicpiece.support import limits, mapped
from topicpiece.support.export import is_string
from topicpiece.text.corpus import Corpus
from topicpiece.text.tokenizers import WordTokenizer, load_tokenizer, word_token_matrix
from topicpiece.text.vocabulary import Vocabulary

_PATH_BYTES = 512  # of a row, with two paths


def joined_inputs(old: Inputs, new: Inputs) -> Inputs:
    first, second = old.corpus, new.corpus
    words = list(dict.fromkeys([*first.words, *second.words]))
    numbered = ((corpus, corpus.numbers_in(words)) for corpus in (first, second))
    parts = ((n[block.ids], block.lengths) for corpus, n in numbered for block in corpus.blocks())
    earlier = set(first.words)  # which stay as they were shown
    shown = first.shown | {w: form for w, form in second.shown.items() if w not in earlier}
    listed = sorted({*first.listed, *second.listed})
    corpus = replace(Corpus.join(words, parts), shown=shown, listed=listed)
    embeddings = _stacked(old.embeddings, new.embeddings)
    return Inputs(corpus, embeddings, vectors=_stacked(old.vectors, new.vectors))


def _stacked(old: np.ndarray | None, new: np.ndarray | None) -> np.ndarray | None:
    if old is None or new is None:
        return None
    return mapped.joined((old, new), old.dtype, old.shape[1:])


def widened(vocabulary: Vocabulary, corpus: Corpus, min_word_count: int) -> Vocabulary:
    """With the words that are now frequent enough, and their tokens, after its own."""
    frequencies = np.where(corpus.numbers_in(vocabulary.words) < 0, corpus.frequencies(), 0)
    order = np.argsort(-frequencies, kind="stable")
    added = [corpus.words[number] for number in order[frequencies[order] >= max(min_word_count, 1)]]
    words, tokenizer = [*vocabulary.words, *added], vocabulary.tokenizer
    limits.check_words(len(words))
    if isinstance(tokenizer, WordTokenizer):
        tokenizer = load_tokenizer("word", words)
    pieces = np.setdiff1d(word_token_matrix(tokenizer, words).indices, vocabulary.piece_ids)
    shown = vocabulary.shown | {w: corpus.shown[w] for w in added if w in corpus.shown}
    return Vocabulary(words, tokenizer, [*vocabulary.piece_ids, *pieces.tolist()], shown)


def joined_columns(
    run: Run, new: Documents, record_column: str | None, sources: Sources
) -> Columns:
    """A column is null where it is absent. `record_column` is the run's, if it split paragraphs."""
    first, second = stored_names(run.columns), stored_names(new.columns)
    places = columns.common_places(map(places_of, (first, second))) if places_of(first) else []
    if record_column and new.record_column:  # records are clusters, so no number may come twice
        after = pc.max(first[record_column]).as_py() + 1
        second[record_column] = pc.add(second.pop(new.record_column), after)
    spellings = {columns.key(name): name for name in first if name not in second}
    second = {
        name if name in first else spellings.pop(columns.key(name), name): values
        for name, values in second.items()
    }
    tables = [  # `row` gives a table without columns its length
        mapped.beside({"row": pa.nulls(size), **part})
        for part, size in ((first, len(run.data.corpus)), (second, len(new)))
    ]
    table = columns.stacked(tables)
    joined = {name: table[name] for name in table.column_names if name != "row"}
    # Only several files bring that column.
    if "file" in joined and joined["file"].null_count < len(table) and sources.origins is not None:
        paths = (part.cast(pa.large_string()) for part in cells_of(sources.origins["file"]))
        own = joined["file"]
        files = mapped.column(paths, pa.large_string())
        if is_string(own.type) and all(
            pc.all(pc.equal(own[rows], files[rows]), min_count=0).as_py()
            for rows in mapped.blocks(len(files), _PATH_BYTES)
        ):
            joined["file"] = files
    return Placed(joined, places)


def joined_sources(run: Run, new: Documents, paths: list[str]) -> Sources:
    """`paths` are the new documents'."""
    old, sizes = run.sources, (len(run.data.corpus), len(new))
    added = Sources.of(new, old.excerpts is not None)
    origins = None
    if old.origins is not None or added.origins is not None:
        every = run.model.record.settings.data.paths, paths
        origins = pa.concat_tables(map(_with_file, (old.origins, added.origins), sizes, every))
    if old.excerpts is None or added.excerpts is None or added.remainders is None:
        return Sources(origins=origins, held_out=old.held_out)
    unknown = texts.Held(repeated(None, pa.large_string(), sizes[0]))
    rests = texts.joined(old.remainders or unknown, added.remainders)
    return Sources(texts.joined(old.excerpts, added.excerpts), rests, origins, old.held_out)


def _with_file(origins: pa.Table | None, size: int, paths: list[str]) -> pa.Table:
    """A lone file went without saying, and no longer does."""
    if origins is None:
        return origins_of(size)
    if len(paths) != 1 or origins["file"].null_count < size:
        return origins
    files = repeated(columns.as_string(Path(paths[0]).as_posix()), pa.large_string(), size)
    return origins_of(size, files=files).set_column(1, "row", origins["row"])
