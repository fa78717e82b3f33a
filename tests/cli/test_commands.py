import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

from tests.oracles import brute_force_npmi
from topicpiece import TopicModel


def read(folder, name):
    return json.loads((folder / name).read_text())


@pytest.mark.parametrize(
    "command", ["", "demo", "fit", "transform", "evaluate", "coherence", "recover"]
)
def test_help_imports_nothing_heavy(command):
    arguments = [sys.executable, "-X", "importtime", "-m", "topicpiece", *command.split(), "--help"]
    done = subprocess.run(arguments, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert done.stdout.startswith("usage: topicpiece")
    assert "argparse" in imported
    assert not imported & {"torch", "numpy", "pyarrow", "hydra"}


def test_the_run_folder_keeps_its_contract(run_folder, planted):
    record, topics = read(run_folder, "run.json"), read(run_folder, "topics.json")
    assert (record["format_version"], record["seed"]) == (2, 0)
    assert record["settings"]["model"]["topics"] == 4
    assert [(t["topic"], t["label"], len(t["words"])) for t in topics] == [
        (k, None, 25) for k in range(4)
    ]
    assert planted.matches([topic["words"] for topic in topics]) == [10] * 4
    assert pd.read_csv(run_folder / "topics.csv")["words"][2] == " ".join(topics[2]["words"])

    documents = pd.read_parquet(run_folder / "documents.parquet")
    assert documents.columns.tolist() == [
        "row",
        "id",
        *(f"topic_{k}" for k in range(4)),
        "main_topic",
        "main_title",
        "novelty",
    ]
    assert documents["id"].tolist() == [f"{row:04}" for row in documents["row"]]
    assert documents["row"][documents["topic_0"].isna()].tolist() == [480, 481]
    shares = documents.filter(like="topic_").mean()
    assert [topic["share"] for topic in topics] == pytest.approx(shares.tolist(), abs=1e-6)

    words = [text[4:-1].split() for text in planted.texts]
    expected = brute_force_npmi([topic["words"][:10] for topic in topics], words)
    assert [topic["npmi"] for topic in topics] == pytest.approx(expected)
    metrics = read(run_folder, "metrics.json")
    assert metrics["npmi"] == metrics["npmi_top50"] == pytest.approx(np.mean(expected))
    assert metrics["topic_uniqueness"] == 1


@pytest.mark.slow
def test_the_demo_finds_history(cli):
    output, errors = cli("demo")
    topics = [set(line.lower().split()[3:]) for line in output.splitlines()[1:21]]
    assert "Training" in errors
    assert Path(output.splitlines()[-1].partition(": ")[2]).read_text().startswith("<!doctype")
    for theme in (
        "treaty convention negotiation",
        "treasury expenditure revenue",
        "tax budget billion",
    ):
        assert max(len(topic & set(theme.split())) for topic in topics) >= 2


def test_transform_repeats_the_runs_own_table(run_folder, planted_csv, cli, tmp_path):
    assert cli("transform", run_folder, planted_csv, "--out", tmp_path / "new.parquet").output == ""
    expected = pd.read_parquet(run_folder / "documents.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "new.parquet"), expected)


def test_transform_keeps_clashing_columns_and_reads_unseen_words(neural_run, cli, tmp_path):
    (tmp_path / "new.csv").write_text("row,topic_0,text\nA,=cmd(),violinist trumpeter\n")
    cli("transform", neural_run, tmp_path / "new.csv", "--out", tmp_path / "out.csv")
    row = pd.read_csv(tmp_path / "out.csv").iloc[0]
    assert row.iloc[:3].to_dict() == {"row": 0, "input_row": "A", "input_topic_0": "'=cmd()"}
    assert "violin" in read(neural_run, "topics.json")[np.argmax(row.iloc[3:7])]["words"][:12]


def test_transform_imports_no_lightning(run_folder, planted_csv, tmp_path):
    arguments = ["transform", run_folder, planted_csv, "--out", tmp_path / "new.csv"]
    command = [sys.executable, "-X", "importtime", "-m", "topicpiece", *arguments]
    errors = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "torch" in errors
    assert "pytorch_lightning" not in errors
    assert "sentence_transformers" not in errors


def test_paragraph_splitting_carries_over_to_transform(planted, cli, tmp_path):
    texts = ["\n\n".join(planted.texts[start : start + 10]) for start in range(0, 100, 10)]
    pd.DataFrame({"body": texts, "text": "x"}).to_json(
        tmp_path / "in.jsonl", orient="records", lines=True
    )
    options = "--text-column", "body", "--split", "paragraphs", "--topics", 4, "--epochs", 2
    cli("fit", tmp_path / "in.jsonl", "--out", tmp_path / "run", *options)
    cli("transform", tmp_path / "run", tmp_path / "in.jsonl", "--out", tmp_path / "new.parquet")
    table = pd.read_parquet(tmp_path / "new.parquet")
    assert (table["record"] * 10 + table["paragraph"]).tolist() == list(range(100))
    pd.testing.assert_frame_equal(table, pd.read_parquet(tmp_path / "run/documents.parquet"))


def test_evaluate_repeats_the_fit(run_folder, planted_csv, cli, tmp_path):
    (copy := tmp_path / "copy.csv").write_bytes(planted_csv.read_bytes())
    doubled = "--reference", planted_csv, copy
    for source, more in (("", ()), ("checkpoints/best.ckpt", ()), ("", doubled)):
        cli("evaluate", run_folder / source, "--out", tmp_path, *more)
        assert read(tmp_path, "topics.json") == read(run_folder, "topics.json")


def test_evaluate_on_a_poor_reference_reports_missing_words(run_folder, planted, cli, tmp_path):
    (tmp_path / "sea.txt").write_text(" ".join(planted.topics[0]))
    options = "--reference", tmp_path / "sea.txt", "--recovery", "gmean", "--json"
    output, errors = cli("evaluate", run_folder, *options)
    result = json.loads(output)
    assert result["parameters"]["recovery"]["method"] == "gmean"
    assert sorted(topic["npmi"] for topic in result["topics"])[:3] == [-1] * 3
    assert len(result["missing_words"]) == 30
    assert "warning: The reference lacks 30" in errors


@pytest.mark.parametrize(
    ("flags", "topics", "documents"),
    [
        (["--pretokenized"], "Ships sea|the ship moon", "Ships at sea|the ship sails|sea storms"),
        ([], "ship sea|the ship moon", "ship sea|ship sail|sea storm"),
    ],
)
def test_coherence(flags, topics, documents, cli, tmp_path):
    (tmp_path / "topics.txt").write_text("Ships sea\n\nthe ship moon\n")
    (tmp_path / "reference.txt").write_text("Ships at sea\nthe ship sails\nsea storms\n")
    arguments = "coherence", tmp_path / "topics.txt", "--reference", tmp_path / "reference.txt"
    expected = brute_force_npmi(*([p.split() for p in s.split("|")] for s in (topics, documents)))
    result = json.loads(cli(*arguments, *flags, "--json").output)
    assert result["npmi"] == pytest.approx(expected)
    assert "moon" in result["missing_words"]
    assert cli(*arguments, *flags).output.split()[0] == f"{expected[0]:.3f}"


def test_recover_agrees_with_evaluate(neural_run, cli, tmp_path):
    vocabulary = read(neural_run, "vocabulary.json")
    model = TopicModel.load(neural_run)
    matrix = np.zeros((4, len(model._run.model.vocabulary.tokenizer.pieces)))
    matrix[:, vocabulary["piece_ids"]] = model.components_
    np.save(tmp_path / "matrix.npy", matrix)
    (tmp_path / "words.txt").write_text("\n".join(vocabulary["words"]))
    files = "--tokenizer", neural_run / "tokenizer.model", "--words", tmp_path / "words.txt"
    found = json.loads(cli("recover", tmp_path / "matrix.npy", *files, "--json").output)
    evaluated = json.loads(cli("evaluate", neural_run, "--recovery", "hmean", "--json").output)
    assert found == [topic["words"] for topic in evaluated["topics"]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("fit absent.csv --out out", "absent.csv does not exist"),
        ("fit CSV --out out --text-column body", "--text-column"),
        ("fit CSV --out out --topics 0", "at least 2"),
        ("fit CSV --out out --device cuda", "--device cpu"),
        ("fit CSV --out out --model combined_tm --embeddings absent.npy", "absent.npy"),
        ("fit CSV --out CSV", "is a file"),
        ("transform absent CSV --out out.csv", "not a run folder"),
        ("transform RUN CSV --out out.xlsx", ".csv or .parquet"),
        ("transform RUN CSV --out CSV", "would replace"),
        ("coherence absent.txt --reference CSV", "absent.txt"),
        ("recover CSV --tokenizer word --words CSV", "numpy.save"),
    ],
)
def test_a_mistake_is_one_line_and_exit_2(
    arguments, message, cli, run_folder, planted_csv, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    paths = {"CSV": planted_csv, "RUN": run_folder}
    output, errors = cli(*(paths.get(word, word) for word in arguments.split()), status=2)
    assert output == ""
    assert list(tmp_path.iterdir()) == []
    assert errors.splitlines()[-1].startswith("error: ")
    assert message in errors.splitlines()[-1]
