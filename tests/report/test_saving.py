"""What the page saves is whole, and users' text stays text in it."""

import shutil
import subprocess
from xml.etree import ElementTree

import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.planted import HOSTILE
from tests.report.pages import names, saved, search, topics_of
from topicpiece import TopicModel


def latex_log(files, folder):
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed")
    inputs = "\n\n".join(rf"\input{{{file.stem}}}" for file in files)
    body = rf"\documentclass{{article}}\begin{{document}}{inputs}\end{{document}}"
    (folder / "paper.tex").write_text(body)
    command = ["pdflatex", "-halt-on-error", "-interaction=batchmode", "paper"]
    assert subprocess.run(command, cwd=folder, capture_output=True).returncode == 0
    return (folder / "paper.log").read_text(errors="replace")


def test_a_figure_and_its_table_stand_alone(posts_run, open_page, tmp_path):
    TopicModel.load(posts_run).rename_topics({1: "Sea & sky"}).report().save(tmp_path / "p.html")
    page = open_page(tmp_path / "p.html", "#topic=1")
    page.select_option("#by", "country")
    file = saved(page, "#prevalence button:text-is('SVG')", tmp_path)
    assert file.name == "share-of-topic-1-sea-sky-by-country.svg"
    text = "".join(ElementTree.parse(file).getroot().itertext())
    for part in ("1 · Sea & sky by country", "mean share of a document", "15 of 51 groups"):
        assert part in text
    for part, unit in (("prevalence", "mean share of a"), ("words", "occurrences in the topic")):
        (about,) = set(
            pd.read_csv(saved(page, f"#{part} button:text-is('CSV')", tmp_path))[
                ["topic", "label", "unit"]
            ].itertuples(index=False)
        )
        assert (about.topic, about.label, unit in about.unit) == (1, "Sea & sky", True)
    image = Image.open(saved(page, "#map button:text-is('PNG')", tmp_path))
    assert image.width > 3000
    assert len(image.getcolors(1 << 24)) > 100


def test_users_text_stays_text_in_the_page(hostile_run, open_page):
    page = open_page(hostile_run / "report.html")
    assert sorted(page.locator("#rows a").all_inner_texts()) == sorted(HOSTILE)
    page.select_option("#by", HOSTILE[0])
    assert sorted(names(page, "prevalence")) == sorted(names(page, "map")) == sorted(HOSTILE)
    search(page, "trumpet piano")
    page.click("#rows tr")
    assert HOSTILE[0] in page.locator("#documents mark").all_inner_texts()
    assert str(hostile_run.parent) not in page.content()


@pytest.mark.slow
def test_users_text_stays_text_in_what_the_page_saves(hostile_run, cli, serve, visit, tmp_path):
    run = shutil.copytree(hostile_run, tmp_path / "run")
    cli("report", run, "--formula", f"`{HOSTILE[0]}` + year")
    page = visit(f"{serve(run).address}#topic=2")
    page.select_option("#by", HOSTILE[0])
    page.click("th >> text=#")
    expect(page.locator(".waiting:visible")).to_have_count(0)
    topics = pd.read_csv(saved(page, "#save-topics button:text-is('CSV')", tmp_path))
    assert topics.label.tolist() == [HOSTILE[0], "'=cmd()", *HOSTILE[2:]]
    assert topics.share.tolist() == pytest.approx([t["share"] for t in topics_of(hostile_run)])

    for figure in ("tree", "prevalence", "map", "effects"):
        file = saved(page, f"#{figure} button:text-is('SVG')", tmp_path)
        root = ElementTree.parse(file).getroot()
        assert HOSTILE[0] in "".join(root.itertext())
        assert not [node for node in root.iter() if node.tag.endswith(("}script", "}b"))]

    page.wait_for_timeout(1000)  # Chromium allows ten files a second
    parts = "save-topics", "save-documents", "words", "prevalence", "tree", "topic-effects", "map"
    files = [saved(page, f"#{part} button:text-is('LaTeX')", tmp_path) for part in parts]
    assert r"50\%\_\&\textbackslash{}\{\$x\$\}" in files[0].read_text().replace(
        r"\allowbreak{}", ""
    )
    assert "Overfull" not in latex_log(files, tmp_path)


def test_users_text_stays_text_in_the_commands_tables(hostile_run, cli, tmp_path):
    files = [tmp_path / name for name in ("topics.csv", "topics.pdf", "topics.tex", "shares.tex")]
    cli("topics", hostile_run, "--out", *files[:3])
    cli("prevalence", hostile_run, "--by", HOSTILE[0], "--out", files[3])
    assert pd.read_csv(files[0])["label"].tolist() == [HOSTILE[0], "'=cmd()", *HOSTILE[2:]]
    assert "Output written" in latex_log(files[2:], tmp_path)
