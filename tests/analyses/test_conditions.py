import numpy as np
import pandas as pd
import pytest

from topicpiece import InputError, TopicModel, TopicWarning
from topicpiece.analyses.conditions import meeting
from topicpiece.inputs.metadata import from_python

RANDOM = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "Star rating": RANDOM.choice([1, 2, 3, 10, np.nan], 200),
        "shop": RANDOM.choice(["Salt and Co", "a<b", "Echo", "Black  Dot", None], 200),
        "date": pd.Timestamp("2020-01-01") + pd.to_timedelta(RANDOM.integers(500, size=200), "D"),
    }
)
STARS, SHOP, DATE = (FRAME[name] for name in FRAME)
WRITTEN = {"compact": DATE.dt.strftime("%Y%m%d").astype(int), "us": DATE.dt.strftime("%m/%d/%y")}
COLUMNS = from_python(FRAME.assign(**WRITTEN), 200)


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("star_rating<=2", STARS <= 2),
        ("`Star rating` != 3", (STARS != 3) & STARS.notna()),
        ("shop = echo", SHOP == "Echo"),
        ("shop != 'a<b'", (SHOP != "a<b") & SHOP.notna()),
        ('shop == "Salt and Co" AND Star rating > 2', (SHOP == "Salt and Co") & (STARS > 2)),
        (
            "star rating=1 or star rating=2 and shop=Echo",
            (STARS == 1) | (STARS == 2) & (SHOP == "Echo"),
        ),
        ("date <= 2020-03", DATE < "2020-04-01"),
        ("date == 2021", DATE.dt.year == 2021),
        ("date > '2020-06-15'", DATE > "2020-06-15"),
        ("shop == Black Dot", SHOP == "Black  Dot"),
        ("compact <= 2020", DATE.dt.year == 2020),
        ("compact > 20200615", DATE > "2020-06-15"),
        ("us < 03/04/21 and us > 2020-06", (DATE < "2021-03-04") & (DATE >= "2020-07-01")),
    ],
)
def test_conditions_agree_with_pandas(condition, expected):
    assert meeting(condition, COLUMNS, "%m/%d/%y").tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("", "Cannot read"),
        ("1 < star_rating < 3", "Cannot read"),
        ("__import__('os').getcwd()", "Cannot read"),
        ("stars < 3", "no column 'stars'"),
        ("star_rating < low", "holds numbers"),
        ("shop < 3", "holds text"),
        ("shop == Dot", "Choose from"),
        ("date < soon", "not a date"),
    ],
)
def test_mistakes_are_named(condition, message):
    with pytest.raises(InputError, match=message):
        meeting(condition, COLUMNS)


def test_documents_are_the_most_typical_of_those_that_meet_it(hostile_run, cli):
    model = TopicModel.load(hostile_run)
    every, found = (
        model.documents(0, 480),
        model.documents(0, 5, where="year == 2002 or year == 2006"),
    )
    assert found["row"].tolist() == every.query("year in (2002, 2006)")["row"][:5].tolist()
    with pytest.warns(TopicWarning, match="No text has year < 0"):
        assert model.documents(where="year < 0").empty
    header, first = cli("documents", hostile_run, "--where", "year>2006").output.splitlines()[2:4]
    assert ("year" in header, "2007" in first) == (True, True)
