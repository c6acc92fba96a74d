"""What goes into the student kit. Nothing is taken from the course's own agents, answers or secret."""

import ast
import re
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from pydantic_core import to_json

import grader
from grader.course import REPORT_TEMPLATE, Course
from grader.grading.calibration import LADDER_FILE, Calibration
from grader.messages import say
from grader.presentation import Presentation
from grader.reporting.stubs import TEMPLATES, starting_files
from grader.settings import Settings

PACKAGE = Path(grader.__file__).parent
ENTRY_POINTS = ("grader.__main__", "grader.arena.worker", "grader.notebook")
PRIVATE = re.compile(r"\.(references|optima|samples|instructor|rl|release)(\.|$)")
STAND_IN = '"""These commands are not part of the kit."""\n\nimport typer\n\napp = typer.Typer(hidden=True)\n'
LIBRARIES = (
    *("charset-normalizer", "ipykernel", "ipython", "jinja2", "landlock", "matplotlib", "nbclient"),
    *("nbformat", "numpy", "pillow", "psutil", "pydantic", "pygments", "pylatexenc", "pypdf", "pyseccomp"),
    *("rich", "scipy", "typer"),
)


def kit_files(course: Course, shown: Presentation, calibration: Calibration) -> dict[str, bytes]:
    settings, own = course.settings, shown.homework.folder
    data = [*(PACKAGE / "messages").glob("*.toml"), *(own / "messages").glob("*.toml"), own / "stub.py.j2"]
    data += [TEMPLATES / name for name in ("preamble.tex.j2", "answers.tex.j2")]
    level = shown.homework.levels()[0]
    texts = {
        "README.md": say(
            "kit.readme",
            shown.language,
            title=shown.title(),
            level=level.key,
            cell=shown.homework.cells(level)[0].name,
            question=next(iter(shown.homework.questions(shown.language))),
        ),
        "assignment.toml": _settings_text(settings),
        "requirements.txt": "".join(f"{line}\n" for line in _requirements(settings)),
        ".gitignore": ".grader/\n.venv/\n/dist/\n__pycache__/\n.ipynb_checkpoints/\n",
        "grader/cli/instructor.py": STAND_IN,
        "grader/cli/rl.py": STAND_IN,
        f"grader/{own.name}/{LADDER_FILE}": calibration.to_json(),
    }
    return {
        **starting_files(settings),
        **{path.relative_to(PACKAGE.parent).as_posix(): path.read_bytes() for path in [*_code(shown), *data]},
        **{name: text.encode() for name, text in texts.items()},
        "Makefile": (TEMPLATES / "kit.mk").read_bytes(),
        REPORT_TEMPLATE: course.report_template().read_bytes(),
    }


def _settings_text(settings: Settings) -> str:
    """Written afresh, since the instructor's comments are not for students."""

    def lines(table: dict[str, object]) -> str:
        plain = {key: value for key, value in table.items() if not isinstance(value, dict | None)}
        return "".join(f"{key} = {to_json(value).decode()}\n" for key, value in plain.items())

    values = settings.model_dump(mode="json")
    tables = [f"\n[{name}]\n{lines(table)}" for name, table in values.items() if isinstance(table, dict)]
    return f"# {say('kit.settings', settings.language)}\n\n{lines(values)}{''.join(tables)}"


def _requirements(settings: Settings) -> list[str]:
    """With lower bounds only, so that Colab keeps the NumPy that it has already loaded."""
    providers = (
        metadata.packages_distributions() if set(settings.limits.packages) - {"numpy", "scipy"} else {}
    )
    allowed = [name for package in settings.limits.packages for name in providers.get(package, [package])]
    declared = {
        re.split(r"[^\w-]", line)[0]: line
        for line in metadata.requires("bandit-grader") or ()
        if "extra ==" not in line
    }
    return [declared.get(name, name) for name in sorted({*LIBRARIES, *allowed})]


def _code(shown: Presentation) -> list[Path]:
    """The modules that a student's commands can reach, so that a new one for the instructor stays out."""
    factories = [shown.homework.observer(level).factory.split(":")[0] for level in shown.homework.levels()]
    pending = [*ENTRY_POINTS, type(shown.homework).__module__, type(shown).__module__, *factories]
    found: dict[str, Path] = {}
    while pending:
        name = pending.pop()
        base = PACKAGE.parent.joinpath(*name.split("."))
        path = base / "__init__.py" if base.is_dir() else base.with_suffix(".py")
        if (
            name.split(".")[0] == "grader"
            and name not in found
            and not PRIVATE.search(name)
            and path.is_file()
        ):
            found[name] = path
            pending += [name.rpartition(".")[0], *_imports(path)]
    return list(found.values())


def _imports(path: Path) -> Iterator[str]:
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield from (node.module, *(f"{node.module}.{alias.name}" for alias in node.names))
