"""Edits as plain values, and a file of them, which holds only for one run in one state."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from topicpiece.run.curation import Curation
from topicpiece.run.model import Model
from topicpiece.support.errors import InputError, check_version

FORMAT_VERSION = 1

Edit = dict[str, Any]


def read_edits(path: Path, model: Model) -> list[Edit]:
    try:
        content = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not JSON ({error}). Save the edits again.") from error
    if isinstance(content, dict) and isinstance(content.get("format_version"), int):
        check_version(content["format_version"], FORMAT_VERSION, path)
    match content:
        case {"format_version": int(), "run": str(run), "state": str(state), "edits": [*edits]}:
            pass
        case _:
            raise InputError(
                f"{path} is not a file of edits, which has format_version, run, state and a list "
                "of edits."
            )
    if run != model.record.key:
        raise InputError(f"{path} was written for another run. Make the edits on this one.")
    if state != model.curation.state:
        raise InputError(
            f"The run's topics have been edited since {path} was written, or it has been applied "
            "already. Nothing was changed. If its edits still suit the topics, give it the "
            f"state {model.curation.state}."
        )
    for place, edit in enumerate(edits, 1):
        check_edit(edit, f"Edit {place} of {path}")
    return edits


def check_edit(edit: Any, name: str) -> None:
    if not _is_edit(edit):
        raise InputError(
            f"{name} is not a rename with its label, a merge, a split, a drop, a restore, an add "
            f"with its words or rows, or a move with its topic: "
            f"{json.dumps(edit, default=repr)[:200]}. Nothing was changed."
        )


def _is_edit(edit: Any) -> bool:
    match edit:
        case {"rename": number, "label": str() | None, **others}:
            return type(number) is int and not others
        case {"merge": numbers, **others}:
            return _is_list(numbers, int) and not others
        case {"split": number} | {"drop": number} | {"restore": number}:
            return type(number) is int and len(edit) == 1
        case {"add": str(), **others}:
            words, rows = others.pop("words", []), others.pop("rows", [])
            return _is_list(words, str) and _is_list(rows, int) and not others
        case {"move": rows, "to": number, **others}:
            return _is_list(rows, int) and type(number) is int and not others
    return False


def _is_list(values: Any, kind: type) -> bool:
    return isinstance(values, list) and all(type(value) is kind for value in values)


def described(before: Curation, after: Curation) -> str:
    """A short sentence on what leads from one to the other."""
    sentence = "; ".join(_differences(before, after)) or "named the topics"
    return sentence[0].upper() + sentence[1:]


def _differences(before: Curation, after: Curation) -> Iterator[str]:
    if after.report != before.report:
        yield "changed the report's options"
    gone = {edit["new"] for edit in before.made if edit not in after.made}
    if before.merged_into.keys() - after.merged_into.keys() or (
        before.moves and not gone and not after.moves
    ):
        yield "reset the edits"
        before = before.reset()
    else:
        if back := set(before.dropped) - {*after.dropped, *gone}:
            yield f"restored {_topics(back)}"
        if gone:
            yield f"took away {_topics(gone)}"
    added = [each for each in after.added if each not in before.added]
    yield from (f"added topic {each['new']}, {after.label(each['new'])!r}" for each in added)
    yield from (f"split topic {s['parts'][0]}" for s in after.splits if s not in before.splits)
    grown = {into for n, into in after.merged_into.items() if before.merged_into.get(n) != into}
    for kept in sorted(grown):
        yield f"merged {_topics({kept, *after.merged(kept)} - before.merged_into.keys())}"
    new, earlier = {each["new"] for each in added}, {(m["rows"][0], m["to"]) for m in before.moves}
    moves = [move for move in after.moves if (move["rows"][0], move["to"]) not in earlier]
    for number in sorted({move["to"] for move in moves} - new) if not gone else ():
        count = sum(len(move["rows"]) for move in moves if move["to"] == number)
        yield f"moved {count:,} {'text' if count == 1 else 'texts'} to topic {number}"
    named = {*before.labels, *after.labels} - {*new, *gone, *grown, *after.merged_into}
    for number in sorted(n for n in named if before.labels.get(n) != after.labels.get(n)):
        label = after.labels.get(number)
        yield f"renamed topic {number} to {label!r}" if label else f"unnamed topic {number}"
    if dropped := set(after.dropped) - set(before.dropped):
        yield f"dropped {_topics(dropped)}"


def _topics(numbers: Iterable[int]) -> str:
    *first, last = map(str, sorted(numbers))
    return f"topics {', '.join(first)} and {last}" if first else f"topic {last}"
