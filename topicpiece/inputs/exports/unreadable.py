"""Formats that have no reader. Many decode as text, and would give topics made of markup."""

from __future__ import annotations

import re
from pathlib import Path
from typing import NamedTuple

from topicpiece.inputs.opening import suffix
from topicpiece.support.errors import InputError

FORMATS = "CSV, TSV, xlsx, JSON, JSON Lines, Parquet, PDF, Word (.docx), HTML or plain text"
_AS_RIS = "Export the references as RIS."
_AS_CSV = "Save it as CSV."
_AS_ROWS = "Convert it to CSV, with a row for each text."
_AS_WORD = "Download the articles from Nexis again, as Word (.docx)."
_MAIL = r"From \S+ +\w{3} \w{3} .*\n[\w-]+: "


class Format(NamedTuple):
    name: str
    cure: str
    suffixes: str = ""
    mark: str = ""  # a pattern that the start of such a file has


_FACTIVA = Format("a Factiva export", _AS_ROWS, mark=r"^(?:AN\s+)?Document \w{8}\d{8}\w{9} *$")
_KNOWN = (
    Format("a Factiva export", _AS_ROWS, mark=r"(?s)\A\{\\rtf.*Factiva"),
    Format("a Nexis export in RTF", _AS_WORD, mark=r"(?s)\A\{\\rtf.*(?:LexisNexis|Load-Date)"),
    Format(
        "an older Nexis export",
        _AS_WORD,
        mark=r"\A(?:.*\n){0,60} *(?:\d+ of \d+ DOCUMENTS|Dokument 1 von \d+) *$",
    ),
    Format("an RTF file", "Save it as Word (.docx).", ".rtf", r"\A\{\\rtf"),
    Format("an EndNote file", _AS_RIS, ".enw .enl .enlx", r"\A%0 \w.*\n+%\w "),
    Format("an EndNote XML file", _AS_RIS, mark=r"\A<\?xml[^>]*>\s*<xml>\s*<records>"),
    Format("a RefWorks export", _AS_RIS, mark=r"\ART \w.*\n+[A-Z][A-Z\d] .*\n+[A-Z][A-Z\d] "),
    Format(
        "an Ovid export",
        _AS_RIS,
        mark=r"\A(?:.*\n){0,200}<1>\s*\n(?:[A-Z]{2} +- |Accession Number|Unique Id)",
    ),
    Format("a ProQuest text export", _AS_RIS, mark=r"\A(?:.*\n){0,200}_{20,}\s+Document 1 of \d+"),
    Format("a Scopus text export", _AS_RIS, mark=r"\AScopus\s+EXPORT DATE"),
    Format(
        "PubMed's summary, abstract or XML format",
        "Save the results in the format called PubMed.",
        mark=r"(?s)\A1[.:] .*?\bPMID: \d+.*\n2[.:] |\A<\?xml.{0,300}<PubmedArticleSet",
    ),
    Format("a mailbox (mbox)", _AS_ROWS, ".mbox .mbx", rf"\A{_MAIL}[\s\S]*\n{_MAIL}"),
    Format("an Outlook file", _AS_ROWS, ".pst .ost .msg .olm"),
    Format(
        "a Telegram export",
        _AS_ROWS,
        mark=r'\A\{\s*(?:"name": ?.*\s*)?"type": ?"(?:\w+_(?:chat|group|supergroup|channel)|saved_'
        r'messages)",\s*"id"|\A\{\s*"about": "Here is the data you requested'
        r'|\A<!DOCTYPE html>[\s\S]*<div class="message (?:default clearfix|service)" id="message'
        r"|\A.{1,60}, \[\d\d?[./]\d\d?[./]\d+,? \d\d?:\d\d.{0,6}\]$",
    ),
    Format("a LINE chat", _AS_ROWS, mark=r"\A\[LINE\] "),
    Format("a KakaoTalk chat", _AS_ROWS, mark=r"\A.*\n(?:Date Saved|저장한 날짜) ?: "),
    Format("a Discord export", _AS_ROWS, mark=r"\A={20,}\nGuild: "),
    Format("an archive of X (Twitter)", _AS_ROWS, mark=r"\Awindow\.YTD\."),
    Format("a calendar or an address book", _AS_ROWS, ".ics .vcf", r"\ABEGIN:V(?:CALENDAR|CARD)"),
    Format("an SPSS file", _AS_CSV, ".sav .zsav .por", r"\A\$FL[23]@"),
    Format("a Stata file", _AS_CSV, ".dta", r"\A<stata_dta>"),
    Format("a SAS file", _AS_CSV, ".sas7bdat .xpt"),
    Format("an R data file", _AS_CSV, ".rds .rda .rdata"),
    Format("a Qualtrics survey without its answers", "Export the answers as CSV.", ".qsf"),
    Format("a project of NVivo, MAXQDA or ATLAS.ti", _AS_ROWS, ".nvp .nvpx .qdpx .mqda .atlproj"),
    Format("an XML file", _AS_ROWS, ".xml .rdf .rss", r"\A<\?xml(?![\s\S]*<(?i:html))"),
)
# In a folder, each of these is one document.
_SINGLE = (
    _FACTIVA,
    Format("an e-mail or a mailbox (mbox)", _AS_ROWS, ".eml", rf"\A{_MAIL}"),
    Format("a file of subtitles", _AS_ROWS, ".srt .vtt", r"\AWEBVTT|\A1\n[\d:,]{12} --> "),
)
_OTHERS = re.compile(
    r"\.(doc|od[tsp]|epub|pptx?|xls[mb]?|ipynb|mht(ml)?|ya?ml|svg|png|jpe?g|gif"
    r"|zip|tar|tgz|7z|np[yz]|pkl|pickle|feather|arrow|sqlite|db|avro|orc)"
)
_SUFFIXES = {each for known in _KNOWN for each in known.suffixes.split()}


def has_foreign_suffix(kind: str) -> bool:
    return kind in _SUFFIXES or bool(_OTHERS.fullmatch(kind))


def format_of(kind: str, start: str, formats: tuple[Format, ...] = _KNOWN) -> Format | None:
    """By the file's suffix, or by the `start` of its text."""
    start = start.lstrip()
    for known in formats:
        if kind in known.suffixes.split() or (known.mark and re.search(known.mark, start, re.M)):
            return known
    return None


def refuse_articles(path: Path, text: str) -> None:
    """For a PDF, Word or HTML file whose `text` is many articles."""
    if len(re.findall(_FACTIVA.mark, text, re.M)) > 1:
        raise InputError(f"Cannot read {path}: it is {_FACTIVA.name}. {_FACTIVA.cure}")
    if suffix(path) == ".pdf" and text.count("End of Document") > 1 and "Load-Date:" in text:
        raise InputError(f"Cannot read {path}: it is a Nexis export in PDF. {_AS_WORD}")


def refuse(path: Path, start: str) -> None:
    kind = suffix(path)
    if known := format_of(kind, start, _KNOWN + _SINGLE):
        raise InputError(f"Cannot read {path}: it is {known.name}. {known.cure}")
    if _OTHERS.fullmatch(kind):
        raise InputError(f"Cannot read {path}: {kind} is not a known format. Use {FORMATS}.")
