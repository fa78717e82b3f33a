"""A column that says which rows are for training, for validation and for the test."""

from __future__ import annotations

import re
import warnings
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topicpiece.inputs.columns import find, key
from topicpiece.inputs.documents import Documents, free_name
from topicpiece.inputs.metadata import Columns, categories, distinct, stored_name
from topicpiece.support import mapped
from topicpiece.support.errors import InputError, TopicWarning
from topicpiece.support.export import is_string
from topicpiece.support.spelling import spelled

SETTING, NONE = "data.partition_column", "none"
TRAINING, VALIDATION, TEST = PARTS = "training", "validation", "test"
_WORDS = {
    TRAINING: "train|training",
    VALIDATION: "val|valid|validation|dev|development",
    TEST: "test|testing|held ?out|hold ?out",
}
_YES, _NO = {"true", "yes", "y", "1", "x"}, {"false", "no", "n", "0"}

Partition = dict[str, np.ndarray]  # a mask of the documents for each part that has any


def partition_of(documents: Documents, column: str | int | None) -> Partition:
    """For a fit. It is empty if no column is named, and then every row is for training."""
    if column is None:
        _warn_of_unnamed(documents.columns)
    if column in (None, NONE):
        return {}
    parts = _read(documents.columns, str(column))
    if TRAINING not in parts or len(parts) == 1:
        lacking = "for the test" if TRAINING in parts else "for training"
        raise InputError(f"The column {column!r} marks no row {lacking}. Check {spelled(SETTING)}.")
    return parts


def marked_in(documents: Documents, column: str | int | None) -> Partition:
    """For other documents than a fit's, where a blank is for training.

    It is empty unless they have its column too. One with that name or number may be another.
    """
    if column in (None, NONE) or (name := find(str(column), documents.columns)) is None:
        return {}
    cells = documents.columns[name]
    values = distinct(mapped.parts_of(cells)) if is_string(cells.type) else []
    marks = [bool(_part(value)) for value in values if value.strip()]
    is_partition = _part(name) or (marks and 2 * sum(marks) >= len(marks))
    return _read(documents.columns, name, is_strict=False) if is_partition else {}


def scored_part(parts: Partition | dict[str, int]) -> str | None:
    """The test rows, or where there are none, the validation rows."""
    return next((part for part in (TEST, VALIDATION) if part in parts), None)


def rows_in(documents: Documents, mask: np.ndarray) -> Documents:
    """Those of the mask. A column has their numbers in the whole, as after `paragraphs`."""
    columns = dict(documents.columns)
    if not documents.record_column:
        columns[free_name("record", columns)] = pa.chunked_array([np.arange(len(documents))])
    origins = documents.origins
    return replace(
        documents,
        texts=_filtered(mapped.beside({"": documents.texts}), mask)[0],
        columns=dict(zip(columns, _filtered(mapped.beside(columns), mask).columns, strict=True)),
        origins=None if origins is None else _filtered(origins, mask),
    )


def _filtered(table: pa.Table, mask: np.ndarray) -> pa.Table:
    end = 0
    parts = mapped.parts_of(table)
    return mapped.table(part.filter(mask[end : (end := end + len(part))]) for part in parts)


def _read(columns: Columns, column: str, is_strict: bool = True) -> Partition:
    name = stored_name(columns, column)
    cells = categories(columns, name)
    values = distinct(mapped.parts_of(cells))
    marks = {key(value) for value in values}
    if values and marks <= _YES | _NO:
        yes, no = _meaning_of_yes_and_no(name)
        meanings = {value: yes if key(value) in _YES else no for value in values}
    else:
        meanings = {value: _part(value) or "" for value in values}
    if unknown := [value for value, part in meanings.items() if not part]:
        raise InputError(
            f"The column {name!r} has the value {unknown[0][:40]!r}. {spelled(SETTING)} needs a "
            "column of train, val and test."
        )
    parts = {
        part: pc.is_in(cells, pa.array(own_values, pa.large_string())).to_numpy()
        for part in PARTS
        if (own_values := [value for value in values if meanings[value] == part])
    }
    if cells.null_count:
        if is_strict and (TRAINING in parts or marks & _NO):
            raise InputError(
                f"The column {name!r} is blank in {cells.null_count:,} of {len(cells):,} rows, so "
                "it is not clear what they are for. Fill in train, val or test."
            )
        parts[TRAINING] = cells.is_null().to_numpy() | parts.get(TRAINING, False)
    return parts


def _part(text: str) -> str | None:
    """The part that a cell or a column's name stands for, such as `Test set` or `is_train`."""
    patterns = {p: f"((is|in|for) ?)?({w})( ?(set|split|data|rows?))?" for p, w in _WORDS.items()}
    return next((p for p, pattern in patterns.items() if re.fullmatch(pattern, key(text))), None)


def _meaning_of_yes_and_no(name: str) -> tuple[str, str]:
    if (part := _part(name)) is None:
        raise InputError(
            f"The column {name!r} has only two marks, such as 1 and 0, and its name does not say "
            "which means the test. Call it is_test or is_train, or write train and test in it."
        )
    return part, TEST if part == TRAINING else TRAINING


def _warn_of_unnamed(columns: Columns) -> None:
    for name, cells in columns.items():
        first = cells[:100].drop_null().to_pylist() if is_string(cells.type) else []
        marks = [cell[:40] for cell in first if cell.strip()]
        if not (_part(name) or (marks and all(map(_part, marks)))):
            continue
        with suppress(InputError):
            parts = _read(columns, name)
            if TRAINING in parts and (part := scored_part(parts)):
                warnings.warn(
                    f"The column {name!r} marks {parts[part].sum():,} {part} rows, and this fit "
                    f"trains on them too. To hold them out, give {spelled(SETTING, name)}. To "
                    f"train on all without this warning, give {spelled(SETTING, NONE)}.",
                    TopicWarning,
                    stacklevel=2,
                )
                return
