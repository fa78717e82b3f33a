"""The measures beside NPMI, each against its definition written out."""

import itertools
import json
import math

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import torch

from tests.oracles import random_documents
from tests.planted import planted_corpus
from tests.warned import may_have_short_topics, may_repeat_topics
from topicpiece import TopicModel
from topicpiece.evaluation.diversity import inverted_rbo
from topicpiece.evaluation.labels import label_agreement
from topicpiece.evaluation.other_coherence import c_v, umass
from topicpiece.inputs.documents import Documents
from topicpiece.text.corpus import Corpus
from topicpiece.topics.perplexity import _openings, perplexity

CPU = torch.device("cpu")
WORDS = [f"w{number}" for number in range(150)]


def case(seed):
    rng = np.random.default_rng(seed)
    documents = random_documents(rng, WORDS, 30, longest=160)
    present = sorted({word for document in documents for word in document})
    return [rng.choice(present, size, replace=False).tolist() for size in (10, 10, 4, 2)], documents


def share(sets, *words):
    return sum(all(word in held for word in words) for held in sets) / len(sets)


@pytest.mark.parametrize("seed", range(3))
def test_c_v(seed):
    topics, documents = case(seed)
    windows = [set(d[i : i + 110]) for d in documents if d for i in range(max(1, len(d) - 109))]

    def npmi(a, b):
        joint = share(windows, a, b) + 1e-12
        ratio = joint / share(windows, a) / share(windows, b)
        return 1.0 if a == b else math.log(ratio) / -math.log(joint)

    expected = []
    for topic in topics:
        vectors = np.array([[npmi(a, b) for b in topic] for a in topic])
        whole = vectors.sum(0)
        expected.append(
            np.mean([v @ whole / math.sqrt((v @ v) * (whole @ whole)) for v in vectors])
        )
    assert c_v(topics, Corpus.from_words(documents), 10, CPU) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(3))
def test_umass(seed):
    topics, documents = case(seed)
    sets = [set(document) for document in documents if document]
    expected = [
        np.mean(
            [
                math.log((share(sets, a, b) + 1e-12) / share(sets, a))
                for a, b in itertools.combinations(topic, 2)
            ]
        )
        for topic in topics
    ]
    assert umass(topics, Corpus.from_words(documents), 10, CPU) == pytest.approx(expected)


@pytest.mark.parametrize("measure", [c_v, umass])
def test_missing_words_never_raise_a_score(measure):
    (topic, *_), documents = case(0)
    worse = [topic[: 10 - n] + [f"absent{i}" for i in range(n)] for n in (0, 1, 5, 10)]
    scores = measure([*worse, topic[:1], []], Corpus.from_words(documents), 10, CPU)
    assert scores[0] > scores[1] > scores[2] > scores[3]
    assert scores[3:] == pytest.approx([scores[3]] * 3)
    assert measure([["w1"]], Corpus.from_words(documents), 10, CPU) == pytest.approx(scores[3:4])


@pytest.mark.parametrize("seed", range(3))
def test_inverted_rbo(seed):
    rng = np.random.default_rng(seed)
    topics = [rng.choice(WORDS[:25], 10, replace=False).tolist() for _ in range(5)]

    def rbo(a, b, p=0.9):
        agreement = [len(set(a[:d]) & set(b[:d])) / d for d in range(1, 11)]
        return agreement[-1] * p**10 + (1 - p) / p * sum(
            x * p**d for d, x in enumerate(agreement, 1)
        )

    expected = 1 - np.mean([rbo(*pair) for pair in itertools.combinations(topics, 2)])
    assert inverted_rbo(topics) == pytest.approx(expected)
    assert inverted_rbo([topics[0]] * 3) == pytest.approx(0)
    assert inverted_rbo([WORDS[:10], WORDS[10:20], []]) == 1


def test_purity_and_nmi():
    """The example of Manning, Raghavan and Schütze's Figure 16.4, and a row with no label."""
    labels = [*"xxxxxo", *"xooood", *"xxddd", None]
    theta = np.eye(3)[[0] * 6 + [1] * 6 + [2] * 5 + [0]]
    theta[12:17] = np.nan  # those without shares are a cluster too
    found = label_agreement(theta, pa.chunked_array([labels]))
    expected = {"purity": 0.71, "nmi": 0.36, "labelled_documents": 17, "without_shares": 5 / 17}
    assert found == pytest.approx(expected, abs=5e-3)


