import pandas as pd
import pytest

from topicpiece import InputError, TopicModel
from topicpiece.pipeline import transform


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_the_table_has_the_texts_and_the_main_topics_title(
    run_folder, planted, cli, tmp_path, suffix, monkeypatch
):
    monkeypatch.setattr(transform, "_TEXTS_A_PART", 2)
    texts = [*planted.texts[:3], f"=harbour {'é' * 2000}", "it is what it is"]
    pd.DataFrame({"body": texts, "text": [*"abcde"]}).to_parquet(new := tmp_path / "new.parquet")
    out, model = tmp_path / f"out{suffix}", TopicModel.load(run_folder)
    cli("transform", run_folder, new, "--text-column", "body", "--with-text", "--out", out)
    if suffix == ".csv":
        table, texts[3] = pd.read_csv(out, dtype={"main_topic": str}), f"'{texts[3]}"
        assert table["main_topic"][:3].str.isdecimal().all()
    else:
        table = pd.read_parquet(out)
        assert (table["main_topic"].dtype, list(table.attrs)) == ("Int64", ["from_run"])
    assert (table["text"].tolist(), table["input_text"].tolist()) == (texts, [*"abcde"])
    titles = [model.titles_[int(number)] for number in table["main_topic"][:3]]
    assert table["main_title"][:3].tolist() == titles
    assert table.loc[4, ["main_topic", "main_title"]].isna().all()


def test_python_gives_the_same(run_folder, planted):
    model = TopicModel.load(run_folder)
    own, new = (model.document_table(X, with_text=True) for X in (None, ["harbour", ""]))
    assert (own["text"][:480].tolist(), new["text"].tolist()) == (planted.texts, ["harbour", ""])
    assert own["main_topic"].dtype == new["main_topic"].dtype == "Int64"
    assert "text" not in model.document_table()
    private = TopicModel(4, keep_text=False, refits=0).fit(planted.texts)
    with pytest.raises(InputError, match="no texts for with_text"):
        private.document_table(with_text=True)
