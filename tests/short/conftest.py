import pytest

from tests.short.tickets import tickets
from topicpiece import TopicModel


@pytest.fixture(scope="session")
def short():
    return tickets()


@pytest.fixture(scope="session")
def short_model(short):
    """Tests that change it work on a copy."""
    return TopicModel(4, refits=0).fit(short.texts)
