import json

import numpy as np
import pandas as pd
import pytest
import torch

from tests.networks import build
from tests.oracles import random_counts
from tests.planted import planted_corpus
from tests.warned import may_warn
from topicpiece import InputError, TopicModel, TopicWarning
from topicpiece.datamodules.batches import Batch
from topicpiece.kernels.sparse import SparseRows
from topicpiece.training.gibbs import add_documents


@pytest.mark.parametrize("name", ["lda", "dmr"])
@pytest.mark.parametrize("weight", ["idf", "uniform"])
def test_the_stored_arrays_are_tomotopys_model(name, weight):
    counts, metadata = random_counts(60, 30, 0), np.array([[1, 4], [3, 5], [2, 5]] * 20, np.int32)
    network = build(name, 30, 3, values=5, term_weight=weight)
    sampler = network.new_sampler(seed=0)
    add_documents(sampler, counts, metadata if name == "dmr" else None)
    sampler.train(20, workers=1)
    network.copy_state(sampler)

    order = list(map(int, sampler.used_vocabs))
    theirs = [sampler.get_topic_word_dist(k) for k in range(3)]
    np.testing.assert_allclose(network.topic_token()[:, order], theirs, rtol=1e-2)
    np.testing.assert_array_equal(network.assigned.sum(1), counts.sum(0))
    prior = network.prior(Batch(None, None, torch.tensor(metadata[1:2]))).flatten()
    expected = (
        sampler.get_topic_prior(multi_metadata=["3", "5"]) if name == "dmr" else sampler.alpha
    )
    np.testing.assert_allclose(prior, expected, rtol=1e-4)


def test_shares_are_a_fixed_point_of_the_dense_update():
    torch.manual_seed(0)
    network = build("lda", 30, 4)
    network.assigned.copy_(torch.rand(30, 4) ** 8 * 100)
    network.token_weight.uniform_(0.5, 2)
    counts = random_counts(20, 30, 0, 0.4)
    theta = network.document_topic(Batch(SparseRows.from_scipy(counts), None)).numpy()
    joint = theta[:, :, None] * network.topic_token().numpy()
    weighted = counts.toarray() * network.token_weight.numpy()
    gamma = 1 + np.einsum("dv,dkv->dk", weighted, joint / joint.sum(1, keepdims=True))
    np.testing.assert_allclose(theta, gamma / gamma.sum(1, keepdims=True), atol=1e-3)


@pytest.mark.parametrize("name", ["lda", "dmr"])
def test_several_workers_repeat_their_result(name):
    texts = planted_corpus(1500).texts
    given = {"metadata": np.arange(1500) % 4} if name == "dmr" else {}
    first, again = (
        TopicModel(4, model=name, workers=3, epochs=20).fit(texts, **given) for _ in range(2)
    )
    np.testing.assert_array_equal(first.components_, again.components_)


def test_dmr_leans_on_its_metadata(planted):
    frame = pd.DataFrame({"desk": planted.main_topics, "noise": ["a", "b"] * 240})
    model = TopicModel(4, model="dmr", epochs=100, term_weight="uniform")
    main = model.fit_transform(planted.texts, metadata=frame).argmax(1)
    usual = [np.bincount(main[planted.main_topics == desk]).argmax() for desk in range(4)]
    # The same numbers, as a spreadsheet or a join would change their type.
    for desks in (range(4), np.arange(4.0), ["0", " 1", "2.0", "3"]):
        shares = model.transform(["thing"] * 4, metadata={"desk": desks, "noise": ["a"] * 4})
        assert shares.argmax(1).tolist() == usual
    with pytest.warns(TopicWarning, match=r"'desk' has values that training never saw \(9\)"):
        shares = model.transform([planted.texts[0]], metadata={"desk": [9], "noise": ["a"]})
    assert shares.argmax() == main[0]
    with pytest.raises(InputError, match="no column 'desk'"):
        model.transform(["thing"])
    with pytest.raises(InputError, match="has 1 rows, but there are 2 texts"):
        model.transform(["thing"] * 2, metadata=frame[:1])


@pytest.mark.parametrize("blank", [None, "", "  "])
def test_a_missing_value_names_its_column_and_rows(blank, planted, cli, tmp_path):
    frame = pd.DataFrame({"text": planted.texts, "Party": "left"})
    frame.loc[[3, 41], "Party"] = blank
    frame.to_csv(tmp_path / "in.csv", index=False)
    command = "fit", tmp_path / "in.csv", "--out", tmp_path / "run", "--model", "dmr"
    errors = cli(*command, "--metadata", "party", status=2).errors
    assert "'party' has no value in 2 of 480 rows (3, 41," in errors
    assert (
        "needs --metadata with one or more columns (there are: 'Party')"
        in cli(*command, status=2).errors
    )
    assert "no column 'year'" in cli(*command, "--metadata", "year", status=2).errors


def test_a_dmr_run_needs_no_pickle_and_no_input(planted, cli, tmp_path):
    pd.DataFrame({"text": planted.texts, "year": [1990, 1991] * 240}).to_csv(tmp_path / "in.csv")
    run, options = tmp_path / "run", ("--model", "dmr", "--metadata", "year", "--topics", 4)
    cli("fit", tmp_path / "in.csv", "--out", run, *options, "--epochs", 30)
    cli("transform", run, tmp_path / "in.csv", "--out", tmp_path / "out.parquet")
    tables = map(pd.read_parquet, (run / "documents.parquet", tmp_path / "out.parquet"))
    pd.testing.assert_frame_equal(*tables)
    stored = json.loads((run / "topics.json").read_text())
    assert json.loads(cli("evaluate", run, "--json").output)["topics"] == stored
    kinds = {path.suffix for path in run.rglob("*.*")}
    assert kinds == {".json", ".csv", ".parquet", ".safetensors", ".txt", ".html"}
    trace = pd.read_csv(run / "logs/metrics.csv")
    assert trace["epoch"].tolist() == [10, 20, 30]
    assert trace["log_likelihood"].iloc[-1] > trace["log_likelihood"].iloc[0]


@may_warn("distinct texts")
def test_identical_documents_get_a_clear_error():
    with pytest.raises(InputError, match="term_weight='uniform'"):
        TopicModel(2, model="lda", term_weight="idf", epochs=10, phrases=False).fit(
            ["harbour vessel anchor"] * 30
        )
