"""The numbers, against other implementations and against known truths."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import statsmodels.formula.api as smf
from pandas.testing import assert_frame_equal
from sklearn import metrics
from sklearn.kernel_ridge import KernelRidge

from tests.warned import may_warn
from topicpiece import TopicWarning
from topicpiece.analyses.codes import draw, prediction
from topicpiece.analyses.codes.coding import Coding
from topicpiece.analyses.codes.effects import CodedEffects
from topicpiece.analyses.codes.prevalence import corrected, halving
from topicpiece.analyses.groups import Groups
from topicpiece.support import mapped

pytestmark = may_warn("Under 10 coded")


def coded(truth, rows):
    """One code, which each text has or lacks."""
    kind_of = np.full(len(truth), -1, np.int32)
    kind_of[rows] = truth[rows]
    return Coding(["yes"], np.array([[False], [True], [False]]), kind_of)


def everyone(documents):
    return Groups("", [""], np.zeros(documents, int))


def simple_case():
    """With no random numbers from NumPy, whose streams may change."""
    x, noise, own = (draw.lots(np.arange(100_000), seed) / 2**64 for seed in (1, 2, 3))
    guess = 0.3 * x + 0.7 * noise
    return x, guess, 1 * (own < 0.8 * guess + 0.1 * x), draw.drawn(len(x), 1000, 0)


def test_ppi_python_agrees():
    """The figures are ppi-python 0.2.3's, at alpha=0.05, with all the texts as its unlabelled."""
    x, guess, truth, rows = simple_case()
    coding, chances = coded(truth, rows), guess[:, None]
    tuned = prediction.trust_in(chances, coding)
    for trust, bounds in ((1, [0.42553, 0.48287]), (tuned, [0.42657, 0.48376])):  # ppi_mean_ci
        found = corrected(coding, chances, trust, everyone(len(x)))
        assert [found.low.item(), found.high.item()] == pytest.approx(bounds, abs=3e-4)
    fitted = CodedEffects(coding, chances, 1, {"x": pa.chunked_array([x])}, "x").coefficients()[1]
    assert fitted.estimate[:, 0] == pytest.approx(
        [0.2817641, 0.3453606], abs=1e-6
    )  # ppi_ols_pointestimate
    assert fitted.margins(0.95)[:, 0] == pytest.approx([0.05623, 0.09855], rel=0.03)  # ppi_ols_ci


@pytest.mark.parametrize("quality", ["good", "useless", "wrong in one group"])
def test_intervals_hold_whatever_the_predictions(quality):
    rng = np.random.default_rng(0)
    members, chance = np.arange(3000) % 2, rng.beta(0.2, 0.6, 3000)
    truth, weights = 1 * (rng.random(3000) < chance), rng.uniform(0.2, 2, 3000)
    guess = {"good": chance, "useless": rng.random(3000)}.get(quality, chance * members)[:, None]
    wanted = np.bincount(members, truth * weights) / np.bincount(members, weights)
    held, ours, alone = [], [], []
    for seed in range(300):
        coding = coded(truth, rows := draw.drawn(3000, 300, seed))
        given = coding, guess, prediction.trust_in(guess, coding)
        found = corrected(*given, Groups("", ["a", "b"], members), weights)
        held.append((found.low[:, 0] <= wanted) & (wanted <= found.high[:, 0]))
        ours.append(corrected(*given, everyone(3000)).share.item() - truth.mean())
        alone.append(truth[rows].mean() - truth.mean())
    assert 0.925 < np.mean(held) < 0.975
    assert np.square(ours).sum() < (0.6 if quality == "good" else 1.02) * np.square(alone).sum()


