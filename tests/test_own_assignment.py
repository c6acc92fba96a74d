"""An assignment in the course folder: how it is found, and how everything follows it."""

import json
import pickle
import shutil
import subprocess
import sys
import zipfile
from operator import attrgetter
from types import SimpleNamespace

import pytest

from grader.core import capped, own_assignment
from grader.core.errors import UsageError
from grader.core.records.notes import Kind
from grader.core.settings import Settings, load_settings
from grader.course.folder import NOTEBOOK
from grader.course.new import new_course
from grader.course.question_folder import outdated, update_questions, write_questions
from grader.course.starting_files import starting_files
from grader.engine.intake.downloads.folders import read_submission
from grader.engine.pipeline.grading import grade_class
from grader.engine.pipeline.request import Request
from grader.engine.reporting.changes import changed_rules
from grader.engine.reporting.store import load_results
from tests.marking_support import Class
from tests.own_support import HALVING, QUICK, edited, own_course
from tests.support import HAS_SANDBOX, ROOT, SWITCH_ON_LOSS, function, needs_sandbox, run_grader, write_files

REQUEST = Request(jobs=1, no_sandbox=not HAS_SANDBOX)
WEAKER_REFERENCE = ("references.py", "(low + high) // 2", "low + (high - low) // 3")


def agents(course, request=REQUEST):
    return {
        student.submission: student.levels["guesser"]
        for student in grade_class(course, request).results.students
    }


def run_in_kit(kit, *arguments):
    done = run_grader(kit, *arguments, env={"PYTHONPATH": str(kit)})
    return done.returncode, done.stdout + done.stderr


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


@pytest.mark.slow
def test_an_edit_of_the_code_changes_the_ladder_and_the_grades_and_says_so(tmp_path):
    course = own_course(
        tmp_path,
        (
            "../submissions/000001.py",
            "",
            HALVING.replace("// 2", "// 2 - (env_info['high'] - env_info['low']) // 6"),
        ),
    )
    before = grade_class(course, REQUEST).results
    edited(tmp_path, WEAKER_REFERENCE)
    explained = run_grader(tmp_path, "explain", "000001")
    assert (explained.returncode, "has changed since" in explained.stderr) == (2, True)
    assert "my_homework/ has changed" in run_grader(tmp_path, "grade", "--only", "000001").stderr

    run = grade_class(course, REQUEST)
    assert run.earlier.students == before.students
    assert changed_rules(run.earlier, run.results) == ["The code or data in my_homework/ has changed."]
    assert run.results.students[0].agents > before.students[0].agents + 0.5
    assert run_grader(tmp_path, "explain", "000001", "--game", "guesser/uniform/0").returncode == 0


@pytest.mark.slow
def test_a_ladder_that_was_copied_into_the_folder_is_not_believed(tmp_path):
    copied = (ROOT / "grader/recommender/ladder.json").read_text()
    course = own_course(tmp_path, ("ladder.json", "", copied), ("../submissions/000001.py", "", HALVING))
    assert grade_class(course, REQUEST).results.ladders["guesser"].reference.loss == pytest.approx(
        5.8, abs=0.2
    )


@pytest.mark.slow
def test_an_unsound_assignment_is_not_graded(tmp_path):
    course = own_course(tmp_path, ("assignment.py", "self.numbers[game], 0,", "np.random.randint(100), 0,"))
    with pytest.raises(UsageError, match=r"fails a check(.|\n)*Playing a game again"):
        grade_class(course, REQUEST)
    assert not (tmp_path / "results").exists()


@pytest.mark.slow
def test_a_slip_in_the_observer_that_only_good_play_meets_costs_the_student_nothing(tmp_path):
    slip = (
        "observation.py",
        "        return {",
        "        assert (turn, low, high) != (3, 62, 73)\n        return {",
    )
    files = {
        "submissions/000001.py": HALVING,
        "submissions/000002.py": HALVING.replace("// 2", "// (2 * (env_info['current_turn'] < 2))"),
    }
    good, crashing = agents(
        own_course(tmp_path, slip, *((f"../{name}", "", code) for name, code in files.items()))
    ).values()
    assert (good.score, [note.kind for note in good.notes]) == (None, [Kind.GRADER_FAULT])
    assert "my_homework/observation.py" in good.notes[0].values["cause"]
    assert crashing.play.forfeits


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("low, high))", "low, high) * (1 + ((turn, low, high) == (9, 9, 99))))", "a message of 12 bytes"),
        ("[len(guesses) for", "[np.inf if guesses[:3] == [0, 1, 2] else len(guesses) for", "not a finite"),
    ],
)
def test_nor_does_a_slip_in_the_game(tmp_path, old, new, cause):
    counts_up = 'def guessing_agent(env_info):\n    return env_info["low"]\n'
    course = own_course(tmp_path, ("assignment.py", old, new), ("../submissions/000001.py", "", counts_up))
    (agent,) = agents(course).values()
    assert (agent.score, [note.kind for note in agent.notes]) == (None, [Kind.GRADER_FAULT])
    assert cause in agent.notes[0].values["cause"]


