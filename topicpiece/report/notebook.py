"""The report as an object, which a notebook shows."""

from __future__ import annotations

import html
from dataclasses import dataclass, field
from pathlib import Path

from topicpiece.support.errors import InputError
from topicpiece.support.files import expanded, write_text


@dataclass(frozen=True)
class Report:
    """A notebook shows it when it is a cell's last value."""

    html: str = field(repr=False)

    def save(self, path: str | Path) -> None:
        """Write the page to `path`, as one file that works offline."""
        if (file := expanded(path)).suffix.lower() != ".html":
            raise InputError(f"Cannot write {path}. End its name with .html.")
        file.parent.mkdir(parents=True, exist_ok=True)
        write_text(self.html, file)

    def _repr_html_(self) -> str:
        """In a frame, so that the page and the notebook keep their styles and names apart."""
        return (
            '<iframe title="Topics" sandbox="allow-scripts allow-downloads" '
            f'style="width:100%;height:850px;border:0" srcdoc="{html.escape(self.html)}"></iframe>'
        )
