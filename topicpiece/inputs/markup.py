"""The text of a web page or a Word file, with a blank line between its paragraphs."""

from __future__ import annotations

import re
from pathlib import Path

from selectolax.lexbor import LexborHTMLParser

from topicpiece.inputs.opening import Damaged, open_bytes, open_text

_UNREAD = "script, style, template, noscript, iframe, svg, nav, select, rt, rp"
_NOTE_MARKS = "a[href^='#footnote-'], a[href^='#endnote-']"  # mammoth's "[1]" and "↑"
# A table's row is one paragraph, unless a cell has several of its own.
_BLOCKS = (
    "title, h1, h2, h3, h4, h5, h6, p:not(td > :only-child, th > :only-child), div, li, ul, ol, "
    "dl, dt, dd, tr, table, caption, blockquote, pre, hr, section, article, aside, header, footer, "
    "main, figure, figcaption, address, details, summary, form, fieldset, legend, center"
)
_LINE, _PARAGRAPH = "\u2028", "\u2029"  # they outlast the folding of white space


def html_text(path: Path, encoding: str) -> str:
    """`encoding` is for a page that is not UTF-8, and does not say what it is."""
    with open_bytes(path) as stream:
        content = stream.read()
    page = LexborHTMLParser(content, encoding=True)
    if "\ufffd".encode() not in content and "\ufffd" in page.raw_html.decode(errors="replace"):
        with open_text(path, encoding) as stream:
            page = LexborHTMLParser(stream.read())
    return _text(page, _UNREAD)


def without_tags(html: str) -> str:
    """The text of a piece of a page, such as a table's cell may hold."""
    return _text(LexborHTMLParser(html), _UNREAD)


def word_text(path: Path, encoding: str) -> str:
    """With its tables, text boxes and notes, and with tracked changes accepted."""
    import mammoth  # slow to import

    with open_bytes(path) as stream:
        try:
            html = mammoth.convert_to_html(
                stream, convert_image=lambda _: [], include_embedded_style_map=False
            ).value
        except Exception as error:  # whatever the zip or XML parser, or the walk over it, raises
            raise Damaged(error) from error
    return _text(LexborHTMLParser(html), _NOTE_MARKS)


def _text(page: LexborHTMLParser, unread: str) -> str:
    for node in reversed(page.css(unread)):  # the inner ones first
        node.decompose()
    for node in page.css("pre"):
        node.replace_with(_PARAGRAPH + node.text().replace("\n", _LINE) + _PARAGRAPH)
    for tags, mark in ((_BLOCKS, _PARAGRAPH), ("br", _LINE), ("td, th, button, label", " ")):
        for node in page.css(tags):
            node.insert_before(mark)
            node.insert_after("" if mark == _LINE else mark)
    text = re.sub(rf"[^\S{_LINE}{_PARAGRAPH}]+", " ", page.root.text() if page.root else "")
    text = re.sub(rf" ?{_LINE} ?", "\n", text).replace(_PARAGRAPH, "\n\n")
    return "\n\n".join(filter(None, map(str.strip, re.split(r"\n\s*\n", text))))
