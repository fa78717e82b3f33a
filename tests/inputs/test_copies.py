import pandas as pd
import pytest

from topicpiece.inputs.copies import without_copies
from topicpiece.inputs.reading import read_documents
from topicpiece.settings import DataSettings


@pytest.mark.parametrize("split", [{}, {"split": "paragraphs"}], ids=str)
@pytest.mark.parametrize("repeats", [1, 5])
def test_clipped_texts_go_and_labels_stay(save, planted, split, repeats):
    records = ["\n\n".join(planted.texts[n : n + 3]) for n in range(0, 90, 3)]
    texts = pd.Series(records * repeats)
    copies = {
        "teaser": texts.str[:40] + "...",
        "short": texts.str[:28] + "…",
        "ending": "..." + texts.str[-40:],
        "either": texts.where(texts.index % 2 == 0, texts.str[:40]),
    }
    others = {"label": texts.str.split().str[2], "note": "seen by a clerk", "n": texts.index}
    path = save("a.csv", pd.DataFrame({"text": texts} | copies | others).to_csv(index=False))
    kept = without_copies(read_documents([path], DataSettings(**split))).columns
    assert list(kept) == [*others, *["record", "paragraph"] * bool(split)]


def test_a_cell_that_quotes_another_rows_text_is_emptied(save, planted):
    body = "Committee on the Rights of the Child"
    texts = [*planted.texts[:38], f"{body} meets today", "We all want a new bus"]
    notes = [
        f"RT @ann: {texts[9]}",
        f'"{texts[8]}"',
        f"> {texts[7][:90]}…",
        *[f"“{texts[39]}”"] * 2,
    ]
    others = [body, "seen by a clerk on the first day"] * 17 + ["none"]
    path = save("a.csv", pd.DataFrame({"text": texts, "note": notes + others}).to_csv(index=False))
    kept = without_copies(read_documents([path], DataSettings())).columns
    assert kept["note"].to_pylist() == [None] * 5 + others
