"""Whether a kit works by itself, and holds no solution."""

import ast
import os
import re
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
PRIVATE_FOLDER = re.compile(r"(grader/.+|[^/]+)/(samples|instructor)/")  # of a shipped assignment, or an own
HAS_THE_REFERENCE = 7  # an exit status
# Practises and draws as a student would, on the kit's own copy of the grader, and asks for the references.
IN_THE_KIT = f"""
import sys
from contextlib import suppress
from grader.core.records.submission import Submission
from grader.course.folder import Course
from grader.presentation import presentation_of
from grader.student.practice.figures import draw_figures
from grader.student.practice.playing import one_game
from grader.student.practice.session import practise

course = Course.here()
assignment, presentation = course.settings.load_assignment(), presentation_of(course.settings)
functions = [level.functions[0] for level in assignment.levels()]
trains = assignment.observer(assignment.levels()[0]).trains
body = "lambda _: given.action_space.sample()" if trains else "len(given) % 2"
agents = "".join(f"def {{name}}(given): return {{body}}\\n" for name in functions)
practice = practise(course, Submission("trial", {{"agents.py": agents.encode()}}), games=2)
records = {{key: outcome.record for key, outcome in practice.graded.outcomes.items()}}
draw_figures(practice.setup, presentation, records)
for level in assignment.levels():
    deal = one_game(assignment, level, assignment.cells(level)[0].name, 0)
    presentation.draw_game(deal, 0, records[level.key][0] if trains else [0])
    presentation.by_turn(deal, [[]])
    (name,) = (name for name, kind in assignment.baselines(level).items() if kind == "reference")
    with suppress(ImportError, OSError):
        deal.measure_baseline(name)
        if not trains or name.isidentifier():  # or else it is only a return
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
            "Practice or its pictures fail in the kit, which takes only the public_modules and public_files "
            f"of the assignment's folder.\n{last_lines}"
        )


def _given_away(course: Course, files: Mapping[str, bytes]) -> Iterator[str]:
    folder = course.settings.load_assignment().folder
    private = {}
    for key, question in course.questions.items():
        # An answer may quote the handout too, but hardly in its longest paragraph.
        paragraphs = [part for part in question.model_answer.split("\n\n") if part not in question.text]
        private[f"part of the model answer of {key}."] = max(paragraphs, key=len, default="").encode()
    if (references := folder / "references.py").exists():
        for name, code in _definitions(references.read_bytes()):
            private[f"`{name}` of references.py. If that is no secret, have references.py import it."] = code
    for name, content in files.items():
        if PRIVATE_FOLDER.match(name):
            yield f"The kit holds {name}."
        text = content.replace(b"\r\n", b"\n")
        for what, part in private.items():
            if len(part) >= SHORTEST_TELLING and part in text:
                yield f"{name} holds {what}"


def _definitions(source: bytes) -> Iterator[tuple[str, bytes]]:
    lines = source.splitlines()
    for node in ast.parse(source).body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name, b"\n".join(lines[node.lineno - 1 : node.end_lineno]).strip()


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
