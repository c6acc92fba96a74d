"""What goes into the student kit. Nothing is taken from the course's own agents, answers or secret."""

import ast
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from importlib import metadata
from importlib.util import resolve_name
from pathlib import Path

from pydantic_core import to_json

from grader.assignment import ASSIGNMENTS
from grader.core.cache import distributions_of
from grader.core.errors import UsageError
from grader.core.files import FOR_CHECK, PACKAGE
from grader.core.own_assignment import OwnAssignment
from grader.core.settings import Settings
from grader.course.folder import REPORT_TEMPLATE, Course
from grader.course.questions import KIT_QUESTIONS, kit_questions
from grader.course.starting_files import TEMPLATES, starting_files
from grader.engine.intake.downloads.receipt import HOMEWORK_FILE
from grader.engine.playing.calibration import LADDER_FILE, Calibration
from grader.engine.reporting.markup import ANSWER_STYLE
from grader.messages import say
from grader.presentation import Presentation
from grader.student.pdf.characters import CHARACTERS_FILE
from grader.student.pdf.own_template import template_of
from grader.student.practice.figures import REFERENCE_FILE, reference_curves

ENTRY_POINTS = ("grader.__main__", "grader.engine.arena.blank", "grader.notebook")
SHARED_BY_ASSIGNMENTS = ("grader.grids",)
# cli/__init__.py imports these, so the kit has an empty module in place of each.
STOOD_IN_FOR = ("grader.cli.instructor", "grader.cli.rl")
INSTRUCTORS_COMMANDS = (*STOOD_IN_FOR, "grader.cli.release")
STAND_IN = '"""These commands are not part of the kit."""\n\nimport typer\n\napp = typer.Typer(hidden=True)\n'
RUN_AS_PROGRAMS = ("ipykernel", "pypandoc-binary")  # libraries that the kit needs and never imports
# Only plots, answers, the PDF, the notebook and some agents need these. kit.mk installs them when they do.
CAN_WAIT = {*RUN_AS_PROGRAMS, "matplotlib", "nbclient", "scipy", "typst"}


def kit_files(course: Course, presentation: Presentation, calibration: Calibration) -> dict[str, bytes]:
    """Every file of the kit but the handouts, by path within it.

    Raises UsageError if a public module cannot load without one that is not public.
    """
    settings, own = course.settings, presentation.assignment.folder
    data = [*(PACKAGE / "messages").glob("*.toml"), *(own / "messages").glob("*.toml")]
    data += [
        TEMPLATES / name for name in ("preamble.tex.j2", "answers.tex.j2", "layout.typ", "overleaf.html.j2")
    ]
    code, imported = _code(presentation)
    requirements, level = _requirements(settings, imported), presentation.assignment.levels()[0]
    can_wait = CAN_WAIT - _needed_to_play(presentation)
    data += [CHARACTERS_FILE, ANSWER_STYLE, presentation.assignment.stub_template]
    for path in (own / name for name in presentation.assignment.public_files):
        data += filter(Path.is_file, sorted(path.rglob("*"))) if path.is_dir() else [path]
    copied = {_name_in_kit(path, settings): path.read_bytes() for path in [*code, *data]}
    texts = {
        "README.md": say(
            "kit.readme",
            presentation.language,
            title=presentation.title(),
            level=level.key,
            cell=presentation.assignment.cells(level)[0].name,
            question=next(iter(course.written), "question"),
        ),
        "assignment.toml": _settings_text(settings),
        HOMEWORK_FILE: course.name,
        "requirements.txt": "".join(f"{line}\n" for line in requirements.values()),
        FOR_CHECK: "".join(f"{line}\n" for name, line in requirements.items() if name not in can_wait),
        "requirements-colab.txt": "".join(f"{_for_colab(line)}\n" for line in requirements.values()),
        ".gitignore": ".grader/\n.venv/\n/dist/\n__pycache__/\n.ipynb_checkpoints/\n",
        **{f"{name.replace('.', '/')}.py": STAND_IN for name in STOOD_IN_FOR},
        _name_in_kit(own / LADDER_FILE, settings): _for_the_kit(calibration, settings, copied).to_json(),
    }
    return {
        **starting_files(settings, course.questions),
        **copied,
        **{name: text.encode() for name, text in texts.items()},
        KIT_QUESTIONS: kit_questions(course.questions),
        "Makefile": (TEMPLATES / "kit.mk").read_bytes(),
        REPORT_TEMPLATE: template_of(course).read_bytes(),
    }


def reference_figures(presentation: Presentation) -> dict[str, bytes]:
    """The file from which the kit plots the reference. It holds means over many games, and no action."""
    assignment = presentation.assignment
    curves = {level.key: reference_curves(presentation, level) for level in assignment.levels()}
    return {_name_in_kit(assignment.folder / REFERENCE_FILE, presentation.settings): to_json(curves)}


def _packages(settings: Settings) -> dict[str, Path]:
    """The folder of each package that the kit takes from."""
    own = {settings.own.source.name: settings.own.copy} if settings.own else {}
    return {"grader": PACKAGE, **own}


def _name_in_kit(path: Path, settings: Settings) -> str:
    for folder in _packages(settings).values():
        if path.resolve().is_relative_to(folder.resolve()):
            return path.resolve().relative_to(folder.resolve().parent).as_posix()
    raise UsageError(f"{path} lies outside the assignment's folder, so it cannot go into the kit.")


def _for_the_kit(calibration: Calibration, settings: Settings, files: Mapping[str, bytes]) -> Calibration:
    """The same figures, marked as those of the part of an own assignment that is among `files`."""
    if not settings.own:
        return calibration
    name = settings.own.source.name
    part = {path.split("/", 1)[1]: content for path, content in files.items() if path.startswith(f"{name}/")}
    return replace(calibration, code_hash=OwnAssignment(name, part).code_hash)


