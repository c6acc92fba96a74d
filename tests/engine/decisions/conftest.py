import pytest

from tests.term_support import Term


@pytest.fixture
def term(course, monkeypatch):
    return Term(course, monkeypatch)
