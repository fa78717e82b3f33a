"""Marks for the warnings that tiny corpora and short fits bring. Any other warning fails a test."""

import pytest


def may_warn(words):
    """Ignore the product's warnings that hold these words."""
    return pytest.mark.filterwarnings(f"ignore:.*{words}:topicpiece.TopicWarning")


may_repeat_topics = may_warn("near duplicates")
may_find_no_structure = may_warn("have no structure")
may_have_short_topics = may_warn("Under 10 words were recovered")
