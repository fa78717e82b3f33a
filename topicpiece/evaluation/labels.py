"""How well the documents' main topics agree with classes that are known."""

from __future__ import annotations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topicpiece.support import mapped
from topicpiece.support.errors import InputError
from topicpiece.support.spelling import spelled


def label_agreement(document_topic: np.ndarray, labels: pa.ChunkedArray) -> dict[str, float]:
    """Purity and NMI, over the documents that have both a label and topic shares."""
    from sklearn.metrics.cluster import contingency_matrix, normalized_mutual_info_score

    blocks = mapped.blocks_of(document_topic)
    main = mapped.joined((np.where(np.isnan(b[:, 0]), -1, b.argmax(1)) for b in blocks), np.int32)
    kept = labels.is_valid().to_numpy() & (main >= 0)
    if not kept.any():
        raise InputError(f"No document has both a label and topics. Check {spelled('labels')}.")
    classes = pc.index_in(labels, labels.unique()).to_numpy()[kept]
    topics = main[kept]
    table = contingency_matrix(classes, topics, sparse=True)
    return {
        "purity": float(table.max(axis=0).sum() / len(topics)),
        "nmi": float(normalized_mutual_info_score(classes, topics)),
        "labelled_documents": len(topics),
    }
