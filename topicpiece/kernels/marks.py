"""Which UTF-8 texts may hold debris, many times as fast as a regular expression tells."""

from __future__ import annotations

import numpy as np
from numba import njit

_ENTITY, _TAG, _COMMAND, _FORMULA, _SPACE = b"&<\\$ "
_HYPHEN, _SOFT_HYPHEN, _TRUE_HYPHEN = (hyphen.encode()[-1] for hyphen in "-\xad‐")


@njit(cache=True, nogil=True)
def mark(data: np.ndarray, bounds: np.ndarray, found: np.ndarray) -> None:
    """Those with a sign of markup, or a hyphen's last byte before white space.

    Text `t` is `data[bounds[t]:bounds[t + 1]]`. Its last byte is no sign, since nothing follows.
    """
    for text in range(len(found)):
        own, has = data[bounds[text] : bounds[text + 1]], False
        for at in range(len(own) - 1):
            byte = own[at]
            has |= (byte == _ENTITY) | (byte == _TAG) | (byte == _COMMAND) | (byte == _FORMULA)
            is_hyphen = (byte == _HYPHEN) | (byte == _SOFT_HYPHEN) | (byte == _TRUE_HYPHEN)
            has |= is_hyphen & (own[at + 1] <= _SPACE)
        found[text] = has
