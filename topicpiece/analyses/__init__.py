"""What is found from a run.

An analysis is a module here with a function of the same name, which takes a run and gives a
`Finding`, and one line in `ANALYSES`. It then has a command, a `TopicModel` method for its table,
and one, `plot_NAME`, for its figure. The function's other parameters are the options of all three.
"""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from typing import Any

from topicpiece.analyses.codes.option import OF_CODES, with_codes

# With each one's line of `topicpiece --help`, which must not wait for the imports.
ANALYSES = {
    "topics": "Print a run's topics, or write them as a table or a figure.",
    "prevalence": "Give the topics' shares by group or by period, with confidence intervals.",
    "effects": "Regress the topics' shares on the documents' columns, or a column on the shares.",
    "trends": "Rank the topics by how much they rose or fell.",
    "wording": "Give the words that mark each group's or period's use of a topic.",
}


def analysis(name: str) -> Callable[..., Any]:
    function = getattr(import_module(f"{__name__}.{name}"), name)
    return with_codes(function) if name in OF_CODES else function
