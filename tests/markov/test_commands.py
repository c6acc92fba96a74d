"""The Markov homework through the real commands."""

import csv

import pytest

from tests.support import run_grader, write_files


@pytest.mark.slow
def test_the_sample_class_is_ranked_and_two_right_filters_are_not_taken_for_copies(tmp_path):
    assert run_grader(tmp_path, "new", "course", "--assignment", "markov").returncode == 0
    course = write_files(tmp_path / "course", {".grader/secret": "a secret for tests"})
    assert run_grader(course, "grade", "--games", 15).returncode == 0
    with open(course / "results/sample/grades.csv", encoding="utf-8-sig") as file:
        rows = {row["submission"]: row for row in csv.DictReader(file)}
    ranked = [rows[f"sample_{name}"] for name in ("strong_000001", "filter_000003", "first_homework_000002")]
    assert [row["status"] for row in ranked[:2]] == ["ok", "ok"]
    assert [float(row["agents"]) for row in ranked] == pytest.approx([9.8, 6.8, 1.5], abs=0.5)
