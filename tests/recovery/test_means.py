import statistics

import numpy as np
import pytest
import torch
from scipy import sparse

from tests.oracles import random_counts
from topicpiece import InputError, recover_words
from topicpiece.recovery.means import word_scores
from topicpiece.recovery.ranking import top_words

# The BPE paper's Figure 1.
PIECES = {
    **{"immer": 0.0211, "astic": 0.0164, "▁gel": 0.0157, "▁el": 0.0146, "▁dro": 0.0137},
    **{"▁stress": 0.0089, "▁fluid": 0.0082, "t": 0.0055, "ple": 0.0054, "▁sw": 0.0046},
    **{"ity": 0.0007, "▁pl": 0.0003},
}
WORDS = {
    **{"gel": "▁gel", "elastic": "▁el astic", "stress": "▁stress", "fluid": "▁fluid"},
    **{"swimmer": "▁sw immer", "droplet": "▁dro ple t"},
    **{"elasticity": "▁el astic ity", "plastic": "▁pl astic"},
}
ORDERS = {
    "sum": "elasticity elastic swimmer droplet plastic gel stress fluid",
    "mean": "gel elastic swimmer elasticity stress plastic droplet fluid",
    "gmean": "gel elastic swimmer stress fluid droplet elasticity plastic",
    "hmean": "gel elastic stress fluid swimmer droplet elasticity plastic",
}
MEANS = {
    "sum": sum,
    "mean": statistics.fmean,
    "gmean": statistics.geometric_mean,
    "hmean": statistics.harmonic_mean,
}


def assert_figure_order(found, method):
    if method == "mean":  # the figure's rounding ties its last two words
        found = [*found[:-2], *sorted(found[-2:])]
    assert found == ORDERS[method].split()


@pytest.mark.parametrize("method", ORDERS)
def test_figure_1(method):
    rows = [[pieces.split().count(piece) for piece in PIECES] for pieces in WORDS.values()]
    word_token = sparse.csr_array(np.array(rows, dtype=np.float32))
    scores = word_scores(torch.tensor([list(PIECES.values())]), word_token, method)
    assert_figure_order(top_words(scores, list(WORDS), word_token)[0], method)


@pytest.mark.parametrize("method", ORDERS)
def test_figure_1_through_llamas_tokenizer(method, real_data):
    import sentencepiece

    path = real_data / "llama_tokenizer.model"
    numbers = sentencepiece.SentencePieceProcessor(str(path)).piece_to_id(list(PIECES))
    matrix = np.zeros((1, 32000))
    matrix[0, numbers] = list(PIECES.values())
    found = recover_words(matrix, path, [*WORDS, "zebra"], method=method, prune="none")
    assert_figure_order(found[0], method)


@pytest.mark.parametrize("method", MEANS)
@pytest.mark.parametrize("shortlist", [0, 12, 500])
@pytest.mark.parametrize("seed", range(3))
def test_scores_match_a_loop_over_words(method, shortlist, seed):
    word_token = random_counts(60, 30, seed, density=0.07)  # with repeated pieces and empty words
    p = np.random.default_rng(seed).dirichlet([0.5] * 30, 4)
    expected = np.zeros((4, 60))
    for topic, word in np.ndindex(4, 60):
        pieces = set(word_token[[word]].indices)
        if pieces and pieces <= set(np.argsort(-p[topic])[: shortlist or None]):
            expected[topic, word] = MEANS[method]([p[topic, piece] for piece in pieces])
    np.testing.assert_allclose(
        word_scores(torch.tensor(p), word_token, method, shortlist), expected
    )


@pytest.mark.parametrize("method", ["gmean", "hmean"])
def test_a_piece_of_probability_zero_rules_a_word_out(method):
    word_token = sparse.csr_array(np.array([[1, 1], [0, 1]], dtype=np.float32))
    assert word_scores(torch.tensor([[0.0, 1.0]]), word_token, method).tolist() == [[0, 1]]


@pytest.mark.parametrize(
    ("prune", "dropped"),
    [("none", ""), ("rst", "mart"), ("rps", "mart cock drink")],
)
def test_pruning_on_the_papers_example(prune, dropped):
    pieces = {"mart": 1, "martini": 2, "cock": 2, "cocktail": 3, "drink": 1, "drinker": 2, "rum": 1}
    pieces["rumour"] = 2  # not among the topic's words, so "rum" stays
    word_token = sparse.csr_array(np.diag(list(pieces.values())).astype(np.float32))
    scores = torch.arange(7.0, -1, -1).unsqueeze(0)
    expected = [word for word in list(pieces)[:7] if word not in dropped.split()]
    assert top_words(scores, list(pieces), word_token, prune) == [expected]


def test_whole_words_are_ranked_by_probability_and_never_pruned():
    found = recover_words([[0.2, 0.5, 0.3]], "word", ["warfare", "war", "peace"])
    assert found == [["war", "peace", "warfare"]]


@pytest.mark.parametrize(
    ("matrix", "options", "message"),
    [
        ([[0.5, 0.5, 0.0]], {}, "2 pieces"),
        ([0.5, 0.5], {}, "one row a topic"),
        ([[-1.0, 2.0]], {}, "softmax"),
        ([[float("nan"), 2.0]], {}, "non-finite"),
        ([[0.5, 0.5]], {"method": "attribution"}, "corpus"),
    ],
)
def test_a_wrong_matrix_is_refused(matrix, options, message):
    with pytest.raises(InputError, match=message):
        recover_words(matrix, "word", ["a", "b"], **options)
