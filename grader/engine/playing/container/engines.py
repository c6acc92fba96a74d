"""The commands that Docker and Podman have in common."""

import os
import secrets
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from grader.core.errors import UsageError
from grader.core.text import printable
from grader.engine.playing.container.image import Image
from grader.messages import say

ANSWER_SECONDS = 30
SHOWN_LINES = 12
CONFINEMENT = (
    "--network=none",
    "--read-only",
    "--tmpfs=/tmp:mode=1777",
    "--cap-drop=ALL",
    "--security-opt=no-new-privileges",
    "--log-driver=none",  # or the engine keeps a copy of the outcomes
)


def installed_engines() -> list[str]:
    """The engines on this machine: the one that GRADER_CONTAINER_ENGINE names, or else Docker and Podman."""
    chosen = os.environ.get("GRADER_CONTAINER_ENGINE")
    return list(filter(None, map(shutil.which, [chosen] if chosen else ["docker", "podman"])))


@dataclass(frozen=True)
class Engine:
    """Docker or Podman, and the language in which its failures are told."""

    program: str
    language: str

    @classmethod
    def running(cls, language: str) -> "Engine":
        """The first installed engine that answers. Raises UsageError if none does."""
        engines, complaints = [cls(program, language) for program in installed_engines()], []
        for engine in engines:
            if (complaint := engine._failure_of("ps", "--quiet")) is None:
                return engine
            complaints.append(f"{Path(engine.program).stem}: {complaint}")
        key = "not_running" if engines else "not_installed"
        raise UsageError(say(f"instructor/container.{key}", language, output="\n".join(complaints)))

    def has(self, image: Image) -> bool:
        """Whether the image is built already."""
        return self._failure_of("image", "inspect", image.name) is None

    def build(self, image: Image) -> None:
        """Builds the image, which needs the network. Raises UsageError if that fails."""
        with tempfile.TemporaryDirectory(prefix="image-") as context, tempfile.TemporaryFile() as log:
            image.write_to(Path(context))
            command = [self.program, "build", "--force-rm", "--file=Containerfile", f"--tag={image.name}"]
            command.append(f"--build-arg=BASE={image.base}")
            if os.environ.get("PIP_INDEX_URL"):  # by name alone, since it may hold a password
                command.append("--build-arg=PIP_INDEX_URL")
            build = subprocess.Popen(
                [*command, "."], cwd=context, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
            try:
                status = build.wait()
            finally:
                build.terminate()  # unlike a kill, this lets it clean up
                build.wait()
            if status:
                values = {"base": image.base, "output": last_lines(log)}
                raise UsageError(say("instructor/container.not_built", self.language, **values))

    @contextmanager
    def run(
        self, image: Image, arguments: Sequence[str], log: IO[bytes]
    ) -> Iterator[subprocess.Popen[bytes]]:
        """A confined container, with pipes to its input and output. It is gone after the `with` block.

        If the grader is killed instead, the container's input closes, and it ends by itself.
        """
        name = f"grader-{secrets.token_hex(6)}"
        options = ["--rm", "--interactive", "--pull=never", f"--name={name}", *CONFINEMENT]
        client = subprocess.Popen(
            [self.program, "run", *options, image.name, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            start_new_session=True,  # Ctrl-C is for the grader to handle
        )
        assert client.stdin
        try:
            yield client
        finally:
            self._failure_of("kill", name)
            with suppress(OSError):
                client.stdin.close()  # for one that was still starting
            with suppress(subprocess.TimeoutExpired):
                client.wait(ANSWER_SECONDS)
            client.kill()
            client.wait()

    def _failure_of(self, *arguments: str) -> str | None:
        """Runs a quick command, and gives what it complained of if it failed."""
        with tempfile.TemporaryFile() as log:
            try:
                status = subprocess.call(
                    [self.program, *arguments],
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=log,
                    timeout=ANSWER_SECONDS,
                )
            except subprocess.TimeoutExpired:
                return say("instructor/container.no_answer", self.language, seconds=ANSWER_SECONDS)
            return last_lines(log) if status else None


def last_lines(log: IO[bytes]) -> str:
    """The end of what a command wrote, fit for a terminal."""
    log.seek(0)
    lines = log.read().decode(errors="replace").strip().splitlines()
    return "\n".join(map(printable, lines[-SHOWN_LINES:]))
