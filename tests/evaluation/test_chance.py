import json

import numpy as np
import pandas as pd
import pytest

from benchmarks.chance import shuffled
from topicpiece import TopicModel, TopicWarning
from topicpiece.evaluation.chance import above_chance, evidence
from topicpiece.text.corpus import Corpus

WORDS = [f"w{number}" for number in range(200)]


@pytest.mark.parametrize("seed", range(3))
def test_length_alone_is_no_evidence_and_a_theme_is(seed):
    rng = np.random.default_rng(seed)
    texts = [rng.choice(WORDS, length).tolist() for length in rng.choice([1, 5, 150], 900)]
    assert above_chance([WORDS[:10], WORDS[:1], []], Corpus.from_words(texts)) == [False] * 3
    theme = [f"t{number}" for number in range(10)]
    texts += [rng.choice(theme, 3).tolist() for _ in range(60)]
    assert above_chance([theme, WORDS[:10]], Corpus.from_words(texts)) == [True, False]


def test_a_pairs_evidence_is_its_likelihood_ratio():
    """Texts of two words, in which each of the pair has a chance of 1 in 10 at either place."""
    texts = [["a", "b"]] * 20 + [["a", "c"], ["b", "c"]] * 80 + [["c", "c"]] * 320
    expected = 1.1 * 500 * 2 * 0.1 * 0.1
    ratio = 20 * np.log(20 / expected) - 20 + expected
    assert evidence([["a", "b"]], Corpus.from_words(texts))[0] == pytest.approx(ratio, 0.2)


@pytest.mark.parametrize("options", [[], ["--model", "lda", "--epochs", 20]])
def test_shuffled_words_give_weak_topics_and_a_warning(planted, options, cli, tmp_path):
    (tmp_path / "t.txt").write_text("\n".join(shuffled(planted.texts, 0)))
    printed = cli("fit", tmp_path / "t.txt", "--topics", 4, "--out", tmp_path / "run", *options)
    assert "no structure" in printed.errors
    assert all(" weak " in line for line in printed.output.splitlines()[1:5])
    assert "no structure" in json.loads((tmp_path / "run/metrics.json").read_text())["warnings"][0]
    assert TopicModel.load(tmp_path / "run").topic_table()["weak"].all()


@pytest.mark.slow
def test_real_short_texts_are_told_from_their_shuffled_words(real_data):
    texts = pd.read_parquet(real_data / "banking77.parquet")["text"][::5].tolist()
    assert TopicModel(10).fit(texts).topic_table()["weak"].mean() <= 0.3
    with pytest.warns(TopicWarning, match="no structure"):
        assert TopicModel(10).fit(shuffled(texts, 0)).topic_table()["weak"].all()
