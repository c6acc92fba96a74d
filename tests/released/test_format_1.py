"""A course as version 0.1.0 left it. Never make format_1.zip again: it stands for what users have stored.

It holds settings, a secret, a roster, marks, overrides, an adapter, seven sample hand-ins (one of them a
PDF from `grader report`) and their results.
"""

import csv
from pathlib import Path
from zipfile import ZipFile

import pytest

from grader.engine.reporting.details import ResultFiles
from grader.engine.reporting.store import load_results
from tests.support import run_grader

OWN_FILES = ("assignment.toml", ".grader/secret", "marks.csv", "overrides.toml", "roster.csv")
COLUMNS = (
    "student_id", "name", "full", "partial", "minimal", "agents", "margin", "answers",
    "late_penalty", "adjustment", "homework", "exam", "total", "status",
)  # fmt: skip


@pytest.fixture
def course(tmp_path):
    ZipFile(Path(__file__).with_name("format_1.zip")).extractall(tmp_path)
    return tmp_path


def grades(course):
    """The columns that 0.1.0 wrote, less the wording of the notes."""
    with (course / "results/grades.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["submission"]: {key: row[key] for key in COLUMNS} for row in csv.DictReader(file)}


def actions(course):
    files = ResultFiles(course / "results")
    return {s.submission: files.records(s.details) for s in load_results(course / "results").students}


@pytest.mark.slow
def test_a_regrade_plays_the_same_games_and_gives_the_same_grades(course):
    before = grades(course), actions(course), [(course / name).read_bytes() for name in OWN_FILES]
    before[0]["000004.py"]["status"] = "set aside"  # which 0.1.0 called ok
    run = run_grader(course, "grade")
    assert run.returncode == 0, run.stderr
    assert (grades(course), actions(course), [(course / name).read_bytes() for name in OWN_FILES]) == before
    assert grades(course)["000001.pdf"]["total"] == "8.50"


@pytest.mark.slow
def test_its_results_are_explained_and_replayed_without_a_regrade(course):
    assert "Grade: 3.00 out of 10" in run_grader(course, "explain", "000002").stdout
    replay = run_grader(course, "explain", "000001", "--game", "full/fixed/constant/0")
    assert (replay.returncode, "full/fixed/constant/0" in replay.stdout) == (0, True)
