from datetime import date, datetime
from zoneinfo import ZoneInfo

import pandas as pd
import pyarrow as pa
import pytest

from topicpiece import InputError, TopicWarning
from topicpiece.analyses.dates import may_be_dates
from topicpiece.analyses.groups import groups_of


def periods(values, *options):
    groups = groups_of({"when": pa.chunked_array([values])}, "when", *options)
    return [groups.labels[member] if member >= 0 else None for member in groups.members]


@pytest.mark.parametrize(
    "values",
    [
        ["2020-03-04", "2021-12-31"],
        ["2020/3/4", "2021.12.31"],
        ["2020-03-04T00:10:00Z", "2021-12-31 23:59:59.5-08:00"],
        ["04/03/2020", "31/12/2021 11:59 PM"],
        ["3/4/2020", "12-31-2021"],
        ["4 March 2020", "Friday, Dec 31st, 2021 at 9:00"],
        ["Wed Mar 04 10:00:00 +0000 2020", "31-Dec-2021"],
        ["2020/03/04 3:04:05 AM GMT+9", "2021/12/31 11:04:05 PM GMT-5"],
        ["Wed Mar 04 2020 00:11:12 GMT+0100 (Central European Standard Time)", "Dec 31, 2021"],
        ["Wed, 04 Mar 2020 10:00:00 GMT", "2021-12-31T10:00:00+01:00[Europe/Paris]"],
        ["04/Mar/2020:10:00:00 +0000", "31DEC2021:10:00:00"],
        ["20200304T101112Z", "20211231T1011"],
        ["4. März 2020 um 10:00 Uhr", "31. Dezember 2021"],
        ["4. 3. 2020", "31. 12. 2021"],
        ["mercredi 4 mars 2020 à 10:00", "31 décembre 2021"],
        ["4 de marzo de 2020", "31 de diciembre de 2021"],
        ["4 марта 2020 г.", "31 декабря 2021 г."],
        ["4 Mart 2020", "31 Aralık 2021"],
        ["2020年3月4日", "2021/12/31 午後3:04:05 GMT+9"],
        ["2020년 3월 4일", "2021. 12. 31 오후 3:04:05"],
        [20200304, 20211231],
        ["2020:03:04 10:11:12", "2021:12:31 23:59:59.50+01:00"],
        ["2020:03:04", "2021:12:31"],
        ["/Date(1583316672000)/", r"\/Date(1640995199000)\/"],
        ["/Date(1583260200000+0530)/", "/Date(1641007799000-0330)/"],
        [20200304101112, 20211231235959],
        [20200304000000.0, 202112312359.0],
        ["202003041011", "20211231235959123"],
        ["20200304_101112", "D:20211231235959+01'00'"],
        [date(2020, 3, 4), date(2021, 12, 31)],
        [
            datetime(*at, tzinfo=ZoneInfo("Asia/Tokyo"))
            for at in ((2020, 3, 4, 1), (2021, 12, 31, 23))
        ],
    ],
    ids=str,
)
def test_dates_in_their_usual_spellings(values):
    assert may_be_dates(list(map(str, values)))
    assert periods(values) == ["2020-03-04", "2021-12-31"]
    assert periods(values, "week") == ["2020-W10", "2021-W52"]
    assert periods(values, "quarter") == ["2020-Q1", "2021-Q4"]
    assert periods(values, "decade") == ["2020s", "2020s"]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([1790.0, 2022.0], ["1790", "2022"]),
        ([" 1970", "1970.0", "1971-05-06"], ["1970", "1970", "1971"]),
        (
            ["2020-03", "Apr 2020", "05.2020", "6/2020"],
            ["2020-03", "2020-04", "2020-05", "2020-06"],
        ),
        (["2020M03", "2021M12"], ["2020-03", "2021-12"]),
        (["II 2020", "XI 2020"], ["2020-02", "2020-11"]),
        (["2020Q1", "q4 2021"], ["2020-Q1", "2021-Q4"]),
        (["04.03.2020", "05.03.2020"], ["2020-03-04", "2020-03-05"]),
        (["May", "June"], ["May", "June"]),
    ],
    ids=str,
)
def test_periods_are_as_fine_as_the_column(values, expected):
    assert periods(values) == expected


def test_every_period_is_kept_the_last_one_too():
    days = pd.date_range("2019-01-01", "2021-01-01")
    found = pd.Series(periods(days.strftime("%Y-%m-%d").tolist())).value_counts()
    assert found.to_dict() == days.strftime("%Y-%m").value_counts().to_dict()
    with pytest.warns(TopicWarning, match="1 documents that have no date"):
        assert periods(["2020", "", "2021"]) == ["2020", None, "2021"]


@pytest.mark.parametrize(
    ("values", "period", "message"),
    [
        (["01/02/2024", "03/04/2024"], None, "day or the month first"),
        (["13/02/2024", "02/13/2024"], None, "disagree"),
        (["25/12/24", "26/12/24"], None, "four-digit year"),
        (["2024-02-30", "2024-02-01"], None, "'2024-02-30'"),
        (["2024", "soon"], "year", "'soon'"),
        ([450, 451], "year", "'450'"),
        (["Wed 01/02/2024", "Thu 03/04/2024"], None, "day or the month first"),
        (["1/2/2024 3:04:05 PM GMT+1", "NA"], None, "day or the month first"),
        (["2024-02-01", "2024-13-02"], None, "'2024-13-02'"),
        (["4-Mar-20", "5-Mar-20"], None, "%d-%b-%y"),
        (["2024-W10", "2024-W11"], "month", "'2024-W10'"),
        (["yesterday", "2 years ago"], "year", "'yesterday'"),
        (["2024", "2025"], "month", "give only the year"),
    ],
)
def test_unclear_dates_get_a_message(values, period, message):
    with pytest.raises(InputError, match=message):
        periods(values, period)


