"""PDF, Word and HTML."""

import io
import warnings
import zipfile
from random import Random

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from topicpiece.inputs.reading import read_documents
from topicpiece.settings import DataSettings
from topicpiece.support.errors import InputError, TopicWarning

pytestmark = pytest.mark.filterwarnings("error::topicpiece.support.errors.TopicWarning")

PICTURE = "q 500 0 0 700 50 50 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"
LOCK = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'1' * 64}>/U<{'2' * 64}>>>/ID[<01><01>]"


def pdf(*pages, trailer=""):
    """A page is a drawing, or lines as (indent, distance below the last line, text)."""
    kids = " ".join(f"{3 + 2 * number} 0 R" for number in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    for page in pages:
        drawing, y = page if isinstance(page, str) else "", 750
        for indent, step, text in [] if drawing else page:
            y -= step
            drawing += f"BT /F 10 Tf {72 + indent} {y} Td ({text}) Tj ET\n"
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents {len(objects) + 2} 0 R"
            "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>",
            f"<</Length {len(drawing)}>>stream\n{drawing}\nendstream",
        ]
    body, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    end = f"trailer\n<</Size {len(objects) + 1}/Root 1 0 R{trailer}>>\nstartxref\n{len(body)}"
    return f"{body}{table}{end}\n%%EOF\n"


def word(document):
    document.save(stream := io.BytesIO())
    return stream.getvalue()


def paragraphs(path, **settings):
    return read_documents([path], DataSettings(split="paragraphs", **settings)).texts.to_pylist()


@pytest.mark.parametrize(("indent", "gap", "step"), [(0, 20, 12), (15, 12, 12), (30, 24, 24)])
def test_pdf_paragraphs(save, indent, gap, step):
    first = [
        (indent, 0, "The harvest was late, and the govern-"),
        (0, step, "ment bought wheat from abroad, and"),
        (0, step, "prices fell in all the larger markets."),
        (indent, gap, "Ships waited outside the small har-"),
        (99, 500, "1"),
    ]
    second = [(0, 0, "bour until the storm had passed by"), (0, step, "the coast.")]
    assert paragraphs(save("a.pdf", pdf(first, second, [(0, 0, "A new page.")]))) == [
        "The harvest was late, and the govern-\nment bought wheat from abroad, and prices fell in "
        "all the larger markets.",
        "Ships waited outside the small har-\nbour until the storm had passed by the coast.",
        "A new page.",
    ]


def test_close_small_print_does_not_part_the_lines_of_the_text(save):
    small = [(0, 7, "Contents")] * 9
    text = [(0, 40, "The ship left"), (0, 14, "the small port"), (0, 14, "in the morning.")]
    path = save("a.pdf", pdf(small + text))
    assert paragraphs(path)[-1] == "The ship left the small port in the morning."


def test_a_pdf_of_one_paragraph_is_not_split_at_its_lines(save):
    lines = [(0, 0, "The govern-"), (0, 12, "ment bought"), (0, 12, "wheat.")]
    assert paragraphs(save("a.pdf", pdf(lines))) == ["The govern-\nment bought wheat."]


@pytest.mark.parametrize("count", [2, 9])
def test_running_headers_and_footers_are_left_out(save, count):
    crops = ["wheat", "rye", "oats", "rice", "maize", "beans", "peas", "flax", "hemp"][:count]
    pages = [
        [
            (0, 0, "Roe and Doe" if number % 2 and count > 2 else f"Annals of Crops 12, {number}"),
            *((0, 40, f"We sold the {crop}."), (0, 12, "It was late."), (0, 12, f"Sow {crop}.")),
            *((0, 600, "Downloaded from a library"), (0, 12, f"Page {number} of {count}")),
        ]
        for number, crop in enumerate(crops, 1)
    ]
    expected = " ".join(f"We sold the {crop}. It was late. Sow {crop}." for crop in crops)
    assert " ".join(paragraphs(save("a.pdf", pdf(*pages)))) == expected


def test_a_repeated_page_is_no_header(save):
    page = [(0, 0, "We sold the wheat.")]
    assert paragraphs(save("a.pdf", pdf(page, page))) == ["We sold the wheat."] * 2


def test_scans_are_named(save):
    with pytest.warns(TopicWarning, match=r"no text in .*a\.pdf.*OCR"):
        assert paragraphs(save("a.pdf", pdf(PICTURE))) == [""]
    with pytest.warns(TopicWarning, match=r"b\.pdf .* the first is page 3"):
        assert paragraphs(save("b.pdf", pdf([(0, 0, "Cover")], [], PICTURE))) == ["Cover"]


