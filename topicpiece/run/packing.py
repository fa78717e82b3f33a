"""A run folder as one string of bytes, which is what a pickle holds of a fitted model."""

from __future__ import annotations

import io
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
