"""The rules as Python sees them, on every platform.

These are not the defence; the sandbox is. They make `check` on a student's laptop fail where grading would,
and they name the cause.
"""

import os
import sys
import threading
import traceback
from collections.abc import Callable, Mapping, Sequence
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any, NoReturn

WRITING = os.O_WRONLY | os.O_RDWR
FORBIDDEN_EVENTS = {
    **dict.fromkeys(("os.remove", "os.rename", "os.mkdir", "os.rmdir", "os.truncate", "os.chmod"), "writing"),
    **dict.fromkeys(("socket.__new__", "socket.getaddrinfo", "socket.gethostbyname"), "network"),
    **dict.fromkeys(("subprocess.Popen", "os.system", "os.fork", "os.exec", "os.posix_spawn"), "process"),
    **dict.fromkeys(("os.kill", "os.killpg"), "signal"),
    "builtins.input": "input",
}


class ForbiddenError(PermissionError):
    """Its message is what the agent tried."""


def is_students_doing() -> bool:
    """A library may try things for itself while it is imported, or while it shows a traceback."""
    for frame, _ in traceback.walk_stack(sys._getframe()):
        file = frame.f_code.co_filename
        if not os.path.isabs(file) and not file.startswith("<"):
            return True
        if "importlib" in file or file.endswith(("linecache.py", "inspect.py")):
            return False
    return False


def forbid_side_effects(on_attempt: Callable[[], None]) -> None:
    """`on_attempt` hears of each refusal, since an agent that catches one may play on without its table."""

    def refuse(what: str) -> NoReturn:
        if is_students_doing():
            on_attempt()
        raise ForbiddenError(what)

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        # The worker forks too, and the sandbox holds that back until the referee allows it.
        if event in FORBIDDEN_EVENTS and (event != "os.fork" or is_students_doing()):
            refuse(FORBIDDEN_EVENTS[event])
        if event == "open" and not isinstance(arguments[0], int) and arguments[2] & WRITING:
            refuse("writing")

    # Not every Python audits this.
    threading.Thread.start = lambda self: refuse("process")  # type: ignore[method-assign]
    sys.dont_write_bytecode = True
    sys.addaudithook(audit)


def allow_only(packages: Mapping[str, str], standard_path: list[str], assignment: str) -> None:
    """Make the standard library and `packages` (name -> folder) all that can be imported.

    `assignment` is the package that the observer came from.
    """

    class Allowed(MetaPathFinder):
        def find_spec(
            self, name: str, path: Sequence[str] | None, target: object = None
        ) -> ModuleSpec | None:
            return PathFinder.find_spec(name, [packages[name]]) if name in packages else None

    sys.path[:] = standard_path
    sys.meta_path.append(Allowed())
    for name in list(sys.modules):
        if name.split(".")[0] in {"grader", assignment, "landlock", "pyseccomp", "numpy"} - packages.keys():
            del sys.modules[name]
