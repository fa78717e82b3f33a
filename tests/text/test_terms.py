"""Terms survive cleaning, whole and apart from their look-alikes."""

import numpy as np
import pytest

from tests.text.test_cleaning import spelled
from topicpiece import TopicModel
from topicpiece.inputs.documents import Documents
from topicpiece.settings import CleaningSettings
from topicpiece.text.cleaning import Cleaner


def cleaned(texts, **settings):
    column = Documents.from_texts(texts).texts
    settings = CleaningSettings(**{"phrases": False} | settings)
    return Cleaner.from_settings(settings, column).clean(column)


def shown(texts, **settings):
    corpus = cleaned(texts, **settings)
    return [" ".join(corpus.shown.get(word, word) for word in row) for row in spelled(corpus)]


@pytest.mark.parametrize("copies", [1, 40])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("We lack 4G, and the UK thinks VR is dull.", "lack 4G UK thinks VR dull"),
        ("Both NO2 and H1N1 hit P2P, 3D and SARS-CoV-2.", "NO2 H1N1 hit P2P 3D SARS-CoV-2"),
        ("An X-ray, some R&D, and C++ or C# with Node.js.", "X-ray R&D C++ C# Node.js"),
        ("In 1998, on the 3rd, for $5M and 20km of the 1980s road.", "road"),
        ("As AIDS grew, the WHO asked who got aid.", "AIDS grew WHO asked aid"),
        ("Then the U.S. told us, e.g. at 5 p.m. today.", "U.S. told today"),
        ("Two NGOs met an NGO's staff and O'Brien's.", "NGO met NGO staff O'Brien"),
        ("It is NOT good and VERY bad, so I HATE it and hate you.", "not good bad hate hate"),
        ("In Wales, Windows is Windows, with low pH.", "Wales Windows Windows low pH"),
        ("Their fight with Aids, or AIDS, and more Aids.", "fight Aids Aids Aids"),
        ("a Brand™ of CO₂ peace¹ e‑mail", "Brand CO2 peace e-mail"),
    ],
)
def test_terms_are_shown_as_they_are_written(text, expected, copies):
    assert shown([text] * copies)[0] == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            '<p id="a">Cr&egrave;me &amp;amp; <b>bu</b>tter</p><script>var x</script>',
            "crème butter",
        ),
        ("&lt;li&gt;apples&lt;/li&gt;&lt;li&gt;pears&#33;&lt;/li&gt;", "apple pear"),
        ("nice<br>if x<y and <half the battery lasts", "nice half battery last"),
        ("<p>put &lt;!-- or &lt;script id='a'&gt; first</p>", "put script first"),
        ("title<h1>news<meta charset=utf-8><!-- note --><blockquote>quote", "title news quote"),
        ("govern-\n\n\fment and agree-\rment to oil-\n\nrich", "government agreement oil rich"),
        ("write иван@почта.рф or @محمد or @张三 today", "write today"),
        ("plums<br>figs&nbsp;ripen", "plum fig ripen"),
        ("if cost<budget and time>limit, buy <XON>", "cost budget time limit buy xon"),
        ("ask @tram_help, jo.doe+x@mail.example or t.co/AbCdEf on #BusFares", "ask busfares"),
        ("read shop.example.org, (https://a.example/b?c=d) or doi:10.1000/xyz", "read"),
        ("a parlia-\r\nment of oil-\nrich bor\xad\nders (cid:3)", "parliament oil rich border"),
        (
            "the agree- ment on short- and long-term COVID-\n19",
            "agreement short long-term covid-19",
        ),
    ],
)
def test_debris_goes(text, expected):
    assert spelled(cleaned([text])) == [expected.split()]


