"""How well the codes are predicted, which topics carry them, and how far two coders agree."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from topicpiece.analyses.codes.coding import Coding, coding_of
from topicpiece.analyses.codes.prediction import chances_of, predicted
from topicpiece.output.tables import Table, styled
from topicpiece.output.topics import title_of
from topicpiece.support import mapped
from topicpiece.support.errors import InputError

if TYPE_CHECKING:
    from topicpiece.run.run import Run

_MOST_TOPICS, _LEAST_SHARE = 3, 0.1  # that are named for a code
_PRINTED_MISTAKES = 10


def evaluate(run: Run, codes: Any, second: Any = None) -> list[Table]:
    """The tables `codes` and `confusion`, and with a `second` coder's codes, `agreement`."""
    coding = coding_of(run, codes)
    agreement = [] if second is None else [_agreement(coding, coding_of(run, second, False))]
    chances, width = chances_of(run, coding), len(coding.labels)
    shares = run.recoverer.document_topic
    confusion, carried = np.zeros((width, width)), np.zeros((width, shares.shape[1]))
    guessed, right = np.zeros(width), 0
    for rows in _blocks(coding.rows, width + shares.shape[1]):
        given, guess = coding.of(rows), predicted(mapped.take(chances, rows), coding.is_single)
        hits = given * guess
        confusion += (given - hits).T @ (guess - hits) + np.diag(hits.sum(0))
        carried += given.T @ np.nan_to_num(mapped.take(shares, rows))
        guessed += guess.sum(0)
        right += int((given == guess).all(1).sum())

    lines = []
    for label, coded, hit, count, sums in zip(
        coding.labels, coding.counts.tolist(), confusion.diagonal(), guessed, carried, strict=True
    ):
        scores = float(hit / count) if count else None, float(hit / coded)
        lines.append([label, coded, *scores, _carriers(run, sums / coded)])
    styles = {"label": "", "coded": ",", "precision": ".2f", "recall": ".2f", "topics": ""}
    title = (
        f"{len(coding.rows):,} coded texts, each predicted without its own code; "
        f"{right / len(coding.rows):.0%} rightly"
    )
    pairs = sorted(np.argwhere(confusion).tolist(), key=lambda pair: -confusion[*pair])
    cells = [[coding.labels[a], coding.labels[b], int(confusion[a, b])] for a, b in pairs]
    columns = styled({"label": "", "predicted": "", "texts": ","})
    return [
        Table("codes", title, styled(styles), lines),
        Table("confusion", "Coded texts by their code and the predicted one", columns, cells),
        *agreement,
    ]


def for_reading(table: Table) -> Table:
    """Of the confusion, only the commonest mistakes."""
    if table.name != "confusion":
        return table
    mistakes = [row for row in table.rows if row[0] != row[1]][:_PRINTED_MISTAKES]
    return replace(table, title="The commonest mistakes", rows=mistakes)


def _carriers(run: Run, means: np.ndarray) -> str:
    """The largest topics in a code's texts, with their mean shares there."""
    first, *others = np.argsort(-means, kind="stable")[:_MOST_TOPICS]
    places = [p for p in (first, *(p for p in others if means[p] >= _LEAST_SHARE)) if means[p]]
    topics = run.results.topics
    return "; ".join(f"{topics[p]['topic']} {title_of(topics[p])} ({means[p]:.0%})" for p in places)


def _agreement(first: Coding, second: Coding) -> Table:
    """For whole cells, and then for having each code or not."""
    rows = first.rows[first.is_judged(first.rows) & second.is_judged(first.rows)]
    if not len(rows):
        raise InputError("No text is coded by both coders. Give each a copy of the same sheet.")
    # Texts count only through their pair of cells.
    both = np.column_stack([first.kind_of[rows], second.kind_of[rows]])
    pairs, counts = np.unique(both, axis=0, return_counts=True)
    cells = [
        [
            frozenset(coding.labels[n].casefold() for n in np.flatnonzero(coding.kinds[k]))
            for k in ks
        ]
        for coding, ks in zip((first, second), pairs.T, strict=True)
    ]
    lines = [["(all codes)", *_kappa(cells[0], cells[1], counts)]]
    for key, label in {c.casefold(): c for c in (*first.labels, *second.labels)}.items():
        one, other = ([key in cell for cell in own] for own in cells)
        if any(one) or any(other):
            lines.append([label, *_kappa(one, other, counts)])
    title = f"Agreement on the {len(rows):,} texts that both coded, and Cohen's kappa"
    columns = styled({"label": "", "agreement": ".1%", "kappa": ".2f"})
    return Table("agreement", title, columns, lines)


def _kappa(one: list[Any], other: list[Any], counts: np.ndarray) -> tuple[float, float | None]:
    numbers = {value: number for number, value in enumerate({*one, *other})}
    a, b = (np.array([numbers[value] for value in own]) for own in (one, other))
    parts = counts / counts.sum()
    same = float(parts @ (a == b))
    by_chance = float(np.bincount(a, parts, len(numbers)) @ np.bincount(b, parts, len(numbers)))
    return same, (same - by_chance) / (1 - by_chance) if len(numbers) > 1 else None


def _blocks(rows: np.ndarray, width: int) -> Iterator[np.ndarray]:
    return (rows[some] for some in mapped.blocks(len(rows), 48 * width))