@pytest.mark.slow
def test_a_course_without_samples_says_so(tmp_path):
    own_course(tmp_path)
    shutil.rmtree(tmp_path / "my_homework/samples")
    with pytest.raises(UsageError, match="no sample class either"):
        grade_class(edited(tmp_path), REQUEST)


@pytest.mark.slow
@needs_sandbox
def test_an_agent_can_neither_import_nor_read_the_assignment(tmp_path):
    tries = {
        "imports": "import my_homework.references",
        "reads": f"open({str(tmp_path / 'my_homework/references.py')!r})",
        "reads_the_copy": "import sys; observe = sys._getframe(1).f_locals['observe']; "
        "open(observe.__code__.co_filename.replace('observation', 'references'))",
    }
    course = own_course(tmp_path)
    write_files(
        tmp_path,
        {
            f"submissions/{name}.py": HALVING.replace(":\n", f":\n    {code}\n")
            for name, code in tries.items()
        },
    )
    causes = {
        name: [f.fault.exception or f.fault.kind for f in agent.play.forfeits]
        for name, agent in agents(course).items()
    }
    assert causes == {
        "imports.py": ["ModuleNotFoundError"],
        "reads.py": ["forbidden_access"],
        "reads_the_copy.py": ["forbidden_access"],
    }


@pytest.mark.slow
def test_the_marking_pages_follow_an_edit(tmp_path):
    own_course(tmp_path, ("../submissions/000001.py", "", HALVING))
    group = Class(tmp_path)
    write_files(tmp_path, {"my_homework/maps.csv": "1,2"})
    assert run_grader(tmp_path, "grade").returncode == 0
    group.regrader.live.refresh()
    assert (
        group.regrader.live.snapshot.results.settings.load_assignment().folder.joinpath("maps.csv").exists()
    )


@pytest.mark.slow
def test_a_renamed_assignment_goes_from_the_kit_to_a_grade(tmp_path):
    folder = tmp_path / "course"
    own_course(
        folder,
        ("data/sizes.txt", "", "1"),
        ("assignment.py", "from .observation", "from hw_3.observation"),
        (
            "observation.py",
            "import struct",
            "import struct\nopen(__file__.replace('observation.py', 'data/sizes.txt')).close()",
        ),
        ("../assignment.toml", './my_homework"', './hw_3/"\nlanguage = "es"'),
        ("assignment.py", "    rules: Rules\n", '    public_files = ("data",)\n'),
        load=False,
    )
    (folder / "my_homework").rename(folder / "hw_3")
    (temporary := tmp_path / "temporary").mkdir()
    released = run_grader(folder, "release", env={"TMPDIR": str(temporary)})
    assert released.returncode == 0, released.stderr
    assert not list(temporary.glob(f"{own_assignment.COPY_PREFIX}*"))
    zipfile.ZipFile(folder / "dist/hw_3-kit.zip").extractall(tmp_path)
    kit = tmp_path / "hw_3-kit"
    names = sorted(path.name for path in (kit / "hw_3").iterdir())
    assert names == [
        "__init__.py",
        "assignment.py",
        "data",
        "ladder.json",
        "messages",
        "observation.py",
        "reference_curves.json",
        "stub.py.j2",
    ]

    write_files(
        kit,
        {
            "student_agents/guessing.py": HALVING,
            "report_template/student.toml": 'name = "Sample A"\nid = "000001"',
            "report_template/answers/bound.tex": "Seven.",
        },
    )
    for command in (["check"], ["play", "guesser", "--plot"], ["report"]):
        status, output = run_in_kit(kit, *command)
        assert status == 0, output
    of_the_kit = [name for name in read_submission(kit).files if name.startswith(("hw_3/", "grader/"))]
    assert of_the_kit == ["hw_3/data/sizes.txt"]
    shutil.copy(*(kit / "dist").glob("*.pdf"), folder / "submissions")
    assert run_grader(folder, "grade").returncode == 0
    (student,) = load_results(folder / "results").students
    assert (student.ids, [note.kind for _, note in student.all_notes()]) == (("000001",), [Kind.UNMARKED])
    assert student.agents > 9

    write_files(kit, {"hw_3/data/sizes.txt": "2"})
    status, output = run_in_kit(kit, "check")
    assert (status, "kit" in output) == (2, True)


@pytest.mark.slow
def test_a_subclass_of_a_shipped_assignment_is_measured_afresh_and_handed_out(tmp_path):
    source = """
from grader.bandits.assignment import Bandits

class MinimalOnly(Bandits):
    def levels(self):
        return super().levels()[2:]
"""
    write_files(
        tmp_path,
        {"assignment.toml": f'assignment = "./one_agent"\n{QUICK}', "one_agent/assignment.py": source},
    )
    for command in ("check-assignment", "grade", "release"):
        done = run_grader(tmp_path, command)
        assert done.returncode == 0, done.stdout + done.stderr
    assert list(load_results(tmp_path / "results/sample").ladders) == ["minimal"]
    zipfile.ZipFile(tmp_path / "dist/one_agent-kit.zip").extractall(tmp_path)
    agent = function("minimal_information_agent", SWITCH_ON_LOSS)
    write_files(tmp_path, {"one_agent-kit/student_agents/minimal_information.py": agent})
    status, output = run_in_kit(tmp_path / "one_agent-kit", "check")
    assert status == 0, output
