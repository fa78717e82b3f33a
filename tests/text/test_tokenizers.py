from collections import Counter

import pytest
import sentencepiece
import tokenizers

from topicpiece import InputError
from topicpiece.settings import TokenizerSettings
from topicpiece.text.corpus import Corpus
from topicpiece.text.tokenizers import LLAMA, load_tokenizer, word_token_matrix
from topicpiece.text.vocabulary import Vocabulary


@pytest.fixture(scope="module")
def corpus(planted):
    return Corpus.from_words(text.lower().strip(".").split() for text in planted.texts)


@pytest.fixture(scope="module")
def bpe(corpus):
    return Vocabulary.build(corpus, 1, TokenizerSettings("bpe", pieces=90))


def pieces_of(tokenizer, word):
    return [tokenizer.pieces[number] for number in tokenizer.encode([word])[0]]


def test_token_counts_equal_tokenising_each_document_whole(corpus, bpe, planted):
    whole = sentencepiece.SentencePieceProcessor(model_proto=bpe.tokenizer.to_bytes())
    counts = corpus.counts(bpe.tokenize(corpus.words)).toarray()
    for row, text in zip(counts, planted.texts, strict=True):
        expected = Counter(whole.encode(text.lower().strip("."), out_type=str))
        assert Counter(dict(zip(bpe.tokens, row, strict=True))) == expected
    assert counts.sum(0).all()  # only pieces in use
    assert len(bpe.tokens) < len(bpe.tokenizer.pieces) == 90


def test_an_unseen_word_counts_through_its_pieces(corpus, bpe):
    assert bpe.tokenize(["planetarium", "字"]).sum(1)[0] >= 2
    by_word = Vocabulary.build(corpus, 1, TokenizerSettings("word"))
    assert by_word.tokens == by_word.words
    assert by_word.tokenize(["planetarium", "planet"]).sum(1).tolist() == [0, 1]


def test_rare_words_leave_the_vocabulary():
    corpus = Corpus.from_words([["b", "a", "a", "c"], ["b", "a"]])
    assert Vocabulary.build(corpus, 2, TokenizerSettings("word")).words == ["a", "b"]
    with pytest.raises(InputError, match="min_word_count"):
        Vocabulary.build(corpus, 9, TokenizerSettings("word"))


def test_a_file_or_its_folder_gives_the_same_pieces(bpe, tmp_path):
    (tmp_path / "tokenizer.model").write_bytes(bpe.tokenizer.to_bytes())
    for path in (tmp_path, tmp_path / "tokenizer.model"):
        assert load_tokenizer(str(path), []).encode(bpe.words) == bpe.tokenizer.encode(bpe.words)


def test_tokenizer_json_drops_unknown_pieces(tmp_path):
    numbers = {"[UNK]": 0, "a": 1, "ship": 2, "##s": 3}
    model = tokenizers.Tokenizer(tokenizers.models.WordPiece(numbers, unk_token="[UNK]"))
    model.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    model.enable_padding(length=9)
    model.save(str(tmp_path / "mine.json"))
    matrix = word_token_matrix(load_tokenizer(str(tmp_path / "mine.json"), []), ["shipss", "boat"])
    assert matrix.toarray().tolist() == [[0, 0, 1, 2], [0, 0, 0, 0]]


@pytest.mark.parametrize(
    ("name", "expected"),
    [("openai-community/gpt2", ["Ġworld"]), ("google-t5/t5-small", ["▁world"])],
)
def test_hub_tokenizers_see_a_word_as_in_mid_sentence(name, expected, hub):
    hub(name, "tokenizer.json")
    assert pieces_of(load_tokenizer(name, []), "world") == expected


def test_llama_is_fetched_by_name(bpe, tmp_path, monkeypatch):
    (tmp_path / "download").write_bytes(bpe.tokenizer.to_bytes())
    served = {(LLAMA, "tokenizer.model"): tmp_path / "download"}
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *asked: served[asked])
    assert load_tokenizer("llama", []).pieces == bpe.tokenizer.pieces
    with pytest.raises(InputError, match="Check the name and the network"):
        load_tokenizer("nobody/nothing", [])


def test_the_piece_counts_of_the_papers_appendix_d(real_data):
    llama = load_tokenizer(str(real_data / "llama_tokenizer.model"), [])
    counts = {"error": 1, "fuzzy": 3, "packing": 2, "discrepancy": 4, "superconductivity": 4}
    assert {word: len(pieces_of(llama, word)) for word in counts} == counts


@pytest.mark.parametrize("name", ["bad.model", "bad.json"])
@pytest.mark.parametrize("content", [None, b"", b"not a tokenizer"])
def test_a_bad_file_is_named(name, content, tmp_path):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=name):
        load_tokenizer(str(tmp_path / name), [])
