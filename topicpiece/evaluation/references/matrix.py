"""A published matrix of NPMI values, such as Lim and Lauw's for Wikipedia."""

from __future__ import annotations

import pickle
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import torch

from topicpiece.evaluation.coherence import Coherence, WordPairs
from topicpiece.support.errors import InputError
from topicpiece.support.files import read_json

SUFFIX = ".npy"


class MatrixReference:
    """The matrix is memory-mapped, so only the entries that are asked for are read."""

    window, by_documents = None, False

    def __init__(self, path: Path, index: Path) -> None:
        try:
            self._matrix = np.lib.format.open_memmap(path, mode="r")
        except ValueError as error:
            raise InputError(f"{path} is damaged, or is not a matrix from numpy.save.") from error
        self._rows = _read_index(index)
        self.words = list(self._rows)
        size = max(self._rows.values()) + 1
        if self._matrix.shape != (size, size) or self._matrix.dtype.kind != "f":
            raise InputError(
                f"{index} numbers {size:,} words, but {path} holds {self._matrix.dtype} of shape "
                f"{self._matrix.shape}. Give a square matrix of NPMI values and its own table."
            )

    def score(self, table: WordPairs, device: torch.device) -> Coherence:
        rows = np.array([self._rows.get(word, -1) for word in table.words], np.int64)
        first, second = rows[table.ends.numpy()]
        values = self._matrix[first, second].astype(np.float64)
        values[(first < 0) | (second < 0) | ~np.isfinite(values)] = -1
        scores = table.means(table.by_topic(torch.from_numpy(values)))
        return Coherence(scores.tolist(), table.missing(torch.from_numpy(rows + 1)))


class _PlainUnpickler(pickle.Unpickler):
    """A pickle can only run code through a class or function that it names."""

    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError(f"it asks for {module}.{name}")


def _read_index(path: Path) -> dict[str, int]:
    cure = "It must be a plain dict from each word to its row, pickled or as .json."
    try:
        if path.suffix.lower() == ".json":
            rows: Any = read_json(path)
        else:
            with path.open("rb") as file:
                rows = _PlainUnpickler(file).load()
    except (pickle.UnpicklingError, ValueError, EOFError, LookupError, TypeError) as error:
        raise InputError(f"Cannot read {path}: {error}. {cure}") from error
    if not (
        isinstance(rows, dict)
        and rows
        and all(type(w) is str and type(n) is int and n >= 0 for w, n in rows.items())
    ):
        raise InputError(f"{path} is no table of words. {cure}")
    return rows
