import pytest

from grader.assignment import Deal
from grader.bandits.assignment import BanditDeal


@pytest.fixture(params=["tape", pytest.param("round trip", marks=pytest.mark.slow)])
def either_path(request, monkeypatch):
    """Runs a test with the bandits on the tape, and again with a round trip on every turn."""
    if request.param == "round trip":
        monkeypatch.setattr(BanditDeal, "messages", Deal.messages)
