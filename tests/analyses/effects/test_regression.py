import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import statsmodels.api as sm
from formulaic import model_matrix
from statsmodels.stats.multitest import fdrcorrection

from benchmarks.planted_effects import DESIGNS, rates
from tests.oracles import dense_cr2
from topicpiece.analyses.effects.fitting import Effects
from topicpiece.support import mapped


def table(seed, size=150):
    rng = np.random.default_rng(seed)
    cluster = (rng.random(size) ** 2 * 20).astype(int)
    frame = pd.DataFrame({"group": np.array(list("abc"))[cluster % 3], "x": rng.normal(size=size)})
    frame["year"], frame["kind"] = rng.integers(2000, 2008, size), rng.choice(["p", "q"], size)
    shares = (rng.dirichlet([1] * 4, size) + rng.dirichlet([1] * 4, 20)[cluster]) / 2
    return frame, shares, cluster, rng.lognormal(size=size)


def fitted(frame, shares, formula, *others, **named):
    columns = {name: pa.chunked_array([frame[name].astype(str).tolist()]) for name in frame}
    return Effects(shares, columns, formula, *others, **named)


@pytest.mark.parametrize(
    "formula",
    [
        "group + year",
        "group * kind + x",
        "group:x + kind - 1",
        "kind * bs(year, df=4)",
        "poly(x, 2) + I(year >= 2004) + C(kind)",
        "scale(x) + log(year):kind + cr(x, df=3):I(year > 2003)",
    ],
)
@pytest.mark.parametrize("seed", range(2))
def test_agrees_with_formulaic_and_the_dense_formula(formula, seed, monkeypatch):
    if seed:  # so small that a cluster has several blocks
        monkeypatch.setattr(mapped, "BLOCK_BYTES", 2000)
    frame, shares, clusters, weights = table(seed)
    weights = weights**seed
    names, found = fitted(frame, shares, formula, clusters, weights).coefficients()
    theirs = formula.replace("df=3", "df=3, constraints='center'").replace("C(kind)", "kind")
    x = model_matrix(theirs, frame)
    shown = [name.replace(", constraints='center'", "") for name in x.columns]
    assert sorted(names) == sorted(shown)
    x = x.to_numpy(float)[:, [shown.index(name) for name in names]]
    estimate, errors, freedom = dense_cr2(x, shares, clusters, weights, np.eye(len(names)))
    np.testing.assert_allclose(found.estimate, estimate, 1e-5, 1e-8)
    np.testing.assert_allclose(found.std_error, errors, 1e-5)
    np.testing.assert_allclose(found.freedom[:, 0], freedom, 1e-5)
    np.testing.assert_allclose(found.adjusted, [fdrcorrection(p)[1] for p in found.p_values])


def test_without_clusters_the_errors_are_statsmodels_hc2():
    frame, shares, _, weights = table(3, size=900)
    shares[::11] = np.nan
    _, found = fitted(frame, shares, "group + x", None, weights).coefficients()
    kept = ~np.isnan(shares[:, 0])
    x, roots = model_matrix("group + x", frame[kept]).to_numpy(), np.sqrt(weights[kept])
    theirs = sm.OLS(shares[kept, 2] * roots, x * roots[:, None]).fit(cov_type="HC2")
    np.testing.assert_allclose(found.estimate[:, 2], theirs.params)
    np.testing.assert_allclose(found.std_error[:, 2], theirs.bse)


def test_contrasts_and_trends_average_over_the_other_columns():
    frame, shares, clusters, weights = table(4, size=300)
    formula = "group * bs(year, df=3) + group:x + kind * x"
    effects, x = fitted(frame, shares, formula, clusters, weights), model_matrix(formula, frame)

    def mean(**held):
        return np.average(x.model_spec.get_model_matrix(frame.assign(**held)), 0, weights)

    curve = effects.trends("year", "group")["b"]
    for found, contrasts in (
        (effects.contrasts("group")[1], [mean(group=g) - mean(group="a") for g in "bc"]),
        (effects.contrasts("x")[1], [mean(x=1.0) - mean(x=0.0)]),
        (effects.contrasts("year")[1], [mean(year=2007) - mean(year=2000)]),
        (curve.found, [mean(year=year, group="b") for year in curve.at[:3]]),
    ):
        estimate, errors, _ = dense_cr2(
            x.to_numpy(), shares, clusters, weights, np.array(contrasts)
        )
        np.testing.assert_allclose(found.estimate[:3], estimate, 1e-6)
        np.testing.assert_allclose(found.std_error[:3], errors, 1e-6)


def test_collinear_terms_and_single_clusters_get_no_number():
    frame, shares, clusters, _ = table(5)
    frame["twice"], frame["who"] = 2 * frame["year"], [f"c{n:02}" for n in clusters]
    names, found = fitted(frame, shares, "x + year + twice", clusters).coefficients()
    assert np.isnan(found.estimate[:, 0]).tolist() == [False, False, True, True]
    alone = fitted(frame, shares, "x + year", clusters).coefficients()[1]
    np.testing.assert_allclose(found.std_error[:2], alone.std_error[:2], 1e-6)

    names, found = fitted(frame, shares, "x + who", clusters).coefficients()
    assert [n for n, e in zip(names, found.std_error[:, 0], strict=True) if e > 0] == ["x"]
    # However large it is, one cluster cannot say how its group varies.
    frame["first"] = np.where(clusters == 0, "yes", "no")
    _, found = fitted(frame, shares, "first", clusters).coefficients()
    assert np.isnan(found.std_error[:, 0]).tolist() == [False, True]


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.slow
def test_intervals_hold_planted_effects(design):
    held, false_alarms, found = rates(design, 100)
    assert 0.92 <= held <= 0.98
    assert false_alarms <= 0.05
    assert found > false_alarms


def test_the_variance_among_refits_is_added():
    frame, shares, clusters, _ = table(6)
    rng = np.random.default_rng(0)
    others = [0.8 * shares + 0.2 * rng.dirichlet([1] * 4, len(shares)) for _ in range(3)]
    own, *each = (fitted(frame, s, "group", clusters).coefficients()[1] for s in (shares, *others))
    _, found = fitted(frame, shares, "group", clusters, refits=others).coefficients()
    between = np.var([one.estimate for one in (own, *each)], 0, ddof=1)
    np.testing.assert_allclose(found.estimate, own.estimate)
    np.testing.assert_allclose(found.std_error**2, own.std_error**2 + between)
