import pytest

from grader.assignment import Deal
from grader.bandits.assignment import BanditDeal
from grader.engine.arena import launcher


@pytest.fixture(params=["tape", pytest.param("round trip", marks=pytest.mark.slow)])
def either_path(request, monkeypatch):
    """Runs a test with the bandits on the tape, and again with a round trip on every turn."""
    if request.param == "round trip":
        monkeypatch.setattr(BanditDeal, "messages", Deal.messages)


@pytest.fixture
def shared_view(monkeypatch):
    """As on a kernel that refuses a worker a private view of the files."""
    refusal = "process.sandbox.make_view_private = lambda: False\ngetattr("
    monkeypatch.setattr(launcher, "START", launcher.START.replace("getattr(", refusal))
    monkeypatch.setattr(launcher, "CAN_FORK", False)
