import pandas as pd
import pytest

from topicpiece.inputs.reading import read_documents
from topicpiece.settings import DataSettings
from topicpiece.support.errors import TopicWarning

pytestmark = pytest.mark.filterwarnings("error::topicpiece.support.errors.TopicWarning")

PLAIN = ["The café is open late.", "Schools need more teachers.", "Our bus is never on time."]
QUOTED = [*PLAIN, 'Yes, it is "fine" for now.', "One line here\nand another there."]


def texts_of(path, **settings):
    return read_documents([path], DataSettings(**settings)).texts.to_pylist()


@pytest.mark.parametrize("texts", [PLAIN, QUOTED])
@pytest.mark.parametrize("separator", [",", "\t", ";"])
@pytest.mark.parametrize(("name", "wanted"), [("Comment", "comment"), ("text", None)])
def test_a_named_header_is_no_document(save, texts, separator, name, wanted):
    path = save("a.txt", pd.DataFrame({name: texts}).to_csv(index=False, sep=separator))
    assert texts_of(path, text_column=wanted) == texts


def test_quoted_cells_show_a_table(save):
    path = save("a.txt", pd.DataFrame({"Comment": QUOTED}).to_csv(index=False))
    assert texts_of(path) == QUOTED


def test_bare_lines_under_a_header_keep_their_quotes(save):
    texts = [*PLAIN, '"Never again", she said to us.']
    assert texts_of(save("a.txt", "\n".join(["Comment", *texts])), text_column="Comment") == texts


def test_a_doubtful_header_stays_with_a_warning(save):
    path = save("a.txt", "\n".join(["Comment", *PLAIN]))
    with pytest.warns(TopicWarning, match="'Comment', as a document"):
        assert texts_of(path) == ["Comment", *PLAIN]
    assert texts_of(path, header=False) == ["Comment", *PLAIN]
    assert texts_of(save("b.txt", "\n".join(PLAIN)), text_column="Comment") == PLAIN
