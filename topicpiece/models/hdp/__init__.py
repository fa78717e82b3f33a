"""The HDP (Teh et al. 2006), Source-LDA and IntTM. `training/hdp.py` samples them."""

from __future__ import annotations

from topicpiece.models.lda import LDA


class HDP(LDA):
    """Once sampled it is LDA, with an eta for each token of each topic."""
