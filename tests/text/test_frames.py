"""What a corpus repeats as a frame goes, and what its writers had to say stays."""

import csv
import json
import pickle
from dataclasses import replace
from itertools import cycle

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.text.test_corpus import spelled
from topicpiece import TopicModel
from topicpiece.settings import CleaningSettings
from topicpiece.text import frames
from topicpiece.text.cleaning import Cleaner

THEMES = [
    "garden flower soil seed hedge lawn fence tulip orchard compost",
    "kitchen oven soup bread butter recipe onion pepper sauce flour",
    "harbour sailor anchor boat tide mast cargo island ferry storm",
    "violin piano choir melody drum concert singer rhythm flute opera",
]
NOUNS = set(" ".join(THEMES).split())
FIRST = ["Odile", "Bram", "Tamsin", "Yusuf", "Ingrid", "Pavel", "Noor", "Caspar", "Wren", "Lucan"]
LAST = ["Quill", "Varga", "Okoro", "Lindqvist", "Marsh", "Duarte", "Feld", "Ishida", "Crane"]
CITIES = ["LONDON", "NEW DELHI", "SAO PAULO, March 3", "OSLO", "Nairobi", "LIMA", "HANOI"]
OWNERS = [
    "Quillon Ltd. All rights reserved.",
    "The Authors. Published by Varga B.V.",
    "Marsh & Sons, Inc.",
    "Okoro Society",
]
DISCLAIMER = (
    "The contents of this letter are privileged and intended solely for its addressee. "
    "Anyone else must destroy every copy and inform our legal department."
)
NOTICE = (
    "Your submission lacks a flair and has been hidden from the front page. Choose one, "
    "consult the community guidelines, and contact the volunteers if anything remains unclear."
)
COMPLAINT = (
    "I was charged twice for the same monthly subscription, and nobody has answered my three "
    "letters asking for a refund."
)
PETITION = (
    "Please protect the otters of the northern lakes from trapping, and use your powers to keep "
    "their rivers clean for the generations to come."
)
OPEN = (
    "This is an open access article under the CC BY license "
    "(http://creativecommons.org/licenses/by/4.0/)"
)


def bodies(count=120, sentences=2):
    generator = np.random.default_rng(0)

    def sentence(theme):
        return "The {} and a {} are by the {} or its {}.".format(
            *generator.choice(theme.split(), 4)
        )

    themes = (THEMES[number % 4] for number in range(count))
    return [" ".join(sentence(theme) for _ in range(sentences)) for theme in themes]


def name(number):
    return f"{FIRST[number % 10]} {LAST[number % 9]}"


def column(texts):
    return pa.chunked_array([texts], pa.large_string())


def cleaner_of(texts, **settings):
    return Cleaner.from_settings(CleaningSettings(phrases=False, **settings), column(texts))


def words_of(texts, **settings):
    return spelled(cleaner_of(texts, **settings).clean(column(texts)))


def mail(n, body):
    text = f"Dear {FIRST[n % 7]},\n\n{body}\n\nWarm wishes,\n{name(n)}\n"
    text += f"\n{DISCLAIMER}\n" if n % 3 else ""
    if n % 5 < 2:
        text += f"____ Forwarded letter ____\nFrom: {name(n + 1)} <a{n}@example.org>\n"
        text += f"Sent: Monday, May {n % 28}, 2021\nTo: {name(n)}\nSubject: Re: soup\n\n{body}"
    elif n % 5 == 2:
        text += f"On Tue, {n % 28} Jun 2021 at 10:15, {name(n + 2)} wrote:\n> {body}"
    return text


