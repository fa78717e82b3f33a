"""Topics and shares in files, as BERTopic, MALLET, numpy and pandas write them."""

from __future__ import annotations

import csv
import re
from pathlib import Path

import numpy as np

from topicpiece.inputs.columns import named
from topicpiece.inputs.reading import read_lines, read_records
from topicpiece.support.errors import InputError

NO_TOPIC = -1  # BERTopic's outliers
_MALLET_KEYS = re.compile(r"(\d+)\t[\d.,E-]+(?:\t(.*))?")  # a topic's number, alpha and words
_HEADING = re.compile(r"^(?:topic\W{0,2}\d+\W?|\d+[:.)])\s", re.IGNORECASE)  # as in "Topic #3: "
_NUMBER = re.compile(r"[-+.\de]+|nan", re.IGNORECASE)
_QUOTED = re.compile(r"'([^']*)'|\"([^\"]*)\"")


def read_topics(path: Path) -> dict[int, list[str]]:
    """Each topic's words by its number, in the order of the shares' columns."""
    lines = _lines(path)
    if {"Topic", "Representation"} <= set(_cells(lines[0])):
        topics = {
            _number(row["Topic"], path): [a or b for a, b in _QUOTED.findall(row["Representation"])]
            for row in read_records(path, ["Representation", "Topic"])
        }
    elif all(found := [_MALLET_KEYS.fullmatch(line) for line in lines]):
        topics = {int(each[1]): (each[2] or "").split() for each in found if each}
    elif path.suffix.lower() == ".csv":
        raise InputError(
            f"{path} lacks BERTopic's columns Topic and Representation. Give other topics in a "
            ".txt file, one a line, with spaces between the words."
        )
    else:
        lines = [_HEADING.sub("", line).replace(", ", " ") for line in lines]
        topics = dict(enumerate(map(str.split, lines)))
    topics.pop(NO_TOPIC, None)
    if len(topics) < 2:
        raise InputError(f"{path} has under two topics. Give one topic a line.")
    return dict(sorted(topics.items()))


def read_shares(path: Path, numbers: list[int], texts: int, which: str) -> np.ndarray:
    """Shape (texts, topics). A row adds up to 1, or is NaN for a text with no topic."""
    try:
        found = np.load(path) if path.suffix.lower() == ".npy" else _parsed(path, numbers, texts)
        found = np.asarray(found, np.float64)
    except (ValueError, IndexError, EOFError, csv.Error) as error:
        raise InputError(f"{path} is not a table of numbers, with one row a text.") from error
    if found.ndim == 1 or found.shape[1:] == (1,):
        found = _whole_shares(found.ravel(), numbers, path)
    if found.shape == (len(numbers), texts) and len(numbers) != texts:  # as OCTIS gives them
        found = found.T
    if found.ndim != 2 or found.shape[1] != len(numbers):
        raise InputError(
            f"{path} has the shape {found.shape}, but there are {len(numbers)} topics."
        )
    if len(found) != texts:
        raise InputError(
            f"{path} has {len(found):,} rows, but there are {texts:,} {which} texts. Give one row "
            "for each of them, in their order, empty texts included."
        )
    if (found < 0).any() or np.isinf(found).any():
        raise InputError(f"{path} has negative or infinite values. Give probabilities or counts.")
    if not (sums := np.nansum(found, 1, keepdims=True)).any():
        raise InputError(f"{path} gives no text a topic. Check that it is the file you meant.")
    return np.nan_to_num(found) / np.where(sums > 0, sums, np.nan)


def _parsed(path: Path, numbers: list[int], texts: int) -> list[list[float]]:
    lines = [line for line in _lines(path) if not line.startswith("#")]
    if topic := named("Topic", _cells(lines[0])):
        return [[_number(row[topic], path)] for row in read_records(path, [topic])]
    rows = list(map(_cells, lines))
    while rows and not any(row[-1] for row in rows):  # after a separator that ends every line
        rows = [row[:-1] for row in rows]
    is_numbered = all(row[0] == str(number) for number, row in enumerate(rows))
    if is_numbered and "\t" in lines[-1] and len(rows) > 2:
        return _of_mallet([row[2:] for row in rows], numbers, path)
    names = list(filter(None, rows[0])) if rows else []
    may_be_shares = len(names) <= 2 and len(rows) == texts  # as 0,1 is
    is_counting = names == list(map(str, range(len(names)))) and not may_be_shares
    if (names and is_counting) or not all(map(_NUMBER.fullmatch, names)):
        rows = [row[-len(names) :] for row in rows[1:]]  # an index comes first, and has no name
    return [[float(cell or "nan") for cell in row] for row in rows]


def _of_mallet(rows: list[list[str]], numbers: list[int], path: Path) -> list[list[float]]:
    """Each topic's share or, before 2.0.8 and with a threshold, pairs of a topic and its share."""
    if not all(cell.isdecimal() for row in rows for cell in row[::2]):
        return [list(map(float, row)) for row in rows]
    pairs = [dict(zip(map(int, row[::2]), map(float, row[1::2]), strict=True)) for row in rows]
    _require_known({number for row in pairs for number in row}, numbers, path)
    return [[row.get(number, 0.0) for number in numbers] for row in pairs]


def _whole_shares(topics: np.ndarray, numbers: list[int], path: Path) -> np.ndarray:
    """From each text's one topic."""
    _require_known(set(topics.tolist()), numbers, path)
    return (topics[:, None] == np.array(numbers)).astype(np.float64)


def _require_known(found: set[int], numbers: list[int], path: Path) -> None:
    if unknown := found - {*numbers, NO_TOPIC}:
        raise InputError(
            f"{path} names the topic {min(unknown):g}, but the topics go from {numbers[0]} to "
            f"{numbers[-1]}. Give each text's topic, or its share of every topic."
        )


def _lines(path: Path) -> list[str]:
    """Without the first line by which Excel names the separator."""
    first, *others = read_lines(path)
    return others if first.startswith("sep=") and others else [first, *others]


def _cells(line: str) -> list[str]:
    """Between semicolons, a comma is a decimal mark."""
    if (mark := next((mark for mark in "\t;," if mark in line), None)) is None:
        return [cell.strip('"') for cell in line.split()]
    cells = next(csv.reader([line], delimiter=mark))
    return [(cell.replace(",", ".") if mark == ";" else cell).strip() for cell in cells]


def _number(cell: str, path: Path) -> int:
    if not re.fullmatch(r"-?\d+", cell or ""):
        raise InputError(f"The column Topic of {path} has {cell!r}, which is no topic's number.")
    return int(cell)
