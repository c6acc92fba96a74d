import pytest

from tests.connectors.stand_in import StandIn


@pytest.fixture(scope="module")
def discord():
    stand_in = StandIn()
    yield stand_in
    stand_in.stop()
