import numpy as np

from tests.models.test_keywords import subjects  # noqa: F401
from tests.warned import may_have_short_topics, may_repeat_topics
from topicpiece import TopicModel


@may_have_short_topics
@may_repeat_topics
def test_a_keyword_run_survives_edits_and_an_update(subjects, tmp_path):  # noqa: F811
    keywords = {"Measles": "measles", "Sky": "galaxy"}
    model = TopicModel(6, keywords=keywords, phrases=False).fit(subjects)

    def labels():
        table = model.topic_table().dropna(subset="label")
        return {n: label for n, label in zip(table.topic, table.label, strict=True) if label}

    both = {0: "Measles", 1: "Sky"}
    model.split_topic(1)
    assert (labels(), len(model.topics_)) == (both, 7)
    model.drop_topic(1)
    assert (labels(), len(model.topics_)) == ({0: "Measles"}, 6)

    # More of the narrow subject, much more of its neighbour, and a new theme.
    more = [f"{text} clinic" for text in (*subjects[:20], *subjects[56:176])]
    model.partial_fit([*more, *["oven flour butter recipe kitchen " * 4] * 30])
    assert labels() == {0: "Measles"}
    is_narrow = np.r_[:56, len(subjects) : len(subjects) + 20]
    shares = model.document_table()["topic_0"].fillna(0)
    assert shares[is_narrow].mean() > 0.75
    assert shares.drop(is_narrow).max() < 0.01

    model.reset_topics().save(tmp_path / "run")
    model = TopicModel.load(tmp_path / "run")
    assert labels() == both
    assert {word[:5] for word in model.topics_[0][:2]} == {"measl", "rash"}
    assert "galaxy" in model.topics_[1][:12]
    shares = model.transform(subjects)[:, 0]
    assert shares[:50].mean() > 0.8 and shares[56:].max() < 0.01
