"""Numbers as the page holds them."""

from __future__ import annotations

from typing import Any

import numpy as np


def rounded(values: np.ndarray, digits: int) -> Any:
    """As lists, with None for NaN."""
    return np.ma.masked_invalid(values.astype(float).round(digits)).tolist()
