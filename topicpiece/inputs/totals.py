"""The rows of totals that end a spreadsheet."""

from __future__ import annotations

import re
import warnings
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from topicpiece.inputs.headers import Row, is_blank
from topicpiece.support.errors import TopicWarning

_MOST = 4  # such as a count, a sum and an average
_LABEL = re.compile(
    r"(?i)(?:(?:grand|sub)[ -]?)?(?:tota(?:ls?|les?|ux|al|lt)|sum(?:me|ma|a|a total)?|som[am]e?"
    r"|gesamt(?:summe|ergebnis)?|insgesamt|ergebnis|eindtotaal|razem|celkem|toplam|yhteensä|i alt"
    r"|итого|всего|合计|总计|合計|總計|総計|합계|average|mean|count)"
    r"(?: (?:g[ée]n[ée]ral|geral|complessivo|count))?"
    r"[\W\d]*(?:(?:rows|records|responses|respondents|answers|items)[\W\d]*)?"
)
_FIGURE = re.compile(r"(?:[nN] ?=)?[\W\d_]+(?:(?<=[\d ])[^\W\d]+)?|=.*|#.*[!?]")


def without_totals(rows: Iterable[Row], path: Path) -> Iterator[Row]:
    rows = iter(rows)
    last = deque(islice(rows, _MOST))
    for row in rows:
        yield last.popleft()
        last.append(row)
    lines = []
    while len(last) > 1 and _is_total(last[-1][2]):
        lines.append(last.pop()[1])
    if lines:
        message = f"Left out the totals that end {path}, from line {lines[-1]}."
        warnings.warn(message, TopicWarning, stacklevel=2)
    yield from last


def _is_total(cells: Sequence[object]) -> bool:
    """Whether a label such as Total comes first, and the rest are figures."""
    label, *others = (str(cell).strip() for cell in cells if not is_blank(cell))
    figures = all(_FIGURE.fullmatch(cell) or _LABEL.fullmatch(cell) for cell in others)
    return figures and bool(_LABEL.fullmatch(label))