FRAMED = {
    "mail": mail,
    "mail on one line": lambda n, body: f"Hello {FIRST[n % 10]}, {body} Best wishes, {name(n)}",
    "mail in HTML": lambda n, body: f"<p>{body}</p><p>Yours truly,<br>{name(n)}</p>",
    "signatures": lambda n, body: f"{body}\n{name(n % 4)}\nSenior Clerk, Quillon Holdings",
    "phone": lambda n, body: f"{body}\n\nSent from my telephone" if n % 9 == 0 else body,
    "disclaimer": lambda n, body: f"{body} {DISCLAIMER}" if n % 12 == 0 else body,
    "warning": lambda n, body: f"Caution: this letter came from outside the company.\n{body}",
    "copyright": lambda n, body: f"{body} © {1990 + n % 30} {OWNERS[n % 4]}",
    "copyright first": lambda n, body: f"(C) {1990 + n % 30} Varga B.V. {body}",
    "copyright unstopped": lambda n, body: f"© {1990 + n % 30} Okoro Society {body}",
    "rights": lambda n, body: f"{body} All rights reserved." if n % 3 else body,
    "dateline": lambda n, body: f"{CITIES[n % 7]} (Newswire) - {body}",
    "agency": lambda n, body: f"{['Newswire', 'Telex Press', 'QNA'][n % 3]} - {body}",
    "labels": lambda n, body: "Background: " + body.replace(". ", ". Findings: "),
    "ticket number": lambda n, body: f"{body}\nReference {n}, logged through the customer portal.",
    "no abstract": lambda n, body: f"{body}\n[No abstract available]" if n % 40 == 0 else body,
}


@pytest.mark.parametrize("kind", FRAMED)
def test_a_frame_goes_and_the_text_stays(kind):
    texts = bodies()
    found = words_of([FRAMED[kind](n, body) for n, body in enumerate(texts)])
    assert {word for words in found for word in words} == NOUNS
    for words, plain in zip(found, words_of(texts), strict=True):
        assert words[: len(plain)] == plain


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("[removed]", 2),
        ("<Media omitted>", 2),
        ("No abstract available.", 2),
        ("I am a bot, and this reply needs no answer.", 2),
        (NOTICE, 2),
        (DISCLAIMER, 2),
        ("Résumé non disponible", 2),
    ],
)
def test_a_placeholder_or_a_notice_has_no_words(text, sentences):
    found = words_of([*bodies(sentences=sentences), *[text] * 8])
    assert all(found[:120])
    assert not any(found[120:])


