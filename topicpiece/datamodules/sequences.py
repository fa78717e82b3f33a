"""A batch's tokens in their order, stop words included."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from topicpiece.text.corpus import Corpus


@dataclass(frozen=True)
class Sequences:
    """Document `d` is `ids[offsets[d]:offsets[d + 1]]`. No method makes a GPU wait.

    A number below `sizes.tokens` is a token. The next `sizes.stop_words` are the stop words, and
    the last of those stands for any other word that the topics lack.
    """

    ids: Tensor  # which may run on past the last document
    offsets: Tensor
    longest: int

    @classmethod
    def of(
        cls, documents: Corpus, send: Callable[[Tensor], Tensor], padded: bool = False
    ) -> Sequences:
        """A compiled step needs few shapes: `padded` makes the length a power of two."""
        size = len(documents.ids)
        ids = np.zeros(1 << size.bit_length() if padded else size + 1, np.int64)
        ids[:size] = documents.ids
        longest = int(documents.lengths.max(initial=0))
        return cls(send(torch.from_numpy(ids)), send(torch.tensor(documents.offsets)), longest)

    @property
    def lengths(self) -> Tensor:
        return self.offsets.diff()

    def to_padded(self) -> Tensor:
        """Shape (documents, the longest one's length), with -1 past each document's end."""
        return self.window(torch.zeros_like(self.lengths), self.longest)

    def window(self, starts: Tensor, width: int) -> Tensor:
        """Shape (documents, width), from a place in each document, with -1 outside it."""
        places = starts.unsqueeze(1) + torch.arange(width, device=starts.device)
        inside = (places >= 0) & (places < self.lengths.unsqueeze(1))
        return torch.where(inside, self.ids[(places + self.offsets[:-1, None]) * inside], -1)
