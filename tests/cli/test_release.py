import io
import json
import os
import re
import shutil
import subprocess
import sys
import zipfile

import pytest
from pypdf import PdfReader

from grader.assignment import ASSIGNMENTS
from grader.core.settings import Settings, load_settings
from grader.course.folder import Course
from grader.course.new import new_course
from grader.engine.intake.downloads.receipt import find_receipt
from grader.engine.playing.calibration import ladders_of, load_calibration
from grader.presentation import presentation_of
from grader.student.kit import CAN_WAIT, kit_files
from grader.student.pdf.engine import Engine
from grader.student.pdf.handout import handout_markdown, handout_pdf
from tests.student_support import ENGINES, FORM, answer_all, command, edit_notebook, pdf_text, student_folder
from tests.support import ROOT, THRESHOLD, function, run_grader, shipped_ladders, three_agents, write_files

pytestmark = pytest.mark.slow

SETTINGS = """# PRIVATE remark
[course]
name = "Decisions & *Games* 100%"
deadline = 2027-03-15T23:59:00
[games]
environments = ["periodic", "markov"]
horizons = ["constant"]
period = 7
constant_turns = 30
[scoring]
baseline_games = 2000
"""


def unzip(kit, folder):
    zipfile.ZipFile(kit).extractall(folder)
    return folder / kit.stem


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """A course with rules of its own, and the instructor's solutions in it."""
    private = [
        ".grader/secret",
        "student_agents/full_information.py",
        "student_agents/table.txt",
        "marks.csv",
    ]
    private += ["report_template/answers/periodic_constant.tex", "report_template/student.toml"]
    course = student_folder(
        tmp_path_factory.mktemp("course"), dict.fromkeys(private, "# PRIVATE remark"), SETTINGS
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(course)
        command("release")
    return course, unzip(course / "dist/bandits-kit.zip", tmp_path_factory.mktemp("elsewhere"))


def test_the_kit_holds_nothing_of_the_instructors(released):
    kit = zipfile.ZipFile(released[0] / "dist/bandits-kit.zip")
    assert not [name for name in kit.namelist() if b"PRIVATE remark" in kit.read(name) or "/.grader" in name]
    assert load_settings(released[1]) == load_settings(released[0])


@pytest.mark.parametrize("name", ASSIGNMENTS)
def test_a_kit_requires_every_library_that_it_imports(tmp_path, name):
    course = Course(tmp_path, Settings(assignment=name))
    files = kit_files(
        course, presentation_of(course.settings), load_calibration(course.settings, None, 1, None)
    )
    everything = "\n".join(content.decode() for content in files.values())
    imported = set(re.findall(r"^ *(?:import (\w+)$|from (\w+)[\w.]* import )", everything, re.M))
    outside = {plain or origin for plain, origin in imported} - set(sys.stdlib_module_names) - {"grader"}
    brought_along = {"PIL", "jupyter_client", "pydantic_core"}
    required = re.findall(r"^[\w-]+", files["requirements.txt"].decode(), re.M)
    assert {name.lower() for name in outside - brought_along} <= {name.replace("-", "_") for name in required}


@pytest.mark.parametrize(
    ("words", "files", "more"),
    [
        (["check"], {}, set()),
        (["play", "ARGS=full"], {}, set()),
        (["check"], {"student_agents/a.py": "import math, scipy.stats"}, {"scipy"}),
        (["check"], {"student_agents/a.py": "import pandas"}, {"scipy", "pandas"}),
        (["check"], {"report_template/answers/markov_constant.md": "%% Why?\nLuck"}, {"requirements.txt"}),
        (["play", "ARGS=full --plot"], {}, {"requirements.txt"}),
        (["report"], {}, {"requirements.txt"}),
        (["setup"], {}, {"requirements.txt"}),
    ],
)
def test_make_installs_a_library_when_the_work_calls_for_it(released, tmp_path, words, files, more):
    kit = write_files(unzip(released[0] / "dist/bandits-kit.zip", tmp_path), files)
    plan = subprocess.run(["make", "--dry-run", *words], cwd=kit, capture_output=True, text=True, check=True)
    assert set(re.findall(r"pip install .* (\S+)", plan.stdout)) == {"requirements-check.txt", *more}


def test_the_first_libraries_give_the_same_check_and_any_other_is_asked_for(released, tmp_path):
    kit = unzip(released[0] / "dist/bandits-kit.zip", tmp_path)
    write_files(kit, {"student_agents/agents.py": three_agents()})
    usual = run_grader(kit, "check", "--games", 3).stdout
    shutil.rmtree(kit / ".grader")
    hidden = f"import sys; sys.modules.update(dict.fromkeys({[*CAN_WAIT, 'pandas', 'PIL']}))"
    without = {"PYTHONPATH": str(write_files(tmp_path / "site", {"sitecustomize.py": hidden}))}
    assert "Estimated grade" in usual
    assert run_grader(kit, "check", "--games", 3, env=without).stdout == usual

    assert "Run `make setup`" in run_grader(kit, "play", "--plot", env=without).stderr
    write_files(kit, {"student_agents/agents.py": "import scipy\n" + three_agents()})
    assert run_grader(kit, "check", env=without).stderr.startswith("scipy is not installed yet.")


def test_unzipped_elsewhere_the_kit_scores_on_the_courses_own_ladder(released):
    agents = {"student_agents/agents.py": three_agents()}
    in_course, in_kit = (
        run_grader(write_files(folder, agents), "check", "student_agents/agents.py", "--games", 3)
        for folder in released
    )
    assert "Markov" in in_kit.stdout
    assert in_kit.stdout == in_course.stdout
    assert "release" not in run_grader(released[1], "--help").stdout


def test_the_kit_plots_the_reference_without_its_code(released):
    kit = write_files(released[1], FORM | {"student_agents/agents.py": three_agents()})
    assert not list(kit.rglob("references.py"))
    assert run_grader(kit, "report").returncode == 0
    assert re.search(r"UCB1 ?Thompson ?reference", pdf_text(kit / "dist/012345.pdf"))


@pytest.mark.parametrize("engine", ENGINES)
def test_either_engine_builds_the_handout_with_its_picture(tmp_path, engine):
    course = Course(tmp_path, Settings(language="es"))
    pdf = handout_pdf(course, presentation_of(course.settings), shipped_ladders(), Engine(engine))
    pages = PdfReader(io.BytesIO(pdf)).pages
    assert "Bandidos de dos brazos" in pages[0].extract_text()
    assert sum(len(page.images) for page in pages) == 1


def test_the_handout_has_the_courses_numbers(released):
    course = Course.around(released[0])
    ladder = ladders_of(load_calibration(course.settings, course.cache(), 1, None), course.settings)[
        "minimal"
    ]
    text = pdf_text(released[1] / "handout.pdf")
    assert "Deadline: 15 March 2027, 23:59" in text
    assert "a multiple of 7" in text
    assert "& *Games* 100%".lower() in text.lower()
    loss = ladder.baselines["thompson"].loss
    assert f"Thompson {loss:.2f} {ladder.score(loss):.2f}" in text


@pytest.mark.parametrize("language", ["en", "es"])
@pytest.mark.parametrize("name", ASSIGNMENTS)
def test_every_handout_asks_its_questions(tmp_path, name, language):
    settings = Settings(assignment=name, language=language)
    text = handout_markdown(Course(tmp_path, settings), presentation_of(settings), shipped_ladders(name))
    assert all(question.text in text for question in settings.load_assignment().questions(language).values())


def test_handout_notes_saved_on_windows_keep_their_accents(tmp_path):
    course = Course(
        write_files(tmp_path, {"handout_notes.md": "¡Año\r\nnuevo!".encode("cp1252")}), Settings()
    )
    assert "¡Año\nnuevo!" in handout_markdown(course, presentation_of(course.settings), shipped_ladders())


@pytest.mark.parametrize("name", [name for name in ASSIGNMENTS if name != "bandits"])
def test_a_follow_up_goes_from_its_kit_to_a_pdf(tmp_path, name):
    course = new_course(tmp_path / "course", None, name)
    assert run_grader(course.folder, "release").returncode == 0
    assignment, agent = course.settings.load_assignment(), {}
    for level in assignment.levels():
        body = f"return env_info['current_turn'] % {min(assignment.observer(level).actions, 4)}"
        agent[f"student_agents/{level.stub}"] = function(level.functions[0], body)
    kit = write_files(unzip(course.folder / f"dist/{name}-kit.zip", tmp_path), FORM | agent)
    answer_all(kit)
    for arguments in (["check", "--games", 20], ["play"], ["play", "--plot"], ["report", "--games", 20]):
        done = run_grader(kit, *arguments)
        assert done.returncode == 0, done.stderr
    assert "reference" in pdf_text(kit / "dist/012345.pdf")
    attached = zipfile.ZipFile(io.BytesIO(PdfReader(kit / "dist/012345.pdf").attachments["handin.zip"][0]))
    assert find_receipt({name: attached.read(name) for name in attached.namelist()}).homework == "course"


def test_the_kit_works_by_its_readme_in_an_environment_of_its_own(tmp_path):
    assert run_grader(new_course(tmp_path / "course", None).folder, "release").returncode == 0
    kit = unzip(tmp_path / "course/dist/bandits-kit.zip", tmp_path / "mis tareas ñ")
    write_files(answer_all(kit), FORM | {"student_agents/agents.py": three_agents()})
    lines = [line for line in (kit / "README.md").read_text().splitlines() if line.startswith("make ")]
    assert len(lines) == 3
    clean = {key: value for key, value in os.environ.items() if key not in ("ARGS", "MAKEFLAGS")}
    for line in lines:
        subprocess.run(line, shell=True, cwd=kit, check=True, env=clean | {"PYTHON": sys.executable})
    assert "Sample Student" in pdf_text(kit / "dist/012345.pdf")


def test_the_notebooks_own_cells_lead_from_the_uploaded_kit_to_the_downloaded_pdf(released, tmp_path):
    """Colab's three calls are stood in for; the cells run in a real kernel."""
    import nbformat
    from nbclient import NotebookClient

    mine = unzip(released[0] / "dist/bandits-kit.zip", tmp_path)
    edit_notebook(
        mine,
        ("def full_", function("full_information_agent", THRESHOLD)),
        ("%%student", '%%student\nid = "012345"'),
        ("%%answer markov_constant", "%%answer markov_constant\nBeliefs fade by 5% a turn."),
    )
    live = mine / "student_agents/playground.ipynb"
    colab = f"""
import json, shutil, sys, types
colab = sys.modules["google.colab"] = types.ModuleType("google.colab")
sys.modules["google"] = types.ModuleType("google")
colab.files = sys.modules["google.colab.files"] = types.SimpleNamespace(
    upload=lambda: {{{str(released[0] / "dist/bandits-kit.zip")!r}: b""}},
    download=lambda path: shutil.copy(path, {str(tmp_path / "downloaded.pdf")!r}))
sys.modules["google.colab._message"] = types.SimpleNamespace(
    blocking_request=lambda *a, **k: {{"ipynb": json.load(open({str(live)!r}))}})
"""
    notebook = nbformat.reads(json.dumps(json.loads(live.read_bytes())), 4)
    notebook.cells.insert(0, nbformat.v4.new_code_cell(colab))
    (content := tmp_path / "content").mkdir()
    NotebookClient(notebook, timeout=300).execute(cwd=str(content))
    text = pdf_text(tmp_path / "downloaded.pdf")
    assert "Beliefs fade by 5% a turn." in text
    assert "env_info['p1'] > 0.5" in text
    assert "fresh kernel" not in json.dumps(notebook.cells[-1].outputs)


def test_a_course_made_from_the_wheel_checks_reports_and_releases(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True
    )
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    env = {"PYTHONPATH": str(tmp_path / "site")}
    assert run_grader(tmp_path, "new", "course", env=env).returncode == 0
    course = write_files(answer_all(tmp_path / "course"), FORM | {"student_agents/agents.py": three_agents()})
    for name in ("check", "report", "release"):
        done = run_grader(course, name, env=env)
        assert done.returncode == 0, done.stderr
