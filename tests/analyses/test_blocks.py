"""A run that is opened into files and gone through in many blocks gives what one block gives."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from topicpiece import TopicModel
from topicpiece.analyses.groups import groups_of
from topicpiece.analyses.prevalence import mean_shares
from topicpiece.report.content import content
from topicpiece.run.documents import load_columns, load_shares
from topicpiece.support import mapped
from topicpiece.support.export import write_table

pytestmark = pytest.mark.filterwarnings("ignore::topicpiece.TopicWarning")


@pytest.fixture(scope="module")
def folder(planted, private_cache, tmp_path_factory):
    random, size = np.random.default_rng(0), len(planted.texts) + 1
    days = pd.Series(pd.date_range("2001-01-01", periods=size, freq="41h").astype(str))
    columns = {
        "side": random.choice(["left", "right", None], size),
        "day": days.where(days.index > 3),
    }
    columns |= {"author": random.integers(90, size=size), "size": random.lognormal(size=size)}
    model = TopicModel(4, refits=0).fit([*planted.texts, ""], metadata=pd.DataFrame(columns))
    model.save(path := tmp_path_factory.mktemp("blocks"))
    return path


@pytest.fixture
def both_ways(folder, monkeypatch):
    def found(work):
        whole = work(TopicModel.load(folder))
        monkeypatch.setattr(mapped, "SMALL_BYTES", 1)
        monkeypatch.setattr(mapped, "BLOCK_BYTES", 3000)
        return whole, work(TopicModel.load(folder))

    return found


@pytest.mark.parametrize(
    "work",
    [
        lambda m: m.prevalence(["day", "side"], period="year", cluster="author", weights="size"),
        lambda m: m.prevalence("side", weights="length", documents=m.document_table()),
        lambda m: m.effects("side * s(size, df=4)", weights="length"),
        lambda m: m.effects("side + poly(size, 2)", cluster="author", contrast="size"),
        lambda m: m.documents(top=8),
        lambda m: m.split_topic(1).drop_topic(0).document_table(),
        lambda m: m.partial_fit(["oven flour butter wheat " * 5] * 30).document_table(),
    ],
    ids=["prevalence", "others", "effects", "clustered", "documents", "edits", "update"],
)
def test_tables(work, both_ways):
    whole, in_blocks = both_ways(work)
    assert len(whole) >= 4
    pd.testing.assert_frame_equal(whole, in_blocks, rtol=1e-4, atol=1e-6)


def test_the_report(both_ways):
    whole, in_blocks = both_ways(lambda model: content(model._fitted))
    assert whole["prevalence"] and whole == in_blocks


def test_python_gets_what_it_can_change(folder, planted, on_disk):
    model = TopicModel.load(folder)
    shares = model.transform(planted.texts[:20])
    assert (shares.flags.owndata, shares.flags.writeable) == (True, True)
    table = model.document_table()
    table.loc[0, ["topic_0", "novelty", "size"]] = 7
    assert model.document_table().loc[0, ["topic_0", "novelty", "size"]].max() < 7


def test_transform_writes_one_header_and_warns_of_a_late_formula(
    folder, planted, cli, both_ways, tmp_path
):
    table = pd.DataFrame({"text": planted.texts, "note": ["plain"] * 479 + ["=1+1"]})
    table.to_parquet(path := tmp_path / "new.parquet")

    def written(_):
        assert (
            "Cells of 'note'"
            in cli("transform", folder, path, "--out", tmp_path / "out.csv").errors
        )
        return (tmp_path / "out.csv").read_text()

    whole, in_blocks = both_ways(written)
    assert (whole == in_blocks, whole.count("\n")) == (True, 481)


def test_columns_of_any_name_and_kind_come_back(on_disk, tmp_path):
    own = {"a": [{"b": n} for n in range(900)], "a.b": ["x"] * 900, "input_novelty": [[1, 2]] * 900}
    ours = {"topic_0": np.ones(900, "f4"), "novelty": np.arange(900, dtype="f4")}
    write_table(pa.table({"row": range(900), **own, **ours}), path := tmp_path / "table.parquet")
    assert {name: values.to_pylist() for name, values in load_columns(path).items()} == own
    assert load_shares(path)[1].tolist() == list(range(900))


def test_a_share_that_hardly_varies_keeps_its_interval(on_disk):
    theta = 0.9 + 1e-9 * np.random.default_rng(0).normal(size=(2000, 1))
    columns = {"all": pa.chunked_array([[0] * 2000])}
    margin = mean_shares(theta, columns, groups_of(columns, "all")).margins[0, 0]
    assert margin == pytest.approx(1.96115 * theta.std(ddof=1) / 2000**0.5, rel=1e-4)
