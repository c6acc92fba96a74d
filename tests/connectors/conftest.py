import pytest

from tests.connectors.stand_in import StandIn
from tests.connectors.support import DiscordCourse


@pytest.fixture(scope="session")
def servers():
    stand_in = StandIn()
    yield stand_in
    stand_in.stop()


@pytest.fixture
def discord(servers, monkeypatch):
    servers.reset()
    monkeypatch.setenv("DISCORD_API_URL", servers.url)
    return servers


@pytest.fixture
def term(course, discord, monkeypatch, capsys):
    return DiscordCourse(course, monkeypatch, capsys)
