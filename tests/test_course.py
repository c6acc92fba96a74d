import subprocess

import pytest

from grader.assignment import ASSIGNMENTS
from grader.core.errors import UsageError
from grader.course.folder import REPORT_TEMPLATE
from grader.course.new import new_course
from tests.support import run_grader, write_files


def test_last_terms_settings_and_texts_carry_over_and_nothing_else(course, tmp_path):
    texts = {"assignment.toml": 'language = "es" # mine', "handout_notes.md": "Hola", REPORT_TEMPLATE: "mine"}
    private = ["marks.csv", "student_agents/solution.py", "report_template/answers/fixed_random.tex"]
    new = new_course(tmp_path / "new", write_files(course, texts | dict.fromkeys(private, "PRIVATE"))).folder
    assert {name: (new / name).read_text() for name in texts} == texts
    assert not [path for path in new.rglob("*") if path.is_file() and b"PRIVATE" in path.read_bytes()]
    assert {path.name for path in (new / ".grader").iterdir()} == {".gitignore", "secret"}
    assert (new / ".grader/secret").read_text() != (course / ".grader/secret").read_text()
    assert "horizonte aleatorio" in (new / private[2]).read_text("utf-8")


@pytest.mark.parametrize("name", ASSIGNMENTS)
def test_a_new_course_has_its_assignments_stubs_and_questions(tmp_path, name):
    assignment = new_course(tmp_path, None, name).settings.load_assignment()
    assert assignment.folder.name == name
    assert {p.name for p in tmp_path.glob("student_agents/*.py")} == {
        level.stub for level in assignment.levels()
    }
    assert {p.stem for p in tmp_path.glob("*/answers/*")} == {*assignment.questions("en"), "my_agents"}


def test_a_wrong_assignment_is_refused_before_anything_is_written(course, tmp_path):
    with pytest.raises(UsageError, match="Did you mean coverage"):
        new_course(tmp_path / "new", None, "coverge")
    with pytest.raises(UsageError, match="a course on bandits"):
        new_course(tmp_path / "new", course, "coverage")
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize(
    "dates",
    [
        "[course]\ndeadline = 2020-03-15T23:59:00  # mine\r\n  exam='2020-03-17'\nname = 'IA'\n",
        "course.deadline = 2020-03-15\ncourse.name = 'IA'\n",
    ],
)
def test_last_terms_dates_are_cleared(course, tmp_path, dates):
    files = {"assignment.toml": dates + "[exam]\ngap = 2\n", "template/old.md": "Given out"}
    new = new_course(tmp_path / "new", write_files(course, files))
    about = new.settings.course
    assert (about.deadline, about.exam, about.name, new.settings.exam.gap) == (None, None, "IA", 2)
    assert (new.folder / "template/old.md").read_text() == "Given out"


def test_dates_that_cannot_be_cleared_are_not_carried_over(course, tmp_path):
    write_files(course, {"assignment.toml": "course = { deadline = 2020-03-15 }"})
    with pytest.raises(UsageError, match="on lines of their own"):
        new_course(tmp_path / "new", course)
    assert not (tmp_path / "new").exists()


@pytest.mark.slow
@pytest.mark.parametrize("before", ["", ".grader/\r\nresults\r\n!/overrides.toml"])
def test_an_older_course_comes_to_hide_what_is_private_from_git(course, before):
    private = ["marks.csv", "marking.sqlite-journal", "discord/files/a.py", "results/grades.csv"]
    write_files(
        course, dict.fromkeys([*private, "overrides.toml"], "") | ({".gitignore": before} if before else {})
    )
    subprocess.run(["git", "init", "-q"], cwd=course, check=True)
    written = []
    for _ in range(2):
        assert run_grader(course, "questions").returncode == 0
        written.append((course / ".gitignore").read_bytes())
    seen = subprocess.check_output(["git", "ls-files", "-o", "--exclude-standard"], cwd=course, text=True)
    assert seen.split() == [".gitignore", "assignment.toml", *(["overrides.toml"] if before else [])]
    assert written[0] == written[1]