@pytest.mark.filterwarnings("ignore:There is no list of stop words")
@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("fa", "علي علی رایانه‌ها كوه کوه", "علی علی رایانه کوه کوه"),
        ("ar", "كِتَاب كتـــاب کتاب", "كتاب كتاب كتاب"),
        ("he", "שָׁלוֹם שלום", "שלום שלום"),
        ("tr", "Ilık ILIK ılık. İzmir'in ve Irak'tan COVID", "ılık ılık ılık izmir ırak covid"),
        ("tr", "IMF imf Instagram instagram Istanbul", "imf imf instagram instagram istanbul"),
        ("es", "Los EE.UU. ganan", "eeuu ganar"),
        ("ko", "EU는 크다. 5G는", "eu 크다 5g"),
        ("ko", "정부는 경제를 살린다. 경제가 AI에서", "정부 경제 살리다 경제 ai"),
        ("th", "น้ำท่วมโรงเรียน COVID-19", "น้ำท่วม โรงเรียน covid-19"),
        ("zh", "研究5G和COVID-19疫苗", "研究 5g covid-19 疫苗"),
        ("si", "ශ්‍රී ලංකාව", "ශ්‍රී ලංකාව"),
        ("ta", "தமிழ் மொழி", "தமிழ் மொழி"),
        ("fr", "Il va à Cannes, dit-il, avec l'OMS et des écoles.", "cannes oms école"),
        ("ru", "Он из Москвы, а она в Москве.", "москва москва"),
        ("de", "Die EU baut Häuser und ein Haus.", "eu bauen haus haus"),
    ],
)
def test_other_scripts(language, text, expected):
    pytest.importorskip({"ko": "kiwipiepy", "th": "pythainlp"}.get(language, "regex"))
    assert spelled(cleaned([text], language=language)) == [expected.split()]


def test_a_phrase_has_one_spelling_whatever_its_vowel_marks(planted):
    forms = ["وزارة الصحة", "وِزَارَةُ الصِّحَّةِ", "وزارة الصـــحة"]
    texts = [f"{text} في {forms[n % 3]}" for n, text in enumerate(planted.texts)]
    rows = spelled(cleaned(texts, language="ar", phrases=True))
    assert {row[-1] for row in rows} == {"وزارة_الصحة"}


def test_case_that_says_nothing_follows_the_corpus():
    usual = ["The fight against AIDS needs aid from the US and the EU."] * 9
    others = ["AIDS CASES RISE", "HELP US NOW", "eu fights aids, tell us", "Get hearing aids."]
    assert shown(usual + others)[9:] == [
        "AIDS cases rise",
        "help",
        "EU fight AIDS tell",
        "hearing aid",
    ]


@pytest.mark.parametrize("case", [str.upper, str.lower])
def test_a_corpus_in_one_case_keeps_its_words(case):
    text = case("Who told us that the EU and its ships cut aid for AIDS and 5G? It is so.")
    assert spelled(cleaned([text] * 5))[0] == ["told", "eu", "ship", "cut", "aid", "aids", "5g"]


def about(rng, words, sentence):
    return [f"{' '.join(rng.choice(words.split(), 6))} {sentence}" for _ in range(30)]


def test_a_name_is_apart_only_if_it_keeps_other_company():
    rng = np.random.default_rng(0)
    firms, food = "phone tablet screen profit stock launch", "pie tree juice cider farm bake"
    votes = "vote bill debate member party motion"
    texts = about(rng, firms, "from Apple today") + about(rng, food, "with an apple today")
    texts += about(rng, votes, "in Parliament today") + about(rng, votes, "in parliament today")
    corpus = cleaned(texts)
    assert [row[-2] for row in spelled(corpus)[::30]] == ["apple^", "apple", *["parliament"] * 2]
    assert (corpus.shown["apple^"], "apple" in corpus.shown) == ("Apple", False)


@pytest.mark.parametrize("stressed", [0.05, 0.3])
def test_stress_makes_no_terms(stressed):
    rng, adjectives = np.random.default_rng(0), ["good", "bad", "tiny", "fast"]
    nouns = ["phone", "case", "cable", "screen", "lamp", "chair", "mouse", "desk", "bag", "pen"]

    def phrase():
        adjective = rng.choice(adjectives)
        return (
            f"a {adjective.upper() if rng.random() < stressed else adjective} {rng.choice(nouns)}"
        )

    rows = spelled(cleaned([f"It is {phrase()} with {phrase()}." for _ in range(400)]))
    assert {word for row in rows for word in row} == {*adjectives, *nouns}


