"""Pages that are one file each, and work offline."""

from __future__ import annotations

import json
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from string import Template
from typing import Any

from topicpiece.files import write_text


def asset(name: str) -> str:
    return (files("topicpiece.report") / "assets" / name).read_text(encoding="utf-8")


def write_page(name: str, content: dict[str, Any], path: Path) -> None:
    """Fill `NAME.html` with `NAME.js` and the content, which that script shows only as text."""
    # Without a "<", nothing in the content can end its element.
    data = json.dumps(content, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
    template = Template(asset(f"{name}.html"))
    page = template.substitute(
        style=asset("style.css"),
        data=data.replace("<", "\\u003c"),
        script=asset("dom.js") + asset(f"{name}.js"),
        plotly=_plotly() if "plotly" in template.get_identifiers() else "",
    )
    write_text(page, path)


def _plotly() -> str:
    """The script that the package ships, without the import of its Python side."""
    spec = find_spec("plotly")
    assert spec and spec.origin
    return (Path(spec.origin).parent / "package_data/plotly.min.js").read_text(encoding="utf-8")
