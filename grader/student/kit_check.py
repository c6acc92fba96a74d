"""Whether a kit works by itself, and holds no solution."""

import ast
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from grader.core.files import write_atomically
from grader.core.settings import Settings
from grader.course.folder import Course
from grader.student.kit import imports

# What a kit installs, besides the packages that agents may import.
IN_EVERY_KIT = {"grader", "matplotlib", "numpy", "PIL", "pydantic"}
SHORTEST_TELLING = 80  # characters. A shorter text or definition may be in the kit by chance
HAS_THE_REFERENCE = 7  # an exit status
# Practises as a student would, on the kit's own copy of the grader, and then asks for the references.
IN_THE_KIT = f"""
import sys
from contextlib import suppress
from grader.core.records.submission import Submission
from grader.course.folder import Course
from grader.student.practice.playing import one_game
from grader.student.practice.session import practise

course = Course.here()
assignment = course.settings.load_assignment()
functions = [level.functions[0] for level in assignment.levels()]
agents = "".join(f"def {{name}}(env_info): return len(env_info) % 2\\n" for name in functions)
practise(course, Submission("trial", {{"agents.py": agents.encode()}}), games=2)
for level in assignment.levels():
    (name,) = (name for name, kind in assignment.baselines(level).items() if kind == "reference")
    with suppress(ImportError, OSError):
        one_game(assignment, level, assignment.cells(level)[0].name, 0).measure_baseline(name)
        sys.exit({HAS_THE_REFERENCE})
"""


def check_kit(course: Course, files: Mapping[str, bytes]) -> Iterator[str]:
    """The problems of the kit with these files."""
    yield from _given_away(course, files)
    yield from _missing_libraries(course.settings, files)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        for name, content in files.items():
            write_atomically(Path(folder, name), content)
        command = [sys.executable, "-c", IN_THE_KIT]
        environment = os.environ | {"PYTHONPATH": folder, "PYTHONUTF8": "1"}
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, encoding="utf-8")
    if done.returncode == HAS_THE_REFERENCE:
        yield (
            "The kit can play the reference. Move it to references.py, keep that out of public_modules, "
            "and import it inside the function that uses it."
        )
    elif done.returncode:
        last_lines = "\n".join(done.stderr.strip().splitlines()[-4:])
        yield (
            "Practice fails in the kit, which takes only the public_modules and public_files of the "
            f"assignment's folder.\n{last_lines}"
        )


def _given_away(course: Course, files: Mapping[str, bytes]) -> Iterator[str]:
    folder = course.settings.load_assignment().folder
    # An answer may quote its question or the handout, but hardly in its longest paragraph.
    private = {
        f"the model answer of {key}": [max(question.model_answer.split("\n\n"), key=len)]
        for key, question in course.questions.items()
    }
    if (references := folder / "references.py").exists():
        private["the code of references.py"] = list(_definitions(references.read_bytes()))
    for name, content in files.items():
        if {"samples", "instructor"} & set(name.split("/")):
            yield f"The kit holds {name}."
        for what, parts in private.items():
            if any(len(part) >= SHORTEST_TELLING and part.encode() in content for part in parts):
                yield f"{name} holds part of {what}."


def _definitions(source: bytes) -> Iterator[str]:
    lines = source.decode(errors="replace").split("\n")
    for node in ast.parse(source).body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield "\n".join(lines[node.lineno - 1 : node.end_lineno]).strip()


def _missing_libraries(settings: Settings, files: Mapping[str, bytes]) -> Iterator[str]:
    """It works here, where they are installed, and would fail for students and in a container."""
    own = settings.assignment_name
    at_hand = {own, *IN_EVERY_KIT, *settings.limits.packages, *sys.stdlib_module_names}
    for name, content in files.items():
        if name.startswith(f"{own}/") and name.endswith(".py"):
            package = name.rpartition("/")[0].replace("/", ".")
            libraries = {module.partition(".")[0] for module, _ in imports(ast.parse(content), package)}
            for library in sorted(libraries - at_hand):
                yield f"{name} imports {library}. List it in needed_packages, and in packages under [limits]."
