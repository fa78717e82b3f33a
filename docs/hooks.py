"""What the site adds to the Markdown: the README, the changelog and the API's docstrings."""

from __future__ import annotations

import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

import topicpiece

_ROOT = Path(__file__).parents[1]
_BESIDE = {"README.md": "index.md", "CHANGELOG.md": "changelog.md"}
_FIRST = ("fit", "transform", "fit_transform", "save", "load")
# The rest is not public.
_OF_NETWORK = "loss", "topic_token", "document_topic", "prepare", "log_likelihood", "topic_parents"


def on_files(files: Files, config: MkDocsConfig) -> Files:
    for name, page in _BESIDE.items():
        text = (_ROOT / name).read_text(encoding="utf-8")
        text = text.replace("](CHANGELOG.md", "](../CHANGELOG.md").replace("](docs/", "](")
        files.append(File.generated(config, page, content=text))
    return files


def on_page_markdown(markdown: str, page: Page, **others: Any) -> str:
    if page.file.src_uri == "api.md":
        names = sorted(topicpiece.__all__, key=lambda name: name != "TopicModel")
        return "\n\n".join([markdown, *(part for name in names for part in _described(name))])
    for name, own in _BESIDE.items():
        markdown = markdown.replace(f"](../{name}", f"]({own}")
    return markdown


def _described(name: str) -> Iterator[str]:
    yield _section("##", name, public := getattr(topicpiece, name))
    methods = dict(inspect.getmembers(public, inspect.isroutine))
    for method in _OF_NETWORK if name == "Network" else dict.fromkeys([*_FIRST, *methods]):
        function = methods.get(method)
        is_ours = (getattr(function, "__module__", None) or "").startswith("topicpiece")
        if inspect.isclass(public) and is_ours and function.__doc__ and method[0] != "_":
            yield _section("###", method, function)


def _section(level: str, name: str, owner: Any) -> str:
    text = re.sub(r"\n {8}", " ", inspect.getdoc(owner) or "")
    text = re.sub(r"(?m)^(Args|Attributes|Returns|Raises|Example):$", r"**\1**\n", text)
    text = re.sub(r"(?m)^    (\w+): ", r"- `\1`: ", text)
    text = re.sub(
        r"(?ms)^ *>>> .*?(?=\n\n|\Z)", lambda m: _code(inspect.cleandoc(f"\n{m[0]}")), text
    )
    return f"{level} `{name}`\n\n{_signature(name, owner)}\n\n{text}"


def _signature(name: str, owner: Any) -> str:
    if inspect.isclass(owner) and issubclass(owner, Exception | topicpiece.Network):
        return ""
    given = inspect.signature(owner).parameters.values()
    bare = [p.replace(annotation=p.empty) for p in given if p.name != "self"]
    return _code(f"{name}{inspect.Signature(bare)}")


def _code(text: str) -> str:
    return f"```python\n{text}\n```"
