"""The two options that bring cleaning closer to the BPE paper's Appendix A.1."""

import pytest

from topicpiece import InputError, TopicModel
from topicpiece.inputs.documents import Documents
from topicpiece.settings import CleaningSettings
from topicpiece.text import spacy_lemmas
from topicpiece.text.cleaning import Cleaner


def cleaned(texts, **options):
    corpus = Cleaner.from_settings(CleaningSettings(**options)).clean(
        Documents.from_texts(texts).texts
    )
    return [[corpus.words[n] for n in corpus.between(d, d + 1).ids] for d in range(len(corpus))]


def test_only_coined_compounds_are_split():
    texts = ["Supermatrices", "peacebuilding", "understanding carpets", "Guterres"]
    split = [["super", "matrix"], ["peace", "building"], ["understand", "carpet"], ["guterres"]]
    assert cleaned(texts, split_compounds=True) == split
    assert cleaned(texts[:1]) == [["supermatrices"]]


@pytest.fixture(scope="module")
def pipeline(tmp_path_factory):
    """A pipeline whose lemma for "saw" depends on the word before it."""
    nlp = pytest.importorskip("spacy").blank("en")
    rules = nlp.add_pipe("attribute_ruler")
    rules.add([[{"LOWER": "they"}, {"LOWER": "saw"}]], {"LEMMA": "see"}, index=1)
    rules.add([[{"LOWER": "us"}]], {"LEMMA": "ourself"})
    folder = tmp_path_factory.mktemp("spacy")
    nlp.to_disk(folder)
    return str(folder)


def test_spacy_lemmas_follow_the_sentence(pipeline, monkeypatch):
    monkeypatch.setattr(spacy_lemmas, "_CHUNK_CHARACTERS", 30)
    texts = ["They saw us with a saw.", "", " " * 40, "Ships " * 12]
    assert cleaned(texts, spacy_model=pipeline) == [["see", "saw"], [], [], ["ships"] * 12]


def test_a_run_lemmatises_new_texts_the_same_way(pipeline, planted, tmp_path):
    texts = [text + " They saw." * ("harbour" in text) for text in planted.texts]
    options = {"model": "lda", "tokenizer": "word", "epochs": 5, "spacy_model": pipeline}
    TopicModel(4, **options).fit(texts).save(tmp_path / "run")
    shares = TopicModel.load(tmp_path / "run").transform(["They saw.", "see"])
    assert shares[0].tolist() == shares[1].tolist()


def test_only_a_pipeline_is_loaded(pipeline):
    with pytest.raises(InputError, match="no spaCy pipeline 'json'"):
        cleaned(["text"], spacy_model="json")
