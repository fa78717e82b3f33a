import numpy as np
import pytest

from tests.oracles import brute_force_npmi, random_documents
from topicpiece import NPMI, BestTopics, InputError, TopicUniqueness, npmi, topic_uniqueness
from topicpiece.evaluation import coherence
from topicpiece.evaluation.diversity import duplicate_topics
from topicpiece.evaluation.protocol import best_topics
from topicpiece.text.corpus import Corpus

WORDS = [f"w{number}" for number in range(25)]


def problem(seed):
    rng = np.random.default_rng(seed)
    choices = [*WORDS[::2], "absent"]
    topics = [rng.choice(choices, rng.integers(2, 9), replace=False).tolist() for _ in range(6)]
    return topics, random_documents(rng, WORDS)


@pytest.mark.parametrize("window", [2, 3, 10, 50])
@pytest.mark.parametrize("seed", range(8))
def test_exact_against_brute_force(seed, window, monkeypatch):
    monkeypatch.setitem(coherence.BLOCK_WORDS, "cpu", 70)
    topics, documents = problem(seed)
    expected = brute_force_npmi(topics, documents, window)
    assert npmi(topics, documents, window=window).npmi == pytest.approx(expected, abs=1e-12)


def test_a_doubled_or_reordered_reference_changes_nothing():
    topics, documents = problem(0)
    assert npmi(topics, documents[::-1] * 2) == npmi(topics, documents)


def test_a_missing_word_is_reported_and_lowers_the_score():
    documents = [["a", "b"], ["a", "b"], ["c", "d"]]
    result = npmi([["a", "b"], ["a", "b", "zz"], ["yy", "zz"], ["a"], []], documents)
    assert result.npmi == pytest.approx([1, -1 / 3, -1, -1, -1])
    assert result.missing_words == ["zz", "yy"]
    assert npmi([["a", "b"]], [[]]).npmi == [-1]


def test_very_rare_words_that_never_meet_score_no_more_than_zero():
    ids = np.zeros(3_000_000, dtype=np.int32)
    ids[:2] = 1, 2
    corpus = Corpus(["filler", "a", "b"], ids, np.arange(len(ids) + 1))
    assert npmi([["a", "b"]], corpus).npmi == [0]


def test_only_the_top_words_count():
    topics, documents = problem(1)
    expected = brute_force_npmi([topic[:2] for topic in topics], documents)
    assert npmi(topics, documents, top_words=2).npmi == pytest.approx(expected)


def test_strings_are_not_scored_letter_by_letter():
    with pytest.raises(InputError, match="list of words"):
        npmi([["a", "b"]], ["a b"])
    with pytest.raises(InputError, match="list of words"):
        topic_uniqueness(["a b"])


def test_topic_uniqueness():
    topics = [["a", "b", "c"], ["a", "é", "c"], ["f", "é"]]
    assert topic_uniqueness(topics) == 5 / 8
    assert topic_uniqueness(topics, top_words=1) == 2 / 3
    metric = TopicUniqueness()
    metric.update(topics[:1])
    metric.update(topics[1:])
    assert metric.compute() == 5 / 8


def test_best_topics_takes_full_topics_by_score():
    topics = [["a", "b"], ["a", "c"], ["d", "e"], ["f"]]
    result = best_topics(topics, [0.3, 0.5, 0.1, 0.9], best=2, top_words=2)
    assert result == pytest.approx({"npmi": 0.4, "topic_uniqueness": 0.75})


@pytest.mark.parametrize("seed", range(3))
def test_metrics_add_up_over_batches_and_reset(seed):
    topics, documents = problem(seed)
    topics = [topic[:2] for topic in topics]
    expected = brute_force_npmi(topics, documents)
    metric, best = NPMI(topics), BestTopics(topics, best=3, top_words=2)
    metric.update(documents[:5])
    metric.reset()
    for start in range(0, len(documents), 7):
        metric.update(documents[start : start + 7])
        best.update(documents[start : start + 7])
    assert metric.compute().tolist() == pytest.approx(expected)
    assert metric.missing_words == npmi(topics, documents).missing_words
    chosen = np.argsort(-np.array(expected), kind="stable")[:3]
    assert best.compute()["npmi"] == pytest.approx(np.mean([expected[k] for k in chosen]))
    assert best.compute()["topic_uniqueness"] == len({w for k in chosen for w in topics[k]}) / 6


def test_duplicates_share_seven_of_ten_words():
    assert duplicate_topics([WORDS[:10], WORDS[4:14], WORDS[7:17], WORDS[15:25]]) == [2]
