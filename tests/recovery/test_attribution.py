import numpy as np
import pytest
import torch
from scipy import sparse

from tests.oracles import random_counts
from topicpiece.recovery import attribution
from topicpiece.recovery.means import word_scores
from topicpiece.recovery.ranking import top_words


@pytest.mark.parametrize("seed", range(4))
def test_matches_the_dense_formula(seed, monkeypatch):
    monkeypatch.setattr(attribution, "_BLOCK_COUNTS", 37)
    rng = np.random.default_rng(seed)
    word_token, counts = random_counts(20, 12, seed, 0.6), random_counts(50, 20, seed, 0.15)
    p, theta = rng.dirichlet([1] * 12, 3), rng.dirichlet([0.5] * 3, 50)

    members = word_token.toarray() > 0
    g = np.exp(members @ np.log(p).T / members.sum(1, keepdims=True))
    for _ in range(attribution.ROUNDS):
        joint = theta[:, None, :] * g[None]
        shared = counts.toarray()[:, :, None] * joint / joint.sum(2, keepdims=True)
        expected, weighted = shared.sum(0), (shared * theta[:, None, :]).sum(0)
        g = expected / expected.sum(0)

    theta[counts.sum(1) == 0] = np.nan  # as for documents with no usable word
    found, central = attribution.attribute(torch.tensor(p), word_token, counts, torch.tensor(theta))
    np.testing.assert_allclose(found.T, expected)
    np.testing.assert_allclose(central.T, weighted)
    np.testing.assert_allclose(found.sum(0), counts.sum(0))  # every occurrence, once


def test_tells_apart_words_that_their_pieces_cannot():
    words = ["lebanon", "leon"]
    word_token = sparse.csr_array(np.array([[1, 1, 1], [1, 0, 1]], dtype=np.float32))  # le ban on
    topic_token = torch.tensor([[0.4, 0.2, 0.4], [0.3, 0.4, 0.3]])
    counts = sparse.csr_array(np.array([[9, 0], [0, 9]], dtype=np.float32))
    theta = torch.tensor([[0.95, 0.05], [0.05, 0.95]])
    by_pieces = top_words(word_scores(topic_token, word_token, "hmean"), words, word_token)
    scores = attribution.relevance(attribution.attribute(topic_token, word_token, counts, theta))
    assert by_pieces[0][0] == "leon"
    assert [topic[0] for topic in top_words(scores, words, word_token)] == words


def test_relevance_order_and_its_floor():
    attributed = torch.tensor(np.random.default_rng(0).exponential(20, (3, 200)))
    p_word = attributed.sum(0) / attributed.sum()
    central = attributed * torch.tensor(np.random.default_rng(1).random((3, 200)))
    found = attribution.relevance(attribution.Attribution(attributed, central))
    for row, weighted, scores in zip(attributed, central, found, strict=True):
        formula = (weighted / weighted.sum()).log() - 0.4 * p_word.log()
        expected = sorted(
            range(200), key=lambda w: (0, -formula[w]) if row[w] >= 5 else (1, -row[w])
        )
        assert scores.argsort(descending=True).tolist() == expected
