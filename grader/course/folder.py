"""A course folder: its settings, its secret and its cache."""

import os
import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from pathlib import Path

from grader.assignment import Question
from grader.core.cache import Cache
from grader.core.errors import UsageError
from grader.core.files import PACKAGE
from grader.core.settings import SETTINGS_FILE, Settings, load_settings
from grader.core.text import decode
from grader.core.toml_files import TomlError
from grader.course.editions import edition_of
from grader.course.questions import KIT_QUESTIONS, load_questions, written
from grader.messages import say
from grader.seeds import derive

AGENTS_FOLDER = "student_agents"
REPORT_FOLDER = "report_template"
REPORT_TEMPLATE = f"{REPORT_FOLDER}/report.tex.j2"
STUDENT_FILE = f"{REPORT_FOLDER}/student.toml"
ANSWERS_FOLDER = f"{REPORT_FOLDER}/answers"
NOTEBOOK = f"{AGENTS_FOLDER}/playground.ipynb"
HANDOUT_NOTES = "handout_notes.md"  # the instructor's own words, if any, which open the handout
TEXTS = (REPORT_TEMPLATE, HANDOUT_NOTES)
TEMPLATE_FOLDER = "template"  # what the instructor gave out besides the kit
OWN_AGENTS = "my_agents"  # the answer file in which a student may describe their agents
DEFAULT_OUT = Path("dist")
SECRET_FILE = Path(".grader/secret")


@dataclass(frozen=True)
class Course:
    """A folder that holds an assignment.toml, with the settings in it."""

    folder: Path
    settings: Settings

    @classmethod
    def here(cls) -> "Course":
        """The course in the current folder. Raises UsageError if there is none."""
        return cls(Path(), load_settings(Path()))

    @classmethod
    def around(cls, folder: Path) -> "Course":
        """The course in `folder` or the nearest folder above it, since a notebook runs in student_agents/."""
        found = _nearest_course(folder)
        try:
            return cls(found, load_settings(found))
        except TomlError as error:
            if language_around(found) == "es":
                raise UsageError(say("help.wrong_settings", "es", place=error.place)) from None
            raise

    @cached_property
    def edition(self) -> int:
        """Which edition of its assignment's questions it has."""
        return edition_of(self.folder, self.settings.load_assignment())

    @cached_property
    def questions(self) -> dict[str, Question]:
        """The questions in order, by the name of their answer file without its suffix."""
        if (self.folder / KIT_QUESTIONS).exists() and (self.folder / SECRET_FILE).exists():
            raise UsageError(
                f"{KIT_QUESTIONS} is from the students' kit, and would replace this course's questions with "
                "ones that have no rubric. Delete it, and unpack a kit only into a folder of its own."
            )
        return load_questions(self.folder, self.settings, self.edition)

    @cached_property
    def written(self) -> dict[str, Question]:
        """The questions to which students write an answer."""
        return written(self.questions)

    @cached_property
    def prompts(self) -> dict[str, Question]:
        """All that has a file in answers/: the questions, then the optional section that is not marked."""
        return with_own_agents(self.questions, self.settings.language)

    @property
    def private(self) -> Path:
        """The folder .grader/, made if it is missing, with a .gitignore of its own."""
        folder = self.folder / ".grader"
        folder.mkdir(mode=0o700, exist_ok=True)
        if not (folder / ".gitignore").exists():
            (folder / ".gitignore").write_text("*\n")
        return folder

    def hide_from_git(self) -> None:
        """Adds what is private to an older course's .gitignore, unless a line or a comment there names it."""
        path = self.folder / ".gitignore"
        there = path.read_bytes() if path.exists() else b""
        private = takewhile(bool, starter(".gitignore").read_bytes().splitlines()[1:])
        named = {line.strip(b"#!/ ") for line in there.splitlines()}
        if missing := [line for line in private if line.strip(b"/") not in named]:
            with path.open("ab") as file:
                file.write(b"\n".join([b"\n# Private to the instructor", *missing, b""]))

    @property
    def name(self) -> str:
        """The name of its folder, by which a term, its kit and its messages know the homework."""
        return self.folder.resolve().name

    def name_of(self, path: Path) -> str:
        """What the record calls a folder: its path from the course, which may be moved, if it is inside."""
        path, top = path.resolve(), self.folder.resolve()
        return (path.relative_to(top) if path.is_relative_to(top) else path).as_posix()

    def cache(self) -> Cache:
        """The course's cache, in .grader/cache/."""
        return Cache(self.private / "cache", self.settings.limits.packages, self.settings.code_hash)

    def has_secret(self) -> bool:
        """Whether there is a secret, in GRADER_SECRET or in .grader/secret."""
        return bool(secret_in_environment()) or (self.folder / SECRET_FILE).exists()

    def draw_secret(self) -> None:
        """Write a new random secret that only its owner can read. Raises FileExistsError if there is one."""
        path = self.private / SECRET_FILE.name
        with open(path, "x", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(secrets.token_hex(32) + "\n")

    def secret(self) -> bytes:
        """What the hidden games derive from. GRADER_SECRET, set to the file's text, gives the same games."""
        path = self.folder / SECRET_FILE
        text = secret_in_environment() or path.read_text("utf-8-sig").strip()
        if not text:
            raise UsageError(f"{path} is empty. Restore it from your copy. If you have none, delete it.")
        return derive(os.fsencode(text), "secret")


def language_around(folder: Path) -> str:
    """The language of the course in or above `folder`, even if its settings have a mistake."""
    path = _nearest_course(folder) / SETTINGS_FILE
    text = decode(path.read_bytes()).text if path.is_file() else ""
    return "es" if re.search(r"(?m)^[ \t]*language\W+es\b", text) else "en"


def _nearest_course(folder: Path) -> Path:
    return next((place for place in (folder, *folder.parents) if (place / SETTINGS_FILE).is_file()), folder)


def with_own_agents(questions: Mapping[str, Question], language: str) -> dict[str, Question]:
    """The written questions, and after them the invitation to describe one's own agents."""
    optional = Question(say("report.own_agents.title", language), say("report.own_agents.text", language))
    asked = written(questions)
    return asked | {OWN_AGENTS: asked.get(OWN_AGENTS, optional)}


def secret_in_environment() -> str:
    """The value of GRADER_SECRET; empty if it is not set."""
    return os.environ.get("GRADER_SECRET", "").strip()


def fingerprint(secret: bytes) -> str:
    """A short hash that tells secrets apart and gives nothing away."""
    return derive(secret, "fingerprint").hex()[:16]


def starter(name: str) -> Path:
    """A file or folder that a new course starts from: inside the installed package, or in the checkout."""
    installed = PACKAGE / "starter"
    return installed / name if installed.is_dir() else PACKAGE.parent / name
