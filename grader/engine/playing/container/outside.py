"""The container, seen from the grader: what it is like, and an executor whose jobs play in it."""

import os
import pickle
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from typing import IO, Any, TypeVar

from pydantic import ValidationError

from grader.core.cache import Cache, adapter
from grader.core.errors import GraderError, UsageError
from grader.core.settings import Settings
from grader.engine.playing.container.engines import Engine, last_lines
from grader.engine.playing.container.image import Image
from grader.engine.playing.container.replies import Description, Reply
from grader.messages import say

PROGRAM = ("/venv/bin/python", "-m", "grader.engine.playing.container.inside")

Result = TypeVar("Result")


class Container:
    """The container for a course's agents. Its description is cached, so it starts only to play."""

    def __init__(self, settings: Settings, cache: Cache, notify: Callable[[str], None]) -> None:
        """Builds and starts it, unless it has been seen before. Raises UsageError if it cannot run."""
        self._settings, self._cache, self._notify = settings, cache, notify
        self._image = Image.of(settings)
        self._key = cache.key("container", self._image.name)
        self.description = cache.get(self._key, Description) or self._look()

    @property
    def versions(self) -> dict[str, str]:
        """The versions that agents play with, and the image's name."""
        return self._cache.versions | self.description.versions | {"container": self._image.name}

    def look_again(self) -> None:
        """Starts it to bring its description up to date, as after an upgrade of the engine."""
        self.description = self._look()

    @contextmanager
    def pool(self, jobs: int | None) -> Iterator[tuple[Executor, int]]:
        """An executor for jobs, and how many it plays at a time. The container starts with the first."""
        with ExitStack() as stack:

            def start() -> _Channel:
                description, channel = stack.enter_context(self._started(jobs or 0))
                expected = self.description.versions, self.description.why_no_sandbox
                if (description.versions, description.why_no_sandbox) != expected:
                    raise UsageError(self._say("changed"))  # its outcomes would be cached under the old keys
                return channel

            yield _OnDemand(start), jobs or self.description.cores

    def _look(self) -> Description:
        with self._started(1) as (description, _):
            return description

    @contextmanager
    def _started(self, jobs: int) -> Iterator[tuple[Description, "_Channel"]]:
        engine = Engine.running(self._settings.language)
        if not engine.has(self._image):
            self._notify(self._say("building"))
            engine.build(self._image)
        arguments = [*PROGRAM, str(jobs), *self._settings.limits.packages]
        if routines := os.environ.get("OPENBLAS_CORETYPE"):  # it decides the last digit of a matrix product
            arguments.insert(0, f"OPENBLAS_CORETYPE={routines}")
        with tempfile.TemporaryFile() as log, engine.run(self._image, arguments, log) as client:
            assert client.stdin
            assert client.stdout
            try:
                description = adapter(Description).validate_json(client.stdout.readline())
            except ValidationError:
                client.stdout.close()
                raise UsageError(self._say("not_started", output=last_lines(log))) from None
            # Students' code is parsed out here and run in there, so both must take the same syntax.
            ours, theirs = "{}.{}".format(*sys.version_info), description.versions["python"]
            if not theirs.startswith(f"{ours}."):
                raise UsageError(self._say("other_python", base=self._image.base, ours=ours, theirs=theirs))
            self._cache.put(self._key, Description, description)
            try:
                yield description, _Channel(client.stdin, client.stdout)
            except _StoppedError:
                raise GraderError(self._say("stopped", output=last_lines(log)).strip()) from None

    def _say(self, key: str, **values: object) -> str:
        return say(f"instructor/container.{key}", self._settings.language, **values)


class _StoppedError(Exception):
    """The container has ended, or has sent something that is not a reply."""


class _Channel:
    """Sends work to a running container, and hands each reply to the future that waits for it."""

    def __init__(self, requests: IO[bytes], replies: IO[bytes]) -> None:
        self._requests, self._replies = requests, replies
        self._waiting: dict[int, Future[Any]] = {}
        self._numbers, self._lock, self._has_ended = count(), threading.Lock(), False
        threading.Thread(target=self._listen, daemon=True).start()

    def send(self, function: Callable[..., Result], arguments: tuple[Any, ...]) -> Future[Result]:
        number, future = next(self._numbers), Future[Result]()
        with self._lock:
            if self._has_ended:
                raise _StoppedError
            self._waiting[number] = future
        with suppress(OSError):  # if it has stopped, the future says so
            self._requests.write(pickle.dumps((number, function, arguments)))
            self._requests.flush()
        return future

    def _listen(self) -> None:
        with self._replies, suppress(OSError, ValidationError, KeyError):
            for line in self._replies:
                reply = adapter(Reply).validate_json(line)
                self._waiting.pop(reply.number).set_result(reply.played)
        with self._lock:
            self._has_ended = True
            for future in self._waiting.values():
                future.set_exception(_StoppedError())


class _OnDemand(Executor):
    def __init__(self, start: Callable[[], _Channel]) -> None:
        self._start = start
        self._channel: _Channel | None = None

    def submit(self, function: Callable[..., Result], /, *args: Any, **kwargs: Any) -> Future[Result]:
        self._channel = self._channel or self._start()
        return self._channel.send(function, args)
