import pytest

from grader.core.errors import UsageError
from grader.course.folder import Course
from grader.student.practice.work import read_work
from tests.messy_class import report_pdf
from tests.student_support import edit_notebook, student_folder
from tests.support import SWITCH_ON_LOSS, THRESHOLD, function, three_agents


def test_choosing_the_stubs_never_drops_an_agent_that_is_only_in_the_notebook(tmp_path):
    student_folder(
        tmp_path, {"student_agents/full_information.py": function("full_information_agent", THRESHOLD)}
    )
    edit_notebook(
        tmp_path,
        *(
            (f"def {level}_", function(f"{level}_information_agent", SWITCH_ON_LOSS))
            for level in ("full", "minimal")
        ),
    )
    with pytest.raises(
        UsageError, match=r"leave out minimal_information_agent \(student_agents/playground.ipynb\),"
    ):
        read_work(Course.around(tmp_path), use="stubs")


def test_choosing_the_notebook_never_drops_the_other_agents_of_a_file(tmp_path):
    student_folder(tmp_path, {"student_agents/agents.py": three_agents()})
    edit_notebook(tmp_path, ("def full_", function("full_information_agent", "return 1")))
    with pytest.raises(UsageError, match=r"partial_information_agent .* minimal_information_agent"):
        read_work(Course.around(tmp_path), use="notebook")


def test_an_earlier_report_among_the_agents_is_ignored(tmp_path):
    course = Course.around(student_folder(tmp_path))
    before = read_work(course).files
    old = report_pdf({"student.toml": 'id = "012345"', "student_agents/agents.py": three_agents()})
    (tmp_path / "student_agents/012345.pdf").write_bytes(old)
    assert read_work(course).files == before
