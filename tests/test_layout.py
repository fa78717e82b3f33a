"""`lint-imports` holds the folders' order. Within a folder, no import may come round again."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import topicpiece

ROOT = Path(topicpiece.__file__).parents[1]
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in (ROOT / "topicpiece").rglob("*.py")
}


def imported(path):
    """Anywhere in the file: in a function too, and for a type checker."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            inner = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in MODULES else node.module for name in inner)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def test_there_is_no_import_circle():
    graph = {name: set(imported(path)) for name, path in MODULES.items()}
    order = list(TopologicalSorter(graph).static_order())  # which raises, and names a circle
    assert order.index("topicpiece.settings") < order.index("topicpiece.pipeline.fit")
    assert not any(name.startswith("unittest") for name in order)
