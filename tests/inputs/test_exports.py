"""References, surveys, news and chats, as other programs export them."""

import io
import warnings
import zipfile

import docx
import pandas as pd
import pytest

from topicpiece.inputs.reading import read_documents
from topicpiece.settings import DataSettings
from topicpiece.support.errors import InputError, TopicWarning

RIS = """Provider: A library
Content: text/plain

TY  - JOUR
AU  - Müller, A.
AU  - Roe, B.
T1  - Wheat prices
N2  - Prices rose by 5% in
the "dry" years.
Y1  - 2019/05/01/
ER  -

TY  - BOOK
TI  - Ships and ports
ER  -
"""
WEB_OF_SCIENCE = """\ufeffFN Clarivate Analytics Web of Science
VR 1.0
PT J
AU Müller, A.
   Roe, B.
TI Wheat
   prices
AB Prices rose by 5% in
   the "dry" years.
CR Doe J, 1999, J CROPS
   Poe K, 2001, J CROPS
PY 2019
ER

PT B
TI Ships and ports
ER

EF"""
TABBED = """PT\tAU\tTI\tAB\tPY
J\tMüller, A.; Roe, B.\tWheat prices\tPrices rose by 5% in the "dry" years.\t2019\t
B\t\tShips and ports\t\t\t
"""
PUBMED = """
PMID- 11
OWN - NLM
DP  - 2019 May 1
TI  - Wheat prices
AB  - Prices rose by 5% in
      the "dry" years.
FAU - Müller, Anna
AU  - Müller, A.
AD  - A university,
      NY - USA.
AU  - Roe, B.
PT  - Journal Article

PMID- 12
BTI - Ships and ports
"""
BIBTEX = r"""% Encoding: UTF-8
@string{crops = "Crops"}
@ARTICLE{same,
  Author = {M{\"u}ller, A.; Roe, B.},
  Title = {{Wheat} prices}, journal = crops,
  Abstract = {Prices rose by 5% in
     the \emph{"dry"} years.},
  date = {2019-05-01},
}
@book{same, title = "Ships and ports"}
"""
SCOPUS = """Authors,Title,Year,Abstract
"Müller, A.; Roe, B.",Wheat prices,2019,"Prices rose by 5% in the ""dry"" years."
,Ships and ports,,
"""
PAPERS = ['Wheat prices\n\nPrices rose by 5% in the "dry" years.', "Ships and ports"]
ANSWERS = ["The bus is never on time.", "Our school needs a new roof."]


def read(*paths, **settings):
    documents = read_documents(paths, DataSettings(**settings))
    cells = {name: column.to_pylist() for name, column in documents.columns.items()}
    return {"texts": documents.texts.to_pylist(), **cells}


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        *[(name, RIS) for name in ("a.ris", "a.txt")],
        *[(name, WEB_OF_SCIENCE) for name in ("a.ciw", "a.txt")],
        *[(name, TABBED) for name in ("a.tsv", "a.txt")],
        *[(name, PUBMED) for name in ("a.nbib", "a.txt")],
        *[(name, BIBTEX) for name in ("a.bib", "a.txt")],
        ("a.csv", SCOPUS),
    ],
    ids=lambda value: value[:6],
)
def test_references(save, name, content, line_end):
    found = read(save(name, content.replace("\n", line_end)))
    found = {name.lower(): cells for name, cells in found.items()}
    assert found["texts"] == PAPERS
    assert (found["year"][0], found["authors"][0]) == ("2019", "Müller, A.; Roe, B.")
    assert found["title"] == ["Wheat prices", "Ships and ports"]
    assert "abstract" not in found


def test_one_field_can_be_the_text(save):
    abstracts = ['Prices rose by 5% in the "dry" years.', ""]
    assert read(save("a.ris", RIS), text_column="abstract")["texts"] == abstracts
    by_tags = read(save("a.txt", TABBED), text_column="AB")
    assert (by_tags["texts"], by_tags["PY"]) == (abstracts, ["2019", ""])


@pytest.mark.parametrize("second", ['"Dry" years\tRain', 'Dry years\tSo "wet"', 'Dry\tAt 5"'])
def test_web_of_science_has_no_quoting(save, second):
    path = save("a.txt", f'PT\tTI\tAB\tPY\nJ\t"Open\tShips\t2019\t\nJ\t{second}\t2020\t\n')
    assert read(path)["texts"] == ['"Open\n\nShips', second.replace("\t", "\n\n")]


def test_a_folder_of_exports_and_joined_exports(save):
    save("all/1.txt", WEB_OF_SCIENCE + "\n" + WEB_OF_SCIENCE)
    found = read(save("all/2.ris", RIS).parent)
    assert (found["texts"], found["year"]) == (PAPERS * 3, ["2019", None] * 3)


