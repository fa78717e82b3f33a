import json

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from topicpiece.inputs.objects import DEPTH
from topicpiece.inputs.reading import read_documents
from topicpiece.settings import DataSettings
from topicpiece.support.errors import InputError, TopicWarning

pytestmark = pytest.mark.filterwarnings("error::topicpiece.support.errors.TopicWarning")

TEXTS = ["The café is open late.", "Schools need more teachers."]
RECORDS = [{"text": text, "n": n} for n, text in enumerate(TEXTS)]
SHAPES = {
    "array": RECORDS,
    "wrapped": {"count": 2, "next": None, "errors": [], "results": RECORDS},
    "wrapped twice": {"text": "OK", "response": {"docs": RECORDS}},
    "another name": {"data": [{"body": text, "n": n} for n, text in enumerate(TEXTS)]},
    "inner objects": {"hits": [{"n": n, "source": {"body": text}} for n, text in enumerate(TEXTS)]},
    "columns": {"text": TEXTS, "n": [0, 1]},
    "pandas": {"text": dict(enumerate(TEXTS)), "n": {0: 0, 1: 1}},
}


@pytest.mark.parametrize("shape", [*SHAPES, "lines"])
def test_shapes(save, shape):
    lines = "\n".join(map(json.dumps, RECORDS))
    content = json.dumps(SHAPES[shape], indent=2) if shape in SHAPES else lines
    documents = read_documents([save("a.json", content)], DataSettings())
    assert documents.texts.to_pylist() == TEXTS
    assert pa.table(documents.columns).to_pydict() == {"n": [0, 1]}
    assert documents.origins["row"].to_pylist() == [1, 2]


def test_an_array_of_texts(save):
    path = save("a.json", json.dumps([TEXTS[0], None, TEXTS[1]]))
    assert read_documents([path], DataSettings()).texts.to_pylist() == [TEXTS[0], "", TEXTS[1]]


def test_the_array_that_names_the_texts_wins(save):
    path = save("a.json", json.dumps({"includes": {"users": [{"id": 1}] * 99}, "data": RECORDS}))
    with pytest.warns(TopicWarning, match=r"'data' .* skipped 'includes\.users'"):
        assert read_documents([path], DataSettings()).texts.to_pylist() == TEXTS


@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
@pytest.mark.parametrize(("opens", "closes"), [("[", "]"), ('{"a":', "}")])
def test_depth(save, tmp_path, name, opens, closes):
    def read(depth):
        content = f'{{"text": "a", "deep": {opens * depth}1{closes * depth}}}'
        return pa.table(read_documents([save(name, content)], DataSettings()).columns)

    pq.write_table(deepest := read(DEPTH - 1), tmp_path / "stored.parquet")
    assert pq.read_table(tmp_path / "stored.parquet").to_pylist() == deepest.to_pylist()
    for depth in (DEPTH, 200, 50_000):
        with pytest.raises(InputError, match=f"limit is {DEPTH} levels"):
            read(depth)


@pytest.mark.parametrize("wanted", [None, "Comment"])
@pytest.mark.parametrize("index", [[0, 1], [7, 3], ["a", "b"]], ids=str)
@pytest.mark.parametrize("orient", ["columns", "index", "split", "table", "records", "values"])
def test_every_orient_of_pandas(save, orient, index, wanted):
    others = {"n": [5, 6], "tags": [["x"], ["y", "z"]]}
    frame = pd.DataFrame({"Comment": TEXTS} | others, index)
    given = [save("a.json", frame.to_json(orient=orient))], DataSettings(text_column=wanted)
    labelled = index == ["a", "b"] and orient != "records"
    if orient == "values" or (labelled and not wanted and orient in ("columns", "index")):
        with pytest.raises(InputError, match=r"no column names|its columns or its rows"):
            read_documents(*given)
        return
    documents = read_documents(*given)
    assert (documents.texts.to_pylist(), documents.text_column) == (TEXTS, "Comment")
    ids = {"index": index} if labelled or orient == "table" else {}
    assert pa.table(documents.columns).to_pydict() == others | ids


@pytest.mark.parametrize("orient", ["index", "split", "table", "records", "columns"])
def test_a_single_column_of_pandas(save, orient):
    for table in (pd.Series(TEXTS, name="Comment"), pd.Series(TEXTS), pd.DataFrame({"a": TEXTS})):
        path = save("a.json", table.to_json(orient=orient))
        assert read_documents([path], DataSettings()).texts.to_pylist() == TEXTS


def test_rows_under_a_header(save):
    path = save("a.json", json.dumps({"header": ["n", "body"], "rows": list(enumerate(TEXTS))}))
    assert read_documents([path], DataSettings()).texts.to_pylist() == TEXTS
