"""Measures as papers report them, other tools' results, and the tests of their differences."""

import json
import math
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import f1_score, normalized_mutual_info_score
from sklearn.svm import SVC

from tests.knowledge.conftest import said, server  # noqa: F401
from tests.planted import planted_corpus
from topicpiece import InputError, TopicModel, TopicWarning
from topicpiece.analyses.compare.significance import tested as with_tests
from topicpiece.inputs.other_tools import read_shares, read_topics
from topicpiece.output.tables import Column, Spread, Table
from topicpiece.text.corpus import Corpus
from topicpiece.topics.other_words import as_cleaned, over_words

PLANTED = planted_corpus(160)
TEXTS = np.array(PLANTED.texts, object)
IS_TEST = np.arange(160) % 4 == 0
LABELS = np.where(np.arange(160) % 7, PLANTED.main_topics, 0)  # some are wrong
ASKED = "--labels", "label", "--measures", "npmi@30", "td@30", "td"


@pytest.fixture(scope="module")
def model(private_cache):
    metadata = {"is_test": IS_TEST, "label": LABELS}
    options = {"model": "lda", "epochs": 40, "partition_column": "is_test"}
    return TopicModel(4, **options).fit(TEXTS, metadata=metadata)


@pytest.fixture(scope="module")
def folder(model, tmp_path_factory):
    model.save(folder := tmp_path_factory.mktemp("paper") / "run")
    return folder


def npmi(topic, texts):
    words = [text[4:-1].split() for text in texts]
    windows = [set(w[n : n + 10]) for w in words for n in range(max(1, len(w) - 9))]

    def p(*some):
        return sum(window.issuperset(some) for window in windows) / len(windows) + 1e-12

    scores = (
        math.log(p(a, b) / p(a) / p(b)) / -math.log(p(a, b)) for a, b in combinations(topic, 2)
    )
    return np.mean(list(scores))


def test_the_labels_are_scored_on_the_test_rows(model, folder, cli):
    found = json.loads(cli("evaluate", folder, *ASKED, "--json").output)
    shares = model.transform(TEXTS)
    main, labels = shares[IS_TEST].argmax(1), LABELS[IS_TEST]
    predicted = SVC(gamma="scale").fit(shares[~IS_TEST], LABELS[~IS_TEST]).predict(shares[IS_TEST])
    expected = {
        "purity": sum(np.bincount(labels[main == k]).max() for k in set(main)) / 40,
        "nmi": normalized_mutual_info_score(labels, main),
        "f1": f1_score(labels, predicted, average="macro"),
    }
    assert {key: found[key] for key in expected} == pytest.approx(expected)
    assert (found["scored_texts"], found["labelled_documents"]) == ("test", 40)
    given = {"held_out": TEXTS[IS_TEST], "metadata": {"label": labels}}
    again = model.evaluate(labels="label", **given)
    assert [again[key] for key in ("f1", "perplexity")] == [found["f1"], found["perplexity"]]
    whole = model.evaluate(held_out=TEXTS, metadata={"is_test": IS_TEST})
    assert whole["perplexity"] == found["perplexity"]
    assert "Of the test texts: perplexity" in cli("evaluate", folder).output


def test_more_words_are_scored_than_a_run_stores(model):
    found = model.evaluate(measures=["npmi@30", "td@30", "npmi", "irbo"])
    order = np.argsort(-model.components_, axis=1, kind="stable")
    best = np.array(model.tokens_)[order[:, :12]]  # later ones tie
    longer = model._run.recoverer.words(model._run.model.record.settings.recovery, count=30)
    assert [set(words[:12]) for words in longer] == list(map(set, best))
    for words, stored, weights in zip(longer, model.topics_, model.components_, strict=True):
        assert words[:25] == stored
        assert [weights[model.tokens_.index(w)] for w in words] == sorted(weights)[:-31:-1]
    assert found["td@30"] == len(set().union(*longer)) / 120
    assert found["topics"][0]["npmi@30"] == pytest.approx(npmi(longer[0], TEXTS[~IS_TEST]))
    assert found["npmi@10"] == pytest.approx(found["npmi"])
    assert found["irbo@10"] == found["inverted_rbo"]
    with pytest.warns(TopicWarning, match="under 99 words, so there is no TD@99"):
        assert "td@99" not in model.evaluate(measures=["td@99"])
    for wrong in ("td@1", "td@x", "cv", "word_intrusion@5"):
        with pytest.raises(InputError, match="There is no measure"):
            model.evaluate(measures=[wrong])


@pytest.mark.filterwarnings("always:The cleaned texts lack")
def test_a_runs_results_score_the_same_from_files(model, folder, cli, tmp_path, server):  # noqa: F811
    (other := tmp_path / "50% & more_").mkdir()
    longer = model._run.recoverer.words(model._run.model.record.settings.recovery, count=30)
    lines = (" ".join(["The", words[0].upper(), "walrus", *words]) for words in longer)
    (other / "topics.txt").write_text("\n".join(lines))
    shares = model.transform(TEXTS)
    np.save(other / "shares.npy", shares[~IS_TEST])
    pd.DataFrame(shares[IS_TEST]).to_csv(other / "test_shares.csv")
    server.usual = lambda question: said(question.split()[1].strip(","))  # the first word
    command = "compare", folder, "--others", other, "--against", "lda", "--out", tmp_path, *ASKED
    output, errors = cli(*command, "word_intrusion", *server.options)
    assert "take their place: walrus" in errors
    table = pd.read_csv(tmp_path / "results.csv", index_col="model").dropna(axis=1, how="all")
    theirs, ours = (row for _, row in table.iterrows())
    assert list(table) == [
        *("seeds", "NPMI@30", "TD@30", "TD@25", "word intrusion (model-labelled)"),
        *("test purity", "test NMI", "test F1", "perplexity"),
    ]
    assert theirs.tolist() == pytest.approx([*ours[:-1], np.nan], nan_ok=True)
    assert "model-labelled by mock" in " ".join(output.split())
    assert TEXTS[1] not in json.dumps(server.seen)
    assert r"\& more\_ &" in (tmp_path / "results.tex").read_text()
    np.save(other / "shares.npy", shares)
    assert "160 rows, but there are 120 training texts" in cli(*command, status=2).errors