def test_a_format_settles_them():
    assert periods(["01/02/24 10:00"], "month", "%d/%m/%y") == ["2024-02"]
    assert periods(["01/02/2024 10:00"], "month", "%m/%d/%Y %H:%M") == ["2024-01"]


@pytest.mark.parametrize(
    "values",
    [
        ["2008/09", "2009/10"],
        ["Decision 10", "Marketing 101"],
        ["1000", "1203"],
        ["Budget 2020", "Plan 2021"],
        ["DE", "NA"],
    ],
)
def test_what_only_resembles_dates_stays_groups(values):
    groups = groups_of({"x": pa.chunked_array([values])}, "x")
    assert (groups.labels, groups.starts) == (values, None)


@pytest.mark.parametrize(
    "mark",
    ["NA", "N/A", "n.a.", "NaN", "NaT", "null", "None", "#N/A", "#DIV/0!", "-", ".", "0000-00-00"],
)
def test_marks_for_a_missing_value_are_undated(mark):
    with pytest.warns(TopicWarning, match="Left out 3 documents"):
        assert periods([mark, "2020-03-04", mark, mark]) == [None, "2020-03-04", None, None]


@pytest.mark.parametrize(
    "numbers",
    [
        [43894, 44561],
        [43894.99, 44561.5],
        [1583280000, 1640995199],
        [1583280000.5, 1640995199.0],
        [1583280000000, 1640995199000],
        [1583280000 * 10**9, 1640995199 * 10**9],
    ],
    ids=str,
)
def test_bare_numbers_are_dates_only_with_a_period(numbers):
    assert periods(numbers, "day") == ["2020-03-04", "2021-12-31"]
    with pytest.warns(TopicWarning, match="Left out 1 documents"):
        assert periods([*map(str, numbers), "NA"], "month") == ["2020-03", "2021-12", None]
    with pytest.warns(TopicWarning, match="pass period='month'"):
        assert list(map(float, periods(numbers))) == numbers


@pytest.mark.parametrize(
    "form",
    [
        *("H{n} {y}", "{y}-S{n}", "T{n} {y}", "{y}H{n}", "{n}H{y}", "{n}T {y}", "{y}_P0{n}"),
        *("Semester {n}, {y}", "{n}. Halbjahr {y}", "{n}º trimestre de {y}", "Term {n} {y}"),
        *("Q{n} FY{y}", "Wave {n} ({y})", "K{n} {y}", "KW {n}/{y}", "{n}. Quartal {y}"),
        *("R{n} {y}", "Q{n}/{y}", "{y}年第{n}季度"),
    ],
)
def test_parts_of_years_are_groups_in_order(form):
    labels = [form.format(n=n, y=y) for y in (2019, 2020) for n in (1, 2)]
    groups = groups_of({"x": pa.chunked_array([labels[::-1]])}, "x")
    assert (groups.labels, groups.starts) == (labels, None)
    assert periods(labels, "year") == ["2019", "2019", "2020", "2020"]
    with pytest.raises(InputError, match="give only the year"):
        periods(labels, "month")


@pytest.mark.parametrize(
    "labels",
    [
        ["Spring 2019", "Fall 2019", "Winter 2020", "Spring 2020"],
        ["SoSe 2019", "WiSe 2019/20", "SoSe 2020"],
        ["I/2019", "IV/2019", "II/2020"],
        ["1H19", "2H19", "1H20"],
        ["first half of 2019", "second half of 2019", "first half of 2020"],
        ["2019/20 S1", "2019/20 S2", "2020/21 S1"],
    ],
)
def test_terms_are_in_the_order_of_time(labels):
    assert groups_of({"x": pa.chunked_array([labels[::-1]])}, "x").labels == labels


def test_a_half_among_days_is_no_day():
    days = [f"2019-03-1{day}" for day in range(9)]
    assert set(periods([*days, "H2 2019"])) == {"2019"}


def test_compact_months_and_early_years():
    assert periods([202003, 202112], "month") == ["2020-03", "2021-12"]
    assert groups_of({"Year": pa.chunked_array([[1066, 1215]])}, "Year").starts[0].year == 1066


@pytest.mark.parametrize(
    "values",
    [
        ["1965:01:13 10:11:12", "0000:00:00 00:00:00", None],
        ["/Date(-156692928000)/", "/Date(-62135596800000)/", "NA"],
        [19650113101112.0, float("nan"), None],
    ],
    ids=str,
)
def test_a_programs_mark_for_no_date_is_left_out(values):
    with pytest.warns(TopicWarning, match="2 documents that have no date"):
        assert periods(values) == ["1965-01-13", None, None]


def test_digits_with_an_hour_are_no_unix_times():
    assert periods([2020011310, 2021123123], "month") == ["2020-01", "2021-12"]
    assert periods([2020011310, 1578910272], "year") == ["2034", "2020"]
    assert periods(["2020:01:13 10:11:12"], "day", "%Y:%m:%d") == ["2020-01-13"]
