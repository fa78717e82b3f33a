"""Rewrite the tables of settings.md from the declarations: `python docs/settings_table.py`."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from topicpiece.models import BUILT_IN
from topicpiece.models.registry import option_key, option_uses
from topicpiece.settings import SETTINGS
from topicpiece.support.spelling import NAMES, flag, parameter

PAGE = Path(__file__).with_name("settings.md")
MARK = "<!-- What follows is written by docs/settings_table.py. -->"
_WITHOUT_A_FLAG = {"data.path": "INPUT", "model.options": "--option", "trainer.arguments": ""}


def page() -> str:
    """The page's own opening, and today's tables."""
    opening = PAGE.read_text(encoding="utf-8").partition(MARK)[0]
    return "\n".join([opening + MARK, *_settings(), *_options(), ""])


def _settings() -> Iterator[str]:
    yield "\n## Every setting\n"
    yield "| `topicpiece fit` | Hydra key | `TopicModel` | default | meaning |"
    yield "| --- | --- | --- | --- | --- |"
    for key, option in SETTINGS.items():
        typed = _WITHOUT_A_FLAG.get(key, flag(key, False if option.default is True else None))
        python = parameter(key) if NAMES[key].python is True else NAMES[key].python or ""
        default = option.about.usual or option.default
        if isinstance(default, bool):
            default = "on" if default else "off"
        names = (f"`{name}`" if name else "" for name in (typed, key, python))
        text = option.help.format(models=", ".join(BUILT_IN))
        if option.default is True:
            text += "; the flag turns that off"
        yield _row(*names, "" if default in (None, [], {}) else str(default), text)


def _options() -> Iterator[str]:
    yield "\n## The models' own options\n"
    yield "| `topicpiece fit` | Hydra key | `TopicModel` | meaning |"
    yield "| --- | --- | --- | --- |"
    for name, uses in option_uses(BUILT_IN).items():
        key = option_key(name)
        yield _row(*(f"`{each}`" for each in (flag(key), key, parameter(key))), "; ".join(uses))


def _row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
