import pytest

from tests.made_on_support import Term


@pytest.fixture
def term(course, monkeypatch):
    return Term(course, monkeypatch)
