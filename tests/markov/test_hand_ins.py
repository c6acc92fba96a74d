"""Hand-ins that mix the two homeworks, or that name their agents otherwise."""

import pytest

from grader.core.errors import UsageError
from grader.core.settings import Settings
from grader.engine.intake.code.agents import find_agents
from grader.student.practice.playing import cell_named
from tests.grading_support import is_certain
from tests.markov.playing import HOMEWORK, LEVELS, sample
from tests.playground import CLEAN, FULL, playground
from tests.support import function

BANDITS = Settings().load_assignment()


def test_one_notebook_with_both_homeworks_gives_each_course_its_own_agents():
    files = {name: text.encode() for name, text in playground(CLEAN, sample("filter")).items()}
    for assignment, level, name in (BANDITS, "full", FULL), (HOMEWORK, "problem1", "problem1_agent"):
        found = find_agents(files, assignment)[level]
        assert (found.program.function, found.notes) == (name, ())


@pytest.mark.parametrize(
    ("assignment", "source"), [(HOMEWORK, CLEAN), (BANDITS, sample("filter"))], ids=["markov", "bandits"]
)
def test_the_other_homework_needs_a_look_and_gets_no_zero(assignment, source):
    for found in find_agents({"a.py": source.encode()}, assignment).values():
        assert (is_certain(found), found.notes[0].kind) == (False, "unidentified")


def test_the_first_candidate_is_the_one_with_the_problems_number():
    names = ["agente_problema1", "agente_2", "problem_3_agent", "p4_v2"]
    source = "".join(function(name, "return 0") for name in names)
    found = find_agents({"a.py": source.encode()}, HOMEWORK)
    assert [agent.candidates[0].name for agent in found.values()] == names


def test_a_cell_may_be_named_without_its_horizon():
    assert cell_named(HOMEWORK, LEVELS["problem4"], "unknown/joint", "en") == "unknown/joint/constant"
    with pytest.raises(UsageError):
        cell_named(HOMEWORK, LEVELS["problem4"], "unknown/j", "en")
