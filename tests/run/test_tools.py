"""`transform` says when a tool that lies outside the run has changed."""

import json
import shutil
import warnings

import pytest

from tests.warned import may_have_short_topics, may_repeat_topics
from topicpiece import TopicModel, TopicWarning


def silently(model):
    with warnings.catch_warnings(action="error", category=TopicWarning):
        model.transform(["violin"])


def with_versions(run, versions):
    record = json.loads((run / "run.json").read_text())
    (run / "run.json").write_text(json.dumps(record | {"versions": versions}))
    return TopicModel.load(run)


def test_another_version_of_the_lemmatiser(run):
    silently(TopicModel.load(run))
    silently(with_versions(run, {"rjieba": "0.0.1", "numpy": "1.0"}))  # which made no words
    with pytest.warns(TopicWarning, match=r"simplemma 0\.0\.1, and .* is installed"):
        with_versions(run, {"simplemma": "0.0.1"}).transform(["violin"])


@may_have_short_topics
@may_repeat_topics
def test_another_version_of_the_segmenter(tmp_path):
    texts = ["经济发展需要市场改革", "足球比赛吸引很多观众"] * 10
    TopicModel(2, model="lda", language="zh", epochs=5).fit(texts).save(tmp_path)
    assert "rjieba" in json.loads((tmp_path / "run.json").read_text())["versions"]
    with pytest.warns(TopicWarning, match="rjieba 0.0.1"):
        with_versions(tmp_path, {"rjieba": "0.0.1"}).transform(texts)


def test_a_spacy_pipeline_with_other_content(planted, tmp_path):
    pipeline, folder = pytest.importorskip("spacy").blank("en"), tmp_path / "pipeline"
    pipeline.to_disk(tmp_path / "first")
    shutil.copytree(tmp_path / "first", folder)
    model = TopicModel(4, model="lda", epochs=5, spacy_model=folder).fit(planted.texts[:40])
    shutil.copytree(tmp_path / "first", folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
    silently(model)
    pipeline.add_pipe("attribute_ruler").add([[{"LOWER": "violin"}]], {"LEMMA": "fiddle"})
    pipeline.to_disk(folder)
    with pytest.warns(TopicWarning, match="spaCy pipeline .* has changed"):
        model.transform(["violin"])
