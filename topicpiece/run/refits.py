"""`refits.safetensors`: some documents' shares in the run's refits, which widen its intervals."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from topicpiece.run import layout
from topicpiece.support import mapped
from topicpiece.support.files import reading


@dataclass(frozen=True)
class RefitShares:
    """`shares` has the shape (fits, rows, topics), and its first fit is the run itself.

    The topics are the model's own, before any edit or update.
    """

    rows: np.ndarray
    shares: np.ndarray

    @property
    def count(self) -> int:
        return len(self.shares) - 1

    def save(self, folder: Path) -> None:
        mapped.save(vars(self), folder / layout.REFITS)

    @classmethod
    def load(cls, folder: Path, documents: int) -> RefitShares | None:
        if not (folder / layout.REFITS).exists():
            return None
        with reading(folder / layout.REFITS) as path:
            arrays = mapped.load(path)
            rows, shares = arrays["rows"], arrays["shares"]
            if shares.shape[1] != len(rows) or rows.max() >= documents:
                raise ValueError("the shares do not match the corpus")
            return cls(rows, shares)
