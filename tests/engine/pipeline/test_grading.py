"""`grade_class`, called as a server would: from another thread and another directory."""

import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from grader.core.errors import UsageError
from grader.course.folder import Course
from grader.course.lock import locked
from grader.engine.pipeline import venue
from grader.engine.pipeline.grading import grade_class
from grader.engine.pipeline.request import Request
from grader.engine.reporting.store import load_results
from tests.support import HAS_SANDBOX, ONE_GAME, write_files
from tests.term_support import code, marks

REQUEST = Request(jobs=1, no_sandbox=not HAS_SANDBOX)


@pytest.fixture
def course(course, tmp_path, monkeypatch):
    """With one submission, and a current directory that holds another class."""
    monkeypatch.chdir(write_files(tmp_path / "elsewhere", {"submissions/b.py": code("000002")}))
    return Course.around(
        write_files(course, {"assignment.toml": ONE_GAME, "submissions/a.py": code("000001")})
    )


@pytest.mark.slow
def test_it_waits_grades_and_publishes_from_a_thread_without_printing(course, capfd):
    write_files(course.folder, {"results/results.json": "{"})
    is_waiting, notices, steps = threading.Event(), [], []
    hooks = {
        "on_wait": is_waiting.set,
        "notify": notices.append,
        "progress": lambda *step: steps.append(step),
    }
    with ThreadPoolExecutor(1) as thread:
        with locked(course):
            call = thread.submit(grade_class, course, REQUEST, **hooks)
            assert is_waiting.wait(60)
        run = call.result(120)
    assert [(student.submission, student.agents > 0) for student in run.results.students] == [("a.py", True)]
    assert (run.out, load_results(run.out)) == (course.folder / "results", run.results)
    assert (run.started_files, steps) == (["marks.csv"], [("Grading", 0, 1), ("Grading", 1, 1)])
    assert notices == [f"{run.out / 'results.json'} is damaged, so this run cannot be compared with it."]
    assert tuple(capfd.readouterr()) == ("", "")
    assert [path.name for path in Path().iterdir()] == ["submissions"]


@pytest.mark.slow
def test_relative_paths_start_at_the_course_and_a_bad_row_is_returned(course):
    write_files(course.folder, {"late/c.py": code("000003"), "marks.csv": marks("000009")})
    run = grade_class(course, Request(Path("late"), Path("other"), jobs=1, no_sandbox=not HAS_SANDBOX))
    assert [student.submission for student in load_results(course.folder / "other").students] == ["c.py"]
    assert run.results.problems == ("marks.csv, row 2: no submission has the ID 000009.",)


@pytest.mark.slow
def test_only_the_caller_can_accept_that_there_is_no_sandbox(course, monkeypatch):
    monkeypatch.setenv("GRADER_CONTAINER_ENGINE", "no-such-engine")
    monkeypatch.setattr(venue, "why_unavailable", lambda: "old kernel")
    with pytest.raises(UsageError, match="Nothing was graded"):
        grade_class(course, Request(jobs=1))
    run = grade_class(course, Request(jobs=1), accept_no_sandbox=lambda warning: "old kernel" in warning)
    assert not run.results.sandbox
