"""Hand-ins that mix the two homeworks, or that name their agents otherwise."""

import pytest

from grader.core.errors import UsageError
from grader.core.settings import Settings
from grader.engine.intake.code.agents import find_agents
from grader.engine.intake.code.candidates import AGENTS_BY_HOMEWORK
from grader.student.practice.playing import cell_named
from tests.grading_support import grade_files, is_certain
from tests.markov.playing import HOMEWORK, LEVELS, sample
from tests.playground import CLEAN, FULL, playground
from tests.support import function

BANDITS = Settings().load_assignment()


def test_one_notebook_with_both_homeworks_gives_each_course_its_own_agents():
    files = {name: text.encode() for name, text in playground(CLEAN, sample("filter")).items()}
    for assignment, level, name in (BANDITS, "full", FULL), (HOMEWORK, "problem1", "problem1_agent"):
        found = find_agents(files, assignment)[level]
        assert (found.program.function, found.notes) == (name, ())


@pytest.mark.parametrize("beside_a_stub", [False, True])
@pytest.mark.parametrize(
    ("assignment", "source", "other"),
    [(HOMEWORK, CLEAN, "bandits"), (BANDITS, sample("filter"), "markov")],
    ids=["markov", "bandits"],
)
def test_the_other_homework_is_named_and_shown_but_not_played(assignment, source, other, beside_a_stub):
    files = {"a.py": source.encode()}
    if beside_a_stub:
        files["stub.py"] = function(assignment.levels()[0].functions[0], "pass").encode()
    for found in find_agents(files, assignment).values():
        (note,) = found.notes
        assert (is_certain(found), note.kind, note.values["homework"]) == (False, "other_homework", other)
        assert (found.candidates, bool(found.excerpts)) == ((), True)


@pytest.mark.parametrize("name", ["problem2_agent", "problem2_agent_v2", "agente_1"])
def test_with_any_work_on_this_homework_the_candidates_are_offered(name):
    found = find_agents({"a.py": (CLEAN + function(name, "return 0")).encode()}, HOMEWORK)["problem1"]
    assert (found.notes[0].kind, FULL in [c.name for c in found.candidates]) == ("unidentified", True)


@pytest.mark.parametrize("own", [CLEAN, CLEAN + function("mi_agente", "return 0")], ids=["absent", "renamed"])
def test_the_file_of_another_homework_is_left_out(own):
    other = "import sklearn\n" + sample("filter") + function("filtro", "return 0") + "class Filtro: pass"
    alone, beside = (grade_files({"one/a.py": own} | more) for more in ({}, {"two/b.py": other}))
    assert beside.result == alone.result


@pytest.mark.parametrize("homework", AGENTS_BY_HOMEWORK)
def test_each_homework_is_known_by_its_agents_names(homework):
    levels = Settings(assignment=homework).load_assignment().levels()
    assert AGENTS_BY_HOMEWORK[homework] == {name for level in levels for name in level.functions}


def test_the_first_candidate_is_the_one_with_the_problems_number():
    names = ["agente_problema1", "agente_2", "problem_3_agent", "p4_v2"]
    source = "".join(function(name, "return 0") for name in names)
    found = find_agents({"a.py": source.encode()}, HOMEWORK)
    assert [agent.candidates[0].name for agent in found.values()] == names


def test_a_cell_may_be_named_without_its_horizon():
    assert cell_named(HOMEWORK, LEVELS["problem4"], "unknown/joint", "en") == "unknown/joint/constant"
    with pytest.raises(UsageError):
        cell_named(HOMEWORK, LEVELS["problem4"], "unknown/j", "en")
