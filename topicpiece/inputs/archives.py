"""A download that is one file inside a zip archive, as from Qualtrics, Nexis or WhatsApp."""

from __future__ import annotations

import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from topicpiece.inputs.exports.chats import is_named_as_chat
from topicpiece.inputs.opening import Damaged, explained, suffix
from topicpiece.support.errors import InputError


@contextmanager
def unpacked(path: Path, encoding: str) -> Iterator[Path]:
    """A passing copy of its one file, or of its chat without the attachments."""
    with zipfile.ZipFile(path) as archive, TemporaryDirectory() as folder:
        names = [each.filename for each in archive.infolist() if not each.is_dir()]
        names = [name for name in names if not Path(name).name.startswith(".")]
        names = [name for name in names if is_named_as_chat(Path(name))] or names
        if len(names) != 1 or suffix(Path(names[0])) == ".zip":
            raise InputError(
                f"Cannot read {path}: a zip archive must hold one file to read. Unpack it, and "
                "name the folder or the files that you want."
            )
        copy = Path(folder, Path(names[0]).name)
        try:
            with archive.open(names[0]) as source, copy.open("wb") as target:
                shutil.copyfileobj(source, target)
        except RuntimeError as error:  # a password, or an unusual compression
            raise Damaged(error) from error
        try:
            with explained(copy, encoding):
                yield copy
        except InputError as error:
            raise InputError(str(error).replace(folder, str(path))) from error
