"""No kit holds what is the instructor's alone. Planted leaks show that this would be noticed."""

import ast
from functools import cache

import pytest

from grader.assignment import ASSIGNMENTS, assignment_type
from grader.core.files import PACKAGE
from grader.core.settings import Settings
from grader.course.folder import Course
from grader.engine.playing.calibration import load_shipped
from grader.presentation import presentation_of
from grader.student.kit import kit_files

SOLUTIONS = ("**/references.py", "**/optima.py", "**/samples/**/*", "**/instructor/*.md")
INSTRUCTORS_CODE = (
    "cli/calibrate.py",
    "cli/explain.py",
    "cli/grade.py",
    "cli/release.py",
    "engine/reporting/calibrations.py",
    "engine/reporting/explanation.py",
    "engine/reporting/replay.py",
    "engine/similarity/comparison.py",
    "engine/similarity/fingerprints.py",
    "engine/similarity/lines.py",
    "student/kit.py",
    "student/release.py",
)
SHORTEST_TELLING_LINE = 60


@cache
def private_files():
    """Their content by path in the package. The untouched sample is left out, since it is the stubs."""
    files = {}
    for pattern in SOLUTIONS + INSTRUCTORS_CODE:
        paths = [path for path in PACKAGE.glob(pattern) if path.is_file() and path.suffix != ".pyc"]
        assert paths, f"Nothing matches {pattern}. Has it moved?"
        files |= {path.relative_to(PACKAGE).as_posix(): path.read_bytes() for path in paths}
    return {name: content for name, content in files.items() if "sample_untouched" not in name}


@cache
def telling_parts(name):
    """What gives a private file away: all of it, or one definition of a module, or one long line of prose."""
    content = private_files()[name]
    lines = content.splitlines()
    parts = [content.strip()]
    if name.endswith(".py"):
        nodes = [node for node in ast.parse(content).body if isinstance(node, ast.FunctionDef | ast.ClassDef)]
        parts += [b"\n".join(lines[node.lineno - 1 : node.end_lineno]) for node in nodes]
    elif name.endswith((".md", ".tex")):
        parts += [line for line in lines if len(line) > SHORTEST_TELLING_LINE]
    return parts


def leaks(files):
    """The private files that `files` give away, under whatever name."""
    everything = b"\n".join(files.values())
    return [name for name in private_files() if any(part in everything for part in telling_parts(name))]


def kit_of(assignment, folder):
    settings = Settings(assignment=assignment)
    return kit_files(Course(folder, settings), presentation_of(settings), load_shipped(settings))


@pytest.mark.parametrize("assignment", ASSIGNMENTS)
@pytest.mark.slow
def test_no_kit_holds_a_reference_a_sample_a_model_answer_or_the_instructors_code(tmp_path, assignment):
    assert leaks(kit_of(assignment, tmp_path)) == []


@pytest.mark.parametrize(
    ("assignment", "module", "leaked"),
    [
        ("bandits", "references", "bandits/references.py"),
        ("bandits", "optima", "bandits/optima.py"),
        ("markov", "references", "markov/references.py"),
        ("recommender", "samples.sample_crash_000004", "recommender/samples/sample_crash_000004.py"),
        ("gridworld", "grader.grids.coverage.references", "grids/coverage/references.py"),
        ("coverage", "grader.engine.reporting.replay", "engine/reporting/replay.py"),
    ],
)
@pytest.mark.slow
def test_a_private_module_that_is_listed_as_public_is_noticed(
    tmp_path, monkeypatch, assignment, module, leaked
):
    kind = assignment_type(assignment)
    monkeypatch.setattr(kind, "public_modules", kind.public_modules | {module})
    assert leaked in leaks(kit_of(assignment, tmp_path))


@pytest.mark.parametrize(
    "name",
    [
        "bandits/instructor/fixed_constant.md",
        "bandits/instructor/rubric.md",
        "bandits/samples/sample_notebook_000004.ipynb",
        "bandits/samples/sample_strong_000001/answers/dynamic_random.tex",
        "bandits/samples/sample_textbook_000002/answers/dynamic_constant.md",
        "grids/gridworld/instructor/planning.md",
        "recommender/references.py",
    ],
)
def test_a_private_file_among_the_data_files_is_noticed(name):
    assert name in leaks({"data.txt": (PACKAGE / name).read_bytes()})


def test_part_of_a_private_file_is_noticed():
    references = (PACKAGE / "bandits/references.py").read_bytes()
    one_class = references[
        references.index(b"class IndexReference") : references.index(b"class FilterReference")
    ]
    one_line = max((PACKAGE / "bandits/instructor/fixed_random.md").read_bytes().splitlines(), key=len)
    assert leaks({"baselines.py": one_class}) == ["bandits/references.py"]
    assert "bandits/instructor/fixed_random.md" in leaks({"hints.toml": b'en = "' + one_line + b'"'})
