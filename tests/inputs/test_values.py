"""Numbers as spreadsheets write them, wherever a column is read as numbers."""

import numpy as np
import pyarrow as pa
import pytest

from topicpiece import InputError, TopicWarning
from topicpiece.analyses.effects.variables import measured
from topicpiece.analyses.groups import groups_of
from topicpiece.analyses.sample import Sample
from topicpiece.inputs.covariates import Covariates

AMOUNTS = [52, 640, 7315, 1_280_455]


def column(values):
    return {"x": pa.chunked_array([values])}


def numbers(values):
    found = measured(column(values)["x"], "x", None)
    assert found.kind == "number"
    return [found.values[code] if code >= 0 else None for code in found.codes]


@pytest.mark.parametrize("count", [3, 4])
@pytest.mark.parametrize("unit", ["{}", "{} €", "R$ {}", "EUR\xa0{}", "{} kr.", "₹{}", "{} %"])
@pytest.mark.parametrize(
    ("thousands", "end"),
    [(".", ""), (",", ""), (".", ",00"), (",", ".00"), ("\u202f", ",0"), ("'", ".-"), (" ", "")],
)
def test_a_column_gives_the_numbers_that_were_meant(thousands, end, unit, count):
    written = [unit.format(f"{n:,}".replace(",", thousands) + end) for n in AMOUNTS[:count]]
    assert numbers(written) == AMOUNTS[:count]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (["7.315", "0.125"], [7.315, 0.125]),
        (["7,315", "2,5"], [7.315, 2.5]),
        (["7.315", "52.0", "640.0"], [7.315, 52, 640]),
        ([7.315, 52.0, 640.0], [7.315, 52, 640]),
        (["500", "1.000", "1.500"], [500, 1000, 1500]),
        (["$7,315", "$8,100"], [7315, 8100]),
        (["7.315 €", "8.100 €"], [7315, 8100]),
        (["12,80,455", "7,315"], [1_280_455, 7315]),
        (["($1,200.50)", "−3", "-$4", "$-5", "$ (6)", "$ -"], [-1200.5, -3, -4, -5, -6, None]),
        (["1,5E+03", "2"], [1500, 2]),
    ],
    ids=str,
)
def test_the_column_tells(written, meant):
    assert numbers(written) == meant


def test_a_column_that_cannot_tell_gets_a_message():
    with pytest.raises(InputError, match=r"whether '7\.315' has thousands or decimals"):
        numbers(["1", "7.315"])
    with pytest.raises(InputError, match="both decimal points and decimal commas"):
        numbers(["1.5", "2,5"])
    with pytest.warns(TopicWarning, match="factor of 1,000"):
        assert numbers(["7.315", "8.125"]) == [7.315, 8.125]


@pytest.mark.parametrize(
    "error", ["#DIV/0!", "#NAME?", "#¡VALOR!", "#ДЕЛ/0!", "#NV", "#N/B", "#####", "Err:502"]
)
def test_a_spreadsheets_error_is_missing(error):
    assert numbers(["1,5", error, "2"]) == [1.5, None, 2]
    assert groups_of(column(["#metoo", error]), "x").labels == ["#metoo", "(blank)"]


def test_groups_weights_and_covariates_read_the_same(on_disk):
    written = ["7.315"] * 100 + ["640", "52"]
    columns, meant = column(written), [7315] * 100 + [640, 52]
    assert groups_of(columns, "x").labels == ["52", "640", "7.315"]
    assert Sample(np.ones((102, 1)), columns, np.zeros(102)).weights("x")[0].tolist() == meant
    covariates = Covariates.of(columns, [], "x")
    assert covariates.numbers["x"][0] == pytest.approx(np.mean(meant))
    np.testing.assert_equal(covariates.encode(column(["7.315"])), covariates.encode(column([7315])))


def test_a_run_that_recorded_no_mark_reads_points_as_decimals():
    before = Covariates({"x": [""]}, {"x": [0.0, 1000.0]})
    assert before.encode(column(["7.315", "52", "640"]))[0, 0, 1] == pytest.approx(0.007315)
