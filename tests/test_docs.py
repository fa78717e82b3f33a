"""The manual says what the code does."""

import doctest
import inspect
import re
import runpy
import shlex
import shutil
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
from mkdocs.commands.build import build
from mkdocs.config import load_config

import topicpiece
from tests.warned import may_warn
from topicpiece import TopicModel
from topicpiece.cli.parser import build_parser
from topicpiece.settings import Settings

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


@may_warn("degrees of freedom")
@may_warn("keeps the name")
@may_warn("near duplicates")
@pytest.mark.slow
def test_the_python_examples_run(planted, articles_csv, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"texts": planted.texts, "labels": planted.main_topics}
    names |= {"years": range(1540, 2020), "countries": ["a", "b", "c"] * 160}
    shutil.copy(articles_csv, tmp_path)
    exec("\n".join(blocks(ROOT / "docs/python.md", "python")), names)
    assert planted.matches(names["model"].topics_) == [10] * 4
    assert planted.matches(names["from_counts"].topics_) == [10] * 4
    assert names["search"].best_params_ == {"n_topics": 4}
    assert names["named"].labels_[0] == "Shipping"
    assert names["coherence"].compute().tolist() == names["result"].npmi


@pytest.mark.filterwarnings("ignore::topicpiece.TopicWarning")
def test_the_lightning_examples_run(planted, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(blocks(ROOT / "docs/sweeps.md", "python")), names := {"texts": planted.texts})
    history = names["model"].metrics_["training"]["history"]
    assert len(history) == np.argmax(np.float32([row["npmi"] for row in history])) + 1 + 3
    assert np.isfinite([trial.value for trial in names["study"].trials]).sum() == 5


def test_every_public_parameter_is_in_its_docstring():
    methods = inspect.getmembers(TopicModel, inspect.isfunction)
    ours = [m for n, m in methods if m.__module__.startswith("topicpiece") and n[0] != "_"]
    missing = []
    for owner in (*(getattr(topicpiece, name) for name in topicpiece.__all__), *ours):
        if not (isinstance(owner, type) and issubclass(owner, Exception | topicpiece.Network)):
            text = inspect.getdoc(owner)
            text += inspect.getdoc(TopicModel.fit) * ("`fit`" in text)
            names = set(inspect.signature(owner).parameters) - {"self"}
            missing += [(owner, n) for n in names if not re.search(rf"`{n}`|\b{n}:", text)]
    assert missing == []


@pytest.mark.parametrize(
    "name", ["TopicModel", "NPMI", "npmi", "recover_words", "topic_uniqueness"]
)
def test_the_docstrings_examples_run(name, planted):
    text = inspect.getdoc(getattr(topicpiece, name))
    given = {name: getattr(topicpiece, name), "texts": planted.texts}
    result = doctest.DocTestRunner().run(
        doctest.DocTestParser().get_doctest(text, given, name, "", 0)
    )
    assert result.failed == 0 < result.attempted


def test_the_commands_parse():
    shell = "\n".join(block for page in PAGES for block in blocks(page, "sh"))
    commands = re.findall(r"(?:^|[ /])topicpiece ([a-z]+[^#'\n]*)", shell, re.MULTILINE)
    given = [build_parser().parse_args(shlex.split(command)) for command in commands]
    parsed = {vars(options).get("analysis", options.command) for options in given}
    assert parsed == {
        "demo",
        "fit",
        "transform",
        "update",
        "evaluate",
        "compare",
        "coherence",
        "reference",
        "recover",
        "name",
        *("knowledge_build", "cache_list", "cache_clear"),
        *("edit", "topics", "prevalence", "effects", "wording", "report", "documents"),
        *("trends", "methods", "open"),
        *("study_make", "study_answer", "study_score"),
    }


def test_every_setting_is_listed():
    page = (ROOT / "docs/settings.md").read_text(encoding="utf-8")
    groups = asdict(Settings())
    del groups["seed"]
    keys = [f"{group}.{name}" for group, names in groups.items() for name in names]
    assert [name for name in (*keys, *TopicModel().get_params()) if f"`{name}`" not in page] == [
        "verbose"
    ]


def test_the_site_builds_with_no_broken_link_and_has_the_whole_api(tmp_path):
    build(load_config(str(ROOT / "mkdocs.yml"), site_dir=str(tmp_path)))  # strict
    page = (tmp_path / "api.html").read_text(encoding="utf-8")
    names = (*topicpiece.__all__, "fit", "plot_effects", "merge_topics", "topic_token")
    assert [name for name in names if f"<code>{name}</code></h" not in page] == []
    assert "tuned_for" not in page  # what the page lists is promised to stay


def test_the_tables_of_settings_are_todays():
    """`python docs/settings_table.py` writes them."""
    tables = runpy.run_path(str(ROOT / "docs/settings_table.py"))
    assert tables["PAGE"].read_text(encoding="utf-8") == tables["page"]()
