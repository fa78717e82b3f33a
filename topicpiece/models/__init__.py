"""The topic models, one module each."""

from __future__ import annotations

from topicpiece.models.autoencoder import TopicAutoencoder
from topicpiece.models.combined_tm import CombinedTM
from topicpiece.models.prodlda import ProdLDA
from topicpiece.models.zeroshot_tm import ZeroShotTM

NETWORKS: dict[str, type[TopicAutoencoder]] = {
    "prodlda": ProdLDA,
    "combined_tm": CombinedTM,
    "zeroshot_tm": ZeroShotTM,
}
