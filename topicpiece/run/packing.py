"""A run folder as one string of bytes, which is what a pickle holds of a fitted model."""

from __future__ import annotations

import io
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile, ZipInfo

from topicpiece.run.run import Run
from topicpiece.run.writer import write_run


def packed(run: Run) -> bytes:
    with TemporaryDirectory() as folder, ZipFile(content := io.BytesIO(), "w") as archive:
        write_run(run, Path(folder))
        for path in sorted(Path(folder).iterdir()):
            # Without the time of writing, so that caches can hash a model.
            archive.writestr(ZipInfo(path.name), path.read_bytes())
    return content.getvalue()


def unpacked(content: bytes) -> Run:
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        with ZipFile(io.BytesIO(content)) as archive:
            archive.extractall(folder)
        return Run.load(Path(folder))


@dataclass(frozen=True)
class Portable:
    """A run that goes through its stored format if it is pickled, as for another process."""

    run: Run

    def __reduce__(self) -> tuple[Callable[[bytes], Portable], tuple[bytes]]:
        return _arrived, (packed(self.run),)


def _arrived(content: bytes) -> Portable:
    return Portable(unpacked(content))