@pytest.mark.parametrize("name", ["lda", "prodlda"])
def test_perplexity_scores_second_halves_from_first_halves(name, planted):
    options = {"tokenizer": "word", "pretokenized": True, "epochs": 40}
    options |= {"term_weight": "uniform"} if name == "lda" else {"shares": "encoder"}
    model = TopicModel(4, model=name, **options).fit([t[4:-1] for t in planted.texts])
    unseen = [text[4:-1].split() for text in planted_corpus(50, seed=1).texts]
    theta = model.transform([" ".join(words[: len(words) // 2]) for words in unseen])
    network = model._run.model.network
    if name == "lda":
        predicted = theta @ model.components_
    else:
        logits = (torch.tensor(theta) @ network.beta.detach().T) - network.logit_mean
        predicted = (logits / (network.logit_variance + 1e-5).sqrt()).softmax(1).numpy()
    logs = [
        math.log(row[model.tokens_.index(word)])
        for row, words in zip(predicted, unseen, strict=True)
        for word in words[len(words) // 2 :]
    ]
    documents = Documents.from_texts([*map(" ".join, unseen), "", "unknown words"])
    found = perplexity(model._run.model, documents, CPU)
    assert found == pytest.approx(math.exp(-np.mean(logs)), rel=1e-4)
    assert found < len(model.tokens_)  # a uniform guess


def test_evaluate_gives_them_on_request(planted, cli, tmp_path):
    pd.DataFrame({"text": planted.texts, "kind": planted.main_topics}).to_csv(tmp_path / "in.csv")
    new = planted_corpus(30, seed=1)
    pd.DataFrame({"text": new.texts, "kind": new.main_topics}).to_csv(tmp_path / "new.csv")
    run, options = tmp_path / "run", ("--model", "lda", "--topics", 4, "--epochs", 50)
    cli("fit", tmp_path / "in.csv", "--out", run, *options)
    wanted = "--measures", "c_v", "umass", "--labels", "kind", "--held-out", tmp_path / "new.csv"
    found = json.loads(cli("evaluate", run, *wanted, "--json").output)
    assert found["purity"] > 0.8
    assert (found["scored_texts"], found["labelled_documents"]) == ("held-out", 30)
    assert "Of the training texts: purity" in cli("evaluate", run, "--labels", "kind").output
    pd.DataFrame({"text": new.texts}).to_csv(tmp_path / "bare.csv")
    assert (
        "need their labels"
        in cli("evaluate", run, *wanted[:-1], tmp_path / "bare.csv", status=2).errors
    )
    assert 12 < found["perplexity"] < 54
    assert found["c_v"] == pytest.approx(np.mean([topic["c_v"] for topic in found["topics"]]))
    assert f"UMass {found['umass']:.3f}" in cli("evaluate", run, *wanted).output
    assert "no column 'genre'" in cli("evaluate", run, "--labels", "genre", status=2).errors


def test_each_measure_records_its_own_window(run_folder, planted_csv, cli, tmp_path):
    (tmp_path / "topics.txt").write_text("violin piano flute\ncomet orbit planet")
    wanted = "--measures", "c_v", "--json"
    of_run = json.loads(cli("evaluate", run_folder, *wanted).output)["parameters"]
    listed = cli("coherence", tmp_path / "topics.txt", "--reference", planted_csv, *wanted)
    for found in (of_run, json.loads(listed.output)):
        assert (found["window"], found["c_v_window"]) == (10, 110)


@may_have_short_topics
@may_repeat_topics
def test_perplexity_halves_a_text_without_spaces_by_the_runs_words():
    rng = np.random.default_rng(0)
    topics = [["经济", "市场", "银行", "贸易"], ["足球", "观众", "教练", "冠军"]]
    documents = [rng.choice(topics[row % 2], 9 + row % 4).tolist() for row in range(60)]
    texts = ["，".join(words) for words in documents]
    model = TopicModel(2, model="lda", language="zh", epochs=40).fit(texts[:40])
    theta = model.transform([" ".join(words[: len(words) // 2]) for words in documents[40:]])
    logs = [
        math.log(row[model.tokens_.index(word)])
        for row, words in zip(theta @ model.components_, documents[40:], strict=True)
        for word in words[len(words) // 2 :]
    ]
    found = perplexity(model._run.model, Documents.from_texts(texts[40:]), CPU)
    assert found == pytest.approx(math.exp(-np.mean(logs)), rel=1e-4)


def test_an_encoder_sees_no_word_of_the_second_half(run_folder):
    cleaner = TopicModel.load(run_folder)._run.model.cleaner
    texts = ["violin piano comet orbit" + " and so on" * 20, "", "violin", "of the flute and drum"]
    openings = _openings(Documents.from_texts(texts), np.array([2, 0, 0, 1]), cleaner).to_pylist()
    assert all(map(str.startswith, texts, openings))
    assert (
        cleaner.clean(pa.chunked_array([openings], pa.large_string())).lengths <= [2, 0, 0, 1]
    ).all()
    assert openings[0].startswith("violin")
