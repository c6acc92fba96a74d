"""What failed only in grading is one question for the whole class."""

import re

import pytest

from grader.engine.reporting.next_steps import class_steps, next_steps
from tests.support import ONE_GAME, function

MARKS = {"marks.csv": "student_id,one\n" + "".join(f"00000{n},8\n" for n in range(1, 6))}


def lacking(student_id, file):
    cut = f"import os\nCUT = 0.4 if os.path.exists({file!r}) else 0.5\n"
    agent = function("full_information_agent", "return env_info['p1'] <= CUT")
    return {f"submissions/sample_{student_id}/agents.py": cut + agent}


@pytest.fixture
def asked(group):
    (group.folder / "assignment.toml").write_text(ONE_GAME)  # so that the agents count
    group.grade(lacking("000001", "a.npy") | lacking("000002", "<b>.npy"))
    rows = group.grade(MARKS)
    assert [(rows[i]["full"], rows[i]["total"]) for i in ("000001", "000002")] == [("", "")] * 2
    return group


@pytest.mark.slow
def test_one_block_of_lines_settles_all_and_only_the_work_that_was_shown(asked):
    (step,) = class_steps(asked.regrader.results)
    assert list(next_steps(asked.regrader.results).values()) == [[], []]
    assert re.match(r"# agents.py:2  CUT = 0.4 if .*'a.npy'.*  \(full [0-9.]+\)", step.lines[0])
    rows = asked.grade({"overrides.toml": "\n".join(step.lines)} | lacking("000003", "c.npy"))
    assert [bool(row["total"]) for row in rows.values()][:3] == [True, True, False]
    assert asked.totals(lacking("000001", "other.npy"))["000001"] == ""


@pytest.mark.slow
def test_one_button_settles_all(asked):
    ana = asked.marker("Ana").open("/settle")
    assert (ana.text.count("Failed only in grading (2)"), "<b>.npy" in ana.text) == (1, True)
    assert "No submission needs a look" in ana.choose("Accept the ticked scores").text
    assert all(asked.totals()[i] for i in ("000001", "000002"))
