"""A file of edits, which holds only for the run and the state that it was written for."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from topicpiece.run.model import Model
from topicpiece.support.errors import InputError, check_version

FORMAT_VERSION = 1

Edit = dict[str, Any]


def header(model: Model) -> dict[str, Any]:
    """All of a file but its `edits`."""
    state = model.curation.state
    return {"format_version": FORMAT_VERSION, "run": model.record.key, "state": state}


def read_edits(path: Path, model: Model) -> tuple[list[Edit], list[str]]:
    """The edits, and the ids that the report gave them if it wrote the file."""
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
            "already. Nothing was changed. Load the report again: it still has the edits that were "
            "not applied, and saves them for the topics as they are now."
        )
    for place, edit in enumerate(edits, 1):
        if not _is_edit(edit):
            raise InputError(
                f"Edit {place} of {path} is not a rename with its label, a merge, a split, a drop "
                f"or a restore: {json.dumps(edit)[:200]}. Nothing was changed."
            )
    if not (isinstance(ids := content.get("ids", []), list) and all(type(i) is str for i in ids)):
        raise InputError(f"The ids in {path} are not a list of strings. Nothing was changed.")
    return edits, ids


def _is_edit(edit: Any) -> bool:
    match edit:
        case {"rename": number, "label": str() | None, **others}:
            return type(number) is int and not others
        case {"merge": [*numbers], **others}:
            return all(type(number) is int for number in numbers) and not others
        case {"split": number} | {"drop": number} | {"restore": number}:
            return type(number) is int and len(edit) == 1
    return False