def test_an_export_among_documents_is_not_one_of_them(save):
    save("all/savedrecs.txt", WEB_OF_SCIENCE)
    with pytest.warns(TopicWarning, match=r"savedrecs\.txt.*give them by name"):
        assert read(save("all/note.txt", ANSWERS[0]).parent)["texts"] == ANSWERS[:1]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.ris", RIS[:-7], "2 RIS records begin, but 1 end"),
        ("a.bib", BIBTEX[:-9], "entry at line 10"),
        ("a.ris", "Please sign in.", "holds no references"),
    ],
)
def test_damaged_references(save, name, content, message):
    with pytest.raises(InputError, match=message):
        read(save(name, content))


CODES = ["StartDate", "ResponseId", "Q1", "Q2"]
QUESTIONS = ["Fecha de inicio", "ID de respuesta", "Your age", "What should we change?"]
IMPORT_IDS = [f'{{"ImportId":"{code}"}}' for code in CODES]
ROWS = [["2023-01-05 09:00:00", "R_1", 30, ANSWERS[0]], ["2023-02-07 10:00", "R_2", 41, ANSWERS[1]]]


def as_csv(rows, **options):
    return pd.DataFrame(rows).to_csv(index=False, header=False, **options)


def zipped(**files):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()


@pytest.mark.parametrize("more", [[QUESTIONS, IMPORT_IDS], [QUESTIONS], [IMPORT_IDS]])
def test_qualtrics(save, more):
    rows = [CODES, *more, *ROWS]
    for path in (
        save("a.csv", as_csv(rows)),
        save("a.tsv", as_csv(rows, sep="\t").encode("utf-16")),
        save("a.zip", zipped(**{"My survey.csv": as_csv(rows)})),
    ):
        assert (read(path)["texts"], read(path)["Q1"]) == (ANSWERS, ["30", "41"])
    assert read(save("a.xlsx", {"Sheet": rows}))["Q1"] == [30, 41]


def test_a_survey_with_a_column_of_the_users(save):
    rows = [[*row, "mine"] for row in (CODES, QUESTIONS, IMPORT_IDS, *ROWS)]
    assert read(save("a.csv", as_csv(rows)))["texts"] == ANSWERS


@pytest.mark.parametrize("line", ["N2\xa0\xa0-\xa0", "N2  – ", "N2 - ", "\x1b[32mN2  - \x1b[0m"])
def test_a_retyped_tag(save, line):
    assert read(save("a.ris", RIS.replace("N2  - ", line)))["texts"] == PAPERS


def test_a_question_names_its_column(save):
    path = save("a.csv", as_csv([CODES, QUESTIONS, IMPORT_IDS, *ROWS]))
    assert read(path, text_column="Q2")["texts"] == ANSWERS
    assert read(path, text_column="What should we change?")["texts"] == ANSWERS


def test_a_tidied_survey_keeps_its_first_answer(save):
    assert read(save("a.csv", as_csv([CODES, *ROWS])))["texts"] == ANSWERS


def test_survey_monkey(save):
    rows = [
        ["Respondent ID", "Start Date", "Which do you use?", "", "Are we good?", "Why?"],
        ["", "", "Bus", "Train", "Response", "Open-Ended Response"],
    ]
    answers = [f"{ANSWERS[n % 2]} {n}" for n in range(8)]
    rows += [[7, "2023-01-05", "Bus", "", "Neither agree nor disagree", text] for text in answers]
    for path in (save("a.csv", as_csv(rows)), save("a.xlsx", {"Sheet": rows})):
        found = read(path)
        assert found["texts"] == answers
        assert list(found)[3:] == [
            *("Which do you use? - Bus", "Which do you use? - Train", "Are we good?")
        ]


def article(title, day, *body):
    return [
        *(title, "The Courier", day, "Late Edition", "Copyright 2023 Courier Ltd"),
        *("Section: NEWS; Pg. 4", "Length:\xa060 words", "Highlight: Since May 5, 1999", "Body"),
        *(*body, "Classification", "Language: ENGLISH", "Subject: CROPS (90%)"),
        *("Load-Date: June 9, 2024", "End of Document"),
    ]


def word(paragraphs):
    document = docx.Document()
    for paragraph in paragraphs:
        document.add_paragraph(paragraph)
    document.save(stream := io.BytesIO())
    return stream.getvalue()


