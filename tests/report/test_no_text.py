"""A run that keeps no text gives away neither its texts nor who wrote them."""

import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer

from tests.report.pages import search
from topicpiece import TopicModel
from topicpiece.inputs.copies import without_copies
from topicpiece.inputs.python import as_documents

QUICK = "--model", "lda", "--topics", 4, "--epochs", 5


def test_the_report_holds_only_the_columns_that_were_asked_for(planted, cli, tmp_path):
    table = pd.DataFrame(
        {
            "text": ["\n\n".join(planted.texts[row : row + 4]) for row in range(0, 480, 4)],
            "mail": [f"writer{row}@example.org" for row in range(120)],
            "name": ["Ada Quill", "Bo Nibb", "Cy Inkwell"] * 40,
            "born": ["1931-07-04", "1932-08-05"] * 60,
            "party": ["Greenish", "Reddish"] * 60,
        }
    )
    files, run = [tmp_path / "of-Dee.csv", tmp_path / "of-Eve.csv"], tmp_path / "run"
    for file, part in zip(files, (table[:60], table[60:]), strict=True):
        part.assign(again=part.text).to_csv(file, index=False)
    options = "--text-column", "text", "--split", "paragraphs", "--no-text"
    cli("fit", *files, "--out", run, *options, *QUICK)
    values = ["writer7@", "Ada Quill", "1931-07", "Greenish", "of-Dee", planted.texts[0][:40]]

    def shown():
        page = (run / "report.html").read_text()
        return [value for value in values if value in page]

    assert shown() == []
    cli("report", run, "--by", "party")
    cli("edit", run, "--rename", 0, "Mine")
    assert shown() == ["Greenish"]
    columns = set(pd.read_parquet(run / "documents.parquet"))
    assert ("again" in columns, {"mail", "name", "born", "party"} <= columns) == (False, True)


@pytest.mark.parametrize("given", ["texts", "counts"])
@pytest.mark.parametrize("name", ["lda", "dmr"])
def test_texts_among_the_metadata_are_not_stored(name, given, planted, tmp_path):
    table = pd.DataFrame({"text": planted.texts, "party": ["Greenish", "Reddish"] * 240})
    texts, words = table.text, None
    if given == "counts":
        texts = (counter := CountVectorizer()).fit_transform(table.text)
        words = counter.get_feature_names_out()
    model = TopicModel(4, model=name, epochs=5, keep_text=False)
    model.fit(texts, metadata=table, vocabulary=words).save(tmp_path)
    assert list(TopicModel.load(tmp_path).document_table())[:3] == ["row", "party", "topic_0"]
    opening = planted.texts[0][:40].encode()
    assert not [path for path in tmp_path.glob("*.*") if opening in path.read_bytes()]
    assert "Greenish" not in (tmp_path / "report.html").read_text()


def test_tidied_copies_and_parts_go_and_labels_stay(planted):
    texts = pd.Series(planted.texts)
    copies = {
        "loud": texts.str.upper(),
        "tokens": texts.str.split(),
        "opening": texts.str[:80],
        "marked": "<p>" + texts + "</p>",
        "seldom": texts.where(texts.index % 10 == 0),
    }
    others = {"label": texts.str.split().str[2], "note": "seen by one of our two clerks", "n": 1}
    others["heading"] = heading = "Annual message on the state of the union"
    documents = as_documents(f"{heading}. " + texts, metadata=pd.DataFrame(copies | others))
    assert list(without_copies(documents).columns) == list(others)


def test_a_search_knows_inflections_and_no_rare_word(planted, open_page, tmp_path):
    texts = [f"{planted.texts[0]} Zebulon", *planted.texts[1:]]
    model = TopicModel(4, keep_text=False, min_word_count=1, refits=0).fit(texts)
    model.report().save(tmp_path / "page.html")
    page = open_page(tmp_path / "page.html")
    assert "zebulon" not in page.evaluate("data.words.index")
    search(page, "galaxies")
    assert "galaxy occurs" in page.inner_text("#found")