def test_an_acronym_is_apart_from_its_word_by_its_company():
    rng = np.random.default_rng(0)
    texts = about(rng, "raid border agent detain visa court", "by ICE today")
    texts += about(rng, "melt glacier polar warm sea snow", "on ice. Today")
    assert [row[-2] for row in spelled(cleaned(texts))[::30]] == ["ice^", "ice"]


def test_a_compound_keeps_its_term_and_is_split_if_rare():
    text = "The anti-AIDS drug, HIV-AIDS and an anti-aid vote."
    assert shown([text] * 9)[0] == "anti-AIDS drug HIV-AIDS anti-aid vote"
    assert shown([text]) == ["anti AIDS drug HIV AIDS anti aid vote"]


def test_a_change_of_spelling_is_no_new_word():
    texts = ["co-operation and Covid19"] * 3 + ["cooperation on COVID-19; re-sign or resign"] * 4
    assert shown(texts)[2:4] == ["cooperation COVID-19", "cooperation COVID-19 re-sign resign"]


def test_a_run_shows_its_terms_and_keeps_them_for_new_texts(planted, tmp_path):
    added = ["of AIDS", "of foreign aid, aid", "in the United Nations", "by 5G"]
    texts = [f"{t} {added[k]}" for t, k in zip(planted.texts, planted.main_topics, strict=True)]
    TopicModel(4, refits=0).fit(texts).save(tmp_path / "run")
    model = TopicModel.load(tmp_path / "run")
    for text, word in {"AIDS": "aids", "aid": "aid", "United Nations": "united_nations"}.items():
        topic = model.transform([f"The {text}"]).argmax()
        assert model.shown_topics_[topic][model.topics_[topic].index(word)] == text
    assert model.transform(["The AIDS"]).argmax() != model.transform(["The aids"]).argmax()


PIECES = [
    *("The", "US", "us", "AIDS", "aids", "and", "NOT", "ship", "Ships", "5G", "3rd", "Wi-Fi"),
    *("co-op", "U.S.", "l'eau", "İ", "I", "ß", "ǅ", "ﬁ", "½"),
    *["<p>", "</p>", "&amp;", "&#0;", "&#xD800;", "@", "a@b.c", "x.co/y", "-\n", "- ", "_", "^"],
    *["\u200c", "\u200d", "\xad", "\u0301", "\0", "\t", "\n", "\u2028", "\xa0", "😀", "学校", "ๆ"],
    *["'", '"', ".", ",", "-", "&", "+", "#", "(", "$", "9", "ـ", "كتاب", "학교가", "a" * 70],
    *[" "] * 30,
]


@pytest.mark.filterwarnings("ignore::topicpiece.TopicWarning")
@pytest.mark.parametrize("language", ["en", "fr", "tr", "ar", "zh"])
def test_any_text_gives_storable_words_whatever_its_neighbours(language, tmp_path):
    rng = np.random.default_rng(len(language) + ord(language[0]))
    texts = [
        "".join(PIECES[n] for n in rng.integers(len(PIECES), size=size)) for size in [25] * 150
    ]
    texts += ["", " ", "US", "NOT"]
    column = Documents.from_texts(texts).texts
    lists = {"stop_words": ["ship and"], "keep_words": ["9"], "phrase_list": ["the US"]}
    cleaner = Cleaner.from_settings(CleaningSettings(language, **lists), column)
    corpus = cleaner.clean(column)
    assert all(word and word.split() == [word] for word in corpus.words)
    corpus.save(tmp_path / "corpus")
    assert corpus.load(tmp_path / "corpus").shown == corpus.shown
    order = rng.permutation(len(texts))
    assert spelled(cleaner.clean(column.take(order))) == [spelled(corpus)[n] for n in order]
