import copy
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.planted import THEMES
from topicpiece import InputError, TopicModel, TopicWarning

SAMPLES = Path(__file__).parents[1] / "run/samples"
POST = " ".join(np.random.default_rng(1).choice(THEMES[1].split(), 45))
LONG = " ".join(np.random.default_rng(2).choice(THEMES[0].split(), 400))


@pytest.fixture(scope="module")
def texts(planted):
    words = THEMES[1].split()
    copies = [POST] * 30 + [f"RT @user{n}: {POST.upper()} {words[n % 12]}" for n in range(30)]
    return [*planted.texts, *copies, "violin trumpet melody", LONG]


@pytest.fixture(scope="module")
def model(texts):
    return TopicModel(4, refits=0, min_document_words=1, phrases=False).fit(texts)


def test_copies_count_once_and_three_words_are_not_typical(model, texts, planted):
    shares = model.transform(texts)
    music = int(shares[-2].argmax())
    found = model.documents(music)
    assert found["rank"].tolist() == list(range(1, 21))
    assert shares[-2, music] > 0.9
    assert (found["row"].between(480, 539).sum(), 540 in found["row"].values) == (1, False)
    assert planted.shares[found["row"][found["row"] < 480], 1].min() > 0.7
    np.testing.assert_array_equal(found["share"], shares[found["row"], music])
    assert model.documents(music, top=5).equals(found[:5])


def test_texts_are_whole_wherever_the_run_goes(model, texts, tmp_path):
    model.save(tmp_path)
    assert pd.read_parquet(tmp_path / "excerpts.parquet").to_dict("list") == {
        "text": [text[:1000] for text in texts]
    }
    for opened in (model, TopicModel.load(tmp_path), copy.deepcopy(model)):
        found = opened.documents()
        assert found["text"].tolist() == [texts[row] for row in found["row"]]
        assert LONG in found["text"].values


@pytest.mark.parametrize("flags", [(), ("--no-text",)])
def test_rows_are_the_spreadsheets(flags, planted, cli, tmp_path):
    lines = {}
    for name, part in (("a.csv", range(200)), ("b.csv", range(200, 480))):
        rows = [f"d{n},{n},{planted.texts[n]}" + "\n,," * (n % 50 == 0) for n in part]
        (tmp_path / name).write_text("\n".join(["id,share,text", *rows]))
        lines[name] = (tmp_path / name).read_text().split("\n")
    files, run = [tmp_path / name for name in lines], tmp_path / "run"
    cli("fit", *files, "--out", run, "--topics", 4, "--refits", 0, *flags)
    cli("edit", run, "--rename", 0, "Mine")
    cli("documents", run, "--top", 8, "--out", tmp_path / "out.csv")
    found = pd.read_csv(tmp_path / "out.csv")
    assert (len(found), "text" in found, (run / "remainders.parquet").exists()) == (
        (32, not flags, not flags)
    )
    for row in found.itertuples():
        line = lines[Path(row.source_file).name][row.source_row - 1]
        assert line == f"{row.id},{row.input_share},{planted.texts[row.row]}"
    assert found["id"][0] in cli("documents", run, "--topic", 0).output


def test_an_earlier_run_says_what_it_lacks(tmp_path):
    run = shutil.copytree(SAMPLES / "format-1-admixture", tmp_path / "run")
    record = json.loads((run / "run.json").read_text())
    record["settings"]["data"]["path"] = "texts.csv"
    (run / "run.json").write_text(json.dumps(record))
    excerpts = pd.read_parquet(run / "excerpts.parquet")
    excerpts.assign(text=excerpts.text.str.ljust(1000)).to_parquet(run / "excerpts.parquet")
    with pytest.warns(TopicWarning, match="rows in your files.*first 1,000 characters of 3"):
        found = TopicModel.load(run).documents(0, top=3)
    assert ("source_row" in found, found["text"].str.endswith("…").all()) == (False, True)


def test_mistakes_are_named(model, run, cli):
    with pytest.raises(InputError, match="no topic 9"):
        model.documents(9)
    for options in (("--top", 0), ("--out", run / "origins.parquet"), ("--out", run / "a.png")):
        cli("documents", run, *options, status=2)
