"""`topicpiece open`, timed through HTTP as its page calls it."""

from __future__ import annotations

import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median
from subprocess import DEVNULL, PIPE
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow.parquet as pq
import requests
import torch

from benchmarks.corpora import Corpora
from benchmarks.measure import now, timed
from benchmarks.table import Table
from topicpiece.run.history import History

QUERIES = ("climate", "women", "US", "the", "nuclear weapons", '"human rights"', "Côte d'Ivoire")
THEMES = {
    "Piracy": ["piracy", "pirates"],
    "Landmines": ["landmines", "demining"],
    "Malaria": ["malaria", "tuberculosis"],
}
TOPICPIECE = sys.executable, "-m", "topicpiece"


def served(corpora: Corpora, device: torch.device) -> None:
    """On UN with 100 topics."""
    source = corpora.folder / "un_paragraphs.parquet"
    with TemporaryDirectory() as folder:
        options = "--out", f"{folder}/run", "--topics", "100", "--device", device.type
        subprocess.run([*TOPICPIECE, "fit", source, *options], check=True, capture_output=True)
        measure(Path(folder, "run"), source, device)


def measure(run: Path, source: Path, device: torch.device) -> None:
    """It edits the run."""
    command = [*TOPICPIECE, "open", str(run), "--no-browser", "--device", device.type]
    began = now()
    with subprocess.Popen(command, stdout=PIPE, stderr=DEVNULL, text=True) as server:
        try:
            assert server.stdout
            page = Page(server.stdout.readline().strip())
            opened = now() - began
            page.load_parts()
            page.search("peace")
            print(
                f"\nThe page opens in {opened:.1f} s, and can search after {now() - began:.1f} s."
            )
            searches(page, pq.read_table(source, columns=["text"])["text"].to_pylist())
            edits(page)
            coding(page)
            while History.load(run).behind:  # writing the tables and the report takes memory too
                time.sleep(1)
            status = Path(f"/proc/{server.pid}/status").read_text()
            (kilobytes,) = re.findall(r"VmHWM:\s*(\d+)", status)
            print(f"\nThe server's peak memory is {int(kilobytes) * 1024 / 1e9:.2f} GB.")
        finally:
            server.terminate()


class Page:
    """What the page asks of the server."""

    def __init__(self, address: str) -> None:
        self._root, self._token = address.split("?token=")
        self.overview = self.call("overview")

    def call(self, name: str, **given: Any) -> Any:
        with requests.Session() as session:
            session.trust_env = False  # no proxy
            headers = {"Authorization": f"Bearer {self._token}"}
            response = session.post(f"{self._root}api/{name}", json=given, headers=headers)
        if not response.ok:
            raise RuntimeError(f"{name}: {response.text}")
        return response.json()

    def read(self, name: str, **given: Any) -> Any:
        return self.call(name, edition=self.overview["edition"], **given)

    def search(self, query: str, **narrowed: Any) -> Any:
        def word(typed: str, inflected: bool) -> dict[str, Any]:
            cased = typed.isupper()
            return {"forms": [typed], "cased": cased, "inflected": inflected and not cased}

        terms = [[word(typed, True)] for typed in query.split()]
        if query.startswith('"'):
            terms = [[word(typed, False) for typed in query.strip('"').split()]]
        return self.read(
            "search", terms=terms, **{"ranges": [], "topic": None, "first": 0} | narrowed
        )

    def edit(self, edit: dict[str, Any]) -> None:
        self.overview = self.call("edit", edit=edit, state=self.overview["state"])

    def load_parts(self) -> None:
        """What follows the table of topics: a topic's texts and chart, the map and the tree."""
        parts = {"typical": {"topic": 0}, "shares": {"view": 0, "topic": 0}, "map": {}, "tree": {}}
        with ThreadPoolExecutor(len(parts)) as pool:
            list(pool.map(lambda name: self.read(name, **parts[name]), parts))


def searches(page: Page, texts: list[str]) -> None:
    table = Table("Search", "query", "seconds", "documents", "in a plain scan")
    for query in QUERIES:
        seconds, found = timed(partial(page.search, query))
        left = texts
        for term in found["found"]:
            words = (f"(?:{'|'.join(map(re.escape, forms))})" for forms in term)
            phrase = r"\s+".join(words).replace("'", "['’]")
            pattern = re.compile(rf"(?<![^\W_]){phrase}(?![^\W_])", 0 if query.isupper() else re.I)
            left = list(filter(pattern.search, left))
        table.row(query, f"{seconds:.2f}", f"{found['count']:,}", f"{len(left):,}")
        if found["count"] != len(left):
            raise RuntimeError(f"The count for {query} is wrong.")


def edits(page: Page) -> None:
    rows = [page.read("typical", topic=topic)["documents"][0]["row"] for topic in (20, 30, 40)]
    made = {
        "rename": [{"rename": topic, "label": f"Topic {topic}"} for topic in (0, 1, 2)],
        "merge": [{"merge": [topic, topic + 1]} for topic in (10, 12, 14)],
        "add": [{"add": label, "words": words, "rows": []} for label, words in THEMES.items()],
        "move": [{"move": [row], "to": 0} for row in rows],
    }
    header = "edit", "seconds to the new topics", "and to every figure"
    table = Table("Edits: the median of three, and the slowest", *header)
    for name, three in made.items():
        first, whole = [], []
        for edit in three:
            edition = page.overview["edition"]
            first.append(timed(partial(page.edit, edit))[0])
            is_recounted = page.overview["edition"] != edition
            whole.append(first[-1] + (timed(page.load_parts)[0] if is_recounted else 0))
        table.row(name, *(f"{median(some):.2f}, {max(some):.2f}" for some in (first, whole)))
    print(f"\nThe texts like one take {timed(lambda: page.read('like', row=0))[0]:.2f} s.")


def coding(page: Page) -> None:
    """The codes are by a word, since only the time matters."""
    seconds = []
    for place in range(30):
        sheet = page.call("sheet", place=place)
        (text,) = (text for text in sheet["texts"] if text["place"] == place)
        code = {
            "code": "peace" if "peace" in text["text"] else "other",
            "was": sheet["codes"][place],
        }
        seconds.append(
            timed(partial(page.call, "code", place=place, stamp=text["draw"], **code))[0]
        )
    shares = timed(partial(page.call, "coded"))[0]
    print(
        f"\nA code is saved in {median(seconds):.3f} s. The corrected shares take {shares:.1f} s."
    )
