"""Wikipedia's articles: from an XML dump, or from its publisher's data set on the model hub."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from pathlib import Path
from xml.etree.ElementTree import ParseError

import pyarrow.compute as pc
import pyarrow.parquet as pq

from topicpiece.inputs.columns import key
from topicpiece.inputs.opening import open_bytes, open_text
from topicpiece.support import progress
from topicpiece.support.errors import InputError
from topicpiece.support.spelling import spelled

NAME = "wikipedia"
REPOSITORY = "wikimedia/wikipedia"
EDITION = "20231101"
# The data set has no page views. Length stands in for them, and leaves out the bots' stubs.
_LEAST_CHARACTERS = 2000
_LEAD_CHARACTERS = 3000
_DUMP = re.compile(r"\.xml(-p\d+p\d+)?(\.bz2|\.gz)?$")
_NOT_PROSE = (6, 14)  # the numbers of the namespaces for files and categories, in every wiki
_CANONICAL = ("file", "image", "category")  # these work beside a wiki's own names
# A dump does not list a namespace's aliases, such as the German "Bild".
_MEDIA = re.compile(r"[^:]+:.+\.(jpe?g|png|gif|svg|tiff?|webp|og[agv]|webm|mp3|wav|pdf)\s*", re.I)


def is_dump(path: Path) -> bool:
    return bool(_DUMP.search(path.name.lower()))


def dump_articles(path: Path, wanted: Container[str] | None) -> Iterator[tuple[str, str]]:
    """The title and plain text of each article's last revision, without redirects."""
    import mwxml
    from mwxml.errors import MalformedXML

    with open_bytes(path) as stream:
        try:
            dump = mwxml.Dump.from_file(stream)
            spaces = dump.site_info.namespaces or ()
            own = [space.name for space in spaces if space.id in _NOT_PROSE]
            hidden = {key(name) for name in (*_CANONICAL, *own) if name}
            for page in progress.bar("Reading", "page", dump.pages, delay=2):
                if page.namespace or page.redirect or not (wanted is None or page.title in wanted):
                    continue
                markup = ""
                for revision in page:
                    markup = revision.text or ""
                yield page.title, _plain(markup, hidden)
        except (MalformedXML, ParseError, AssertionError, EOFError, OSError) as error:
            raise InputError(
                f"{path} is damaged, or is not a MediaWiki XML dump. Download it again."
            ) from error


def _plain(markup: str, hidden: Container[str]) -> str:
    """Without markup, references, and links into the `hidden` namespaces, however deep they lie."""
    import mwparserfromhell
    from mwparserfromhell.nodes import Tag, Wikilink

    code = mwparserfromhell.parse(markup)
    for node in code.filter():
        if isinstance(node, Wikilink):
            space, colon, _ = node.title.partition(":")
            if (colon and key(space) in hidden) or _MEDIA.fullmatch(str(node.title)):
                node.text = ""
        elif isinstance(node, Tag) and node.tag.lower() == "ref":
            node.contents = ""
    return str(code.strip_code())


def popular_titles(paths: Sequence[Path], language: str, least: int) -> set[str]:
    """From Wikimedia's page-view files, whose lines read `domain title views bytes`."""
    views: Counter[str] = Counter()
    for path in paths:
        with open_text(path, "utf-8", "replace") as lines:  # titles are whatever readers typed
            for number, line in enumerate(lines, 1):
                domain, *fields = line.rstrip("\n").split(" ")
                if domain not in (language, f"{language}.m"):
                    continue
                if len(fields) < 2 or not fields[1].isdecimal():
                    raise InputError(f"Line {number} of {path} is not `domain title views bytes`.")
                views[fields[0]] += int(fields[1])
    titles = {title.replace("_", " ") for title, count in views.items() if count >= least}
    if not titles:
        raise InputError(
            f"No page of the {language!r} Wikipedia has {least} or more views in these files. "
            f"Check {spelled('cleaning.language')}, or lower {spelled('min_views')}."
        )
    return titles


def hub_articles(language: str) -> Iterator[tuple[str, str]]:
    """The title and opening of each article that is no stub."""
    from huggingface_hub import snapshot_download

    shards = f"{EDITION}.{language}/*.parquet"
    cure = f"Check the network, or give {spelled('knowledge.source')} a table of titles and texts."
    try:
        folder = Path(snapshot_download(REPOSITORY, repo_type="dataset", allow_patterns=shards))
    except Exception as error:  # the hub client raises from several unrelated families
        raise InputError(f"Could not get {REPOSITORY} from the model hub. {cure}") from error
    files = sorted(folder.glob(shards))
    # Without a network the client returns what it has, and the names say how many there should be.
    if not files or len(files) != int(files[0].stem.rpartition("-")[2]):
        raise InputError(f"Could not get all of {REPOSITORY} in {language!r}. {cure}")
    for file in progress.bar("Indexing Wikipedia", "file", files, delay=2):
        for batch in pq.ParquetFile(file).iter_batches(4096, columns=["title", "text"]):
            batch = batch.filter(pc.greater_equal(pc.utf8_length(batch["text"]), _LEAST_CHARACTERS))
            leads = pc.utf8_slice_codeunits(batch["text"], 0, _LEAD_CHARACTERS)
            yield from zip(batch["title"].to_pylist(), leads.to_pylist(), strict=True)
