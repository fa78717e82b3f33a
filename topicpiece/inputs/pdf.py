"""The text of a PDF file. It has only lines, so paragraphs are found from where those stand."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from topicpiece.inputs.opening import Damaged, open_bytes
from topicpiece.support.errors import TopicWarning

# pdfium joins a word's halves around one of these, in place of the hyphen and the line break.
_HYPHENS = "\ufffe\x02"
_LINE = re.compile(rf"[^\s{_HYPHENS}][^\r\n{_HYPHENS}]*[{_HYPHENS}]?")
_BROKEN = re.compile(r"\w[-\u2010\xad]$")
_SENTENCE_END = re.compile(r"[.!?:。！？؟।][\"'”’»)\]」]*$")
_PAGE_NUMBER = re.compile(r"[-– ]*\d{1,3}[-– ]*")
_NUMBERS = re.compile(r"[\d\s]+|^[ivx]+\b|\b[ivx]+$")
_RUNNING = 3  # lines of a header or a footer, at most
_NEARBY = 4  # pages. Left and right pages have their own headers, and so may each chapter
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u3000-\u9fff\uff00-\uffef]{2}")


class _Line(NamedTuple):
    text: str
    page: int
    left: float
    width: float
    bottom: float  # upwards from the foot of the page
    height: float


def pdf_text(path: Path, encoding: str) -> str:
    """Paragraphs with a blank line between them. A broken word keeps its hyphen and line break."""
    import pypdfium2

    pages: list[list[_Line]] = []
    scanned = []
    with open_bytes(path) as stream:
        content = stream.read()
    try:
        with closing(pypdfium2.PdfDocument(content)) as document:
            for number, page in enumerate(document, 1):
                found = list(_lines(page, number))
                pages.append(found)
                if not _without_page_number(found) and any(
                    page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])
                ):
                    scanned.append(number)
                page.close()
    except pypdfium2.PdfiumError as error:
        raise Damaged(error) from error
    lines = [line for page in _without_running_lines(pages) for line in _without_page_number(page)]
    if lines and scanned:
        warnings.warn(
            f"{path} has pages that are pictures with no text ({len(scanned)}, the first is page "
            f"{scanned[0]}). If they are scans, run OCR on the file, such as with OCRmyPDF.",
            TopicWarning,
            stacklevel=2,
        )
    return _joined(lines)


def _lines(page: Any, number: int) -> Iterator[_Line]:
    from pypdfium2.raw import FPDFText_GetCharIndexFromTextIndex as character

    layer = page.get_textpage()
    text = layer.get_text_range()
    for match in _LINE.finditer(text):
        line = match[0].rstrip()
        # pdfium counts in UTF-16's units.
        start, size = (len(part.encode("utf-16-le")) // 2 for part in (text[: match.start()], line))
        places = (max(character(layer, start + at), 0) for at in (0, size // 2, size - 1))
        boxes = [layer.get_charbox(place, loose=True) for place in places]
        lefts, bottoms, rights, _ = zip(*boxes, strict=True)
        height = median(top - bottom for _, bottom, _, top in boxes)
        line = re.sub(f"[{_HYPHENS}]", "-", line)
        yield _Line(line, number, min(lefts), max(rights) - min(lefts), median(bottoms), height)


def _without_running_lines(pages: Sequence[list[_Line]]) -> Iterator[list[_Line]]:
    """Less the top and bottom lines that nearby pages have in the same place, numbers aside."""
    ordered = [sorted(page, key=lambda line: line.bottom) for page in pages]
    edges = [(page[: _RUNNING + 1], page[: -_RUNNING - 2 : -1]) for page in ordered]
    needed = 2 if len(pages) > _NEARBY + 1 else 1
    for at, page in enumerate(pages):
        nearby = edges[max(0, at - _NEARBY) : at] + edges[at + 1 : at + _NEARBY + 1]
        running: list[_Line] = []
        for side, edge in enumerate(edges[at]):
            counts = (sum(_recurs(line, other[side]) for other in nearby) for line in edge)
            # If no line below them differs, it is the page itself that is repeated.
            running += edge[: next((n for n, count in enumerate(counts) if count < needed), 0)]
        yield [line for line in page if line not in running]


def _recurs(line: _Line, others: Sequence[_Line]) -> bool:
    level = (other for other in others if abs(other.bottom - line.bottom) < line.height / 2)
    return any(_NUMBERS.sub("", other.text) == _NUMBERS.sub("", line.text) for other in level)


def _without_page_number(lines: list[_Line]) -> list[_Line]:
    """A page's lines less its number, which would stand inside a sentence that runs on."""
    edges = (0, len(lines) - 1)
    return [x for at, x in enumerate(lines) if not (at in edges and _PAGE_NUMBER.fullmatch(x.text))]


def _joined(lines: Sequence[_Line]) -> str:
    steps: dict[int, list[float]] = {}  # for each size of type, since small print is set closer
    for above, line in pairwise(lines):
        if (step := _step(above, line)) > above.height / 2:
            steps.setdefault(round(line.height), []).append(step)
    # Below the median, which is a gap between paragraphs if most of them are short.
    spacings = {size: sorted(found)[len(found) // 4] for size, found in steps.items()}
    parts = [line.text for line in lines[:1]]
    for at, (above, line) in enumerate(pairwise(lines)):
        spacing = spacings.get(round(line.height), 0)
        if _BROKEN.search(above.text[-2:]):
            joint = "\n"
        elif _opens_paragraph(above, line, spacing, max(lines[max(at - 1, 0)].width, line.width)):
            joint = "\n\n"
        else:
            joint = "" if _UNSPACED.match(above.text[-1] + line.text[0]) else " "
        parts += [joint, line.text]
    return "".join(parts)


def _step(above: _Line, line: _Line) -> float:
    """How far down the next line is. Negative at the top of a page or a column."""
    return above.bottom - line.bottom if above.page == line.page else -float("inf")


def _opens_paragraph(above: _Line, line: _Line, spacing: float, full_width: float) -> bool:
    step, ended = _step(above, line), bool(_SENTENCE_END.search(above.text[-6:]))
    short = above.width < 0.75 * full_width
    if step < -line.height:
        return ended or (short and not line.text[0].islower())
    if not ended and not short and line.text[0].islower() and step < 3 * line.height:
        return False
    # A heading is set in other type, and may be the only line of its size.
    other_type = not 0.8 < above.height / (line.height or 1) < 1.25
    if step > 1.25 * spacing > 0 or (step > 0 and other_type):
        return True
    indented = line.left - above.left > 0.7 * line.height
    return ended and step > 0 and (short or indented or step > 1.6 * line.height)
