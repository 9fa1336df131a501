import pytest

from tests.service.api import NetworkApi


@pytest.fixture
def http(service):
    return service.http


@pytest.fixture
def network(http):
    return NetworkApi(http)


@pytest.fixture
def example(network):
    """The worked example of GNetMine, with one author who has no paper."""
    network.link("paper-author", "p1-a1 p1-a2 p2-a2 p3-a3:2")
    network.link("paper-venue", "p1-v1 p2-v2 p3-v2")
    network.link("paper-paper", "p2-p3")
    network.post("/objects/author", [{"id": "a4"}, {"id": "a2", "name": "Second author"}])
    network.label("author", a1="db")
    network.label("venue", v2="ml")
    return network