def test_other_tools_words_meet_the_runs(model):
    own = model._run.model
    assert as_cleaned([["Violins", "the", "violin", "grand pianos"]], own) == [
        ["violin", "grand", "piano"]
    ]
    corpus = Corpus.from_words([["grand_pianos", "walrus", "comet_tail", "violin"], [], ["grand"]])
    found = over_words(corpus, own, {"piano", "grand"})
    assert [found.words[n] for n in found.ids] == ["grand", "piano", "violin", "grand"]
    assert found.lengths.tolist() == [3, 0, 1]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("topics.txt", "sea ship\n\ntax o'clock\n"),
        ("topics.txt", "Topic #0: sea, ship\n2. tax o'clock\n"),
        ("topics.txt", "0\t0,05\tsea ship \n1\t2.5\ttax o'clock \n"),
        (
            "topics.csv",
            ",Topic,Count,Name,Representation,Representative_Docs\n"
            "0,-1,9,-1_the,\"['the', 'of']\",\"['a, b']\"\n"
            "1,0,5,0_sea,\"[np.str_('sea'), 'ship']\",\"['c']\"\n"
            '2,1,4,1_tax,"[\'tax\', ""o\'clock""]","[\'d\']"\n',
        ),
    ],
)
def test_topics_are_read_as_tools_write_them(name, content, tmp_path):
    (tmp_path / name).write_text(content)
    assert read_topics(tmp_path / name) == {0: ["sea", "ship"], 1: ["tax", "o'clock"]}


@pytest.mark.parametrize(
    "content",
    [
        "0\tfile:/a b.txt\t0.0\t1.0\n1\t1\t1.0\t0.0\n2\tc\t0.0\t0.0\n",
        "#doc name topic proportion ...\n0\ta\t1\t0.9\t\n1\tb\t0\t1.0\t1\t0.0\t\n2\tc\t\n",
        'Document,Topic,Name\n"a,\nb",1,x\n,0,y\nc,-1,z\n',
        "1\n0\n-1\n",
        ",0\n0,1\n1,0\n2,-1\n",
        "0,1\n0,1\n2,0\n0,0\n",
        "0,1\n2,0\n0,0\n",
        '"","V1","V2"\n"1",0,1\n"2",1,0\n"3",,\n',
        "a,b,\n0,1,\n1,0,\n0,0,\n",
        "a,b\n,1\n1,\n,\n",
        "sep=;\na;b\n0;0,9\n0,8;0\n0;0\n",
        "text;topic\na, b;1\nc;0\nd;-1\n",
        "0.0e+00 1.0e+00 0\n1.0e+00 0.0e+00 0\n",
    ],
)
def test_shares_are_read_as_tools_write_them(content, tmp_path):
    (path := tmp_path / "shares.csv").write_text(content)
    found = read_shares(path, [0, 1], 3, "test")
    np.testing.assert_array_equal(found, [[0, 1], [1, 0], [np.nan, np.nan]])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("1\n0\n2\n", "names the topic 2"),
        (".1 .2 .7\n" * 3, "there are 2 topics"),
        ("-1\n" * 3, "no text a topic"),
        ("1 -1\n" * 3, "negative"),
        ("a b\n" * 3, "not a table of numbers"),
    ],
)
def test_wrong_shares_are_refused(content, message, tmp_path):
    (path := tmp_path / "shares.txt").write_text(content)
    with pytest.raises(InputError, match=message):
        read_shares(path, [0, 1], 3, "test")


def test_a_header_does_not_stand_in_for_a_lost_row(tmp_path):
    pd.DataFrame(np.eye(3)).to_csv(path := tmp_path / "shares.csv", index=False)
    with pytest.raises(InputError, match="3 rows, but there are 4"):
        read_shares(path, [0, 1, 2], 4, "test")


def test_differences_are_tested_as_scipy_and_holm_do():
    rng = np.random.default_rng(3)
    samples = [rng.normal(mean, 1, size) for mean, size in ((0, 5), (6, 4), (2, 6), (0, 3), (9, 1))]
    rows = [[f"row {n}", Spread.of(sample)] for n, sample in enumerate(samples)]
    marked, tests = with_tests(Table("t", "T", [Column("model"), Column("x", ".1f")], rows), 0)
    found = [stats.ttest_ind(sample, samples[0], equal_var=False) for sample in samples[1:4]]
    p = [test.pvalue for test in found]
    holm = [min(1, max(q * sum(r >= q for r in p) for q in p if q <= own)) for own in p]
    expected = [[test.statistic, test.pvalue, each] for test, each in zip(found, holm, strict=True)]
    np.testing.assert_allclose([row[3:] for row in tests.rows], expected)
    assert [row[1].mark for row in marked.rows] == ["*" * int(h < 0.05) for h in holm] + ["", ""]
    assert {row[1].mark for row in marked.rows} == {"", "*"}
    mean, deviation = samples[1].mean(), samples[1].std(ddof=1)
    lines = replace(marked, stacked=True).as_latex().splitlines()
    assert lines[5:7] == [rf"row & {mean:.1f}\rlap{{*}} \\", rf"1 & $\pm$ {deviation:.1f} \\"]
