import json
import shutil
from itertools import permutations
from statistics import fmean, stdev

import pandas as pd
import pytest

from tests.commands import run_command
from topicpiece import TopicModel
from topicpiece.analyses.compare.groups import read_groups
from topicpiece.analyses.compare.likeness import Likeness
from topicpiece.analyses.compare.scoring import score_member
from topicpiece.evaluation import protocol
from topicpiece.topics.checks import Checks

pytestmark = pytest.mark.filterwarnings("ignore::topicpiece.TopicWarning")

SEEDS = (0, 1, 2)
BPE_2, BPE_4, BPE_12 = (f"lda bpe K={topics} pieces=110 epochs=60" for topics in (2, 4, 12))
WORD_4 = "lda word K=4 epochs=60"
GROUPS = {BPE_2: 0, BPE_4: 3, BPE_12: 6, WORD_4: 9}  # and each one's first job


@pytest.fixture(scope="module")
def sweep(planted, private_cache, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    for label, first in GROUPS.items():
        tokenizer, topics = label.replace("K=", "").split()[1:3]
        for seed in SEEDS:
            options = {"model": "lda", "tokenizer": tokenizer, "pieces": 110, "epochs": 60}
            model = TopicModel(int(topics), **options, seed=seed)
            model.fit(planted.texts).save(folder / str(first + seed))
    return folder


@pytest.fixture(scope="module")
def out(sweep, tmp_path_factory):
    folder = tmp_path_factory.mktemp("out")
    run_command("compare", sweep, "--out", folder, "--recoveries")
    return folder


def stored(sweep, label, name):
    return [json.loads((sweep / f"{GROUPS[label] + s}/{name}.json").read_text()) for s in SEEDS]


def word_sets(sweep, label):
    return [[set(t["words"][:10]) for t in run] for run in stored(sweep, label, "topics")]


def md(topic, run):
    return max(len(topic & other) for other in run)


def test_means_and_deviations_over_seeds(sweep, out):
    table = pd.read_csv(out / "summary.csv", index_col="group")
    assert list(table.index) == list(GROUPS)
    for label in GROUPS:
        values = [metrics["npmi"] for metrics in stored(sweep, label, "metrics")]
        expected = [3, fmean(values), stdev(values)]
        assert table.loc[label, ["seeds", "NPMI", "NPMI SD"]].tolist() == pytest.approx(expected)


def test_similarity_follows_equations_7_to_9(sweep, out):
    mmd, od = (pd.read_csv(out / f"{name}.csv", index_col="group").values for name in ("mmd", "od"))
    sets = [word_sets(sweep, label) for label in GROUPS]
    for i, source in enumerate(sets):
        for j, target in enumerate(sets):
            pairs = [(run, target[:s] + target[s + 1 :]) for s, run in enumerate(source)]
            means = [md(r, other) for run, others in pairs for other in others for r in run]
            bests = [max(md(r, other) for other in others) for run, others in pairs for r in run]
            assert (mmd[i, j], od[i, j]) == pytest.approx((fmean(means), fmean(bests)))


def test_stability_is_the_words_that_partners_in_other_seeds_share(sweep, out):
    table = pd.read_csv(out / "stability.csv")
    assert len(table) == 3 * (2 + 4 + 12 + 4)
    summary = pd.read_csv(out / "summary.csv", index_col="group")
    for label in (BPE_2, BPE_4, WORD_4):
        means = [
            max(fmean(map(len, map(set.intersection, run, order))) for order in permutations(other))
            for run, other in permutations(word_sets(sweep, label), 2)
        ]
        found = table.query("group == @label")["stability"].mean(), summary["stability"][label]
        assert found == pytest.approx([fmean(means) / 10] * 2)


def test_it_recommends_the_planted_number_of_topics(sweep, out, cli):
    (row,) = pd.read_csv(out / "recommendation.csv").to_dict("records")
    assert (row["series"], row["K"]) == ("lda bpe pieces=110 epochs=60", 4)
    assert row["score"] == pytest.approx(row["stability"] + row["NPMI"])
    assert "epochs=60: K = 4" in (out / "quality.svg").read_text(encoding="utf-8")
    output = cli("compare", *(sweep / job for job in "03")).output
    assert "the largest tried; one seed and no refits" in output
    assert "MMD" not in output  # the two runs have one seed


def test_with_one_seed_the_refits_give_the_stability(planted, cli, tmp_path):
    models = {k: TopicModel(k, refits=2).fit(planted.texts) for k in (2, 4, 9)}
    for topics, model in models.items():
        model.save(tmp_path / f"runs/{topics}")
    cli("compare", tmp_path / "runs", "--out", tmp_path)
    (row,) = pd.read_csv(tmp_path / "recommendation.csv").to_dict("records")
    assert (row["K"], row["caution"]) == (4, "one seed, so stability is from refits")
    assert row["stability"] == pytest.approx(models[4].topic_table()["stability"].mean())


def test_recoveries_agree_with_evaluate(sweep, out, cli):
    def evaluated(label, *options):
        folders = [sweep / str(GROUPS[label] + seed) for seed in SEEDS]
        return fmean(
            json.loads(cli("evaluate", f, "--json", *options).output)["npmi"] for f in folders
        )

    rows = pd.read_csv(out / "recoveries.csv", index_col=["group", "recovery"])
    pieces, words = (evaluated(label, "--recovery", "hmean") for label in (BPE_4, WORD_4))
    found = rows.loc[(BPE_4, "hmean + RST"), ["NPMI", "kept"]].tolist()
    assert found == pytest.approx([pieces, pieces / words])
    assert pd.isna(rows.loc[(BPE_2, "attribution"), "kept"])
    gaps = pd.read_csv(out / "shortlist.csv", index_col=["group", "score"])
    full = evaluated(BPE_12, "--recovery", "sum", "--shortlist", 0, "--prune", "none")
    assert gaps.loc[(BPE_12, "sum"), "full"] == pytest.approx(full)


def test_a_reference_and_further_measures_agree_with_evaluate(sweep, planted, cli, tmp_path):
    (tmp_path / "new.txt").write_text("\n".join(planted.texts[:40]).replace("harbour", ""))
    asked = (
        "--reference",
        tmp_path / "new.txt",
        "--within-reference",
        "--held-out",
        tmp_path / "new.txt",
    )
    cli("compare", sweep / "3", *asked, "--measures", "umass", "--out", tmp_path)
    (row,) = pd.read_csv(tmp_path / "summary.csv").to_dict("records")
    there = json.loads(cli("evaluate", sweep / "3", *asked, "--measures", "umass", "--json").output)
    here = json.loads(cli("evaluate", sweep / "3", "--json").output)
    found = [row[name] for name in ("reference NPMI", "perplexity", "NPMI", "UMass")]
    assert found == pytest.approx(
        [there["npmi"], there["perplexity"], here["npmi"], there["umass"]]
    )


def test_figure_2_pairs_topics_with_five_common_words(sweep):
    groups = read_groups([sweep / "3", sweep / "9"])
    words = [f"w{number}" for number in range(100)]
    pieces = [words[:10], words[10:20], words[20:30], words[30:40]]
    whole = [words[15:25], words[:6] + words[50:54], words[60:70], words[36:46]]
    for group, topics, scores in zip(
        groups, (pieces, whole), ([1, 2, 3, 4], [5, 6, 7, 8]), strict=True
    ):
        for topic, listed, npmi in zip(
            group.members[0].results.topics, topics, scores, strict=True
        ):
            topic.update(words=listed, npmi=npmi)
        score_member(group.members[0], Checks(), False, None)
    assert Likeness(groups).pairs() == {"lda bpe pieces=110 epochs=60": [(5, 3), (5, 2)]}


def test_failed_jobs_and_copies_are_skipped_aloud(sweep, cli, tmp_path):
    for name in ("0", "copy", "half"):
        shutil.copytree(sweep / "0", tmp_path / name)
    (tmp_path / "half/run.json").rename(tmp_path / "half/unfinished.json")
    output, errors = cli("compare", tmp_path)
    assert output.splitlines()[3].split()[:5] == [*BPE_2.replace("K=2", "").split(), "1"]
    assert "unfinished or has failed" in errors
    assert "the settings and the seed of" in errors
    (tmp_path / "empty").mkdir()
    for path, message in (
        ("empty", "holds no run"),
        ("absent", "not a folder"),
        ("half", "None of"),
    ):
        errors = cli("compare", tmp_path / path, status=2).errors
        assert message in errors


def test_repeated_words_never_raise_the_quality():
    assert protocol.quality(0.2, 0.5) == pytest.approx(0.1)
    assert protocol.quality(-0.2, 0.5) < protocol.quality(-0.2, 0.9) < -0.2
