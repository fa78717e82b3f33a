import copy
import json
import threading
import warnings

import numpy as np
import pytest

from tests.warned import may_find_no_structure
from topicpiece import InputError, TopicModel, TopicWarning
from topicpiece.inputs.documents import Documents
from topicpiece.run import layout
from topicpiece.run.run import load_model
from topicpiece.settings import ENCODER
from topicpiece.support.devices import CPU
from topicpiece.text import embeddings
from topicpiece.text.chunks import Embedder, batches_of, chunks_of
from topicpiece.topics.inputs import inputs_of

NAME = ENCODER


@pytest.fixture(scope="module")
def encoder(hub):
    hub(NAME, "config.json")
    return embeddings._load_encoder(NAME, "cpu")


def embed(*texts, name=NAME):
    return embeddings.embed(Documents.from_texts(texts).texts, name, "cpu")


def test_chunks_hold_the_whole_text_and_fit_the_encoder(encoder, planted):
    text = " ".join(planted.texts[:40])
    chunks = chunks_of(encoder, [text]).texts
    assert len(chunks) > 3
    assert "".join(chunks) == text
    assert max(map(len, encoder.tokenizer(chunks)["input_ids"])) <= encoder.max_seq_length


def test_a_chunk_that_gains_a_token_is_cut_short_as_the_encoder_would(encoder):
    narrow = copy.deepcopy(encoder)
    narrow.max_seq_length = 6
    chunks = chunks_of(narrow, ["pneumonoultramicroscopicsilicovolcanoconiosis" * 2])
    assert max(chunks.lengths) > 6
    assert chunks.ids == narrow.tokenizer(chunks.texts, truncation=True, max_length=6)["input_ids"]


def test_the_end_of_a_long_text_counts(encoder):
    music, space = "The orchestra played a concert. ", "The rocket reached its orbit. "
    long, short, topic, empty = embed(music * 50 + space * 150, music, space * 30, "")
    np.testing.assert_allclose([short, empty], encoder.encode([music, ""]), atol=1e-5)
    assert long @ topic > long @ short
    assert np.linalg.norm(long) == pytest.approx(1, abs=1e-5)


def test_a_changed_encoder_under_one_name_is_not_served_from_the_cache(encoder, tmp_path):
    encoder.save(str(tmp_path))
    before = embed("ships at sea", name=str(tmp_path))
    changed = embeddings._load_encoder(str(tmp_path), "cpu")
    next(changed.parameters()).data = next(changed.parameters()).data.flip(0)
    changed.save(str(tmp_path))
    assert not np.allclose(embed("ships at sea", name=str(tmp_path)), before, atol=1e-2)


def test_zeroshot_places_a_text_that_shares_no_word(encoder, planted):
    model = TopicModel(4, model="zeroshot_tm", tokenizer="word", epochs=20).fit(planted.texts[:200])
    topic = model.transform(["Musicians performed a symphony with cellos and guitars."]).argmax()
    assert "violin" in model.topics_[topic][:12]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (np.ones((3, 4)), "480 documents"),
        (np.full((480, 2), np.nan), "Row 0"),
        ([["a"]], "numbers"),
    ],
)
def test_wrong_embeddings_are_refused(given, message, planted):
    with pytest.raises(InputError, match=message):
        TopicModel(4, model="combined_tm").fit(planted.texts, embeddings=given)


def test_own_embeddings_are_needed_again_in_transform(planted):
    model = TopicModel(4, model="combined_tm", epochs=1)
    model.fit(planted.texts, embeddings=planted.embeddings())
    with pytest.raises(InputError, match="your own embeddings"):
        model.transform(["violin"])
    with pytest.raises(InputError, match="3 columns"):
        model.transform(["violin"], embeddings=np.ones((1, 3)))


def test_unused_embeddings_get_a_warning(planted):
    with pytest.warns(TopicWarning, match="reads no embeddings"):
        TopicModel(4, model="prodlda", epochs=1).fit(planted.texts, embeddings=planted.embeddings())


def prompted(encoder, folder, prompt):
    encoder.save(str(folder))
    changed = embeddings._load_encoder(str(folder), "cpu")
    changed.prompts, changed.default_prompt_name = {"query": prompt}, "query"
    changed.save(str(folder))
    return changed


def test_a_default_prompt_has_room_and_its_own_cache(encoder, planted, tmp_path):
    prompt, text = "Represent this passage for finding its topics: ", " ".join(planted.texts[:40])
    plain, changed = embed("ships at sea"), prompted(encoder, tmp_path, prompt)
    chunks = chunks_of(changed, [text]).texts
    read = changed.tokenizer([prompt + chunk for chunk in chunks])["input_ids"]
    assert "".join(chunks) == text
    assert changed.max_seq_length - 10 < max(map(len, read)) <= changed.max_seq_length
    found = embed("ships at sea", name=str(tmp_path))
    np.testing.assert_allclose(found, encoder.encode([f"{prompt}ships at sea"]), atol=1e-5)
    assert not np.allclose(found, plain, atol=1e-2)


@may_find_no_structure
def test_transform_warns_of_another_encoder_under_the_same_name(encoder, planted, tmp_path):
    encoder.save(str(folder := tmp_path / "encoder"))
    model = TopicModel(2, model="zeroshot_tm", embedding_model=folder, epochs=1)
    model.fit(planted.texts[:20]).save(tmp_path / "run")
    model = TopicModel.load(tmp_path / "run")
    with warnings.catch_warnings(action="error", category=TopicWarning):
        model.transform(["violin"])
    prompted(encoder, folder, "Represent this passage for finding its topics: ")
    with pytest.warns(TopicWarning, match="embedding model has changed"):
        model.transform(["violin"])