def _settings_text(settings: Settings) -> str:
    """The kit's assignment.toml, written afresh since the instructor's comments are not for students."""

    def lines(table: dict[str, object]) -> str:
        plain = {key: value for key, value in table.items() if not isinstance(value, dict | None)}
        return "".join(f"{key} = {to_json(value).decode()}\n" for key, value in plain.items())

    values = settings.model_dump(mode="json", exclude={"code_hash"})
    tables = [f"\n[{name}]\n{lines(table)}" for name, table in values.items() if isinstance(table, dict)]
    return f"# {say('kit.settings', settings.language)}\n\n{lines(values)}{''.join(tables)}"


def _requirements(settings: Settings, modules: set[str]) -> dict[str, str]:
    """By name, the requirements that hold `modules`, and those that agents may import."""
    declared = {
        re.split(r"[^\w-]", line)[0].replace("_", "-"): line
        for line in metadata.requires("bandit-grader") or ()
        if "extra ==" not in line
    }
    imported = {name.split(".")[0].lower().replace("_", "-") for name in modules} & declared.keys()
    names = {*imported, *RUN_AS_PROGRAMS, *distributions_of(settings.limits.packages)}
    return {name: declared.get(name, name) for name in sorted(names)}


def _needed_to_play(presentation: Presentation) -> set[str]:
    """The packages that the assignment imports as it loads, and those that agents may, but for SciPy."""
    settings = presentation.settings
    pending, met = [type(presentation).__module__, *_public_modules(presentation)], set()
    while pending:
        if (name := pending.pop()) not in met and (path := _source(name, _packages(settings))):
            package = name if path.name == "__init__.py" else name.rpartition(".")[0]
            found = imports(ast.parse(path.read_bytes()), package)
            pending += [package, *(module for module, at_top in found if at_top)]
        met.add(name)
    return {name.partition(".")[0] for name in met} | (set(settings.limits.packages) - {"scipy"})


def _public_modules(presentation: Presentation) -> set[str]:
    """The full names of the assignment's modules that students may read."""
    assignment, packages = presentation.assignment, _packages(presentation.settings)
    return {type(assignment).__module__} | {
        name if name.partition(".")[0] in packages else f"{assignment.package}.{name}"
        for name in assignment.public_modules
    }


def _for_colab(requirement: str) -> str:
    """The requirement without a mere lower bound, so that pip replaces nothing that Colab ships."""
    return re.sub(r"^([\w-]+)>=[\w.]+(?=;|$)", r"\1", requirement)


def _code(presentation: Presentation) -> tuple[list[Path], set[str]]:
    """The files that a student's commands can reach, and the names of all that those import.

    An assignment's modules are left out unless it lists them as public.
    """
    assignment, packages = presentation.assignment, _packages(presentation.settings)
    own, public = assignment.package, _public_modules(presentation)
    factories = [assignment.observer(level).factory.split(":")[0] for level in assignment.levels()]
    needed = [
        *ENTRY_POINTS,
        type(presentation).__module__,
        *factories,
        *sorted(public),
    ]
    pending = [(name, "the kit", True) for name in needed]  # (module, its importer, whether at the top)
    found: dict[str, Path] = {}
    met = set()
    while pending:
        name, importer, at_top = pending.pop()
        met.add(name)
        path = _source(name, packages)
        if not path or name in found or name in INSTRUCTORS_COMMANDS:
            continue
        if _is_in_an_assignment(name) and name not in public:
            if at_top:
                raise UsageError(
                    f"{name} is not public, but {importer} cannot load without it. If students may read it, "
                    f'add "{name.removeprefix(f"{own}.")}" to public_modules in {type(assignment).__name__}. '
                    "If not, import it inside the function that uses it."
                )
            continue
        found[name] = path
        parent = name.rpartition(".")[0]
        package = name if path.name == "__init__.py" else parent
        pending.append((parent, name, True))
        for imported, at_top in imports(ast.parse(path.read_bytes()), package):
            pending.append((imported, name, at_top))
    return list(found.values()), met


def _source(module: str, packages: Mapping[str, Path]) -> Path | None:
    """The file of a module of these packages; None for any other name."""
    package, *parts = module.split(".")
    if package not in packages:
        return None
    base = packages[package].joinpath(*parts)
    path = base / "__init__.py" if base.is_dir() else base.with_suffix(".py")
    return path if path.is_file() else None


def _is_in_an_assignment(module: str) -> bool:
    """Whether it is below an assignment's package. Every package but the grader is an assignment."""
    if not module.startswith("grader."):
        return "." in module
    packages = [place.rpartition(".")[0] for place in ASSIGNMENTS.values()]
    inside = any(module.startswith(f"{package}.") for package in (*packages, *SHARED_BY_ASSIGNMENTS))
    return inside and module not in packages


def imports(node: ast.AST, package: str, at_top: bool = True) -> Iterator[tuple[str, bool]]:
    """Each name that may be a module, and whether it is imported as soon as the importer is."""
    if isinstance(node, ast.Import):
        yield from ((alias.name, at_top) for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        module = resolve_name("." * node.level + (node.module or ""), package)
        yield module, at_top
        yield from ((f"{module}.{alias.name}", at_top) for alias in node.names)
    deferred = []
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) or (
        isinstance(node, ast.If) and ast.unparse(node.test) in ("TYPE_CHECKING", "typing.TYPE_CHECKING")
    ):
        deferred = node.body
    for child in ast.iter_child_nodes(node):
        yield from imports(child, package, at_top and child not in deferred)
