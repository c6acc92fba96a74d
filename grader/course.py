"""A course folder: its settings, its secret and its cache."""

import os
import secrets
import shutil
from dataclasses import dataclass
from pathlib import Path

from grader.errors import UsageError
from grader.grading.cache import Cache
from grader.seeds import derive
from grader.settings import SETTINGS_FILE, Settings, load_settings

AGENTS_FOLDER = "student_agents"


@dataclass(frozen=True)
class Course:
    folder: Path
    settings: Settings

    @classmethod
    def here(cls) -> "Course":
        return cls(Path(), load_settings(Path()))

    @property
    def private(self) -> Path:
        """Git ignores it even where the course has no .gitignore."""
        folder = self.folder / ".grader"
        folder.mkdir(mode=0o700, exist_ok=True)
        if not (folder / ".gitignore").exists():
            (folder / ".gitignore").write_text("*\n")
        return folder

    def cache(self) -> Cache:
        return Cache(self.private / "cache", self.settings.limits.packages)

    def secret(self) -> bytes:
        """What the hidden games derive from. GRADER_SECRET, set to the file's text, gives the same games."""
        text = os.environ.get("GRADER_SECRET", "").strip()
        if not text:
            path = self.private / "secret"
            if not path.exists():
                with open(path, "x", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                    file.write(secrets.token_hex(32) + "\n")
            text = path.read_text("utf-8-sig").strip()
            if not text:
                raise UsageError(f"{path} is empty. Restore it, or delete it to draw new hidden games.")
        return derive(os.fsencode(text), "secret")


def fingerprint(secret: bytes) -> str:
    return derive(secret, "fingerprint").hex()[:16]


def starter(name: str) -> Path:
    """A file or folder that a new course starts from: inside the installed package, or in the checkout."""
    package = Path(__file__).parent
    return (package / "starter" if (package / "starter").is_dir() else package.parent) / name


def new_course(folder: Path, old: Path | None) -> Course:
    """With `old`, its settings and texts carry over. Its secret, submissions, marks and results never do."""
    from grader.reporting.stubs import write_stubs

    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{folder} already exists and is not an empty folder. Choose another name.")
    settings = load_settings(old or starter(""))
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copyfile((old or starter("")) / SETTINGS_FILE, folder / SETTINGS_FILE)
    shutil.copyfile(starter(".gitignore"), folder / ".gitignore")
    write_stubs(settings, folder / AGENTS_FOLDER)
    (folder / "submissions").mkdir()
    return Course(folder, settings)
