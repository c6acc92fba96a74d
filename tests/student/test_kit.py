"""Which of an assignment's modules reach the students."""

import shutil

import pytest
from packaging.requirements import Requirement

from grader.core.errors import UsageError
from grader.core.files import FOR_CHECK
from grader.core.settings import Settings
from grader.course.folder import Course
from grader.engine.playing.calibration import load_shipped
from grader.grids.gridworld.assignment import Gridworld
from grader.presentation import presentation_of
from grader.student import kit
from tests.support import write_files

pytestmark = pytest.mark.slow

SOLUTION = "def solve(): return 'the solution'\n"


@pytest.fixture
def kit_with(tmp_path, monkeypatch):
    """The gridworld kit's files, from a copy of the grader with solvers and more code in a public module."""
    package = shutil.copytree(kit.PACKAGE, tmp_path / "grader", ignore=shutil.ignore_patterns("__pycache__"))
    solvers = (
        "grids/gridworld/solver.py",
        "grids/gridworld/exact/__init__.py",
        "grids/solver.py",
        "bandits/solver.py",
    )
    write_files(package, dict.fromkeys(solvers, SOLUTION))
    for name in ("TEMPLATES", "CHARACTERS_FILE", "ANSWER_STYLE", "PACKAGE"):
        monkeypatch.setattr(kit, name, package / getattr(kit, name).relative_to(kit.PACKAGE))
    monkeypatch.setattr(Gridworld, "folder", package / "grids/gridworld")

    def build(code):
        with (package / "grids/gridworld/baselines.py").open("a") as file:
            file.write(code)
        settings = Settings(assignment="gridworld")
        return kit.kit_files(Course(tmp_path, settings), presentation_of(settings), load_shipped(settings))

    return build


@pytest.mark.parametrize(
    "code",
    [
        "def best():\n    from grader.grids.gridworld.solver import solve",
        "def best():\n    import grader.grids.solver, grader.bandits.solver, grader.grids.gridworld.exact",
        "if TYPE_CHECKING:\n    from grader.grids.gridworld import solver",
    ],
)
def test_an_unlisted_module_that_is_imported_lazily_stays_out(kit_with, code):
    files = kit_with(code)
    assert files["grader/grids/gridworld/baselines.py"].endswith(code.encode())
    assert [name for name, content in files.items() if SOLUTION.encode() in content] == []


@pytest.mark.parametrize(
    ("code", "listed"),
    [
        ("from grader.grids.gridworld.solver import solve", "solver"),
        ("from . import solver", "solver"),
        ("class Best:\n    from .exact import solve", "exact"),
        ("import grader.grids.solver", "grader.grids.solver"),
    ],
)
def test_one_imported_at_the_top_stops_the_release_until_it_is_listed(kit_with, monkeypatch, code, listed):
    fixes = f'{listed} is not public, but .*gridworld.baselines .* add "{listed}" .* inside the function'
    with pytest.raises(UsageError, match=fixes):
        kit_with(code)
    monkeypatch.setattr(Gridworld, "public_modules", Gridworld.public_modules | {listed})
    assert list(kit_with("").values()).count(SOLUTION.encode()) == 1


def test_colab_is_asked_for_no_version_of_what_it_ships(kit_with):
    files = kit_with("")
    usual, colab = (
        [Requirement(line) for line in files[name].decode().splitlines()]
        for name in ("requirements.txt", "requirements-colab.txt")
    )
    assert [(r.name, str(r.marker)) for r in colab] == [(r.name, str(r.marker)) for r in usual]
    assert {r.name for r in colab if r.specifier} == {"pypandoc-binary", "typst"}  # it ships neither
    assert b"requirements-colab.txt" in files["student_agents/playground.ipynb"]


def test_the_kit_installs_only_what_its_commands_and_its_agents_need(tmp_path):
    def required(packages):
        settings = Settings.model_validate({"limits": {"packages": packages}})
        files = kit.kit_files(Course(tmp_path, settings), presentation_of(settings), load_shipped(settings))
        return {Requirement(line).name for line in files["requirements.txt"].decode().splitlines()}

    lean = required(["numpy"])
    assert not lean & {"scipy", "flask", "waitress", "gymnasium", "openpyxl", "filelock"}
    assert required(["numpy", "scipy"]) == lean | {"scipy"}


@pytest.mark.parametrize(
    ("code", "library"),
    [
        ("import scipy.special", "scipy"),
        ("from grader.core.plots import as_png", "matplotlib"),
        ("def draw():\n    import matplotlib", None),
    ],
)
def test_a_large_library_is_installed_first_only_if_the_assignment_loads_it(kit_with, code, library):
    first = {Requirement(line).name for line in kit_with(code)[FOR_CHECK].decode().splitlines()}
    assert first & kit.CAN_WAIT == {library} - {None}
