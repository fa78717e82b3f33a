"""Lists of words and tables of keywords, as spreadsheets and R save them."""

import pytest

from topicpiece.inputs.reading import read_list
from topicpiece.support.errors import TopicWarning
from topicpiece.text import keywords

pytestmark = pytest.mark.filterwarnings("error::topicpiece.support.errors.TopicWarning")


@pytest.mark.parametrize(
    ("name", "content", "entries"),
    [
        ("a.csv", "Stop words\nmr\nterm\n", ["mr", "term"]),
        ("a.csv", 'sep=;\n"word";\nmr;\n', ["mr"]),
        ("a.csv", "mr\nterm\nsir\n", ["mr", "term", "sir"]),
        ("a.csv", "word,mr\n", ["word,mr"]),
        ("a.txt", "word\nmr\n", ["word", "mr"]),
    ],
)
def test_a_header_is_no_entry(save, name, content, entries):
    assert read_list(save(name, content)) == entries


def test_other_columns_give_no_entries(save):
    with pytest.warns(TopicWarning, match="only the column 'word'"):
        assert read_list(save("a.csv", '"","word","lexicon"\n"1","mr","smart"\n')) == ["mr"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "label,words,\nwar,army,\n"),
        ("a.xlsx", {"Topics": [[], [None, "label", "words"], [None, "war", "army"]]}),
    ],
)
def test_empty_columns_beside_keywords(save, name, content):
    assert keywords.read(str(save(name, content))) == {"war": ["army"]}
