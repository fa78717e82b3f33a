"""What cleaning has found in some texts, in a form that adds up over the parts of a corpus."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa

# `key` sorts by order of appearance in the whole corpus.
WORDS = pa.schema({"word": pa.string(), "key": pa.binary(), "count": pa.int64()})
# How words are written: with capitals, and from version 3 in other forms. `telling` of the `count`
# are where case says something.
FORMS = pa.schema([*WORDS, ("written", pa.string()), ("telling", pa.int64())])
_FEWEST_ROWS = 1 << 18


@dataclass(frozen=True)
class Tally:
    """Its size is that of the vocabulary, and not of the texts. It can be pickled."""

    words: pa.Table
    forms: pa.Table
    matched: frozenset[str]  # the entries of the user's lists that the texts have
    foreign: int = 0  # texts that gave no words, being in another language

    @property
    def rows(self) -> int:
        return len(self.words) + len(self.forms)


class Sum:
    """Of tallies that come one by one. It adds them up only now and then, to take linear time."""

    def __init__(self) -> None:
        self._waiting = [Tally(WORDS.empty_table(), FORMS.empty_table(), frozenset())]
        self._rows = 0

    def add(self, tally: Tally) -> None:
        self._waiting.append(tally)
        self._rows += tally.rows
        if self._rows > max(self._waiting[0].rows, _FEWEST_ROWS):
            self._waiting, self._rows = [self.total()], 0

    def total(self) -> Tally:
        return merged(self._waiting)


def merged(tallies: Sequence[Tally]) -> Tally:
    """The same wherever the texts were cut, and in whichever order the parts come."""
    return Tally(
        _grouped([tally.words for tally in tallies], ["word"]),
        _grouped([tally.forms for tally in tallies], ["word", "written"]),
        frozenset().union(*(tally.matched for tally in tallies)),
        sum(tally.foreign for tally in tallies),
    )


def _grouped(tables: list[pa.Table], by: list[str]) -> pa.Table:
    names = tables[0].column_names
    ways = {name: "min" if name == "key" else "sum" for name in names if name not in by}
    sums = pa.concat_tables(tables).group_by(by, use_threads=False).aggregate([*ways.items()])
    columns = [f"{name}_{ways[name]}" if name in ways else name for name in names]
    return sums.select(columns).rename_columns(names)
