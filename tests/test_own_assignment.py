"""An assignment in the course folder: how it is found, imported and carried along."""

import json
import pickle
import shutil
import subprocess
import sys
from operator import attrgetter
from types import SimpleNamespace

import pytest

from grader.core import capped, own_assignment
from grader.core.errors import UsageError
from grader.core.settings import Settings, load_settings
from grader.course.folder import NOTEBOOK
from grader.course.new import new_course
from grader.course.question_folder import outdated, update_questions, write_questions
from grader.course.starting_files import starting_files
from grader.engine.intake.downloads.folders import read_submission
from tests.own_support import HALVING, edited, own_course
from tests.support import ROOT, write_files


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("./other", "no other/assignment.py in the course folder"),
        ("my_homework", 'write "./NAME"'),
        ("../my_homework", 'write "./NAME"'),
        ("./../my_homework", "directly in the course folder"),
        ("./my-homework", "digits and underscores"),
        ("./random", "the name random is taken"),
        ("./submissions", "the name submissions is taken"),
    ],
)
def test_a_wrong_name_is_explained(tmp_path, name, message):
    own_course(tmp_path)
    write_files(tmp_path, {"assignment.toml": f'assignment = "{name}"'})
    with pytest.raises(UsageError, match=message):
        load_settings(tmp_path)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (
            ("observation.py", "import struct", "import strut"),
            r'"my_homework.observation.py", line 3(.|\n)*strut',
        ),
        (
            ("assignment.py", "class Rules(Section):", "class Rules(Section)"),
            r'"my_homework.assignment.py", line',
        ),
        (
            ("assignment.py", "Guessing(Assignment)", "Guessing"),
            "one subclass of Assignment, and it defines 0",
        ),
        (("assignment.py", "def cells", "def kinds"), "Guessing lacks cells"),
        (("assignment.py", "info_keys", "keys"), "Guessing lacks info_keys"),
        (("assignment.py", "", "from .samples.sample_halving_000001 import agent"), "my_homework.samples"),
        (("../assignment.toml", "numbers = 100", "number = 100"), "Did you mean games.numbers"),
        (("../assignment.toml", "numbers = 100", "numbers = 1"), "greater than or equal to 10"),
        (("table.bin", "", "0" * (21 << 20)), "more than 20 MB"),
        (("assignment.py", "Path(__file__).parent", 'Path("my_homework")'), r"write folder = Path\(__file__"),
        (("messages/questions.toml", "How many", r"$\sum$"), "messages/questions.toml is not valid TOML"),
        (("messages/questions.toml", "How many", r"$\theta$"), "bound.text.en has a tab(.*)single quotes"),
        (("messages/questions.toml", "How many", r"$\frac12$"), "bound.text.en has a tab or another"),
    ],
    ids=range(13),
)
def test_a_mistake_in_the_folder_is_named_with_the_path_that_its_author_knows(tmp_path, edit, message):
    with pytest.raises(UsageError, match=message) as raised:
        own_course(tmp_path, edit)
    assert own_assignment.COPY_PREFIX not in str(raised.value)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
def test_texts_may_be_saved_as_windows_saves_them(tmp_path, encoding):
    clean = own_course(tmp_path, ("stub.py.j2", "", "# año\n"), ("instructor/rubric.md", "", "Sé justo.\n"))
    for pattern in ("messages/*", "instructor/*", "stub.py.j2"):
        for path in (tmp_path / "my_homework").glob(pattern):
            path.write_text(path.read_text("utf-8"), encoding, newline="\r\n")
    files = clean.settings.own.source.files
    assert load_settings(tmp_path).own.source.files == files


def test_a_message_loses_only_the_path_of_the_copy(tmp_path):
    copy = own_course(tmp_path).settings.own.copy
    assert own_assignment.as_in_course(f"Cannot read {copy}: no") == "Cannot read my_homework: no"


@pytest.mark.parametrize(
    ("first_lines", "heading"), [("", "### Guesser"), ('"""One.\n\nTwo."""\n', "### Guesser\n\nOne.\n\nTwo.")]
)
def test_the_notebook_gets_all_of_a_stubs_code(tmp_path, first_lines, heading):
    docstring = '"""{{ say("stubs.title", language) }}"""\n\n'
    course = own_course(tmp_path, ("stub.py.j2", docstring, first_lines))
    cells = json.loads(starting_files(course.settings, {})[NOTEBOOK])["cells"]
    title, code = ("".join(cell["source"]) for cell in cells[3:5])
    assert (title, code.splitlines()[0]) == (heading, "import random")


