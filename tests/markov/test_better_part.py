"""A student may do the written part or the code."""

import pytest

from grader.core.settings import Settings
from grader.course.new import new_course
from tests.marking_support import SETTINGS, Class, questions, submission
from tests.markov.playing import sample
from tests.student.pdf.test_handout import handout
from tests.student_support import FORM, command, student_folder
from tests.support import ONE_GAME, write_files


def test_a_new_course_has_the_rule_and_an_earlier_one_keeps_its_weights(tmp_path):
    assert new_course(tmp_path / "new", None, "markov").settings.scoring.parts == "better"
    assert Settings(assignment="markov").scoring.agents_share(0, 10) == 0.6


def test_the_handout_states_the_rule(tmp_path):
    assert "Your code is 60% of the homework" in handout(tmp_path)
    text = handout(tmp_path, scoring={"parts": "better"})
    assert "the better one counts. Grades run" in text
    assert "60%" not in text


@pytest.mark.slow
def test_the_feedback_says_which_part_counted_and_charges_only_that(tmp_path):
    files = submission("000001", "To learn.") | questions()
    files |= {"assignment.toml": SETTINGS + 'parts = "better"', "marks.csv": "id,one\n000001,9.5"}
    files["overrides.toml"] = "".join(
        f'sample_000001.{level} = {{ score = 3, reason = "Set" }}\n'
        for level in ("full", "partial", "minimal")
    )
    feedback = Class(write_files(tmp_path, files)).feedback("000001")
    assert "The better of 3.00 (agents) and 9.50 (answers) counts: 9.50" in feedback
    assert "1. First" in feedback
    assert "\n2. " not in feedback


@pytest.mark.slow
@pytest.mark.parametrize(("code", "answers"), [(True, False), (False, True), (False, False)])
def test_check_accepts_either_part_alone(tmp_path, monkeypatch, code, answers):
    files = FORM | questions()
    if answers:
        files |= {f"report_template/answers/{key}.md": "To learn." for key in ("one", "two")}
    student_folder(tmp_path, files, f'assignment = "markov"\n{ONE_GAME}parts = "better"')
    if code:
        for stub in (tmp_path / "student_agents").iterdir():
            stub.unlink()
        write_files(tmp_path, {"student_agents/agents.py": sample("filter")})
    monkeypatch.chdir(tmp_path)
    result = command("check")
    assert (result.exit_code == 0) == (code or answers), result.output
