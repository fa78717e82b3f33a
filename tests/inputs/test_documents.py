import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from topicpiece.inputs.documents import Documents
from topicpiece.support.errors import InputError

TEXTS = ["one", None, "NA"]


@pytest.mark.parametrize(
    "texts",
    [
        TEXTS,
        ("one", float("nan"), "NA"),
        iter(["one", pd.NA, "NA"]),
        np.array(["one", "", "NA"]),
        np.array(["one", "", "NA"], dtype=np.dtypes.StringDType()),
        np.array(TEXTS, dtype=object)[:, None],
        pd.Series(TEXTS, index=[9, 4, 7]),
        pd.Series(TEXTS, dtype="category"),
        pd.Series(TEXTS, dtype="string"),
        pd.DataFrame({"body": TEXTS}),
        pa.chunked_array([TEXTS]),
    ],
)
def test_from_texts(texts):
    documents = Documents.from_texts(texts)
    assert documents.texts.to_pylist() == ["one", "", "NA"]
    assert documents.texts.type == pa.large_string()
    assert (documents.columns, documents.text_column) == ({}, None)


def test_only_missing_texts_or_none():
    assert Documents.from_texts(pd.Series([np.nan, np.nan])).texts.to_pylist() == ["", ""]
    assert len(Documents.from_texts([]).paragraphs()) == 0


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ("one text", "not a single str"),
        (None, "not a single NoneType"),
        ({"a": "b"}, "not a single dict"),
        (pd.DataFrame({"a": ["x"], "b": ["y"]}), r"shape \(1, 2\)"),
        (["one", 2], "must be a string"),
        ([1, 2], "not int64"),
        ([b"one"], "must be a string"),
        ([["one", "two"]], "one list of tokens"),
    ],
)
def test_from_texts_refuses(texts, message):
    with pytest.raises(InputError, match=message):
        Documents.from_texts(texts)


def test_paragraphs():
    texts = Documents.from_texts(["a\nb\n \xa0\n\n c\n", " \n", "\n\nd\r\ne\rf\n\n"]).texts
    split = Documents(texts, {"record": pa.chunked_array([["x", "y", "z"]])}, "body").paragraphs()
    assert split.texts.to_pylist() == ["a\nb", "c", "", "d", "e", "f"]
    assert split.texts.type == pa.large_string()
    assert split.text_column == "body"
    assert {name: column.to_pylist() for name, column in split.columns.items()} == {
        "record": ["x", "x", "y", "z", "z", "z"],
        "record_2": [0, 0, 1, 2, 2, 2],
        "paragraph": [0, 1, 0, 0, 1, 2],
    }


def test_records_keep_their_numbers_across_batches():
    split = Documents.from_texts(f"{n}\nend" for n in range(5000)).paragraphs()
    assert split.texts.to_pylist()[::2] == [str(n) for n in range(5000)]
    assert split.columns["record"].to_pylist()[::2] == list(range(5000))


@pytest.mark.parametrize(("own", "added"), [("year", "record"), ("Record", "record_2")])
def test_paragraphs_name_their_record_column(own, added):
    texts = Documents.from_texts(["a\n\nb", "c"]).texts
    whole = Documents(texts, {own: pa.chunked_array([[7, 7]])})
    split = whole.paragraphs()
    assert (whole.record_column, split.record_column) == (None, added)
    assert split.columns[added].to_pylist() == [0, 0, 1]
