"""A Gymnasium homework, from `grader new` to a marked grade."""

import shutil
import zipfile

import pytest
from PIL import Image
from pypdf import PdfReader
from typer.testing import CliRunner

from grader.cli import app
from grader.cli.new import EXAMPLES, make_course
from grader.core.errors import UsageError
from grader.core.settings import load_settings
from grader.engine.reporting.store import load_results
from tests.marking_support import Class
from tests.support import run_grader, write_files


def quickened(folder, language="en"):
    path = folder / "assignment.toml"
    text = path.read_text("utf-8").replace("= 1000", "= 100").replace('"en"', f'"{language}"', 1)
    path.write_text(text.replace("= 30  ", "= 4  ").replace("= 400", "= 4"), "utf-8")
    return folder


def output(folder, *arguments):
    done = run_grader(folder, *arguments, env={"PYTHONPATH": str(folder)})
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_a_registered_environment_has_its_threshold_as_the_top_rung(tmp_path):
    homework = make_course(tmp_path, None, None, env="CartPole-v1").settings.load_assignment()
    assert homework.rungs() == {"random": ("chance", "random"), "475": ("reference", 475)}


def test_it_asks_for_a_threshold_that_the_environment_lacks(tmp_path):
    asked = CliRunner().invoke(app, ["new", str(tmp_path), "--env", "Pendulum-v1"], input="-180.1234567\n")
    assert "no reward threshold" in asked.output
    assert load_settings(tmp_path).load_assignment().reference == -180.1234567


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"env": "CartPol-v1"}, "Did you mean"),
        ({"env": "CartPole-v1", "threshold": float("nan")}, "finite number"),
        ({"threshold": 1}, "goes with --env"),
        ({"example": "drift"}, "drifting"),
        ({"example": "lake", "env": "CartPole-v1"}, "either"),
    ],
)
def test_a_wrong_start_is_explained_and_makes_no_folder(tmp_path, options, message):
    with pytest.raises(UsageError, match=message):
        make_course(tmp_path / "course", None, None, **options)
    assert not (tmp_path / "course").exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    "start", [*({"example": name} for name in EXAMPLES[1:]), {"env": "Blackjack-v1", "threshold": 0}], ids=str
)
def test_each_start_is_sound_in_spanish_too(tmp_path, start):
    make_course(tmp_path, None, "gym", **start)
    assert output(quickened(tmp_path, "es"), "check-assignment").count("ok ") == 4


@pytest.mark.slow
def test_the_lake_goes_from_the_kit_to_a_marked_grade(tmp_path):
    course = quickened(make_course(tmp_path / "course", None, "gym").folder)
    output(course, "release")
    with zipfile.ZipFile(course / "dist/my_homework-kit.zip") as archive:
        assert not [name for name in archive.namelist() if "references" in name or "samples" in name]
        archive.extractall(tmp_path)
    kit, samples = tmp_path / "my_homework-kit", course / "my_homework/samples"

    shutil.copy(samples / "sample_too_long_000004/agent.py", kit / "student_agents")
    assert "while env.steps_left" in " ".join(run_grader(kit, "check").stdout.split())
    assert "past its budget" in " ".join(run_grader(kit, "play").stdout.split())

    shutil.copy(samples / "sample_planner_000003/agent.py", kit / "student_agents")
    details = {"student.toml": 'id = "000003"\nname = "A"', "answers/exploration.tex": "It counts."}
    write_files(kit / "report_template", details)
    output(kit, "play", "--plot")
    assert Image.open(kit / "dist/agent-lake-0.gif").n_frames > 1
    output(kit, "report")
    pages = " ".join(page.extract_text() for page in PdfReader(kit / "dist/000003.pdf").pages)
    assert "The learning curve" in pages

    shutil.copy(kit / "dist/000003.pdf", course / "submissions")
    output(course, "grade")
    (student,) = load_results(course / "results").students
    assert student.agents > 6
    assert "observation" in output(course, "explain", "000003", "--game", "agent/lake/0")
    assert "It counts." in Class(course).marker("A").open_answer(student.submission, "exploration").text