def test_word(save):
    document = docx.Document()
    document.add_heading("Minutes")
    paragraph = document.add_paragraph("The <b> govern")
    paragraph.add_run("ment").bold = True
    paragraph.add_run(" met\nat\tnoon")
    for tag, inner in (("del", "delText"), ("ins", "t")):
        change = f'<w:r><w:{inner} xml:space="preserve"> {tag}</w:{inner}></w:r>'
        paragraph._p.append(parse_xml(f"<w:{tag} {nsdecls('w')}>{change}</w:{tag}>"))
    table = document.add_table(2, 2)
    table.cell(0, 0).merge(table.cell(0, 1)).text = "Crops"
    table.cell(1, 0).text, table.cell(1, 1).text = "wheat", "barley"
    document.add_paragraph("First", style="List Bullet")
    document.add_paragraph("Second", style="List Bullet")
    assert paragraphs(save("a.docx", word(document))) == [
        *("Minutes", "The <b> government met\nat noon ins", "Crops", "wheat barley"),
        *("First", "Second"),
    ]


def test_a_footnote_is_kept_without_its_marks(save):
    note = '<w:footnote w:id="2"><w:p><w:r><w:t>A note</w:t></w:r></w:p></w:footnote>'
    body = '<w:p><w:r><w:t>A claim</w:t><w:footnoteReference w:id="2"/></w:r></w:p>'
    with zipfile.ZipFile(path := save("a.docx", ""), "w") as archive:
        for name, content in (("document", f"<w:body>{body}</w:body>"), ("footnotes", note)):
            archive.writestr(f"word/{name}.xml", f"<w:{name} {nsdecls('w')}>{content}</w:{name}>")
    assert paragraphs(path) == ["A claim", "A note"]


def test_html(save):
    page = """<!doctype html><title>News</title><style>p { color: red }</style>
    <nav><svg><style>a</style></svg>Home</nav><script>var x = "<p>no</p>";</script><!-- no -->
    <div>Fish &amp; <b>ch</b>ips,

      twice<br>a day</div><div>One<br><br>Two</div><ul><li>tea<li>milk</ul>
    <table><tr><td>wheat<td><p>barley</table><pre>a\nb\n\nc</pre>"""
    assert paragraphs(save("a.htm", page)) == [
        *("News", "Fish & chips, twice\na day", "One", "Two", "tea", "milk", "wheat barley"),
        *("a\nb", "c"),
    ]


@pytest.mark.parametrize(
    ("head", "encoding", "given"),
    [
        ("", "utf-8", "utf-8"),
        ("", "utf-16", "utf-8"),
        ("", "cp1251", "cp1251"),
        ('<meta charset="windows-1251">', "cp1251", "utf-8"),
        ('<meta charset="utf-8">', "utf-8", "cp1252"),
    ],
)
def test_the_encoding_of_a_page(save, head, encoding, given):
    assert paragraphs(save("a.html", f"{head}<p>Привет".encode(encoding)), encoding=given) == [
        "Привет"
    ]


def test_a_mixed_folder(save, tmp_path):
    document = docx.Document()
    document.add_paragraph("word")
    files = {
        "a.PDF": pdf([(0, 0, "print")]),
        "b/c.docx": word(document),
        "b/~$c.docx": "lock",
        "broken.docx": word(document)[:999],
        "d.html": "<p>page",
        "d_files/frame.html": "<p>advertisement",
        "e.md": "note",
        "locked.pdf": pdf([(0, 0, "secret")], trailer=LOCK),
        "scan.pdf": pdf(PICTURE),
        "site.css": "p { color: red }",
    }
    for name, content in files.items():
        save(name, content)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        documents = read_documents([tmp_path], DataSettings())
    found = zip(documents.origins["file"].to_pylist(), documents.texts.to_pylist(), strict=True)
    assert dict(found) == {
        "a.PDF": "print",
        "b/c.docx": "word",
        "d.html": "page",
        "e.md": "note",
        "scan.pdf": "",
    }
    broken, locked, skipped, scan = (str(warning.message) for warning in caught)
    assert "broken.docx is damaged" in broken
    assert "locked.pdf" in locked and "Incorrect password" in locked
    assert skipped.endswith("b/~$c.docx, d_files, site.css.")
    assert "scan.pdf" in scan and "OCR" in scan


def test_a_folder_with_nothing_readable(save):
    with pytest.raises(InputError, match=r"No file .*a\.pdf is damaged"):
        paragraphs(save("a.pdf", "").parent)


@pytest.mark.filterwarnings("ignore::topicpiece.support.errors.TopicWarning")
def test_a_cut_or_altered_file_is_read_or_refused(save):
    random = Random(0)
    document = docx.Document()
    document.add_paragraph("word")
    sound = {
        "a.pdf": pdf([(0, 0, "a govern-"), (0, 12, "ment")]).encode(),
        "a.docx": word(document),
    }
    refused = 0
    for name, content in list(sound.items()) * 12:
        at = random.randrange(len(content))
        rest = random.choice([b"", random.randbytes(3) + content[at + 3 :]])
        try:
            assert paragraphs(save(name, content[:at] + rest))
        except InputError as error:
            refused += 1
            assert name in str(error)
    assert 0 < refused < 24
