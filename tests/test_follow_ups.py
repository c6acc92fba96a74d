"""Each follow-up homework through the real commands, from a new course to a graded PDF."""

import csv
import shutil

import pytest

from grader.assignment import assignment_type
from tests.student_support import FORM, answer_all, needs_tex, pdf_text
from tests.support import run_grader, write_files


def run(folder, *arguments):
    done = run_grader(folder, *arguments)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@needs_tex
@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "games", "picture"),
    [("recommender", 200, "png"), ("gridworld", 40, "gif"), ("coverage", 10, "gif")],
)
def test_a_student_goes_from_the_kit_to_a_grade(tmp_path, name, games, picture):
    run(tmp_path, "new", "course", "--assignment", name)
    course, kit = tmp_path / "course", tmp_path / f"{name}-kit"
    run(course, "release")
    shutil.unpack_archive(course / f"dist/{name}-kit.zip", tmp_path)
    assert not {"references.py", "samples", "instructor", "bandits"} & {path.name for path in kit.rglob("*")}
    assert "current_turn" in pdf_text(kit / "handout.pdf")

    (sample,) = (assignment_type(name).folder / "samples").glob("sample_strong_*/agent.py")
    answer = {"report_template/answers/problem.tex": "It is partially observable."}
    write_files(answer_all(kit), {f"student_agents/{name}.py": sample.read_bytes(), **FORM, **answer})
    assert "Nothing needs fixing" in run(kit, "check", "--games", games)
    run(kit, "play", "--plot")
    assert len(list(kit.glob(f"dist/*.{picture}"))) == 1
    run(kit, "report", "--games", games)
    assert "It is partially observable." in pdf_text(kit / "dist/012345.pdf")

    shutil.copy(kit / "dist/012345.pdf", course / "submissions")
    write_files(course, {".grader/secret": "a secret for tests"})
    run(course, "grade", "--games", games)
    with open(course / "results/grades.csv", encoding="utf-8-sig") as file:
        (row,) = csv.DictReader(file)
    assert (row["student_id"], row["status"]) == ("012345", "ok")
    assert float(row[name]) > 8.5
