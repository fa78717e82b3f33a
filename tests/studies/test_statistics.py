import json
from itertools import count, product

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats

from tests.oracles import dense_cr2
from topicpiece.studies import statistics
from topicpiece.studies.answers import Answer
from topicpiece.studies.intervals import crossed
from topicpiece.studies.key import Key, Question, Subject
from topicpiece.studies.xi_figure import xi_figure


def scored(outcomes, xis=None):
    """The tables for word intrusion answers that are right or wrong as given, by model."""
    subjects = [Subject("run", model, (xis or {}).get(model)) for model in outcomes]
    questions = [Question("word", [["w"]] * 6, [n], [0] * 6, 2) for n in range(len(subjects))]
    numbers = count()
    answers = [
        Answer("someone", False, next(numbers), question, 3 if right else 1, ())
        for question, sample in zip(questions, outcomes.values(), strict=True)
        for right in sample
    ]
    return statistics.tables(Key.of(0, subjects, questions), answers)


@pytest.mark.parametrize(
    ("task", "right", "row", "p"),
    [
        ("word", 186, (0.31, 0.04, 0.14, 0.05), 2.2e-9),
        ("topic", 217, (0.36, 0.04, 0.11, 0.05), 1.3e-5),
    ],
)
def test_the_inttm_row_of_table_2(task, right, row, p):
    found = statistics.papers_accuracy([1] * right + [0] * (600 - right), statistics.CHANCE[task])
    assert tuple(round(value, 2) for value in found[1:5]) == row
    assert float(f"{found.p:.2g}") == p


def test_the_means_of_real_intrusion_answers(real_data):
    lines = (real_data / "human_topic_ratings.jsonl").read_text().splitlines()
    topics = {f"{number:03}": json.loads(line) for number, line in enumerate(lines)}
    for start in range(0, len(topics), 2):  # two at a time, since every two are compared
        some = {name: topics[name] for name in sorted(topics)[start : start + 2]}
        means = [
            statistics.papers_accuracy(t["intrusion_scores_raw"], 1 / 6).mean for t in some.values()
        ]
        assert means == pytest.approx([topic["intrusion_scores_avg"] for topic in some.values()])
    pooled, expected = {}, {}
    for topic in topics.values():
        pooled.setdefault(topic["model"], []).extend(raw := topic["intrusion_scores_raw"])
        expected.setdefault(topic["model"], []).extend([topic["intrusion_scores_avg"]] * len(raw))
    found = {row[2]: row[4] for row in scored(pooled)["intrusion"].rows}
    assert found == pytest.approx({model: np.mean(values) for model, values in expected.items()})


def test_with_independent_answers_models_are_compared_as_by_games_and_howell():
    rng = np.random.default_rng(0)
    outcomes = {m: 1.0 * (rng.random(60) < p) for m, p in {"a": 0.3, "b": 0.5, "c": 0.7}.items()}
    test = stats.tukey_hsd(*outcomes.values(), equal_var=False)
    parts = test.statistic, *test.confidence_interval(), test.pvalue
    expected = np.stack(parts, 2)[np.triu_indices(3, 1)]
    rows = scored(outcomes)["tukey"].rows
    np.testing.assert_allclose([row[3:] for row in rows], expected, atol=1e-3)


def crossed_answers(seed, people=10, questions=16):
    """Some people are able and some questions are easy. In all, half the answers are right."""
    rng = np.random.default_rng(seed)
    who, what = np.indices((people, questions)).reshape(2, -1)
    ease = rng.normal(0, 0.7, people)[who] + rng.normal(0, 0.7, questions)[what]
    return 1.0 * (ease + rng.normal(size=len(who)) > 0), who, what


@pytest.mark.parametrize("seed", range(3))
def test_errors_add_those_by_participants_and_by_questions(seed):
    right, who, what = (part[5:] for part in crossed_answers(seed))
    design, ones = np.column_stack([np.ones(len(who)), what % 3]), np.ones(len(who))
    ways = who, what, np.arange(len(who))
    parts = np.square([dense_cr2(design, right[:, None], c, ones, np.eye(2))[1] for c in ways])
    parts = parts[..., 0]
    found = crossed(design, right, np.eye(2), who, what)
    np.testing.assert_allclose(found.estimate, sm.OLS(right, design).fit().params)
    np.testing.assert_allclose(found.std_error**2, np.maximum([1, 1, -1] @ parts, parts.max(0)))


def test_intervals_hold_the_truth_where_the_papers_do_not():
    ours, papers = [], []
    for seed in range(200):
        right, who, what = crossed_answers(seed)
        answers = [statistics.Outcome(None, *one) for one in zip(right, who, what, strict=True)]
        found, paper = statistics.accuracy(answers, 0.5), statistics.papers_accuracy(right, 0.5)
        ours.append(abs(found.difference) < found.margin)
        papers.append(abs(paper.difference) < paper.margin)
    assert np.mean(papers) < 0.8 and 0.92 <= np.mean(ours) <= 0.99


def test_figure_2_has_each_source_model_and_corpus():
    rng, rows = np.random.default_rng(0), []
    kinds = [(0.0, ""), *product((0.5, 1.0), ("provided", "discovered"))]
    runs = product(("hlda", "ntm"), ("a.csv", "b.csv"), kinds)
    subjects = [Subject("run", m, xi, m, source, corpus) for m, corpus, (xi, source) in runs]
    for number, subject in enumerate(subjects):
        question = Question("word", [["w"]] * 6, [number], [0] * 6, 0)
        for right in rng.random(10 + number) < 0.3 + 0.2 * subject.xi:
            answer = Answer("someone", False, len(rows), question, 1 if right else 2, ())
            rows.append(vars(subject) | {"right": float(right), "answer": answer})
    frame = pd.DataFrame(rows)
    tables = statistics.tables(Key.of(0, subjects, []), frame["answer"].tolist())

    def chosen(source, model):
        some = frame if source == "all" else frame[frame.source.isin([source, ""])]
        return some if model == "all" else some[some.family == model]

    assert (len(tables["xi"].rows), len(tables["xi_groups"].rows)) == (3 * 3, 2 * (1 + 4) * 3)
    for _, _, source, model, size, *line, _, p in tables["xi"].rows:
        some = chosen(source, model)
        fit = sm.OLS(some.right, sm.add_constant(some.xi)).fit(cov_type="HC2", use_t=True)
        np.testing.assert_allclose([size, *line], [len(some), *fit.params])
        assert p == pytest.approx(fit.pvalues["xi"], abs=0.01)  # on other degrees of freedom
    for _, _, source, model, corpus, xi, size, mean, *_ in tables["xi_groups"].rows:
        some = chosen(source, model)
        some = some[(some.xi == xi) & ((some.corpus == corpus) | (corpus == "all"))]
        assert (size, mean) == pytest.approx((len(some), some.right.mean()))

    provided, _ = xi_figure(tables["xi"], tables["xi_groups"]).axes
    *_, regression, chance = provided.lines
    some = chosen("provided", "all")
    expected = np.polyval(np.polyfit(some.xi, some.right, 1), [0, 0.5, 1])
    np.testing.assert_allclose(regression.get_ydata(), expected)
    assert ("provided" in provided.get_title("left"), chance.get_ydata()[0]) == (True, 1 / 6)


def test_answers_that_are_too_few_or_all_alike_give_no_comparison():
    tables = scored({"a": [1], "b": [1, 1], "c": [1, 1]}, {"a": 0, "b": 1})
    assert list(tables) == ["intrusion"]
    assert tables["intrusion"].rows[0][3:6] == [1, 1, None]