@pytest.mark.parametrize(
    ("source", "prefix"),
    [
        ("intfloat/multilingual-e5-large", "query: "),
        ("hub/models--intfloat--e5-base-v2/snapshots/f52b", "query: "),
        ("nomic-ai/nomic-embed-text-v1.5", "clustering: "),
        *((name, "") for name in ("intfloat/e5-mistral-7b-instruct", "e5/the5", NAME)),
    ],
)
def test_prefixes_by_name(source, prefix):
    assert embeddings.prefix_for(source) == prefix


@may_find_no_structure
def test_e5_gets_its_prefix_and_a_run_from_before_gets_none(hub, planted, tmp_path):
    hub(name := "intfloat/e5-small-v2", "config.json")
    e5, texts = embeddings._load_encoder(name, "cpu"), planted.texts[:12]
    model = TopicModel(2, model="zeroshot_tm", embedding_model=name, epochs=1).fit(texts)
    model.save(run := tmp_path / "run")
    prefixed = e5.encode([f"query: {text}" for text in texts])
    np.testing.assert_allclose(embeddings.load(run / layout.EMBEDDINGS), prefixed, atol=1e-5)
    new = Documents.from_texts(texts[:2])

    def embedded(encoder=None):
        return inputs_of(load_model(run), new, encoder, CPU).embeddings

    np.testing.assert_allclose(embedded(embeddings.Encoder(e5)), prefixed[:2], atol=1e-5)
    assert e5.default_prompt_name is None
    record = json.loads((run / "run.json").read_text())
    assert record["data"].pop("encoder_prefix") == "query: "
    del record["data"]["encoder_probe"]
    (run / "run.json").write_text(json.dumps(record))
    np.testing.assert_allclose(embedded(), e5.encode(texts[:2]), atol=1e-5)
    e5.save(str(tmp_path / "renamed"))
    assert embeddings.prefix_for(str(tmp_path / "renamed")) == "query: "


def test_batches_by_length_give_the_encoders_own_vectors(encoder, planted):
    texts = [
        " ".join(text.split()[: 1 + 7 * row % 40]) for row, text in enumerate(planted.texts[:70])
    ]
    assert len(list(batches_of(encoder, chunks_of(encoder, texts)))) > 1
    found = Embedder(encoder).embed_block(texts)
    np.testing.assert_allclose(found, encoder.encode(texts), atol=1e-5)


def tokenised_by(encoder, patch):
    """Each text that the tokenizer is given from now on, and the thread that gives it."""
    kind, seen = type(encoder.tokenizer), []
    call = kind.__call__

    def noting(tokenizer, texts, **options):
        seen.extend((text, threading.current_thread()) for text in texts)
        return call(tokenizer, texts, **options)

    patch.setattr(kind, "__call__", noting)
    return seen


def test_a_text_is_tokenised_once(encoder, planted, monkeypatch):
    embedder, texts = Embedder(encoder), planted.texts[:20]
    seen = tokenised_by(encoder, monkeypatch)
    embedder.embed_block(texts, planted.texts[20:40])
    assert [text for text, _ in seen] == texts


@pytest.mark.parametrize("way", ["encode", "preparation", "width", "training"])
def test_an_encoder_with_ways_of_its_own_gives_its_own_vectors(way, encoder):
    own, texts = copy.deepcopy(encoder), ["Ships at sea", "A rocket reached its orbit at last."]
    if way == "encode":
        own.encode = lambda texts, **options: -encoder.encode(texts, **options)
    elif way == "preparation":
        name = "preprocess" if hasattr(own, "preprocess") else "tokenize"
        prepare = getattr(own, name)
        setattr(own, name, lambda texts, **options: prepare([t[::-1] for t in texts], **options))
    elif way == "width":
        own.truncate_dim = 10
    else:
        own.train()
    np.testing.assert_allclose(Embedder(own).embed_block(texts), own.encode(texts), atol=1e-5)


def test_an_interrupted_embedding_goes_on_after_its_finished_blocks(encoder, monkeypatch, on_disk):
    texts, seen = [f"ship number {number}" for number in range(10)], []
    embed_block = Embedder.embed_block

    def once_interrupted(embedder, block, following):
        seen.append(block)
        if len(seen) == 3:
            raise KeyboardInterrupt
        return embed_block(embedder, block, following)

    monkeypatch.setattr(embeddings, "BLOCK_DOCUMENTS", 3)
    monkeypatch.setattr(Embedder, "embed_block", once_interrupted)
    with pytest.raises(KeyboardInterrupt):
        embed(*texts)
    np.testing.assert_allclose(embed(*texts), encoder.encode(texts), atol=1e-5)
    assert seen[3:] == [texts[6:9], texts[9:]]


@pytest.mark.parametrize("order", "CF")
def test_a_file_of_embeddings_is_read_in_blocks(order, tmp_path, on_disk):
    given = np.random.default_rng(0).random((500, 7)).copy(order)
    np.save(path := tmp_path / "own.npy", given)
    np.testing.assert_array_equal(embeddings.checked(path, 500), given.astype(np.float32))
    given[432, 1] = np.inf
    np.save(path, given)
    with pytest.raises(InputError, match="Row 432"):
        embeddings.checked(path, 500)