def test_effects_allow_for_clusters_and_for_a_bias_that_follows_the_treatment():
    rng = np.random.default_rng(0)
    clusters, significant = np.arange(1200) // 60, []
    treated = clusters % 2
    for seed in range(100):
        chance = rng.uniform(0.1, 0.7, 20)[clusters]
        coding = coded(1 * (rng.random(1200) < chance), draw.drawn(1200, 300, seed))
        guess, columns = (chance + 0.3 * treated)[:, None], {"x": pa.chunked_array([treated])}
        fitted = CodedEffects(coding, guess, 1, columns, "x", clusters)
        significant.append(fitted.contrasts("x")[1].p_values.item() < 0.05)
    assert np.mean(significant) <= 0.1


def test_the_codes_that_are_asked_for_halve_the_interval():
    _, guess, truth, _ = simple_case()
    guess, truth = guess[:5000, None], truth[:5000]
    more = int(halving(300, 5000).split()[2])
    given = (coded(truth, draw.drawn(5000, count, 0)) for count in (300, 300 + more))
    before, after = (corrected(coding, guess, 1, everyone(5000)) for coding in given)
    assert (after.high - after.low) / (before.high - before.low) == pytest.approx(0.5, abs=0.03)
    assert "would not halve" in halving(300, 5000, 0.7)


def test_a_left_out_score_is_that_of_a_fit_without_the_text():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(15, 4)), rng.random((15, 2))
    for row, found in enumerate(prediction.ridge(x @ x.T, y)[1]):
        fitted = KernelRidge(alpha=1).fit(np.delete(x, row, 0), np.delete(y, row, 0))
        np.testing.assert_allclose(found, fitted.predict(x[[row]])[0])


def test_random_codes_are_not_predicted(model, sheet):
    sheet["code"] = np.random.default_rng(0).choice(["a", "b"], len(sheet))
    assert model.evaluate(sheet)["codes"]["recall"].mean() < 0.62


def test_a_whole_column_gives_the_plain_answers(model, frame):
    found = model.prevalence("side", codes="theme").set_index(["side", "label"])
    wanted = pd.crosstab(frame["side"], frame["theme"], normalize="index").stack()
    assert found["coded"].to_dict() == (
        pd.crosstab(frame["side"], frame["theme"]).stack().to_dict()
    )
    for name in ("share", "low", "high"):
        np.testing.assert_allclose(found[name], wanted[found.index], atol=1e-12)
    found = model.effects("side + year", codes=frame["theme"]).query("label == 'Music'")
    music = frame.assign(y=1 * (frame["theme"] == "Music"))
    plain = smf.ols("y ~ side + year", music).fit(cov_type="HC2")
    np.testing.assert_allclose(found["estimate"], plain.params, rtol=1e-6)
    np.testing.assert_allclose(found["std_error"], plain.bse, rtol=1e-6)
    with pytest.warns(TopicWarning, match="only if those were chosen at random"):
        model.prevalence(codes=frame["theme"].where(frame["year"] > 2010))


def test_an_effect_is_the_difference_of_the_shares(model, sheet):
    shares = model.prevalence("side", codes=sheet).pivot(index="label", columns="side")["share"]
    found = model.effects("side", contrast="side", codes=sheet).set_index("label")["estimate"]
    common = shares.query("left > 0.1")
    np.testing.assert_allclose(found[common.index], common["right"] - common["left"], atol=1e-6)


def test_a_contrast_by_a_column_is_that_within_each_of_its_groups(model, frame):
    found = model.effects("year", contrast="year", by="side", codes="theme")
    music = frame.assign(y=1 * (frame["theme"] == "Music"))
    wanted = [np.polyfit(own["year"], own["y"], 1)[0] for _, own in music.groupby("side")]
    np.testing.assert_allclose(found.query("label == 'Music'")["estimate"], wanted, rtol=1e-6)


