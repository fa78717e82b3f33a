"""The topic models, one module each."""

from __future__ import annotations

from topicpiece.models.combined_tm import CombinedTM
from topicpiece.models.dmr import DMR
from topicpiece.models.hdp import HDP
from topicpiece.models.hlda import HLDA
from topicpiece.models.lda import LDA
from topicpiece.models.prodlda import ProdLDA
from topicpiece.models.zeroshot_tm import ZeroShotTM
from topicpiece.training.network import Network

NETWORKS: dict[str, type[Network]] = {
    "prodlda": ProdLDA,
    "combined_tm": CombinedTM,
    "zeroshot_tm": ZeroShotTM,
    "lda": LDA,
    "dmr": DMR,
    "hlda": HLDA,
    "hdp": HDP,
    "source_lda": HDP,
    "inttm": HDP,
}
