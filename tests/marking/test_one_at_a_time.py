"""Settle puts one question at a time, keeps the place, and says what was decided."""

import pytest

from tests.marking_support import submission
from tests.messy_class import SIMULATOR, notebook
from tests.support import THRESHOLD, function

pytestmark = pytest.mark.slow

NAMELESS = ("first", "second", "third")


@pytest.fixture
def ana(group):
    group.grade({path: t for n in NAMELESS for path, t in submission(None, f"By {n}.", n).items()})
    return group.marker("Ana").open("/settle")


def ids(group):
    group.grade()
    return [s.student_id for s in group.regrader.results.students if s.submission in NAMELESS]


def test_a_decision_leads_to_the_next_question_and_the_place_is_kept(group, ana):
    assert [name in ana.look for name in NAMELESS] == [True, False, False]
    ana.open(ana.looks[1]).choose("Set the ID", text="000006")
    assert ana.look.startswith("third")
    assert ana.open("/grades").open("/settle").look.startswith("third")
    assert group.marker("Beto").open("/settle").look.startswith("first")


def test_the_next_question_does_not_wait_for_the_class_to_be_played(group, ana):
    ana.choose("Set the ID", text="000006")
    assert (ana.look.startswith("second"), group.regrader.is_busy) == (True, True)
    ana.choose("Set it aside").choose("Set it aside")
    assert ("No submission needs a look" in ana.text, group.regrader.is_busy) == (True, False)


def test_a_decision_is_confirmed_in_words_and_its_undoing_puts_the_question_again(group, ana):
    assert "Saved: first · no ID · Set the ID · 000006" in ana.choose("Set the ID", text="000006").text
    assert ids(group) == ["000006", None, None]
    assert "Undone: first · no ID · Set the ID · 000006" in ana.undo().text
    assert (ana.look.startswith("first"), ids(group)) == (True, [None] * 3)


def test_any_decision_can_be_undone_from_the_summary_but_only_once(group, ana):
    ana.choose("Set the ID", text="000006").choose("Set it aside")
    _, earlier = ana.open("/settle?look=summary").page.forms[-1]["buttons"]
    sent = {"decision": earlier, "back": "settle"}
    assert [ana.client.post("/undecide", data=sent).status_code for _ in range(2)] == [303, 400]
    assert (ids(group), group.grade()["second"]["status"]) == ([None] * 3, "set aside")


def test_an_id_that_is_too_short_is_asked_about(group, ana):
    assert "If it starts with zeros, type them too" in ana.choose("Set the ID", text="12345").text
    assert ids(group) == [None] * 3


def test_a_notebooks_candidate_is_shown_without_all_that_stands_above_it(group):
    cells = "import numpy as np", SIMULATOR, function("my_agent", THRESHOLD)
    group.grade({"submissions/000006.ipynb": notebook(*cells)})
    offered = group.marker("Ana").find("This is the agent").look.partition("This is the agent")[2]
    assert "def my_agent" in offered[:80]
