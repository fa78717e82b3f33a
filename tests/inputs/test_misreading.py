"""Files that could pass for something else."""

import os

import pandas as pd
import pytest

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
def test_a_table_called_txt_is_refused(name, column, tmp_path):
    with pytest.raises(InputError, match="looks like a table"):
        read(tmp_path / "a.txt", f"id\t{name}\n1\t{BODIES[0]}\n", text_column=column)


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
    assert "--no-header" in cli("transform", run, path, "--out", out, "--text-column", 3)[2]
    assert "apostrophe" in cli("transform", run, path, "--out", out, "--no-header")[2]
    fitted, new = pd.read_parquet(run / "documents.parquet"), pd.read_csv(out)
    assert (len(new), new.columns.tolist()) == (480, fitted.columns.tolist())
