import gzip
from datetime import datetime

import pyarrow as pa
import pytest

from topicpiece.inputs.reading import read_documents
from topicpiece.settings import DataSettings
from topicpiece.support.errors import InputError, TopicWarning

pytestmark = pytest.mark.filterwarnings("error::topicpiece.support.errors.TopicWarning")

A, B, C = "Taxes fall, and trade grows.", "The café is open late.", "Schools need more teachers."
CLEAN = f'id,body,year\n007,"{A}",1990\nNA,{B},1991\nnull,{C},1992\n'
OTHERS = {"id": ["007", "NA", "null"], "year": ["1990", "1991", "1992"]}


def separated(separator):
    return CLEAN.replace(",", separator).replace(f'"{A.replace(",", separator)}"', A)


def read(*paths, usual=None, **settings):
    documents = read_documents(paths, DataSettings(**settings), usual)
    assert documents.texts.type == pa.large_string()
    others = {name: column.to_pylist() for name, column in documents.columns.items()}
    return documents.texts.to_pylist(), others


SAVED = {
    "clean.csv": CLEAN,
    "semicolons.csv": separated(";"),
    "tabs.csv": separated("\t"),
    "tabs.tsv": separated("\t"),
    "bom.csv": "\ufeff" + CLEAN,
    "crlf.csv": CLEAN.replace("\n", "\r\n"),
    "cr.csv": CLEAN.replace("\n", "\r"),
    "blank rows.csv": "\n" + CLEAN.replace("\n", "\n,,\n  \n"),
    "title.csv": "Speeches of the last three years\n" + CLEAN,
    "padded title.csv": "Speeches,,\nExported,2024-01-01,\n,,\n" + CLEAN,
    "title semicolons.csv": "Speeches, by year\n\n" + separated(";"),
    "trailing.csv": CLEAN.replace("\n", ",\n"),
    "spaced.csv": CLEAN.replace("id,body,year", " id , body , year "),
    "données [1], 日本*.CSV": CLEAN,
    "hint.csv": "sep=;\n" + separated(";"),
    "padded.csv": CLEAN.replace("\n", "," * 16381 + "\n"),
    "single quotes.csv": CLEAN.replace('"', "'"),
    "single quotes.txt": CLEAN.replace('"', "'").replace("id,body,year", "'id','body','year'"),
    "commas.txt": CLEAN,
    "spaces.txt": CLEAN.replace(",", ", ").replace(",  ", ", "),
    "semicolons.dat": separated(";"),
    "tabs.txt": separated("\t"),
    "title.txt": "Speeches, by year\n\n" + separated("\t"),
    "tabs.tab": separated("\t"),
    "little end.txt": ("\ufeff" + separated("\t")).encode("utf-16-le"),
    "big end.csv": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "packed.csv.gz": gzip.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("name", SAVED)
@pytest.mark.parametrize("column", [None, "Body ", "2"])
def test_files_as_people_save_them(save, name, column):
    assert read(save(name, SAVED[name]), text_column=column) == ([A, B, C], OTHERS)


@pytest.mark.parametrize("separator", ",;\t")
def test_long_broken_and_empty_cells(save, separator):
    long = "one, two\n" * 40_000
    content = f'id|text\r\n1|"{long}"\r\n2|"a\r\n\r\n""b"""\r\n3|\r\n4|NA\r\n'
    path = save("a.csv", content.replace("|", separator))
    assert read(path) == ([long, 'a\n\n"b"', "", "NA"], {"id": ["1", "2", "3", "4"]})


@pytest.mark.parametrize(
    "texts", [['"Yes" he said', 'a 5" disk'], ['"opens', "plain"], ['"opens', "and", 'closes"']]
)
def test_tsv_with_stray_quotes(save, texts):
    path = save("a.tsv", "id\ttext\n" + "".join(f"x\t{text}\n" for text in texts))
    assert read(path) == (texts, {"id": ["x"] * len(texts)})


def test_quoted_tsv(save):
    assert read(save("a.tsv", 'id\ttext\n1\t"a\n""b"""\n'))[0] == ['a\n"b"']


def test_no_header(save):
    path = save("a.csv", CLEAN.partition("\n")[2])
    assert read(path, header=False) == (
        [A, B, C],
        {"column_1": OTHERS["id"], "column_3": OTHERS["year"]},
    )


def test_duplicate_and_empty_names(save):
    path = save("a.csv", ",Text,tag,tag\n0,a,b,c\n1,d,e,f\n")
    others = {"column_1": ["0", "1"], "tag": ["b", "e"], "tag_2": ["c", "f"]}
    assert read(path) == (["a", "d"], others)
    assert read_documents([path], DataSettings()).text_column == "Text"


def test_the_word_text_as_a_value_is_no_header(save):
    path = save("a.csv", "who,kind,body\nann,text,Hi\nbob,mail,So long and thanks for the fish\n")
    assert read(path)[0] == ["Hi", "So long and thanks for the fish"]


def test_a_question_as_header(save):
    assert read(save("a.csv", f"What do you think of it?\n{B}\n{C}\n")) == ([B, C], {})


def test_semicolons_in_a_single_column_are_punctuation(save):
    texts = [A, "One; two; three and four", B, "War; and then peace", C]
    content = "\n".join(["body", f'"{A}"', *texts[1:]])
    assert read(save("a.csv", content)) == (texts, {})


def test_bare_commas_in_a_single_column_are_punctuation(save):
    content = f'body\n{B}\n{A}\n"War; and then, peace"\n{C}\n'
    assert read(save("a.csv", content)) == ([B, A, "War; and then, peace", C], {})


def test_a_title_as_wide_as_the_table(save):
    path = save("a.csv", f"Survey answers, May 2024\n\nbody,id\n{B},1\n{C},2\n")
    assert read(path) == ([B, C], {"id": ["1", "2"]})


def test_order_of_choice(save):
    path = save("a.csv", f"text,body,note\na,b,{C}\n")
    assert read(path, text_column="note", usual="body")[0] == [C]
    assert read(path, usual="body")[0] == ["b"]
    assert read(path, usual="absent")[0] == ["a"]


def test_prose_without_spaces(save):
    text = "今日は天気がとても良いです"
    assert read(save("a.csv", f"名前,本文\n太郎,{text}\n"))[0] == [text]


def test_id_comes_first(save):
    assert list(read(save("a.csv", CLEAN), id_column="year")[1]) == ["year", "id"]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le", "utf-32"])
def test_encoding(save, encoding):
    path = save("a.csv", CLEAN.encode(encoding))
    assert read(path, encoding=encoding) == ([A, B, C], OTHERS)
    with pytest.raises(InputError, match="--encoding"):
        read(path)


def test_short_rows_warn(save):
    with pytest.warns(TopicWarning, match="first at line 3"):
        assert read(save("a.csv", "text,n\na,1\nb\nc,3\n"))[1] == {"n": ["1", "", "3"]}


def test_json_lines(save):
    path = save(
        "a.jsonl",
        '\ufeff{"text": "a\\ud83d", "n": 1, "mixed": 1, "day": "2024-01-01", "tags": ["x"]}\r\n\n'
        '{"text": null, "n": 2, "mixed": "b", "meta": {}}\n{"text": null}\n',
    )
    assert read(path) == (
        ["a?", ""],
        {
            "n": [1, 2],
            "mixed": ["1", "b"],
            "day": ["2024-01-01", None],
            "tags": [["x"], None],
            "meta": [None, "{}"],
        },
    )


def test_a_type_that_changes_late(save):
    path = save("a.ndjson", '{"text": "a", "n": 1}\n' * 9000 + '{"text": "b", "n": "x"}\n')
    assert read(path) == (["a"] * 9000 + ["b"], {"n": ["1"] * 9000 + ["x"]})


def test_parquet(save):
    body = pa.array([A, None, None]).dictionary_encode()
    path = save("a [1].parquet", pa.table({"n": [1, 2, None], "body": body}))
    assert read(path) == ([A, ""], {"n": [1, 2]})


def test_views_in_parquet(save):
    tags = pa.array([[{"tag": "x"}]], pa.list_(pa.struct({"tag": pa.string_view()})))
    path = save("a.parquet", pa.table({"text": ["a\nb"], "tags": tags}))
    assert read(path, split="paragraphs")[1]["tags"] == [[{"tag": "x"}]] * 2


def test_xlsx(save):
    days = [datetime(2024, 1, 2), datetime(2024, 1, 3, 9, 30)]
    rows = [["Title"], [], [None, "n", "Text", "code", "day"], [None, 1, A, 7, days[0]], []]
    path = save("a.xlsx", {"Notes": [["Read me"]], "Data": [*rows, [None, 2, None, "x", days[1]]]})
    with pytest.warns(TopicWarning, match="skipped 'Notes'"):
        texts, others = read(path)
    assert (texts, others) == ([A, ""], {"n": [1, 2], "code": ["7", "x"], "day": days})
    assert type(others["n"][0]) is int


@pytest.mark.parametrize("name", ["a.txt", "a.tok", "a"])
def test_one_document_a_line(save, name):
    path = save(name, f"\ufeff{A}\r\n\n  \n{B}\r{C}")
    assert read(path) == ([A, B, C], {})
    assert read(path, split="paragraphs") == (
        [A, f"{B}\n{C}"],
        {"record": [0, 0], "paragraph": [0, 1]},
    )


def test_folder(save, tmp_path):
    files = {"b.txt": f"{B}\n{C}\n", "a/1": A, "c.txt": "", ".git/x": A, "d.rtf": A, "e": b"\0" * 9}
    for name, content in files.items():
        save(name, content)
    with pytest.warns(TopicWarning, match=r"\.git, d\.rtf, e\."):
        assert read(tmp_path, id_column="file") == (
            [A, f"{B}\n{C}", ""],
            {"file": ["a/1", "b.txt", "c.txt"]},
        )


def test_a_folder_of_no_documents(save):
    with pytest.raises(InputError, match=r"no text files, only a\.rtf"):
        read(save("a.rtf", A).parent)


def test_several_inputs(save):
    paths = [
        save("a.csv", "text,year,file\na,1990,mine\n"),
        save("b.jsonl", '{"TEXT": "b", "Year": 1991, "n": 5}\n'),
        save("c.txt", "c\n"),
    ]
    assert read(*paths) == (
        ["a", "b", "c"],
        {
            "file_2": [path.as_posix() for path in paths],
            "year": ["1990", "1991", None],
            "file": ["mine", None, None],
            "n": [None, 5, None],
        },
    )


MISTAKES = [
    ("a.csv", f"x,y\n{B},{C}\n", {}, "1 'x', 2 'y'.*--text-column"),
    ("a.csv", CLEAN, {"text_column": "words"}, "no column 'words'.*2 'body'"),
    ("a.csv", CLEAN, {"text_column": "0"}, "no column '0'"),
    ("a.csv", CLEAN, {"id_column": "key"}, "no column 'key'.*--id-column"),
    ("a.csv", CLEAN, {"id_column": 9}, "no column '9'.*from 1 to 3"),
    ("a.csv", CLEAN, {"encoding": "klingon"}, "Unknown encoding"),
    ("a.csv", CLEAN.partition("\n")[2], {}, "--no-header"),
    ("a.csv", CLEAN.partition("\n")[2], {"text_column": "2"}, "--no-header"),
    ("a.csv", f"{B}\n{C}\n", {}, "--no-header"),
    ("a.csv", 'id,text\n1,a\n2,"b\n3,c\n', {}, "quote in the record at line 3"),
    ("a.tsv", 'id\ttext\n1\t"a\nb"\n2\t"c\n', {}, "quote in the record at line 4"),
    ("a.csv", f"id,text\n1,{B}\n2,{A}\n", {}, "Line 3 .* has 3 cells"),
    ("a.csv", f"id,body\n1,{A}\n2,{A}\n", {}, "Line 2 .* has 3 cells"),
    ("a.csv", "id,text\n", {}, "no documents"),
    ("a.csv", "", {}, "no documents"),
    ("a.txt", "\n \n", {}, "no documents"),
    ("a.txt", "some words".encode("utf-16-le"), {}, "--encoding"),
    ("a.jsonl", '{"text": "a"}\n{"text": ', {}, "Line 2 .* not JSON"),
    ("a.jsonl", '["a"]', {}, "not an object"),
    ("a.jsonl", '{"text": 1}', {}, "holds int64"),
    ("a.json", "[]", {}, "no documents"),
    ("a.json", '[{"text": "a"}, 3]', {}, "Item 2"),
    ("a.json", '{"status": 404}', {}, "no array of records"),
    ("a.json", '[{"text": "a"},]', {}, "not JSON .*line 1"),
    ("a.jsonl", '{"text": "a", "n": ' + "1" * 5000 + "}", {}, "Line 1"),
    ("a.doc", "words", {}, "not a known format"),
    ("a.pdf", "%PDF", {}, "damaged"),
    ("a.docx", "PK", {}, "damaged"),
    ("a.html", "<p>café".encode("cp1252"), {}, "--encoding"),
    ("a.txt", f"id\ttext\n1\t{B}\textra\n", {}, "Line 2 .* has 3 cells"),
    ("a.parquet", "PAR1", {}, "damaged"),
    ("a.xlsx", "PK", {}, "damaged"),
    ("a.txt.gz", "plain", {}, "damaged"),
    ("a.txt.gz", gzip.compress(CLEAN.encode())[:-9], {}, "damaged"),
]


@pytest.mark.parametrize(
    ("name", "content", "settings", "message"), MISTAKES, ids=[case[3] for case in MISTAKES]
)
def test_mistakes(save, name, content, settings, message):
    with pytest.raises(InputError, match=message):
        read(save(name, content), **settings)


def test_missing_file(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        read(tmp_path / "absent.csv")
