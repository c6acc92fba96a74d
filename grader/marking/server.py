"""Starts and stops the marking pages for a course."""

import ipaddress
import logging
import secrets
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from filelock import FileLock, Timeout
from waitress.server import create_server

from grader.core.errors import UsageError
from grader.course.folder import Course
from grader.engine.pipeline.grading import GradingRun
from grader.marking.application import MOST_REQUEST_BYTES, application
from grader.marking.claims import Claims
from grader.marking.guard import Guard
from grader.marking.live_class import LiveClass
from grader.marking.regrading import FileTimes, Regrader
from grader.marking.suggestions.model import Model
from grader.marking.views.common import Desk

THREADS = 16  # most of which wait for a run, at worst


@dataclass(frozen=True)
class Server:
    """The marking pages at `address`, which holds the token. They answer once `run` is called."""

    address: str
    is_private: bool  # only this machine can reach it
    desk: Desk
    _waitress: Any

    def run(self) -> None:
        """Serves until Ctrl-C."""
        self._waitress.run()
        for asking in self.desk.askings:
            asking.stop()


@contextmanager
def listening(course: Course, host: str, port: int) -> Iterator[socket.socket]:
    """A socket for the course's one server. Raises UsageError if another is running, or the port is taken."""
    try:
        held = FileLock(course.private / "marking.lock").acquire(timeout=0)
    except Timeout:
        raise UsageError(
            "`grader mark` is running in this course already. Share the address that it printed."
        ) from None
    with held:
        try:
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            listener = socket.create_server((host, port), family=family)
        except OSError as error:
            raise UsageError(f"Cannot listen on {host}, port {port}: {error.strerror}.") from None
        with listener:
            yield listener


@contextmanager
def serving(
    course: Course, run: GradingRun, files: FileTimes, listener: socket.socket, host: str, model: Model
) -> Iterator[Server]:
    """The pages for the class that `run` has just graded. `files` are as they were before it."""
    live, results = LiveClass(course, run), run.results
    # That the sample class was played without a sandbox is no consent for a real one.
    no_sandbox = not results.sandbox and not results.is_sample
    regrader = Regrader(live, files, no_sandbox)
    desk, token = Desk(live, regrader, Claims(), model), secrets.token_urlsafe(24)

    bound, port = listener.getsockname()[:2]
    interface = ipaddress.ip_address(bound)
    name = socket.gethostname() if interface.is_unspecified else host
    place = f"[{name}]:{port}" if ":" in name else f"{name}:{port}"
    guard = Guard(application(desk), token, ["localhost", name])
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a moment's wait is no news
    server = create_server(
        guard, sockets=[listener], threads=THREADS, max_request_body_size=MOST_REQUEST_BYTES
    )
    try:
        yield Server(f"http://{place}/{token}/", interface.is_loopback, desk, server)
    finally:
        regrader.stop()
