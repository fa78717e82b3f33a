"""How well the documents' shares agree with classes that are known.

Every document with a label counts. Those without shares are one more cluster, so that a tool gains
nothing by leaving the hard ones out.
"""

from __future__ import annotations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topicpiece.support import mapped
from topicpiece.support.errors import InputError
from topicpiece.support.spelling import spelled

MOST_TRAINED = 20_000  # documents. An SVM's time grows with the square of their number


def label_agreement(document_topic: np.ndarray, labels: pa.ChunkedArray) -> dict[str, float]:
    """Purity and NMI of the documents' main topics."""
    from sklearn.metrics.cluster import contingency_matrix, normalized_mutual_info_score

    blocks = mapped.blocks_of(document_topic)
    main = mapped.joined((np.where(np.isnan(b[:, 0]), -1, b.argmax(1)) for b in blocks), np.int32)
    rows = _labelled(labels)
    classes, topics = pc.index_in(labels, labels.unique()).to_numpy()[rows], main[rows]
    table = contingency_matrix(classes, topics, sparse=True)
    return {
        "purity": float(table.max(axis=0).sum() / len(topics)),
        "nmi": float(normalized_mutual_info_score(classes, topics)),
        "labelled_documents": len(topics),
        "without_shares": float((topics < 0).mean()),
    }


def macro_f1(
    shares: np.ndarray, labels: pa.ChunkedArray, new_shares: np.ndarray, new_labels: pa.ChunkedArray
) -> float:
    """Of an SVM that learns the labels from `shares` and predicts the new ones, as TopMost's."""
    from sklearn.metrics import f1_score
    from sklearn.svm import SVC

    rows, new_rows = _labelled(labels), _labelled(new_labels)
    if len(rows) > MOST_TRAINED:
        rows = np.sort(np.random.default_rng(0).choice(rows, MOST_TRAINED, replace=False))
    known, new = (
        mapped.rows_of(*pair).to_numpy().astype(str)
        for pair in ((labels, rows), (new_labels, new_rows))
    )
    if not 2 <= len(set(known)) <= len(known) / 2 or set(known).isdisjoint(new):
        raise InputError(
            "A classifier needs two or more labels that recur, and that the held-out texts have "
            f"too. The {len(known):,} training texts have {len(set(known)):,}. "
            f"Check {spelled('labels')}."
        )
    classifier = SVC().fit(np.nan_to_num(mapped.take(shares, rows)), known)
    predicted = classifier.predict(np.nan_to_num(mapped.take(new_shares, new_rows)))
    return float(f1_score(new, predicted, average="macro"))


def _labelled(labels: pa.ChunkedArray) -> np.ndarray:
    if labels.null_count == len(labels):
        raise InputError(
            f"None of the {len(labels):,} texts has a label. Check {spelled('labels')}."
        )
    return np.flatnonzero(labels.is_valid().to_numpy())
