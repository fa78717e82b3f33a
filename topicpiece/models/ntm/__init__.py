"""The nonparametric topic model (Wallach 2008): `hdp` under the minimal-path rule."""

from __future__ import annotations

from typing import TYPE_CHECKING

from topicpiece.models.hdp import Baseline, Sampling
from topicpiece.training.plan import SamplingPlan

if TYPE_CHECKING:
    from topicpiece.models.hdp.chain import Chain


class NTM(Baseline):
    # The IntTM paper's sweeps. One worker, since every draw may change the upper counts.
    trained_by = Sampling(SamplingPlan(sweeps=1000, workers=1))

    @staticmethod
    def chain() -> type[Chain]:
        from topicpiece.models.ntm.chain import MinimalPathChain  # which imports numba

        return MinimalPathChain
