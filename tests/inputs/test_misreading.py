"""Files that could pass for something else."""

import os

import openpyxl
import pandas as pd
import pytest

from tests.warned import may_warn
from topicpiece import InputError, TopicWarning
from topicpiece.inputs.reading import read_documents
from topicpiece.settings import DataSettings

BODIES = ["Where is my parcel now?", "It came a week late?", "Was my order shipped yet?", "Is it?"]


def read(path, content, **settings):
    path.write_bytes(content.encode())
    return read_documents([path], DataSettings(**settings)).texts.to_pylist()


@pytest.mark.parametrize(("name", "third"), [("", ""), (",year", ",2024")])
def test_a_value_called_text_is_no_header(name, third, tmp_path):
    bodies = [BODIES[0], "It came late,\nby a week?", *BODIES[2:]]
    rows = zip(["email", "phone", "text", "email"], bodies, strict=True)
    content = f"channel,body{name}\n" + "".join(f'{a},"{b}"{third}\n' for a, b in rows)
    assert read(tmp_path / "a.csv", content) == bodies


def test_a_title_that_could_be_the_header_gets_a_warning(tmp_path):
    with pytest.warns(TopicWarning, match="for a title"):
        read(tmp_path / "a.csv", f"channel,body\ntext,{BODIES[0]}\nemail,{BODIES[1]}\n")


def test_doubled_line_ends_lose_no_record(tmp_path):
    lines = ["Customer comment", "Great", *BODIES]
    assert read(tmp_path / "a.csv", "\r\r\n".join(lines)) == lines[1:]


def test_a_stray_nul_stays_in_its_text(tmp_path):
    assert read(tmp_path / "a.csv", "id;text\n1;a\0b\n2;c\n") == ["a\0b", "c"]


def test_nan_in_json_is_no_text(tmp_path):
    assert read(tmp_path / "a.jsonl", '{"text": NaN, "a": 1}\n{"text": "NaN"}') == ["", "NaN"]


@pytest.mark.parametrize(("name", "column"), [("text", None), ("body", "body"), ("body", "2")])
def test_a_table_called_txt_is_read(name, column, tmp_path):
    content = f"id\t{name}\n1\t{BODIES[0]}\n"
    assert read(tmp_path / "a.txt", content, text_column=column) == BODIES[:1]


PROSE = [
    ["Well, maybe", "Yes, I think that it is so", "No, that was never the plan"],
    ["apple,pear,fig", "ship,sea,port", "cow,hen,pig"],
    ["We got 1,200 letters in May", "They sent 3,400 parcels in June", "It cost 9,000 in all"],
    ["Reach us by phone, text, or mail", "It came late", "Thanks, it works", "Fine"],
    ["'Tis the season; be merry", "They were the dogs'", "A | B"],
    ["words", "The only column is a list of lines"],
    ["Good;bad", "Nice", "It came a week late; why", "Fine"],
]


@pytest.mark.parametrize("lines", PROSE, ids=lambda lines: lines[0])
def test_prose_with_separators_is_no_table(lines, tmp_path):
    assert read(tmp_path / "a.txt", "\n".join(lines)) == lines


@may_warn("Read the first line")
def test_indented_prose_is_no_table(tmp_path):
    lines = ["CHAPTER ONE", *BODIES[:3]]
    assert read(tmp_path / "a.txt", "".join(f"\t{line}\n" for line in lines)) == lines


def test_a_table_called_txt_with_no_header(tmp_path):
    lines = [f"ham\t{body}" for body in BODIES]
    with pytest.warns(TopicWarning, match="--no-header"):
        assert read(tmp_path / "a.txt", "\n".join(lines)) == lines
    assert read(tmp_path / "a.txt", "\n".join(lines), header=False) == BODIES


def test_apostrophes_are_no_quotes(tmp_path):
    texts = ["'Tis the season", "They were the dogs'", "'So be it'", "Fine", "Good"]
    content = "id,text\n" + "".join(f"7,{text}\n" for text in texts)
    assert read(tmp_path / "a.csv", content) == texts


def test_single_quotes_beside_stray_double_ones(tmp_path):
    content = "n;text\n1;\"New\"-style bread\n2;'Rain; then sun'\n3;'Ann''s\noven'\n"
    assert read(tmp_path / "a.csv", content) == [
        '"New"-style bread',
        "Rain; then sun",
        "Ann's\noven",
    ]


def test_a_blank_answer_keeps_its_row(save, tmp_path):
    assert read(tmp_path / "a.csv", 'text\n""\nlow\n""\ncold\n""\n\n') == [
        "",
        "low",
        "",
        "cold",
        "",
    ]
    book = save("a.xlsx", {"Data": [[None, "text"], [None, "low"], [], [None, "cold"]]})
    assert read_documents([book], DataSettings()).texts.to_pylist() == ["low", "", "cold"]
    with pytest.warns(TopicWarning, match="empty lines .* line 3"):
        assert read(tmp_path / "a.csv", "text\nlow\n\ncold\nfar\n") == ["low", "cold", "far"]


@pytest.mark.parametrize("cell", ["Z1048576", "XFD1048576", "A1048576", "XFD2"])
def test_a_stray_cell_is_named(cell, tmp_path):
    book = openpyxl.Workbook()
    for row in [["id", "text"], *enumerate(BODIES * 30)]:
        book.active.append(row)
    book.active["AA900000"].number_format = "0.0"  # a format alone is no content
    book.create_sheet("Notes")[cell] = "x"
    book.save(path := tmp_path / "a.xlsx")
    with pytest.warns(TopicWarning, match="skipped 'Notes'"):
        assert read_documents([path], DataSettings()).texts.to_pylist() == BODIES * 30
    book.active[cell] = " "
    book.save(path)
    with pytest.raises(InputError, match=f"'Sheet' .* cell {cell},"):
        read_documents([path], DataSettings())


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="there are no named pipes")
def test_a_pipe_is_refused(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError, match="is a pipe"):
        read_documents([tmp_path / "pipe"], DataSettings())


def test_transform_reads_as_the_fit_did(planted, cli, tmp_path):
    path, run, out = tmp_path / "a.csv", tmp_path / "run", tmp_path / "out.csv"
    rows = {"kind": "x", "id": [f"@{n}" for n in range(480)], "text": planted.texts}
    pd.DataFrame(rows).to_csv(path, index=False, header=False)
    cli("fit", path, "--out", run, "--no-header", "--id-column", "column_2", "--epochs", 1)
    assert (
        "--no-header"
        in cli("transform", run, path, "--out", out, "--text-column", 3, status=2).errors
    )
    assert "apostrophe" in cli("transform", run, path, "--out", out, "--no-header").errors
    fitted, new = pd.read_parquet(run / "documents.parquet"), pd.read_csv(out)
    assert (len(new), new.columns.tolist()) == (480, [*fitted.columns, "from_run"])


def test_a_row_of_groups_above_the_header(save):
    rows = "id,text,year\n1,We saw the ship go.,1990\n2,It left the port at last.,1991\n"
    with pytest.warns(TopicWarning, match="above line 2"):
        documents = read_documents([save("a.csv", f"Details,,When\n{rows}")], DataSettings())
    assert (len(documents), list(documents.columns)) == (2, ["id", "year"])


def test_the_word_text_under_a_header_with_a_gap_is_a_value(save):
    path = save("a.csv", "who,,body\nann,text,Hi\nbob,mail,So long and thanks for the fish\n")
    assert read_documents([path], DataSettings()).columns["who"].to_pylist() == ["ann", "bob"]
