import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import normalized_mutual_info_score

from topicpiece.kernels.clusters import k_means, tf_idf
from topicpiece.kernels.sparse import SparseRows


@pytest.mark.parametrize("seed", range(40))
def test_planted_themes_are_found_in_any_order(seed, planted):
    order = np.random.default_rng(seed).permutation(len(planted.texts))
    counts = CountVectorizer().fit_transform(planted.texts)[order]
    labels = k_means(tf_idf(SparseRows.from_scipy(counts))[0], 4).argmax(1)
    assert normalized_mutual_info_score(planted.main_topics[order], labels) > 0.75
