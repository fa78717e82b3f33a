"""A chat as WhatsApp exports it, on Android or an iPhone, in any locale."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from topicpiece.inputs.tables import Records

log = logging.getLogger(__name__)

_OWN = "\u200e"  # an iPhone puts this mark before the words that WhatsApp adds
_MARKS = re.compile("[\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]")
_DATE = r"(?P<date>\d{1,4}\u200f?[./-]\s?\d\d?\u200f?[./-]\s?\d{1,4})\.?"
_WORD = r"(?:[^\d\W][^\d\[\]:–-]{0,11})?"  # such as "PM", "p. m.", "klo" and "下午"
_TIME = rf"(?P<time>{_WORD}\d\d?(?:[:.]| h )\d\d%s\s?{_WORD})"
_SECONDS = r"[:.]\d\d"
_STAMPS = [
    re.compile(rf"[\s\u200e\u200f\ufeff]*{stamp}(?:\s|$)")
    for stamp in (
        rf"{_DATE}[,،]?\s{_TIME % ''}\s[-–]",  # Android
        rf"\[{_DATE}[,،]?\s{_TIME % f'(?:{_SECONDS})?'}\]",  # iPhone
        rf"\[{_TIME % f'(?:{_SECONDS})?'},\s{_DATE}\]",  # copied from the screen
        rf"{_DATE},?\s{_TIME % _SECONDS}:",  # an older iPhone
    )
]
# A colon inside quotes belongs to a notice, such as of the group's new name.
_SENDER = re.compile(r'((?:[^:"“„«\n]|["“„«][^:"“”»\n]*["“”»]){1,60}):(?:\s|$)')
_NO_TEXT = re.compile(
    r"\A(?:<[^<>\n]+>|\S+\.\w{3,4} \([^()\n]+\))$"  # an attachment, perhaps above its caption
    r"| <[^\W\d]+(?: [^\W\d]+){1,5}\.?>\Z",  # "<This message was edited>"
    re.M,
)
_DELETED = re.compile(
    r"(?i)(?:null|this message was deleted|you deleted this message"
    r"|diese nachricht wurde gelöscht|du hast diese nachricht gelöscht"
    r"|se eliminó este mensaje|eliminaste este mensaje|mensagem apagada|esta mensagem foi apagada"
    r"|ce message a été supprimé|vous avez supprimé ce message"
    r"|questo messaggio è stato eliminato|dit bericht is verwijderd)\.?"
)


class _Entry(NamedTuple):
    row: int
    stamp: re.Match[str]
    lines: list[str]


def is_chat(start: str, path: Path) -> bool:
    """Whether it opens with a date and time, and enough such lines have a sender."""
    lines = list(filter(str.strip, start.split("\n")))
    if (stamp := _stamp_of(lines[:4])) is None:
        return False
    rests = [line[found.end() :] for line in lines if (found := stamp.match(line))]
    senders = [found[1] for rest in rests if (found := _SENDER.match(rest))]
    if is_named_as_chat(path):
        return True
    # The chat's first lines may be notices, and a diary's notes may have a colon.
    return len(senders) >= max(2, len(rests) / 2) or len(senders) >= 4 * len(set(senders)) > 0


def is_named_as_chat(path: Path) -> bool:
    return bool(re.fullmatch(r"(?i)(_chat|.*whatsapp.*)\.txt", path.name))


def read_chat(text: str, path: Path) -> Records:
    """A row a message. An attachment or a deleted message keeps its row, with an empty text."""
    records, rows, notices = [], [], 0
    for row, stamp, lines in _entries(text.split("\n")):
        whole = "\n".join(lines)
        sender = _SENDER.match(whole)
        if sender is None or (said := _said(whole[sender.end() :], stamp[0])) is None:
            notices += 1
            continue
        name, day, time = (_bare(cell) for cell in (sender[1], stamp["date"], stamp["time"]))
        records.append({"text": said, "sender": name.lstrip("~ "), "date": day, "time": time})
        rows.append(row)
    days = _days([record["date"] for record in records])
    for record, day in zip(records, days, strict=True):
        record["date"] = day
    if notices:
        log.info("Left out WhatsApp's own notices in %s: %s", path.name, f"{notices:,}")
    return Records.of(records, rows, always=("text",))


def _stamp_of(lines: Sequence[str]) -> re.Pattern[str] | None:
    """The file's own way to begin a message. Any other was pasted into one."""
    return next((stamp for line in lines for stamp in _STAMPS if stamp.match(line)), None)


def _entries(lines: Sequence[str]) -> Iterator[_Entry]:
    stamp = _stamp_of(lines) or _STAMPS[0]
    starts = [(at, found) for at, line in enumerate(lines) if (found := stamp.match(line))]
    ends = [at for at, _ in starts[1:]] + [len(lines)]
    for (at, found), end in zip(starts, ends, strict=False):
        yield _Entry(at + 1, found, [lines[at][found.end() :], *lines[at + 1 : end]])


def _said(message: str, stamp: str) -> str | None:
    """What the sender wrote, or None for a notice that an iPhone gives under someone's name."""
    bare = _MARKS.sub("", message).strip()
    if _DELETED.fullmatch(bare):
        return ""
    if "[" in stamp and stamp.startswith(_OWN) and _OWN in message:  # an attachment
        bare = _MARKS.sub("", message.rpartition(_OWN)[0]).strip()
    elif "[" in stamp and message.startswith(_OWN):
        return None
    return _NO_TEXT.sub("", bare).strip()


def _bare(cell: str) -> str:
    return " ".join(_MARKS.sub("", cell).split())


def _days(written: Sequence[str]) -> Sequence[str]:
    """As 2023-01-31, or as written if the file does not tell whether days or months come first."""
    numbers = [[int(number) for number in re.findall(r"\d+", day)] for day in written]
    if not numbers or numbers[0][0] > 31:
        orders = ["ymd"]
    else:
        orders = ["dmy"] if "." in written[0] else ["dmy", "mdy"]
    readings = {days for order in orders if (days := _read_as(numbers, order))}
    if len(readings) > 1:  # a chat runs forwards
        readings = {days for days in readings if all(a <= b for a, b in pairwise(days))}
    return readings.pop() if len(readings) == 1 else written


def _read_as(numbers: Sequence[Sequence[int]], order: str) -> tuple[str, ...] | None:
    parts = ([day[order.index(part)] for part in "ymd"] for day in numbers)
    try:
        return tuple(date(y + 2000 if y < 100 else y, m, d).isoformat() for y, m, d in parts)
    except ValueError:
        return None
