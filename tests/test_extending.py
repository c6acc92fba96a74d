"""Follows docs/extending.md on a copy of the grader."""

import csv
import json
import re
import shutil
import subprocess

import pytest

from tests.support import ROOT, run_grader, three_agents, write_files

PAGE = (ROOT / "docs/extending.md").read_text("utf-8")
ENVIRONMENT, ASSIGNMENT = PAGE.split("## Adding an assignment")
STEP = re.compile(
    r"(Create|Append to|In)\s`(grader/\S+)`(?:,\safter\s`([^`]+)`,\sadd)?:\n\n```\w+\n(.*?)```", re.S
)


def block(text, language):
    return re.findall(rf"```{language}\n(.*?)```", text, re.S)[-1]


def follow(text, checkout):
    steps = STEP.findall(text)
    assert len(steps) == text.count("```") // 2 - 1  # every block but the last, which tries the result
    for verb, name, anchor, code in steps:
        path = checkout / name
        assert path.exists() == (verb != "Create")
        lines = path.read_text("utf-8").splitlines(keepends=True) if path.exists() else []
        (after,) = [n + 1 for n, line in enumerate(lines) if anchor in line] if anchor else [len(lines)]
        write_files(checkout, {name: "".join([*lines[:after], code, *lines[after:]])})


@pytest.fixture
def checkout(tmp_path):
    folder = tmp_path / "checkout"
    for name in ("grader", "report_template"):
        shutil.copytree(ROOT / name, folder / name)
    for name in ("assignment.toml", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    return folder


def run(checkout, folder, *arguments):
    done = run_grader(folder, *arguments, env={"PYTHONPATH": str(checkout)})
    assert done.returncode == 0, done.stderr


def test_the_worked_example_is_the_markov_bandit_that_ships():
    for _, name, _, code in STEP.findall(ENVIRONMENT):
        assert all(part in (ROOT / name).read_text("utf-8") for part in code.split("\n\n"))


@pytest.mark.slow
def test_an_environment_added_by_the_page_is_graded_and_handed_out(checkout, course):
    page = ENVIRONMENT.replace("markov", "chain").replace("switch_chance", "chain_chance")  # a new one
    follow(page, checkout)
    settings = block(page, "toml") + "horizons = ['constant']\n[scoring]\nbaseline_games = 500\n"
    write_files(course, {"assignment.toml": settings, "submissions/000001.py": three_agents()})
    run(checkout, course, "grade", "--games", 20, "--jobs", 1)
    (student,) = json.loads((course / "results/results.json").read_text("utf-8"))["students"]
    cells = student["levels"]["partial"]["play"]["cells"]
    assert list(cells) == ["fixed/constant", "chain/constant"]
    # With arms near 0.15 or 0.85, the threshold rule is paid unless both are low.
    assert cells["chain/constant"]["reward"] == pytest.approx(0.75 * 0.85 + 0.25 * 0.15, abs=0.05)
    run(checkout, course, "release")
    assert "`chain`" in (course / "dist/handout.md").read_text("utf-8")


@pytest.mark.slow
def test_an_assignment_added_by_the_page_is_graded(checkout):
    follow(ASSIGNMENT, checkout)
    folder = checkout
    for program, *arguments in map(str.split, block(ASSIGNMENT, "sh").splitlines()):
        if program == "cd":
            folder /= arguments[0]
        elif program == "cp":
            subprocess.run([program, *arguments], cwd=folder, check=True)
        else:
            run(checkout, folder, *arguments)
    with open(folder / "results/sample/grades.csv", encoding="utf-8-sig") as file:
        scores = {row["submission"]: float(row["agents"]) for row in csv.DictReader(file)}
    assert (scores["sample_halving_000001"], scores["student_agents"]) == pytest.approx((10, 0), abs=0.2)
