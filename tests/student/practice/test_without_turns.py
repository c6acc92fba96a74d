"""An assignment need not put `current_turn` in its `env_info`."""

import pytest

from grader.presentation import presentation_of
from grader.student.pdf.handout import handout_markdown
from grader.student.practice.session import practice_setup
from tests.own_support import HALVING, own_course
from tests.support import run_grader, write_files

KEEPS_COUNT = """
calls = []
def guessing_agent(env_info):
    calls.append(1)
    return (env_info["low"] + env_info["high"] + (len(calls) > 30)) // 2
"""


@pytest.mark.slow
def test_leftover_state_is_still_noticed_and_nothing_speaks_of_that_key(tmp_path):
    course = own_course(
        tmp_path, ("observation.py", '"current_turn": turn, ', ""), ("stub.py.j2", '"current_turn": 0, ', "")
    )
    assert "current_turn" not in handout_markdown(
        course, presentation_of(course.settings), practice_setup(course).ladders
    )
    for agent, remembers in ((HALVING, False), (KEEPS_COUNT, True)):
        write_files(tmp_path, {"student_agents/guessing.py": agent})
        output = run_grader(tmp_path, "check").stdout
        assert ("Score" in output, "carries state" in output, "current_turn" in output) == (
            True,
            remembers,
            False,
        )
