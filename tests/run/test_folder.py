import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import load_file

from topicpiece import InputError, TopicModel
from topicpiece.run.writer import claim

SAMPLES = Path(__file__).parent / "samples"


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.mark.parametrize(
    "sample",
    [
        "bpe",
        "word-embeddings",
        "dmr-edited",
        "inttm",
        "hlda",
        "admixture",
        "fitted-shares",
        "terms",
        *("ntm", "sawetm", "ntsntm", "vrtm"),
    ],
)
def test_released_formats_still_open(sample, cli, tmp_path):
    """The samples were written by the release that introduced their format. Never rewrite them.

    They lack only report.html, which is large and is never read.
    """
    folder = SAMPLES / f"format-1-{sample}"
    stored = pd.read_parquet(folder / "documents.parquet")
    texts, vectors = pd.read_parquet(folder / "excerpts.parquet"), folder / "embeddings.safetensors"
    embeddings = load_file(vectors)["embeddings"] if vectors.exists() else None
    model = TopicModel.load(folder)
    shares = model.transform(texts, embeddings=embeddings, metadata=stored[["year"]])
    np.testing.assert_allclose(shares, stored.filter(like="topic_"), atol=1e-5)
    assert model.labels_ == [t["label"] for t in json.loads((folder / "topics.json").read_text())]
    for source in (folder, *folder.glob("checkpoints/best.ckpt")):
        topics = json.loads(cli("evaluate", source, "--json").output)["topics"]
        assert [topic["words"][:10] for topic in topics] == [words[:10] for words in model.topics_]
    model.save(tmp_path / "again")
    assert TopicModel.load(tmp_path / "again").metrics_ == model.metrics_


def test_a_run_and_a_pickle_of_version_2_give_their_stored_shares():
    folder = SAMPLES / "format-2-admixture"
    stored = pd.read_parquet(folder / "documents.parquet")
    texts = pd.read_parquet(folder / "excerpts.parquet")
    for model in (
        TopicModel.load(folder),
        pickle.loads((SAMPLES / "format-2.pickle").read_bytes()),
    ):
        np.testing.assert_allclose(model.transform(texts), stored.filter(like="topic_"), atol=1e-5)
        assert model.labels_ == ["Mine", None, None, None]


def test_a_run_of_short_texts_of_version_2_gives_its_stored_table():
    folder = SAMPLES / "format-2-short"
    found = TopicModel.load(folder).document_table(pd.read_parquet(folder / "excerpts.parquet"))
    stored = pd.read_parquet(folder / "documents.parquet")
    pd.testing.assert_frame_equal(found, stored, atol=1e-4)


def test_a_run_is_kept_without_overwrite(run, planted_csv, cli):
    before = contents(run)
    errors = cli("fit", planted_csv, "--out", run, status=2).errors
    assert "--overwrite" in errors
    cli("fit", planted_csv, "--out", run, "--overwrite", "--topics", 9999, status=2)
    cli("fit", planted_csv, "--out", run, "--resume", "--topics", 4, "--epochs", 15)
    cli("evaluate", run, "--out", run, status=2)
    cli("transform", run, planted_csv, "--out", run / "documents.parquet", status=2)
    assert contents(run) == before


def test_overwriting_replaces_the_run_and_keeps_the_users_files(run, planted_csv, cli):
    (run / "notes.txt").write_text("mine")
    options = "--topics", 3, "--epochs", 1, "--tokenizer", "bpe", "--no-text"
    cli("fit", planted_csv, "--out", run, "--overwrite", *options)
    assert len(TopicModel.load(run).topics_) == 3
    names = {path.name for path in run.iterdir()}
    assert "notes.txt" in names
    assert not names & {"tokenizer.txt", "excerpts.parquet", ".replacement", ".topicpiece.lock"}


def test_a_kill_while_replacing_loses_neither_run(run_folder, planted, tmp_path, monkeypatch):
    new = TopicModel(3, epochs=1, tokenizer="word").fit(planted.texts)
    original, outcomes = Path.replace, []
    while True:
        folder = shutil.copytree(run_folder, tmp_path / str(len(outcomes)))
        moves = iter(range(len(outcomes)))

        def replace(source, target, moves=moves):
            if next(moves, None) is None:
                raise KeyboardInterrupt
            return original(source, target)

        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", replace)
            try:
                new.save(folder, overwrite=True)
                break
            except KeyboardInterrupt:
                pass
        with claim(folder, resume=True):
            outcomes.append(len(TopicModel.load(folder).topics_))
    assert outcomes == sorted(outcomes, reverse=True)
    assert set(outcomes) == {4, 3}


@pytest.mark.parametrize("name", ["thesis.txt", "run.json"])
def test_a_folder_that_is_no_run_is_never_cleared(name, planted_csv, cli, tmp_path):
    for file in (name, "metrics.json"):
        (tmp_path / file).write_text("{}")
    before = contents(tmp_path)
    cli("fit", planted_csv, "--out", tmp_path, "--overwrite", status=2)
    assert contents(tmp_path) == before


def test_two_writers_cannot_share_a_folder(tmp_path):
    with claim(tmp_path), pytest.raises(InputError, match="Another process"), claim(tmp_path):
        pass


@pytest.mark.parametrize("damage", ["cut", "gone"])
@pytest.mark.parametrize(
    "name",
    [
        *("run.json", "cleaning.json", "vocabulary.json", "tokenizer.txt", "topics.json"),
        *("weights.safetensors", "corpus.safetensors", "documents.parquet"),
    ],
)
def test_a_damaged_file_is_named(name, damage, run):
    content = (run / name).read_bytes()
    (run / name).unlink()
    if damage == "cut":
        (run / name).write_bytes(content[: len(content) // 2])
    with pytest.raises(InputError, match=name):
        TopicModel.load(run)


def test_a_newer_format_asks_for_an_upgrade(run):
    (run / "run.json").write_text('{"format_version": 99}')
    with pytest.raises(InputError, match="Upgrade"):
        TopicModel.load(run)


def test_an_unknown_setting_asks_for_an_upgrade(run):
    record = json.loads((run / "run.json").read_text())
    record["settings"]["model"]["later"] = 1
    (run / "run.json").write_text(json.dumps(record))
    with pytest.raises(InputError, match=r"Upgrade.*model\.later"):
        TopicModel.load(run)


def test_a_checkpoint_runs_no_code_and_must_be_the_runs_own(run, cli, tmp_path):
    class Trap:
        def __reduce__(self):
            return Path.touch, (tmp_path / "sprung",)

    (run / "checkpoints/trap.ckpt").write_bytes(pickle.dumps(Trap(), protocol=2))
    assert "damaged" in cli("evaluate", run / "checkpoints/trap.ckpt", status=2).errors
    assert not (tmp_path / "sprung").exists()
    other = shutil.copy(SAMPLES / "format-1-bpe/checkpoints/best.ckpt", run / "checkpoints")
    assert "another run" in cli("evaluate", other, status=2).errors
    assert "not inside a run" in cli("evaluate", shutil.copy(other, tmp_path), status=2).errors
