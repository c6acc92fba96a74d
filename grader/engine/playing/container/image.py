"""What goes into the image: this grader, with the versions of Python and the libraries that it runs with."""

import hashlib
import os
import platform
from dataclasses import dataclass
from functools import cached_property
from importlib import metadata
from pathlib import Path

from grader.core.cache import distributions_of
from grader.core.errors import UsageError
from grader.core.files import PACKAGE
from grader.core.settings import Settings
from grader.engine.arena.readable_paths import with_requirements
from grader.messages import say

FOR_PLAYING = ("charset-normalizer", "gymnasium", "numpy", "pandas", "psutil", "pydantic", "scipy")
FOR_THE_SANDBOX = ("landlock==1.0.0.dev5", "pyseccomp==0.1.2")  # other systems have none to take after
NOT_FOR_PLAYING = {"__pycache__", "samples", "starter", "instructor"}  # folders


@dataclass(frozen=True)
class Image:
    """The base image, and the files that are built onto it."""

    base: str
    files: dict[str, bytes]

    @classmethod
    def of(cls, settings: Settings) -> "Image":
        """The image that plays a course's agents, with the packages that it allows."""
        wanted = {*FOR_PLAYING, *distributions_of(settings.limits.packages)}
        installed = with_requirements(wanted)
        for distribution in installed:
            # An index may hold a stranger's package of the same name. Conda records a path for every package.
            is_conda = (distribution.read_text("INSTALLER") or "").strip() == "conda"
            if distribution.read_text("direct_url.json") and not is_conda:
                raise UsageError(say("instructor/container.local", settings.language, name=distribution.name))
        asked_for = [found.name for name in wanted for found in metadata.distributions(name=name)]
        pins = [f"{found.name}=={found.version.partition('+')[0]}" for found in installed]
        files = {
            "Containerfile": Path(__file__).with_name("Containerfile").read_bytes(),
            "requirements.txt": "\n".join(sorted({*asked_for, *FOR_THE_SANDBOX})).encode(),
            "constraints.txt": "\n".join(sorted(pins)).encode(),
        }
        base = os.environ.get("GRADER_BASE_IMAGE") or f"python:{platform.python_version()}-slim"
        return cls(base, files | _grader_files())

    @cached_property
    def name(self) -> str:
        """A name that changes with all that the image is built from, and with nothing else."""
        digest = hashlib.sha256(self.base.encode())
        for path, content in sorted(self.files.items()):
            digest.update(path.encode() + hashlib.sha256(content).digest())
        return f"localhost/grader:{digest.hexdigest()[:16]}"

    def write_to(self, folder: Path) -> None:
        """Makes `folder` the context of a build."""
        for path, content in self.files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(content)


def _grader_files() -> dict[str, bytes]:
    files = {}
    for folder, subfolders, names in os.walk(PACKAGE):
        subfolders[:] = set(subfolders) - NOT_FOR_PLAYING
        for path in (Path(folder, name) for name in names if not name.startswith(".")):
            files[f"grader/{path.relative_to(PACKAGE).as_posix()}"] = path.read_bytes()
    return files
