"""How well the documents' main topics agree with classes that are known."""

from __future__ import annotations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topicpiece.errors import InputError
from topicpiece.spelling import spelled


def label_agreement(document_topic: np.ndarray, labels: pa.ChunkedArray) -> dict[str, float]:
    """Purity and NMI, over the documents that have both a label and topic shares."""
    from sklearn.metrics.cluster import contingency_matrix, normalized_mutual_info_score

    kept = labels.is_valid().to_numpy() & ~np.isnan(document_topic[:, 0])
    if not kept.any():
        raise InputError(f"No document has both a label and topics. Check {spelled('labels')}.")
    classes = pc.index_in(labels, labels.unique()).to_numpy()[kept]
    topics = document_topic.argmax(1)[kept]
    table = contingency_matrix(classes, topics, sparse=True)
    return {
        "purity": float(table.max(axis=0).sum() / len(topics)),
        "nmi": float(normalized_mutual_info_score(classes, topics)),
        "labelled_documents": len(topics),
    }
