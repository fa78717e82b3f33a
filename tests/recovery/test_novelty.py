from collections import Counter

import numpy as np
import pytest

from topicpiece import TopicModel

UNSEEN = "oven flour butter recipe kitchen"


def test_it_is_the_dense_formula(run_folder, planted):
    model = TopicModel.load(run_folder)
    texts = [*planted.texts[:20], f"violin comet comet {UNSEEN}"]
    table, words_of = model.document_table(texts), model._run.model.cleaner.splitter()
    shares, topics = table.filter(regex=r"^topic_\d").to_numpy(), model.components_
    counts = Counter(w for text in planted.texts for part in text.split() for w in words_of(part))
    average = np.array([counts[token] for token in model.tokens_], float)
    average /= average.sum()
    for text, share, found in zip(texts, shares, table["novelty"], strict=True):
        ratios = dict(zip(model.tokens_, average / (share @ topics + average / 2), strict=True))
        words = [word for part in text.split() for word in words_of(part)]
        assert found == pytest.approx(
            np.exp(np.log([ratios.get(w, 1) for w in words]).mean()), 1e-4
        )
    assert table["main_topic"][:20].tolist() == shares.argmax(1)[:20].tolist()


def test_a_merge_changes_neither_it_nor_which_texts_fit(run_folder, planted):
    model, texts = TopicModel.load(run_folder), planted.texts
    before = model.document_table()[: len(texts)]
    model.merge_topics(0, 1, 2)
    for after in (model.document_table()[: len(texts)], model.document_table(texts)):
        np.testing.assert_allclose(after["novelty"], before["novelty"], atol=1e-4)
        assert after["main_topic"].isna().equals(before["main_topic"].isna())


@pytest.mark.parametrize("fixture", ["run_folder", "neural_run"])
def test_unseen_words_raise_it(fixture, request):
    texts = ["violin piano drum", f"violin piano drum {UNSEEN}", UNSEEN, "it is", ""]
    found = TopicModel.load(request.getfixturevalue(fixture)).document_table(texts)["novelty"]
    assert 0 < found[0] < found[1] < found[2] == 1
    assert found[3:].isna().all()
