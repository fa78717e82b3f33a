"""The clustering script that a user might write instead: `python script.py CSV TOPICS SEED OUT`.

It runs as a file, so that it imports nothing of ours.
"""

import json
import sys
from pathlib import Path

import pandas as pd
from sklearn.cluster import MiniBatchKMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize

WORDS = {"stop_words": "english", "min_df": 5, "max_df": 0.5}


def clusters(texts: list[str], topics: int, seed: int) -> tuple[list[int], list[list[str]]]:
    """Each text's cluster, and each cluster's 25 heaviest words."""
    vectorizer, svd = TfidfVectorizer(**WORDS), TruncatedSVD(100, random_state=seed)
    points = normalize(svd.fit_transform(vectorizer.fit_transform(texts)))
    means = MiniBatchKMeans(topics, random_state=seed).fit(points)
    heaviest = (-svd.inverse_transform(means.cluster_centers_)).argsort(1)[:, :25]
    return means.labels_.tolist(), vectorizer.get_feature_names_out()[heaviest].tolist()


if __name__ == "__main__":
    source, count, seed, out = sys.argv[1:]
    texts = pd.read_csv(source)["text"].fillna("").tolist()
    Path(out).write_text(json.dumps(clusters(texts, int(count), int(seed))))
