"""What would be counted though it is no text, or counted twice."""

import pyarrow as pa
import pytest

from topicpiece.inputs.reading import read_documents
from topicpiece.settings import DataSettings
from topicpiece.support.errors import InputError, TopicWarning

A, B = "The bus is never on time.", "Our school needs a new roof."
TABLE = f"id,text,cost\n1,{A},5\n2,{B},7\n"


def texts_of(*paths, **settings):
    return read_documents(paths, DataSettings(**settings)).texts.to_pylist()


@pytest.mark.parametrize("header", ["text", "Comment", "What should we change?"])
@pytest.mark.parametrize("mark", ["; ", " &amp; ", " | ", "; too, "])
def test_one_column_with_a_separator_in_every_row(save, header, mark):
    texts = [f"{A[:-1]}{mark}{B}", f"{B[:-1]}{mark}{A}", f"{A}{mark}{A}{mark}fine"] * 3
    assert texts_of(save("a.csv", "\n".join([header, *texts]))) == texts


def test_a_short_first_answer_is_no_header(save):
    texts = ["Good; cheap", f"Late; {A}", f"Wet; {B}"]
    assert texts_of(save("a.csv", "\n".join(["Comment", *texts]))) == texts
    assert texts_of(save("b.csv", f"Survey\nid; remark\n1; {A}\n2; {B}")) == [A, B]


@pytest.mark.parametrize(
    "last", ["Total,,12", ",TOTAL:,12", "Grand Total,2 answers,$12", "Summe,,12\nAverage,,6"]
)
def test_totals_are_left_out(save, last):
    with pytest.warns(TopicWarning, match="totals .* line 4"):
        assert texts_of(save("a.csv", TABLE + last)) == [A, B]


def test_a_code_fence_is_no_row(save):
    assert texts_of(save("a.csv", f"```csv\n{TABLE}```\n")) == [A, B]


def test_totals_do_not_change_a_columns_type(save):
    path = save("a.xlsx", {"Sheet": [["id", "text"], [1, A], [2, B], [], ["Total", 2]]})
    with pytest.warns(TopicWarning, match="totals"):
        assert read_documents([path], DataSettings()).columns["id"].to_pylist() == [1, 2]


@pytest.mark.parametrize("last", ["3,total,4", ",Total disaster,1", "Total,Their fuel is dear,3"])
def test_an_answer_is_no_total(save, last):
    assert texts_of(save("a.csv", TABLE + last)) == [A, B, last.split(",")[1]]


@pytest.mark.parametrize(
    ("log", "name"), [("_delta_log/0.json", "Delta"), ("metadata/v1.metadata.json", "Iceberg")]
)
def test_tables_with_versions_are_refused(save, tmp_path, log, name):
    save(f"lake/table/{log}", "{}")
    data = save("lake/table/data/0.parquet", pa.table({"text": [A]}))
    for folder in data.parents[:3]:
        with pytest.raises(InputError, match=f"{name} table"):
            texts_of(folder)
    assert texts_of(data) == [A]


def test_an_input_named_twice_is_refused(save, tmp_path):
    table, note = save("tables/a.csv", TABLE), save("notes/inner/a.txt", A)
    (link := tmp_path / "link.csv").symlink_to(table)
    for pair in [
        *((table, table), (table, link), (table, tmp_path / "notes/../tables/a.csv")),
        *((table, table.parent), (note.parents[1], note), (note.parent, note.parents[1])),
    ]:
        with pytest.raises(InputError, match="named twice"):
            texts_of(*pair)
    beside = save("notes/b.csv", TABLE)
    with pytest.warns(TopicWarning, match="Skipped"):
        assert texts_of(beside.parent, beside) == [A, A, B]


@pytest.mark.parametrize(
    ("name", "header", "cell"),
    [("a.csv", "ref\n", "doc_{}"), ("a.csv", "Paper ID\n", "paper {}"), ("a.txt", "", "R_{}x")],
)
def test_ids_alone_are_refused(save, name, header, cell):
    ids = save(name, header + "\n".join(map(cell.format, range(9))))
    with pytest.raises(InputError, match="holds ids"):
        texts_of(save("b.csv", TABLE), ids)


def test_answers_of_one_word_are_no_ids(save):
    words = ["bus", "rent", "school", "covid19", "roads", "parks"]
    assert texts_of(save("a.csv", "\n".join(["answer", *words]))) == words


@pytest.mark.parametrize(
    ("last", "kept"),
    [
        ("Average,3", ["Average"]),
        ("Total,5", ["Total"]),
        ("Average,", ["Average"]),
        ("Average,3.2", []),
        ('Average,"3,25"', []),
        ("Count,9\nTotal,13", []),
        ("Average,3\nTotal,16", ["Average"]),
    ],
)
def test_totals_must_add_up(save, recwarn, last, kept):
    path = save("a.csv", f"text,stars\n{A},1\n{B},5\n{A},4\n{B},3\n{last}")
    assert texts_of(path) == [A, B, A, B, *kept]
    assert len(recwarn) == (last.count("\n") + 1 > len(kept))