def test_nexis(save):
    cover = ["Date and Time: Monday, July 1, 2024", "Job Number: 1", "Documents (3)", "1. Wheat"]
    paragraphs = [
        *cover,
        *article("Wheat", "January 31, 2023 Tuesday 5:00 PM GMT", *ANSWERS),
        *article("After May 5, 2020", "Mittwoch 1. März 2023", "Body", "Length: a mile"),
        *article("Ports", "2 août 2022 mardi", "Ships wait."),
    ]
    found = read(save("Files(3).DOCX", word(paragraphs)))
    assert found["texts"] == [
        "\n\n".join(["Wheat", *ANSWERS]),
        "After May 5, 2020\n\nBody\n\nLength: a mile",
        "Ports\n\nShips wait.",
    ]
    assert found["date"] == ["2023-01-31", "2023-03-01", "2022-08-02"]
    assert (found["source"], found["section"]) == (["The Courier"] * 3, ["NEWS"] * 3)
    assert read(save("a.txt", "\n".join(paragraphs))) == found


def test_nexis_as_a_file_an_article(save):
    save("all/Files(2)_doclist.docx", word(["Documents (2)"]))
    for title in ("A", "B"):
        path = save(f"all/{title}.docx", word(article(title, "May 4, 2021", "Ships wait.")))
    with pytest.warns(TopicWarning, match="doclist"):
        assert read(path.parent)["date"] == ["2021-05-04"] * 2


@pytest.mark.parametrize(
    "stamp",
    [
        "{d:02}/02/2023, 21:05 - ",
        "2/{d}/23, 9:05\u202fPM - ",
        "{d:02}.02.23, 21:05 - ",
        "{d}/2/23 9:05 p.\xa0m. - ",
        "{d:02}-02-2023 21:05 - ",
        "{d}.2.2023 klo 21.05 - ",
        "{d:02}/02/2023 à 21:05 - ",
        "2023-02-{d:02} 21:05 - ",
        "2023/2/{d} 下午9:05 - ",
        "2023. 2. {d}. 오후 9:05 - ",
        "{d}\u200f/٢\u200f/٢٠٢٣، ٩:٠٥ م - ",
        "[{d:02}/02/2023, 21:05:09] ",
        "[2/{d}/23, 9:05:09\u202fPM] ",
        "[{d:02}.02.23 21:05:09] ",
        "[21:05, {d}/2/2023] ",
        "{d:02}/02/23, 21:05:09: ",
    ],
)
def test_whatsapp_in_its_locales(save, stamp):
    early, late = stamp.format(d=3), stamp.format(d=14)
    lines = [
        f"{early}Messages and calls are end-to-end encrypted.",
        f"{early}Ann Lee: Bring: tea",
        "",
        "and milk",
        f'{early}Ann Lee changed the subject from "Trip" to "Trip: May"',
        f"{late}\u202a+44 7700 900001\u202c: <Media omitted>",
        f"{late}Ann Lee: This message was deleted",
        f"{late}Ann Lee: IMG-1.jpg (file attached)",
        "Our tent <This message was edited>",
    ]
    found = read(save("a.txt", "\n".join(lines)))
    assert found["texts"] == ["Bring: tea\n\nand milk", "", "", "Our tent"]
    assert found["sender"] == ["Ann Lee", "+44 7700 900001", "Ann Lee", "Ann Lee"]
    assert found["date"] == ["2023-02-03", *["2023-02-14"] * 3]


def test_an_iphones_chat_with_its_attachments(save):
    chat = """[13/02/2023, 21:05:09] Trip: \u200eMessages and calls are end-to-end encrypted.
[13/02/2023, 21:05:09] ~\u202fBo: See you \u200e<This message was edited>
\u200e[13/02/2023, 21:06:00] Ann: \u200eimage omitted
\u200e[13/02/2023, 21:06:00] Ann: Our tent \u200e<attached: 0001-PHOTO.jpg>
[13/02/2023, 21:07:00] Ann: \u200eAnn left
"""
    found = read(save("a.zip", zipped(**{"_chat.txt": chat, "0001-PHOTO.jpg": "x"})))
    assert (found["texts"], found["sender"]) == (["See you", "", "Our tent"], ["Bo", "Ann", "Ann"])
    save("trip/plan.html", "<p>A plan")
    with pytest.warns(TopicWarning, match=r"skipped plan\.html"):
        assert read(save("trip/_chat.txt", chat).parent)["texts"] == found["texts"]


@pytest.mark.parametrize(
    ("written", "dates"),
    [
        (["1/9/23", "2/3/23"], ["2023-01-09", "2023-02-03"]),  # or else time would run backwards
        (["1/2/23", "1/3/23"], ["1/2/23", "1/3/23"]),
    ],
)
def test_a_chats_dates_are_not_guessed(save, written, dates):
    chat = "".join(f"{day}, 21:05 - Ann: Hello\n" for day in written)
    assert read(save("a.txt", chat))["date"] == dates


