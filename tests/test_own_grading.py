"""An assignment in the course folder, from the kit to a grade."""

import shutil
import zipfile

import pytest

from grader.core import own_assignment
from grader.core.errors import UsageError
from grader.core.records.notes import Kind
from grader.engine.intake.downloads.folders import read_submission
from grader.engine.pipeline.grading import grade_class
from grader.engine.pipeline.request import Request
from grader.engine.reporting.changes import changed_rules
from grader.engine.reporting.store import load_results
from tests.marking_support import Class
from tests.own_support import HALVING, QUICK, WEAKER_REFERENCE, edited, own_course
from tests.student_support import FORM, answer_all
from tests.support import HAS_SANDBOX, ROOT, SWITCH_ON_LOSS, function, needs_sandbox, run_grader, write_files

REQUEST = Request(jobs=1, no_sandbox=not HAS_SANDBOX)


def agents(course, request=REQUEST):
    return {
        student.submission: student.levels["guesser"]
        for student in grade_class(course, request).results.students
    }


def run_in_kit(kit, *arguments):
    done = run_grader(kit, *arguments, env={"PYTHONPATH": str(kit)})
    return done.returncode, done.stdout + done.stderr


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
    group.grade()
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
    write_files(
        answer_all(tmp_path / "one_agent-kit"), FORM | {"student_agents/minimal_information.py": agent}
    )
    status, output = run_in_kit(tmp_path / "one_agent-kit", "check")
    assert status == 0, output
