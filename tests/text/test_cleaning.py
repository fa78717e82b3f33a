import warnings

import numpy as np
import pyarrow as pa
import pytest

from tests.oracles import random_documents
from topicpiece import InputError
from topicpiece.inputs.documents import Documents
from topicpiece.pipeline import prepare
from topicpiece.settings import CleaningSettings
from topicpiece.support.errors import TopicWarning
from topicpiece.text import cache, sections, vocabulary
from topicpiece.text.cleaning import Cleaner
from topicpiece.text.corpus import Corpus


def spelled(corpus):
    rows = np.split(corpus.ids, corpus.offsets[1:-1])
    return [[corpus.words[number] for number in row] for row in rows]


def clean(texts, **settings):
    cleaner = Cleaner.from_settings(CleaningSettings(**settings))
    return spelled(cleaner.clean(Documents.from_texts(texts).texts))


@pytest.mark.parametrize(
    ("text", "settings", "expected"),
    [
        ("The Children were running to 3 schools!", {}, "child run school"),
        ("We won’t ask Africa's leaders, won't we?", {}, "ask africa leader"),
        ("oil-producing\xa0countries;taxes", {}, "oil produce country tax"),
        ("read https://example.org/some/page today", {}, "read today"),
        ("ﬁnancial eco\xadnomy", {}, "financial economy"),
        ("The children ran", {"lemmatize": False}, "children ran"),
        ("Dogs chase cats", {"extra_stop_words": ["Dog"]}, "chase cat"),
        ("an ox cart", {"min_word_length": 2}, "ox cart"),
        ("Les e\u0301coles de l'économie", {"language": "fr"}, "école économie"),
        ("Железные корабли", {"language": "ru"}, "железный корабль"),
        ("किताब", {"language": "hi"}, "किताब"),
        ("The  a\tB-2\u2003x. ", {"pretokenized": True}, "The a B-2 x."),
    ],
)
def test_cleaning(text, settings, expected):
    assert clean([text], **settings) == [expected.split()]


def test_emptied_documents_keep_their_place():
    assert clean(["", "ships", None, "it is 42", "ships"]) == [[], ["ship"], [], [], ["ship"]]


@pytest.mark.parametrize(("language", "message"), [("english", "Choose from"), ("km", "segment")])
def test_a_language_that_cannot_be_cleaned_is_refused(language, message):
    with pytest.raises(InputError, match=message):
        clean(["text"], language=language)


@pytest.mark.parametrize("seed", range(4))
def test_flat_arrays_agree_with_lists(seed, monkeypatch, tmp_path):
    monkeypatch.setattr(sections, "SECTION_BYTES", 100)
    words = [f"é{number}" for number in range(20)]
    documents = random_documents(np.random.default_rng(seed), words)
    assert clean(map(" ".join, documents), pretokenized=True) == documents

    corpus, kept = Corpus.from_words(documents), [*words[::-3], "absent"]
    assert [row for block in corpus.blocks(25) for row in spelled(block)] == documents
    assert spelled(corpus.restrict(kept)) == [[w for w in row if w in kept] for row in documents]
    counts = [[row.count(word) for word in corpus.words] for row in documents]
    assert corpus.counts().toarray().tolist() == counts
    assert corpus.frequencies().tolist() == np.sum(counts, axis=0).tolist()
    corpus.save(tmp_path / "corpus")
    assert spelled(Corpus.load(tmp_path / "corpus")) == documents


@pytest.mark.parametrize(
    ("documents", "length", "thresholds"),
    [(20, 12, (1, 4)), (500, 40, (2, 10)), (50_000, 6, (4, 2)), (300_000, 38, (10, 10))],
)
def test_thresholds_follow_the_corpus(documents, length, thresholds):
    corpus = Corpus(
        ["a"], np.zeros(documents * length, np.int32), np.arange(documents + 1) * length
    )
    found = (
        vocabulary.min_word_count(corpus, CleaningSettings()),
        vocabulary.min_document_words(corpus, CleaningSettings()),
    )
    assert found == thresholds


def test_the_fingerprint_sees_content_and_not_chunks():
    def of(*chunks):
        return cache.fingerprint(pa.chunked_array(chunks, pa.large_string()))

    sliced = pa.array(["x", "ab", "c"], pa.large_string())[1:]
    assert of(["ab", "c"]) == of(["ab"], [], ["c"]) == of(sliced)
    assert len({of(["ab", "c"]), of(["a", "bc"]), of(["ab", "d"]), of(["ab", "c", ""])}) == 4


def test_the_cache_is_keyed_on_content_and_settings(monkeypatch, tmp_path):
    monkeypatch.setenv("TOPICPIECE_CACHE", str(tmp_path))
    calls, original = [], Cleaner.clean
    monkeypatch.setattr(Cleaner, "clean", lambda *given: calls.append(1) or original(*given))

    def cleaned(text, **settings):
        texts = Documents.from_texts([text]).texts
        cleaner = Cleaner.from_settings(CleaningSettings(**settings))
        return spelled(cache.cleaned(texts, cache.fingerprint(texts), cleaner))[0], len(calls)

    assert cleaned("ships") == cleaned("ships") == (["ship"], 1)
    assert cleaned("boats") == (["boat"], 2)
    assert cleaned("ships", lemmatize=False) == (["ships"], 3)
    for entry in tmp_path.rglob("*.safetensors"):
        entry.write_bytes(entry.read_bytes()[:-3])
    assert cleaned("ships") == (["ship"], 4)


def test_copies_are_counted_over_all_the_blocks(on_disk):
    documents = Documents.from_texts([f"text {n // 500}" for n in range(3000)])
    with pytest.warns(TopicWarning, match="only 6 distinct texts"):
        prepare._warn_of_copies(documents, 7)
    with warnings.catch_warnings(action="error"):
        prepare._warn_of_copies(documents, 6)