def test_without_questions_the_agents_must_be_the_whole_grade(tmp_path):
    own_course(tmp_path)
    (tmp_path / "my_homework/messages/questions.toml").unlink()
    with pytest.raises(UsageError, match=r"no written question.*agents_weight = 1"):
        _ = edited(tmp_path).questions
    assert edited(tmp_path, ("../assignment.toml", "", "agents_weight = 1")).questions == {}


def test_the_questions_are_updated_after_the_folder_is_renamed_and_a_rule_is_dropped(tmp_path):
    spare = ("assignment.py", "    turns: int = F", "    spare: int = 1\n    turns: int = F")
    write_questions(own_course(tmp_path, spare))
    edits = ("../assignment.toml", "my_homework", "hw_3"), ("../assignment.toml", "100", "37")
    edited(tmp_path, (spare[0], spare[2], spare[1]), *edits, load=False)
    (tmp_path / "my_homework").rename(tmp_path / "hw_3")
    assert "settings: numbers was 100 and is now 37." in outdated(edited(tmp_path))
    assert update_questions(edited(tmp_path)) == {}
    assert "with 37 numbers" in edited(tmp_path).questions["bound"].text
    assert not outdated(edited(tmp_path))


@pytest.mark.parametrize("handed_in", ["kit", "kit.zip"])
def test_an_agent_that_a_student_put_in_the_assignments_folder_is_read(tmp_path, handed_in):
    names = ("stub.py.j2", "assignment.py", "messages/names.toml", "mine.py")
    write_files(tmp_path, {f"kit/my_homework/{name}": HALVING for name in names})
    shutil.make_archive(tmp_path / "kit", "zip", tmp_path / "kit")
    assert list(read_submission(tmp_path / handed_in).files) == ["my_homework/mine.py"]


def test_only_what_a_game_can_depend_on_changes_the_cache(tmp_path):
    key = own_course(tmp_path).cache().key()
    texts = (
        "messages/names.toml",
        "instructor/bound.md",
        "samples/new.py",
        "stub.py.j2",
        ".DS_Store",
        "NOTES.md",
    )
    assert (
        edited(tmp_path, *((name, "", "\n") for name in texts), ("observation.py", "\n", "\r\n"))
        .cache()
        .key()
        == key
    )
    keys = {edited(tmp_path, (name, "", "\n")).cache().key() for name in ("references.py", "data/maps.csv")}
    assert len({key, *keys}) == 3


def test_an_edit_does_not_reach_a_run_that_is_under_way(tmp_path):
    assignment = own_course(tmp_path).settings.load_assignment()
    write_files(tmp_path, {"my_homework/references.py": "raise SystemExit"})
    deal = assignment.deal(assignment.levels()[0], ["uniform"], [b"a seed"])
    assert deal.measure_baseline("reference")["loss"].values[0] <= 7


def test_settings_bring_the_assignment_to_a_process_that_has_no_course_folder(tmp_path):
    settings = own_course(tmp_path / "course", ("../assignment.toml", "100", "37")).settings
    shutil.rmtree(tmp_path / "course")
    script = "import pickle, sys; print(pickle.load(sys.stdin.buffer).load_assignment().questions('en'))"
    environment = {"PYTHONPATH": str(ROOT), "TMPDIR": str(tmp_path)}
    shown = subprocess.check_output(
        [sys.executable, "-c", script], input=pickle.dumps(settings), env=environment
    )
    assert b"with 37 numbers" in shown
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
def test_a_spawned_helper_that_is_killed_leaves_no_copy(tmp_path, monkeypatch):
    settings = own_course(tmp_path).settings
    monkeypatch.setattr(capped, "sys", SimpleNamespace(platform="darwin"))
    with capped.Capped() as helper:
        copy = helper.call(attrgetter("own.copy"), settings)
        assert copy.is_dir()
    assert not copy.exists()


def test_stored_settings_open_after_their_assignment_has_changed_but_cannot_play(tmp_path):
    stored = own_course(tmp_path).settings.model_dump_json()
    edited(tmp_path, ("assignment.py", "turns: int =", "guesses: int ="))
    settings = Settings.model_validate_json(stored)
    assert settings.model_dump_json() == stored
    assert pickle.loads(pickle.dumps(settings)) == settings
    with pytest.raises(UsageError, match="my_homework/ has changed since the class was graded"):
        settings.load_assignment()


def test_next_terms_course_gets_the_assignment_and_its_data(tmp_path):
    old = own_course(tmp_path / "old", ("data/maps.csv", "", "1,2"))
    new = new_course(tmp_path / "new", old.folder)
    assert (new.folder / "my_homework/data/maps.csv").read_text() == "1,2"
    assert new.settings == old.settings