@pytest.mark.parametrize(
    "lines",
    [
        ["13/02/2023, 21:05 - Went to the shop", "14/02/2023, 08:00 - Note: rain", "Then home"],
        ["PT sessions help me a lot.", "TI makes good calculators.", "We like them."],
        ["@ann {hello}, how are you", "@bo thanks for that"],
        ["From here to there is far.", "1. Buy some milk today."],
    ],
)
def test_lines_that_only_resemble_an_export(save, lines):
    assert read(save("a.txt", "\n".join(lines)))["texts"] == lines


MAIL = "From ann@example.org Mon Jan  2 10:00:00 2023\nSubject: Hello\n\nSee you.\n\n"
FACTIVA = "Wheat\nShips wait.\nDocument COURIE0020230131ej1v0000a\n"


@pytest.mark.parametrize(
    ("name", "content", "named"),
    [
        ("a.enw", "words", "EndNote"),
        ("a.txt", "%0 Journal Article\n%T Wheat\n", "EndNote"),
        ("a.xml", '<?xml version="1.0"?><xml><records>', "EndNote XML"),
        ("a.txt", "RT Journal Article\nA1 Roe\nT1 Wheat\n", "RefWorks"),
        ("a.txt", "Scopus\nEXPORT DATE: 1 May 2023\n\nRoe B.\n", "Scopus"),
        ("a.txt", "1. Crops. 2019.\n\nWheat\n\nPMID: 11\n\n2. Ports. 2020.\n", "PubMed"),
        ("a.rtf", r"{\rtf1\ansi Wheat \par Factiva}", "Factiva"),
        ("a.txt", FACTIVA, "Factiva"),
        ("a.html", f"<pre>{FACTIVA * 2}</pre>", "Factiva"),
        ("a.txt", "\n   1 of 20 DOCUMENTS\n\nThe Courier\n", "older Nexis"),
        ("a.txt", r"{\rtf1\ansi Wheat}", "RTF"),
        ("Inbox", MAIL * 2, "mbox"),
        ("a.eml", "Subject: Hello\n\nSee you.", "e-mail"),
        ("result.json", '{\n "name": "Trip",\n "type": "private_group",\n "id": 1}', "Telegram"),
        ("a.html", '<!DOCTYPE html><div class="message service" id="message-1">', "Telegram"),
        ("a.sav", b"$FL2@(#) \0\0\0\xff", "SPSS"),
        ("a.srt", "1\n00:00:01,000 --> 00:00:02,000\nHello\n", "subtitles"),
    ],
)
def test_other_formats_are_refused_by_name(save, name, content, named):
    with pytest.raises(InputError, match=f"Cannot read .*: it is .*{named}"):
        read(save(name, content))


def test_archives_that_are_refused(save):
    with pytest.raises(InputError, match="must hold one file"):
        read(save("a.zip", zipped(**{"a.csv": "text\na", "b.csv": "text\nb"})))
    with pytest.raises(InputError, match=r"b\.zip.a\.sav: it is an SPSS"):
        read(save("b.zip", zipped(**{"../a.sav": "x"})))
    with pytest.raises(InputError, match="damaged"):
        read(save("c.zip", "words"))


def test_from_a_chat_to_prevalence(save, planted, cli, tmp_path):
    stamps = (f"{n % 28 + 1}/{n // 160 + 1}/23, 9:05 - {'AB'[n % 2]}" for n in range(480))
    chat = save("a.txt", "\n".join(map("{}: {}".format, stamps, planted.texts)))
    with warnings.catch_warnings(action="ignore", category=TopicWarning):
        cli("fit", chat, "--topics", 4, "--refits", 0, "--out", run := tmp_path / "run")
    cli("prevalence", run, "--by", "date", "--period", "month", "--out", tmp_path / "by.csv")
    assert "2023-03" in (tmp_path / "by.csv").read_text("utf-8-sig")
    ids = save("ids.csv", "id\n" + "\n".join(f"harbour_{n}" for n in range(100)))
    assert "holds ids" in cli("update", run, ids, "--out", tmp_path / "more", status=2).errors


@pytest.mark.parametrize(
    "latex", [r"\href{https://example.org/a%20b}{our site}", r"our site \href", r"our site \frac"]
)
def test_no_latex_stops_bibtex(save, latex):
    path = save("a.bib", f"@article{{a,\n title = {{Trams}},\n abstract = {{See {latex}}}\n}}")
    (text,) = read_documents([path], DataSettings()).texts.to_pylist()
    assert text.startswith("Trams\n\nSee our site")
    assert "example" not in text
