"""Pages that are one file each, and work offline."""

from __future__ import annotations

import base64
import hashlib
import json
import posixpath
import re
from collections.abc import Callable
from functools import cache
from graphlib import TopologicalSorter
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

import numpy as np

from topicpiece.support.characters import harmless
from topicpiece.support.files import write_text

_IMPORT = re.compile(r'^(?:import \{[\w\s,]*\} from|@?import) "(\.[^"]+)";\n', re.MULTILINE)
_EXPORT = re.compile(r"^export (?=(?:const|class|function|async function) (\w+))", re.MULTILINE)


def asset(name: str) -> str:
    return (files("topicpiece.report") / "assets" / name).read_text(encoding="utf-8")


def joined(entry: str) -> str:
    """A script or a style sheet with all that it imports, each file once and before its users.

    A browser loads no modules beside a page that is opened from disk, hence one script. Its modules
    may use `import { a, b } from "./path.js"` and `export const|class|function`. What they export
    is global, so each exported name must be the page's only one. The rest stays their own.
    """
    sources: dict[str, str] = {}
    order, waiting = TopologicalSorter[str](), [entry]
    for name in waiting:
        if name not in sources:
            source, folder = asset(name), posixpath.dirname(name)
            needs = [posixpath.normpath(posixpath.join(folder, p)) for p in _IMPORT.findall(source)]
            sources[name] = _IMPORT.sub("", source).strip()
            order.add(name, *needs)
            waiting += needs
    parts = [sources[name] for name in order.static_order()]
    return "\n".join(parts if entry.endswith(".css") else ['"use strict";', *map(_scoped, parts)])


def page_of(name: str, content: dict[str, Any], served: bool = False) -> str:
    """Fill `NAME.html` with `NAME.css`, `NAME.js` and the content, which is shown only as text."""
    before, after = _around_content(name, served)
    return before + _embedded(content) + after


def with_first(name: str, page: str, key: str, change: Callable[[Any], Any]) -> str:
    """A page of `page_of`, with a change to its content's first value. The rest is not read.

    Raises ValueError for any other page, such as that of another release.
    """
    before, after = _around_content(name, False)
    start = f"{before}{{{_embedded(key)}:"
    if not (page.startswith(start) and page.endswith(after)):
        raise ValueError("the page has other code")
    value, end = json.JSONDecoder().raw_decode(page, len(start))
    return start + _embedded(change(value)) + page[end:]


def _around_content(name: str, served: bool) -> tuple[str, str]:
    style, script = _code_of(name)
    values = {"style": style, "script": script, "policy": policy_of(name, served)}
    before, after = asset(f"{name}.html").split("$data")
    return Template(before).substitute(values), Template(after).substitute(values)


def _embedded(content: Any) -> str:
    """Without a "<", nothing in the content can end its element."""
    return as_json(content).replace("<", "\\u003c")


def as_json(content: Any) -> str:
    return json.dumps(
        _harmless(content), ensure_ascii=False, separators=(",", ":"), allow_nan=False
    )


@cache
def policy_of(name: str, served: bool) -> str:
    """The browser runs the page's own script and style alone. A served page may call its server."""
    digests = (hashlib.sha256(code.encode()).digest() for code in _code_of(name))
    style, script = (f"'sha256-{base64.b64encode(digest).decode()}'" for digest in digests)
    policy = f"default-src 'none'; script-src {script}; style-src {style}; img-src data: blob:"
    reach = "'self'" if served else "'none'"
    return f"{policy}; base-uri 'none'; form-action 'none'; connect-src {reach}"


@cache
def _code_of(name: str) -> tuple[str, str]:
    return joined(f"{name}.css"), joined(f"{name}.js")


def write_page(name: str, content: dict[str, Any], path: Path) -> None:
    write_text(page_of(name, content), path)


def _harmless(content: Any) -> Any:
    """Its strings also go into the figures and tables that the page saves."""
    if isinstance(content, dict):
        return {_harmless(key): _harmless(value) for key, value in content.items()}
    if isinstance(content, list | tuple):
        return list(map(_harmless, content))
    return harmless(content) if isinstance(content, str) else content


def _scoped(module: str) -> str:
    names = ", ".join(_EXPORT.findall(module))
    body = _EXPORT.sub("", module)
    return f"const {{ {names} }} = (() => {{\n{body}\nreturn {{ {names} }};\n}})();"


def rounded(values: np.ndarray, digits: int) -> Any:
    """The values as nested lists for a page's JSON, with None for NaN."""
    return np.ma.masked_invalid(values.astype(float).round(digits)).tolist()
