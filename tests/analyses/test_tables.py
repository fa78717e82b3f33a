import csv
import re
import shutil
import subprocess

import numpy as np
import pytest
from markdown_it import MarkdownIt

from topicpiece.output.tables import Column, Spread, Table

TEXTS = ["<script>a</script>", "=cmd()", "[50%] a_b & _c_ | $x^2$ #{~}", "*\\input{x}\nnext"]
TABLE = Table(
    "scores",
    "Two\nlines",
    [Column("a & b"), Column("NPMI", ".2f"), Column("seeds", "d")],
    [
        [TEXTS[0], Spread.of([0.1, 0.3]), 2],
        [TEXTS[1], Spread.of([-0.123456]), 1],
        [TEXTS[2], None, 0],
        [TEXTS[3], None, 0],
    ],
)


@pytest.fixture
def folder(tmp_path):
    TABLE.save(tmp_path)
    return tmp_path


def test_csv_is_unrounded_and_runs_no_formula(folder):
    header, *rows = csv.reader((folder / "scores.csv").open(newline=""))
    assert header == ["a & b", "NPMI", "NPMI SD", "seeds"]
    assert [row[0] for row in rows] == [TEXTS[0], "'=cmd()", *TEXTS[2:]]
    assert (float(rows[0][2]), rows[1][1:]) == (pytest.approx(0.02**0.5), ["-0.123456", "", "1"])


def test_markdown_renders_as_the_same_text(folder):
    tokens = MarkdownIt().enable("table").parse((folder / "scores.md").read_text(encoding="utf-8"))
    cells = [token.children for token in tokens if token.type == "inline"][4:]
    assert {part.type for cell in cells for part in cell} == {"text"}
    texts = ["".join(part.content for part in cell) for cell in cells]
    assert texts[::3] == [text.replace("\n", " ") for text in TEXTS]
    assert texts[1::3] == ["0.20 ± 0.14", "-0.12", "-", "-"]


def test_latex_escapes_every_special_character(folder):
    lines = (folder / "scores.tex").read_text(encoding="utf-8").splitlines()
    assert lines[:2] == ["% Two lines", r"\begin{tabular}{lrr}"]
    assert lines[6:9] == [
        r"=cmd() & $-$0.12 & 1 \\",
        r"{[}50\%{]} a\_b \& \_c\_ \textbar{} \$x\textasciicircum{}2\$ "
        r"\#\{\textasciitilde{}\} & - & 0 \\",
        r"{*}\textbackslash{}input\{x\} next & - & 0 \\",
    ]


def drawn_table(seed):
    """Like those of topics, prevalence and effects, with long words and up to several pages."""
    rng = np.random.default_rng(seed)
    words = "war UNHCR sustainable_development_goals Mmmm Donaudampfschifffahrt of WWW"
    words += " bs(x)[1]:g[T.a]"

    def text(most):
        return " ".join(rng.choice(words.split(), rng.integers(1, most + 1)))

    texts, numbers = rng.choice([1, 3, 10], rng.integers(1, 3)), rng.integers(1, 6)
    columns = [Column("topic", "d"), Column("label"), *(Column("words") for _ in texts)]
    columns += [Column("std_error", ".4f")] * numbers
    labels = [text(3) for _ in range(40)]
    rows = [
        [row // 4, labels[row // 4], *map(text, texts), *rng.normal(size=numbers)]
        for row in range(rng.choice([3, 30, 150]))
    ]
    return Table(f"drawn{seed}", "Drawn", columns, rows, headed=2 * (seed % 2))


def topic_table(topics):
    words = "telecommunications, energy, oil, technology, research, fuel, gas, supply, price, coal"
    numbers = [Column(name, ".3f") for name in ("share", "texts", "npmi", "stability")]
    columns = [Column("topic", "d"), Column("label"), *numbers, Column("words")]
    rows = [[n, "Internationalization, oil", 0.1, 0.2, 0.3, 0.4, words] for n in range(topics)]
    return Table(f"topics{topics}", "Topics", columns, rows)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_latex_compiles_and_fits_its_pages(folder):
    tables = [topic_table(20), topic_table(60), *map(drawn_table, range(30))]
    for table in tables:
        table.write(folder / f"{table.name}.tex")
        assert table.as_latex().count(" & ") >= len(table.rows)
    inputs = "".join(f"\\input{{{table.name}}}\\clearpage" for table in tables)
    floating = r"\begin{table}\centering\input{scores}\caption{Scores}\end{table}"
    for table in tables[:6]:
        floating += rf"\begin{{table}}\centering\caption{{A}}\input{{{table.name}}}\end{{table}}"
    page = rf"\documentclass{{article}}\begin{{document}}{inputs}{floating}\end{{document}}"
    (folder / "page.tex").write_text(page)
    done = subprocess.run(["pdflatex", "-halt-on-error", "page"], cwd=folder, capture_output=True)
    assert done.returncode == 0, done.stdout
    assert re.findall(rb".*\n?Overfull.*", done.stdout) == []
    assert b"Float too large" not in done.stdout
    assert int(re.search(rb"\((\d+) pages", done.stdout)[1]) > 2 * len(tables)


def test_latex_keeps_long_words_whole_and_prefers_one_page():
    latex = topic_table(18).as_latex()
    assert (latex.count(r"\begin{tabular}"), "allowbreak" in latex) == (1, False)
    assert latex.count("telecommunications, energy") == 18
