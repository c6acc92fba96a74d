"""`grader questions`, and what follows from a course's questions/ folder."""

from dataclasses import replace

import pytest

from grader.assignment import ASSIGNMENTS, Rubric, RubricItem
from grader.core.errors import UsageError
from grader.core.records.entries import Entry
from grader.core.settings import Settings, load_settings
from grader.course.database import Database
from grader.course.folder import Course
from grader.course.new import new_course
from grader.course.question_folder import WRITTEN_FOR, outdated
from grader.course.questions import KIT_QUESTIONS, kit_questions, shipped_questions
from grader.course.rubric_edits import rubric_key
from grader.course.starting_files import answer_template
from grader.student.pdf.answers import review_answers
from grader.student.pdf.questions import misprints
from tests.student_support import command, student_folder
from tests.support import write_files

OWN = "# Mine\nweight: 2\nwords: 50\n## Question\nWhy?\n\n- a\n- b\n## Rubric\n## Model answer\n"
OTHER_RULES = 'language = "es"\n[games]\nperiod = 20\nenvironments = ["fixed", "periodic", "markov"]\n'


@pytest.fixture
def here(course, monkeypatch):
    monkeypatch.chdir(course)
    return course


def reread(folder):
    return Course(folder, load_settings(folder))


def contents(folder):
    return {path.name: path.read_bytes() for path in (folder / "questions").iterdir()}


def edit(path, old, new):
    assert old in path.read_text("utf-8")
    path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")


def test_writing_the_questions_changes_none_of_them(here):
    before = reread(here).questions
    assert "Wrote questions/" in command("questions").output
    assert contents(here).keys() == {f"{key}.md" for key in before} | {".written_for.json"}
    assert list(reread(here).questions.items()) == list(before.items())


@pytest.mark.parametrize("options", [(), ("--update",)])
def test_a_second_run_keeps_what_was_edited_added_and_removed(here, options):
    command("questions")
    edit(here / "questions/fixed_random.md", "- fades (2)", "-  fades (1,5)")
    (here / "questions/dynamic_random.md").unlink()
    (here / "questions/mine.md").write_text(OWN)
    before = contents(here)
    output = " ".join(command("questions", *options).output.split())
    assert contents(here) == before
    assert "8 mine 22.2% 50 0 Mine" in output
    assert "dynamic_random" not in output
    assert "fixed_random gives 9.5 points in all, but is marked out of 10" in output


def test_no_kit_is_released_with_questions_written_for_other_rules(here):
    command("questions")
    (here / "assignment.toml").write_text("[late]\ngrace_days = 1\n[games]\nperiod = 10\n")
    assert outdated(reread(here)) == ""
    (here / "assignment.toml").write_text(OTHER_RULES)
    assert "--update" in command("questions").output
    with pytest.raises(UsageError, match=r'language was "en" and is now "es".*period was 10 and is now 20'):
        command("release")
    assert not (here / "dist").exists()


def test_an_update_rewrites_only_what_was_not_edited(here):
    command("questions")
    edit(here / "questions/periodic_constant.md", "weight: 1", "weight: 3")
    edit(here / "questions/periodic_random.md", "For how long is", "Tell me for how long is")
    edit(here / "questions/dynamic_constant.md", "# Dynamic", "# My dynamic")
    (here / "questions/fixed_random.md").unlink()
    (here / "questions/mine.md").write_text(OWN)
    before = reread(here).questions
    (here / "assignment.toml").write_text(OTHER_RULES)

    output = command("questions", "--update").output
    after, shipped = reread(here).questions, shipped_questions(load_settings(here))
    kept = ["fixed_constant", "periodic_constant", "periodic_random", "dynamic_constant", "mine"]
    assert list(after) == [*kept, "markov_constant", "markov_random"]
    assert after["fixed_constant"] == shipped["fixed_constant"]
    assert after["periodic_constant"] == replace(shipped["periodic_constant"], weight=3)
    assert after["periodic_random"].text == before["periodic_random"].text
    assert after["periodic_random"].rubric == shipped["periodic_random"].rubric
    assert [after[key] for key in kept[3:]] == [before[key] for key in kept[3:]]
    assert "periodic_random.md: text\n" in output
    assert "periodic_constant.md" not in output
    assert outdated(reread(here)) == ""


def test_a_kit_unpacked_into_the_course_does_not_take_its_rubrics_away(here):
    write_files(here, {KIT_QUESTIONS: kit_questions(reread(here).questions)})
    with pytest.raises(UsageError, match="have no rubric"):
        command("grade")
    assert not (here / "results").exists()


def test_a_rubric_of_deductions_alone_and_a_misprinted_question_are_named(here):
    wrong = OWN.replace("Why?", r"See ![](plot.png) and $\foo{x}$ 🎰").replace(
        "Rubric", "Rubric\n- a (-1): No"
    )
    write_files(here, {"questions/mine.md": wrong, "questions/fine.md": OWN})
    first, second = command("questions").output.split("\n\n")[2:]
    assert first.startswith("The rubric of mine has no item that earns points")
    assert second.startswith(
        "The question mine will be misprinted for students, at: “🎰”, “plot.png”, “\\foo{x}”."
    )


@pytest.mark.parametrize("language", ["en", "es"])
@pytest.mark.parametrize("name", ASSIGNMENTS)
@pytest.mark.slow
def test_no_shipped_question_is_misprinted(tmp_path, name, language):
    assert list(misprints(Course(tmp_path, Settings(assignment=name, language=language)))) == []


def test_a_damaged_record_of_the_rules_is_named(here):
    write_files(here, {"questions/mine.md": OWN, WRITTEN_FOR: "{"})
    with pytest.raises(UsageError, match=r"written_for\.json cannot be read"):
        command("questions")


def test_questions_and_template_carry_over_with_the_rules_that_they_were_written_for(here, tmp_path):
    write_files(here, {"questions/mine.md": OWN, "template/class/demo.py": "x = 1"})
    command("questions")
    (here / "assignment.toml").write_text("[games]\nperiod = 20\n")
    new = new_course(tmp_path / "new", here)
    assert new.questions == reread(here).questions
    assert {path.stem for path in new.folder.glob("*/answers/*")} == {"mine", "my_agents"}
    assert (new.folder / "template/class/demo.py").read_text() == "x = 1"
    assert "period was 10" in outdated(new)


def test_a_rubric_changed_while_marking_is_written_and_carries_over(here, tmp_path):
    assert not (new_course(tmp_path / "unchanged", here).folder / "questions").exists()
    rubric = Rubric((RubricItem("all", 4, "Is right"),), 4)
    Database.of(reread(here)).save([Entry(rubric_key("fixed_random"), rubric)], "marker")
    assert new_course(tmp_path / "new", here).questions["fixed_random"].rubric == rubric
    command("questions")
    assert reread(here).questions["fixed_random"].rubric == rubric


def test_an_answer_file_keeps_its_questions_lines_and_gives_its_length(here):
    question = reread(write_files(here, {"questions/mine.md": OWN})).questions["mine"]
    lines = answer_template(question, "en").splitlines()
    assert lines[:5] == ["%% Mine", "%% Why?", "%% - a", "%% - b", "%% Expected length: about 50 words."]


def test_answer_files_from_before_a_change_of_language_are_not_taken_for_edited(here):
    write_files(student_folder(here), {"assignment.toml": 'language = "es"'})
    assert review_answers(reread(here), {}) == ({}, [])