def test_a_group_with_no_coded_text_gets_no_number(frame, sheet):
    groups = np.where(frame.index.isin(sheet["row"]), frame["side"], "unseen")
    coding = coded(1 * (frame["theme"] == "Music").to_numpy(), sheet["row"])
    guess = np.random.default_rng(0).random((len(frame), 1))
    labels, members = np.unique(groups, return_inverse=True)
    found = corrected(coding, guess, 1, Groups("", list(labels), members))
    assert np.isnan(found.share[:, 0]).tolist() == [False, False, True]
    found = CodedEffects(coding, guess, 1, {"x": pa.chunked_array([groups])}, "x").contrasts("x")[1]
    assert np.isnan([found.estimate, found.std_error])[..., 0].tolist() == [[False, True]] * 2


def test_scores_and_agreement_are_scikit_learns(model, frame, sheet):
    second = sheet.assign(code=sheet["code"].mask(sheet.index % 5 == 0, "music"))[10:90]
    tables, exported = model.evaluate(sheet, second), model.documents(codes=sheet)
    assert exported["id"].equals(frame["id"]) and exported["predicted"].notna().all()
    given, guessed = exported.dropna(subset="coded")[["coded", "predicted"]].T.to_numpy()
    scores = tables["codes"].set_index("label")
    wanted = metrics.precision_recall_fscore_support(given, guessed, zero_division=np.nan)
    np.testing.assert_allclose(scores[["precision", "recall", "coded"]].T, np.delete(wanted, 2, 0))
    confusion = tables["confusion"].set_index(["label", "predicted"])["texts"]
    assert (
        confusion.to_dict() == pd.Series(zip(given, guessed, strict=True)).value_counts().to_dict()
    )
    music = next(n for n, words in enumerate(model.topics_) if "violin" in words[:12])
    assert scores["topics"]["Music"].startswith(f"{music} ")
    one, other = sheet["code"][10:90].str.lower(), second["code"].str.lower()
    kappas = tables["agreement"].set_index("label")["kappa"].rename(str.lower)
    assert kappas["(all codes)"] == pytest.approx(metrics.cohen_kappa_score(one, other))
    wanted = metrics.cohen_kappa_score(one == "music", other == "music")
    assert kappas["music"] == pytest.approx(wanted)


def test_agreement_leaves_out_what_nobody_judged(model, sheet):
    first = sheet.assign(code=["(empty)"] * 20 + ["(skipped)"] * 10 + ["a", "b"] * 60)
    second = sheet.assign(code=["(empty)"] * 20 + ["a"] * 10 + ["a", "b", "b", "b"] * 30)
    found = model.evaluate(first, second)["agreement"].to_numpy().tolist()
    assert found == [[label, 0.75, 0.5] for label in ("(all codes)", "a", "b")]


def test_a_text_may_have_several_codes(model, planted, sheet):
    has = np.vstack([planted.shares > 0.25, np.zeros((3, 4), bool)])
    sheet["code"] = [" ;".join(np.array([*"abcd"])[has[row]]) or "none" for row in sheet["row"]]
    found = model.prevalence(codes=sheet, confidence=0.999)[:4]
    assert (found["low"] < has.mean(0)).all() and (has.mean(0) < found["high"]).all()
    assert found["share"].sum() > 1.1
    guessed = model.documents(codes=sheet)["predicted"].str.get_dummies("; ")[[*"abcd"]]
    assert (guessed == has).mean(axis=None) > 0.9 and guessed.sum(axis=1).max() > 1


def test_blocks_change_nothing(model, sheet, monkeypatch):
    def results():
        yield model.prevalence("side", codes=sheet, weights="length")
        yield model.effects("year", codes=sheet, cluster="id")
        yield model.documents(codes=sheet)
        yield from model.evaluate(sheet).values()

    monkeypatch.setattr(prediction, "_MOST_LEARNED", 100)
    wanted = list(results())
    monkeypatch.setattr(mapped, "SMALL_BYTES", 1)
    monkeypatch.setattr(mapped, "BLOCK_BYTES", 1 << 16)
    for found, same in zip(results(), wanted, strict=True):
        assert_frame_equal(found, same)
