"""A class is never graded on other hidden games by accident."""

import shutil

import pytest

from grader.engine.reporting.store import load_results
from tests.support import ONE_GAME, THRESHOLD, function, run_grader, write_files
from tests.term_support import marks

pytestmark = pytest.mark.slow

CLASS = {"assignment.toml": ONE_GAME, "submissions/000001.py": function("full_information_agent", THRESHOLD)}


def fingerprint(course):
    return load_results(course / "results").secret_fingerprint


@pytest.mark.parametrize("also_lost", [".grader", "results"])
def test_a_deleted_secret_stops_until_it_is_given_up(course, also_lost):
    run_grader(write_files(course, CLASS), "grade")
    first, secret = fingerprint(course), course / ".grader/secret"
    secret.unlink()
    assert "Restore .grader/secret" in run_grader(course, "explain", "000001").stderr
    shutil.rmtree(course / also_lost)
    for arguments in ([], ["--out", "elsewhere"]):
        run = run_grader(course, "grade", *arguments)
        assert (run.returncode, "Restore .grader/secret" in run.stderr, secret.exists()) == (2, True, False)
    assert run_grader(course, "grade", "--new-secret").returncode == 0
    assert fingerprint(course) != first


def test_a_secret_that_is_there_is_never_replaced(course):
    assert run_grader(write_files(course, CLASS), "grade", "--new-secret").returncode == 0
    assert (course / ".grader/secret").read_text() == "a secret for tests\n"


@pytest.mark.parametrize("has_a_file", [True, False])
def test_results_made_with_the_variable_need_it_again(course, has_a_file):
    if not has_a_file:
        (course / ".grader/secret").unlink()
    run_grader(write_files(course, CLASS), "grade", env={"GRADER_SECRET": "another"})
    first, run = fingerprint(course), run_grader(course, "grade")
    assert (run.returncode, "GRADER_SECRET, which is not set" in run.stderr) == (2, True)
    write_files(course, {".grader/secret": "another"})
    assert (run_grader(course, "grade").returncode, fingerprint(course)) == (0, first)


def test_neither_the_sample_nor_marks_by_id_alone_show_that_the_class_was_graded(course):
    write_files(course, {"assignment.toml": ONE_GAME})
    assert "sample class" in run_grader(course, "grade", "--out", "results").stdout
    (course / ".grader/secret").unlink()
    assert run_grader(write_files(course, CLASS | {"marks.csv": marks()}), "grade").returncode == 0


def test_marks_that_name_submissions_grade_in_a_new_course_and_stop_once_its_secret_is_gone(tmp_path):
    run_grader(tmp_path, "new", "course")
    course = write_files(tmp_path / "course", CLASS | {"marks.csv": marks(submission="000001.py")})
    assert run_grader(course, "grade").returncode == 0
    shutil.rmtree(course / ".grader")
    shutil.rmtree(course / "results")
    run = run_grader(course, "grade")
    assert (run.returncode, "Restore .grader/secret" in run.stderr) == (2, True)
    assert not (course / ".grader/secret").exists()
    assert run_grader(course, "grade", "--new-secret").returncode == 0
