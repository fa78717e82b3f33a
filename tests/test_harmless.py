"""Escape codes, control characters and overrides of direction, in every place that shows text."""

import json
import re
from xml.etree import ElementTree

import pandas as pd

from tests.planted import planted_articles
from topicpiece import InputError
from topicpiece.support.characters import harmless

CODES = "\x1b[2J\x01\x9b\x7f\u202e\ufffe"
HARMFUL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\ufffe]")


def test_they_are_spelled_out_and_other_text_stays():
    assert harmless(f"a{CODES}b") == r"a\x1b[2J\x01\x9b\x7f\ufffeb"
    assert harmless("می\u200cرود\té\n") == "می\u200cرود\té\n"
    assert str(InputError("a\x1b")) == r"a\x1b"


def test_none_reaches_the_terminal_or_a_file_for_people(planted, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    by = f"side{CODES}"
    texts = [text.replace("violin", "vio\x1b\x9blin") for text in planted.texts]
    sides = [f"{'ab'[row % 2]}{CODES}" for row in range(len(texts))]
    pd.DataFrame({"text": texts, by: sides}).to_parquet("in.parquet")
    articles = [(title + CODES, text) for title, text in planted_articles().items()]
    pd.DataFrame(articles, columns=["title", "text"]).to_parquet("titles.parquet")
    options = "--pretokenized", "--topics", 4, "--epochs", 5, "--refits", 0
    printed = [
        cli("fit", "in.parquet", "--out", "run", *options, "--knowledge", "titles.parquet"),
        cli("edit", "run", "--rename", 0, f"Mine{CODES}"),
        cli("documents", "run"),
        cli("prevalence", "run", "--by", by),
        cli("topics", "run", "--topics", "none such", status=2),
        cli("topics", f"run{CODES}", status=2),
        cli("topics", "run", "--out", "t.svg", "t.md", "t.tex"),
        cli("prevalence", "run", "--by", by, "--out", "p.svg", "p.pdf", "p.md", "p.tex"),
        cli("wording", "run", "--by", by, "--topics", 0, "--out", "w.svg", "w.tex"),
    ]
    assert r"Mine\x1b" in printed[1].output
    assert not HARMFUL.search("".join(part for both in printed for part in both))
    for path in (path for kind in ("svg", "md", "tex") for path in tmp_path.glob(f"*.{kind}")):
        assert not HARMFUL.search(path.read_text("utf-8")), path
    assert ElementTree.parse("p.svg").getroot().tag.endswith("svg")
    page = (tmp_path / "run/report.html").read_text("utf-8")
    data = json.loads(re.search(r'id="data"[^>]*>(.*?)</script>', page, re.DOTALL)[1])
    assert data["prevalence"][0]["labels"] == [harmless(side) for side in sides[:2]]
    assert data["topics"][0]["label"] == harmless(f"Mine{CODES}")
