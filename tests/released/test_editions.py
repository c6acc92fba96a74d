"""A course that a released version graded, marked or gave out keeps its questions and rubrics."""

import json
import shutil
from dataclasses import asdict
from pathlib import Path
from zipfile import ZipFile

import pytest

from grader.bandits.environments import ENVIRONMENTS
from grader.core.errors import UsageError
from grader.core.settings import Settings, load_settings
from grader.core.text import digest
from grader.course.folder import Course
from grader.course.new import new_course
from grader.course.questions import shipped_questions
from tests.marking_support import NO_AGENTS, SETTINGS, Class
from tests.student_support import command
from tests.support import write_files

STORES = ("results", "marking.sqlite", ".grader/made_on.json", "marks.csv")
HAND_IN = {"submissions/a/agents.py": NO_AGENTS, "submissions/a/student.toml": 'id = "000001"'}


def unpack(folder, number=2):
    with ZipFile(Path(__file__).with_name(f"format_{number}.zip")) as archive:
        archive.extractall(folder)
    return folder


def remove(folder, names):
    for path in (folder / name for name in names):
        shutil.rmtree(path) if path.is_dir() else path.unlink()


def reread(folder):
    return Course(folder, load_settings(folder))


def test_the_first_edition_is_what_was_released_to_the_letter():
    """The hash is of what commit 837f861 gives."""
    games = {"environments": list(ENVIRONMENTS), "period": 20, "random_turns": [5, 50]}
    everything = [
        (key, question.title, question.text, question.words, asdict(question.rubric), question.model_answer)
        for settings in ({}, {"games": games}, {"assignment": "markov"})
        for language in ("en", "es")
        for key, question in shipped_questions(Settings(**settings, language=language), edition=1).items()
    ]
    assert digest(everything) == "ebe70a041a5b7fda"


@pytest.mark.parametrize("left", STORES)
def test_any_one_store_is_enough_to_keep_the_wording_and_the_rubric(tmp_path, left):
    stored = json.loads((unpack(tmp_path) / "results/results.json").read_bytes())["questions"]["fixed_random"]
    remove(tmp_path, set(STORES) - {left})
    question = reread(tmp_path).questions["fixed_random"]
    assert (question.text, question.model_answer) == (stored["text"], stored["model_answer"])
    assert [asdict(item) for item in question.rubric.items] == stored["rubric"]["items"]


def test_a_course_of_format_1_and_one_with_only_a_kit_keep_the_first_edition(tmp_path):
    write_files(tmp_path / "given", {"assignment.toml": "", "dist/bandits-kit.zip": ""})
    assert (reread(unpack(tmp_path / "old", 1)).edition, reread(tmp_path / "given").edition) == (1, 1)


def test_a_course_that_only_graded_the_samples_gets_the_newest(course):
    assert reread(write_files(course, {"results/results.json": '{"is_sample": true}'})).edition == 2


@pytest.mark.slow
@pytest.mark.parametrize("lost", ["results", "marking.sqlite"])
def test_a_course_that_is_graded_now_does_not_pass_for_an_old_one(course, lost):
    Class(write_files(course, {"assignment.toml": SETTINGS, **HAND_IN}))
    remove(write_files(course, {"marks.csv": "student_id,fixed_random\n"}), [lost])
    assert reread(course).questions == shipped_questions(load_settings(course))


@pytest.mark.slow
def test_the_first_run_says_that_it_takes_the_course_for_an_old_one(course):
    group = Class(
        write_files(
            course, {"assignment.toml": SETTINGS, "marks.csv": "student_id,fixed_random\n", **HAND_IN}
        )
    )
    group.grade()
    assert sum("keeps edition 1" in notice for notice in group.regrader.notices) == 1


def test_the_first_edition_follows_a_change_of_language_and_of_rules(tmp_path, monkeypatch):
    monkeypatch.chdir(unpack(tmp_path))
    assert "keeps edition 1" in command("questions").output
    (tmp_path / "assignment.toml").write_text('language = "es"\n[games]\nperiod = 20\n')
    command("questions", "--update")
    question = reread(tmp_path).questions["periodic_constant"]
    assert question == shipped_questions(load_settings(tmp_path), edition=1)["periodic_constant"]
    assert "cada 20 turnos" in question.text


def test_next_term_gets_the_newest_unless_its_questions_were_edited(tmp_path):
    plain, edited = unpack(tmp_path / "plain", 1), unpack(tmp_path / "edited")
    write_files(edited, {"questions/mine.md": "# T\n## Question\nQ\n## Rubric\n## Model answer\n"})
    assert new_course(tmp_path / "a", plain).questions == shipped_questions(load_settings(plain))
    assert new_course(tmp_path / "b", edited).questions == reread(edited).questions


def test_the_instructor_can_take_up_another_edition(course, monkeypatch):
    monkeypatch.chdir(write_files(course, {"dist/bandits-kit.zip": ""}))
    command("questions")
    assert "keeps edition" not in command("questions", "--edition", 2).output
    assert reread(course).questions == shipped_questions(Settings())
    with pytest.raises(UsageError, match="no edition 3"):
        command("questions", "--edition", 3)


@pytest.mark.slow
def test_no_mark_counts_for_a_question_of_another_edition(tmp_path, monkeypatch):
    monkeypatch.chdir(unpack(tmp_path))
    command("questions", "--edition", 2)
    assert {row["answers"] for row in Class(tmp_path).grade().values()} == {""}
    command("questions", "--edition", 1)
    assert Class(tmp_path).totals()["000001"] == "9.25"


@pytest.mark.slow
def test_a_kit_of_today_keeps_its_edition(course, monkeypatch):
    monkeypatch.chdir(course)
    command("release")
    assert (course / "dist/bandits-kit.zip").exists()
    assert reread(course).edition == 2
