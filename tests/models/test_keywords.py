import json
import pickle
from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest

from tests.planted import THEMES
from tests.text.test_languages import learned
from tests.warned import may_have_short_topics, may_repeat_topics, may_warn
from topicpiece import InputError, TopicModel, TopicWarning
from topicpiece.text import keywords


@pytest.fixture(scope="module")
def subjects(planted):
    """A narrow subject, and its neighbour with the same context but for its own word."""
    rng, context = (
        np.random.default_rng(0),
        ["virus", "clinic", "vaccine", "nurse", "epidemic", "patient"],
    )

    def text(*own):
        return f"The {' '.join(rng.permutation([*rng.choice(context, 12), *own]))} grew."

    narrow = [text("measles", "rash", "rash") for _ in range(50)]
    unnamed = [text("rash", "rash", "rash") for _ in range(6)]
    near = [text("cholera", "water", "water") for _ in range(120)]
    return [*narrow, *unnamed, *near, *planted.texts]


@may_have_short_topics
@may_repeat_topics
def test_a_narrow_subject_stays_narrow_and_needs_no_keyword(subjects):
    model = TopicModel(6, keywords={"Measles": "measles"}, phrases=False)
    shares = model.fit_transform(subjects)[:, 0]
    assert shares[:50].mean() > 0.8 and shares[50:56].mean() > 0.6
    assert shares[56:].max() < 0.01
    assert model.labels_ == ["Measles", *[None] * 5]
    assert all(max(len(set(t.split()) & set(w[:10])) for w in model.topics_) > 7 for t in THEMES)
    again = pickle.loads(pickle.dumps(model))
    np.testing.assert_allclose(again.transform(subjects[45:60])[:, 0], shares[45:60], atol=1e-5)


@may_have_short_topics
def test_an_update_finds_a_keyword_that_was_lacking(subjects):
    model = TopicModel(5, keywords={"Ills": "measles, cholera"}, refits=0, phrases=False)
    with pytest.warns(TopicWarning, match="lacks the keyword 'cholera'"):
        model.fit(subjects[:56] + subjects[176:])
    model.partial_fit(subjects[56:176])
    assert model.transform(subjects[56:176])[:, 0].mean() > 0.5


@may_have_short_topics
@may_repeat_topics
@may_warn("The new texts replaced")
def test_a_later_subject_gets_a_warning_until_an_update_tells_it_apart(subjects):
    model = TopicModel(5, keywords={"Measles": "measles"}, refits=0, phrases=False)
    model.fit(subjects[:56] + subjects[176:])
    later = [text.replace("water", "rash") for text in subjects[56:176]]
    with pytest.warns(TopicWarning, match="100% of the share of 'Measles'"):
        model.transform(later)
    assert model.partial_fit(later).transform(later)[:, 0].max() < 0.01


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("k.json", '{"Sea": ["mast", "tide"]}', None),
        ("k.jsonl", '{"label": "Sea", "words": ["mast", "tide"]}', None),
        ("k.txt", 'Label,Words,Note\nSea,"mast, tide",ours', None),
        ("k.csv", "label,words,words\nSea,mast,tide", "in one cell"),
        ("k.csv", "topic,keywords\nSea,mast", "has the columns topic, keywords"),
    ],
)
def test_tables_as_people_make_them(name, content, message, tmp_path):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message) if message else nullcontext():
        assert keywords.read(str(tmp_path / name)) == {"Sea": ["mast", "tide"]}


def test_keywords_order_the_topics_with_none_free(planted):
    table = pd.DataFrame(
        {"label": ["d", "b", "c", "a"], "words": ["galaxy", "violins", "wheat", "x"]}
    )
    table.loc[3, "words"] = "harbour, unicorn"
    with pytest.warns(TopicWarning, match="lacks the keyword 'unicorn' of 'a'"):
        shares = TopicModel(4, keywords=table, refits=0).fit_transform(planted.texts)
    assert (np.array([3, 1, 2, 0])[shares.argmax(1)] == planted.main_topics).mean() > 0.9


def test_a_keyword_is_found_as_the_corpus_spells_it():
    texts = ["The fight on AIDS and HIV needs aid, as climate change hits the Group of 77."] * 9
    words = [
        "aids",
        "aid",
        "hiv",
        "climate_change",
        "group_of_77",
        "flood",
        "flash_floods",
        "anti-flood",
    ]
    given = {
        "a": "aids",
        "b": "HIV/AIDS",
        "c": "climate",
        "d": "Group of 77",
        "e": ["Floods"],
        "f": "fl*",
    }
    assert keywords.found_in(keywords.read(given), words, learned(texts)) == {
        **{"a": ["aids"], "b": ["hiv", "aids"], "c": ["climate_change"]},
        **{
            "d": ["group_of_77"],
            "e": ["flood", "flash_floods", "anti-flood"],
            "f": ["flood", "flash_floods", "anti-flood"],
        },
    }


def test_the_command_reads_a_table_and_keeps_its_labels(cli, planted, tmp_path):
    (texts := tmp_path / "texts.txt").write_text("\n".join(planted.texts))
    table, run = tmp_path / "k.csv", tmp_path / "run"
    table.write_text('Label;Words\nSea;"harbour, vessel"\n=Sky;galaxy\nSea;anchor\n')
    options = "--out", run, "--topics", 4, "--keywords", table
    cli("fit", texts, *options)
    cli("edit", run, "--rename", 0, "Mine")
    cli("edit", run, "--reset")
    topics = json.loads((run / "topics.json").read_text())
    assert [t["label"] for t in topics] == ["Sea", "=Sky", None, None]
    assert topics[0]["keywords"] == ["harbour", "vessel", "anchor"]
    assert "comet" in topics[1]["words"][:12] and topics[1]["stability"] > 0.7
    cli("topics", run, "--out", table, status=2)
    table.write_text("label,words\nSea,harbour\n")
    assert "--keywords changed" in cli("fit", texts, *options, "--resume", status=2).errors
    table.write_text("label,words\nSea,harbour,vessel\nSky,galaxy,comet,orbit\n")
    errors = cli("fit", texts, *options, "--overwrite", status=2).errors
    assert "Put quotes" in errors


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"keywords": {"a": "unicorn, the"}}, "none of the keywords of 'a'"),
        ({"keywords": {"a": ""}}, "'a' has no words"),
        ({"keywords": ["harbour"]}, "columns label and words"),
        ({"keywords": dict.fromkeys("abcde", "wheat")}, "counts the 5 keyword topics"),
        ({"keywords": {"a": "wheat"}, "model": "lda"}, "needs model='admixture'"),
    ],
)
def test_keywords_that_cannot_work_are_refused(planted, options, message):
    with pytest.raises(InputError, match=message):
        TopicModel(4, **options).fit(planted.texts)
