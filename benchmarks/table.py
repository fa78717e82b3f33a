"""Results as Markdown tables, printed a row at a time."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import fmean


class Table:
    def __init__(self, title: str, *header: str) -> None:
        print(f"\n### {title}\n")
        self.row(*header)
        self.row(*["---"] * len(header))

    def row(self, *cells: object) -> None:
        print(f"| {' | '.join(map(str, cells))} |", flush=True)


def spread(values: Sequence[float], digits: int = 3) -> str:
    """The mean, with the range if there are several values."""
    mean, low, high = (f"{v:.{digits}f}" for v in (fmean(values), min(values), max(values)))
    return f"{mean} ({low} to {high})" if len(values) > 1 else mean