def ending(texts, step, *ends):
    return [t + ends[n // step % len(ends)] if n % step == 0 else t for n, t in enumerate(texts)]


SAID = {
    "a closing remark": lambda texts: ending(texts, 7, " Parking is terrible."),
    "a longer one": lambda texts: ending(texts, 7, " They take jobs away from local workers."),
    "a closing remark in common words": lambda texts: ending(
        bodies(120, 6), 2, " Soup by the piano."
    ),
    "last lines": lambda texts: ending(texts, 1, "\nLower taxes", "\nBetter Schools", "\nHousing"),
    "labels that are subjects": lambda texts: [
        "Battery life: " + text.replace(". ", ". Sound quality: ") for text in texts
    ],
    "short answers among long ones": lambda _: [
        *bodies(100, 9),
        *["Immigration"] * 12,
        *["Too expensive"] * 8,
        *["Answered by a bot"] * 8,
    ],
    "a petition": lambda texts: [*texts, *[PETITION] * 60],
    "a petition that some add to": lambda texts: [
        *ending(texts, 5, f" {PETITION}"),
        *[PETITION] * 9,
    ],
    "a short answer": lambda texts: [*texts, *["Too expensive"] * 40],
    "a ticket": lambda texts: [*texts, *["I cannot log in. Please reset my password."] * 40],
    "a long ticket": lambda texts: [*texts, *[COMPLAINT] * 20],
    "a long ticket on a subject": lambda texts: [*texts, *[f"{texts[0]} {texts[4]}"] * 10],
    "an answer that opens others": lambda texts: [
        *(f"Too expensive. {text}" if n % 3 == 0 else text for n, text in enumerate(texts))
    ],
    "an answer that closes others": lambda texts: [
        *(f"{text} Too expensive." for text in texts),
        *["Too expensive"] * 30,
    ],
    "a sentence that goes with a subject": lambda texts: [
        f"{text} My parcel never came to the right address." if n % 4 == 0 else text
        for n, text in enumerate(texts)
    ],
    "a heading that is the subject": lambda texts: [
        f"{['Botany', 'Cookery', 'Shipping', 'Music'][n % 4]}{end}{text}"
        for (n, text), end in zip(enumerate(texts), cycle([": "] * 4 + ["\n"] * 4), strict=False)
    ],
    "a phrase in every text": lambda texts: [f"{text} on climate change" for text in texts],
    "stock sentences": lambda _: [
        f"{a} {b} {c}" for a, b, c in np.random.default_rng(0).choice(bodies(12, 1), (200, 3))
    ],
    "a form's slots": lambda _: [
        f"{a} {b}" for a in bodies(20, 1)[:10] for b in bodies(20, 1)[10:]
    ],
    "every text many times": lambda texts: texts * 10,
    "nothing": lambda _: [""] * 10,
}


@pytest.mark.parametrize("kind", SAID)
def test_what_people_said_stays(kind):
    assert cleaner_of(SAID[kind](bodies())).frames == []


def test_a_remark_before_a_disclaimer_stays():
    texts = [f"{text} {DISCLAIMER}" for text in ending(bodies(), 7, " Parking is terrible.")]
    assert {word for words in words_of(texts) for word in words} > NOUNS
    assert len(cleaner_of(texts).frames) == 2


@pytest.mark.parametrize("title", ["", "A title\n", "A title. "])
@pytest.mark.parametrize(
    ("line", "left"),
    [
        ("© 2019 Quillon Ltd", ""),
        ("© 2019 Varga B.V.", ""),
        ("© 2019 IEEE", ""),
        ("© 2019, The Author(s).", ""),
        ("© 2019 Okoro Society of Engineers.", ""),
        ("© 2019 The Authors. Published by Marsh Co., Ltd", ""),
        (f"© 2019 The Authors. Published by Quillon Ltd. {OPEN}", ""),
        ("© 2019 Quillon", "Quillon "),
    ],
)
def test_a_copyright_line_takes_nothing_of_the_abstract(title, line, left):
    abstracts = [f"Mangrove forests store carbon. {body}" for body in bodies(20)]
    texts = [f"{title}{line} {abstract}" for abstract in abstracts]
    rules = cleaner_of(texts)
    rules = replace(rules, frames=[frame for frame in rules.frames if "copyright" in frame])
    found = frames.removed(column(texts), rules).to_pylist()
    assert found == [f"{title}{frames.GAP} {left}{abstract}" for abstract in abstracts]


def test_a_closing_licence_goes_with_its_address():
    texts = [f"{body} © 2019 The Authors. Published by Varga B.V. {OPEN}." for body in bodies()]
    assert words_of(texts) == words_of(bodies())


@pytest.mark.parametrize("dateline", ["新华社{}电 ", "中新网{}3月5日电 (记者 王明)", "本报讯 "])
def test_a_chinese_dateline_goes(dateline):
    items = [f"港口{a}和{b}停电 了。" for a in "花园厨房钢琴" for b in "面包水手"]
    cities = cycle(["北京", "上海", "乌鲁木齐"])
    texts = [dateline.format(next(cities)) + item for item in items]
    found = frames.removed(column(texts), cleaner_of(texts, language="zh")).to_pylist()
    assert [text.removeprefix(frames.GAP).strip() for text in found] == items


def test_a_pickle_shows_no_frame():
    model = TopicModel(4, refits=0).fit([f"{body} {DISCLAIMER}" for body in bodies()])
    opened = pickle.loads(pickle.dumps(model))
    assert [frame["shown"] for frame in opened.metrics_["repeats"]["frames"]] == ["(passage)"] * 2
    assert "privileged" in str(model.metrics_["repeats"])


def test_chinese_sentences_are_passages():
    generator = np.random.default_rng(0)
    nouns = ["花园", "厨房", "港口", "钢琴", "面包", "水手", "合唱", "种子", "风暴", "歌剧"]
    texts = ["和".join(generator.choice(nouns, 6)) + "。未经授权禁止转载。" for _ in range(40)]
    cleaner = cleaner_of(texts, language="zh")
    assert frames.removed(column(texts), cleaner).to_pylist() == [
        text.replace("未经授权禁止转载。", frames.GAP) for text in texts
    ]


def test_a_word_to_keep_spares_its_frame():
    texts = [f"{body} © 2020 {OWNERS[n % 4]}" for n, body in enumerate(bodies())] + [NOTICE] * 8
    found = words_of(texts, keep_words=["Okoro", "flair"])
    assert found[3][-2:] == ["okoro", "society"]
    assert set(found[0]) <= NOUNS
    assert {"flair", "volunteer"} <= set(found[-1])


def test_earlier_rules_and_other_corpora_keep_frames():
    texts = [*bodies(), *["[removed]"] * 8]
    assert words_of(texts, rules=2)[-1] == ["remove"]
    assert cleaner_of(texts).general().frames == []


def test_parts_give_what_the_whole_does():
    texts = [mail(n, body) for n, body in enumerate(bodies())]
    cleaner = cleaner_of(texts)
    parts = [cleaner.part(column(texts), rows) for rows in (range(47), range(47, 120))]
    joined = [cleaner.joined(part, *(each.tally for each in parts)) for part in parts]
    assert spelled(joined[0]) + spelled(joined[1]) == spelled(cleaner.clean(column(texts)))


def test_passages_and_their_digests_never_change():
    cuts = ["Methods: ", "We asked Dr. Li of the U.S. Navy.\n", "AP - ", "Why? ", "你好。", "End"]
    texts = pa.array(["skipped", "".join(cuts), "", "WE asked dr Li, of the US navy 12 @bo"])
    passages = frames.Passages.of(texts.cast(pa.large_string())[1:])
    assert passages.strings.to_pylist()[:6] == cuts
    assert passages.offsets.tolist() == [0, 6, 6, 7]
    assert passages.words.tolist() == [1, 8, 1, 1, 2, 1, 8]
    digest = 0xCBF29CE484222325
    for byte in b"weaskeddrlioftheusnavy":
        digest = (digest ^ byte) * 0x100000001B3 % 2**64
    assert passages.digests[[1, 6]].tolist() == [digest, digest]


def test_duplicates_are_exact_and_not_blank():
    texts = ["one long text", "one long text", "One long text", "", "", " ", " ", "ab", "ab", "ab"]
    cleaner = replace(cleaner_of(texts), frames=[])
    chunks = pa.chunked_array([texts[:1], texts[1:]], pa.large_string())
    assert frames.counted(chunks, cleaner, True)["duplicates"] == 3


def test_a_run_reports_its_frames_and_treats_new_texts_alike(cli, tmp_path):
    def written(file, texts):
        with (tmp_path / file).open("w", newline="") as stream:
            csv.writer(stream).writerows([["text"], *zip(texts)])
        return tmp_path / file

    def repeats(folder):
        return json.loads((folder / "metrics.json").read_text())["repeats"]

    old = written("old.csv", [*bodies(), *["[removed]"] * 9, *[NOTICE] * 8])
    new = written("new.csv", [NOTICE, "[removed]", f"Soup and bread. {NOTICE}", "Soup and bread."])
    run, out = tmp_path / "run", tmp_path / "shares.parquet"
    printed = cli("fit", old, "--topics", 4, "--refits", 0, "--no-text", "--out", run).output
    assert "9 times  (passage)" in printed
    assert "have no shares: 17" in printed
    assert "an earlier one: 15" in printed
    assert pq.read_table(run / "documents.parquet")["topic_0"].null_count == 17
    assert {frame["shown"] for frame in repeats(run)["frames"]} == {"(passage)"}
    assert not any(b"lacks a flair" in f.read_bytes() for f in run.rglob("*") if f.is_file())

    assert "only a frame: 2" in cli("transform", run, new, "--out", out).errors
    shares = pq.read_table(out)["topic_0"].to_pylist()
    assert shares[:2] == [None, None]
    assert shares[2] == pytest.approx(shares[3])

    cli("update", run, new, "--out", tmp_path / "later")
    assert repeats(tmp_path / "later")["only_frames"] == 19
    assert [frame["count"] for frame in repeats(tmp_path / "later")["frames"]] == [10, 10, 10]
    cli("edit", run, "--merge", 0, 1)
    assert repeats(run)["only_frames"] == 17


def test_a_frame_is_shown_by_its_opening():
    texts = [f"{body} {DISCLAIMER}" for body in bodies()]
    found = frames.counted(column(texts), cleaner_of(texts), readable=True)["frames"]
    assert {(frame["shown"], frame["count"]) for frame in found} == {
        ("The contents of this letter are privileged and…", 120),
        ("Anyone else must destroy every copy and inform…", 120),
    }
