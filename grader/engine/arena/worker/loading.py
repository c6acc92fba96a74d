"""Running a student's whole program, and telling its own errors from those that only grading causes."""

import builtins
import ctypes.util
import re
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any

from grader.core.actions import BadActionError, RunError
from grader.core.records.program import Program
from grader.engine.arena.notices import Notice
from grader.engine.arena.worker import restrictions
from grader.engine.arena.worker.loader import compiled, run_program
from grader.engine.arena.worker.own_files import OwnFiles
from grader.engine.arena.worker.stand_ins import StandIns

MOST_TEXT = 300
OPTIONAL_PACKAGES = {"numba", "cython", "google"}  # code that tries these and goes on plays the same without
VERSIONED_MODULES = ("numpy", "math", "random", "itertools")
VERSION_SIGNS = re.compile(
    r"0-dimensional arrays|[Nn]um[Pp]y [0-9]|unexpected keyword argument|f-string"
    r"|'str' object is not callable"  # an annotation, which is only text here
)
# What Python 3.12 and later accept: freer f-strings, type parameters, t-strings, `except A, B`.
NEWER_SYNTAX = re.compile(r"""^\s*(type \w+ ?[=\[]|(def|class) \w+\[|except [\w.]+,)|\b[ft]r?["']""", re.I)
ONLY_IN_IPYTHON = re.compile(r"'await' outside|name '(_+[0-9]*|In|Out)' is not")


@dataclass(frozen=True)
class Manner:
    """How to load a program, where there is more than one way."""

    as_main: bool = True
    find_files: bool = False
    other_guesses: bool = False  # by the stand-ins
    goes_on: bool = False  # after any error, with the next statement


class OutOfTime(BaseException):
    """Stops a statement, as the Stop button of a notebook does."""


class Loading(MetaPathFinder):
    """Loads one program. `report(event, **fields)` hears what happens."""

    def __init__(
        self,
        program: Program,
        manner: Manner,
        folder: Path,
        report: Callable[..., None],
    ) -> None:
        self.program, self.manner, self.folder, self.report = program, manner, folder, report
        self.sources = {statement.source for statement in program.statements}
        self.running: int | None = None  # the statement; none once the games have begun
        self.noticed: set[tuple[Notice, str, int | None]] = set()
        self.ended = ""  # the cell or script that an error ended
        self.goes_on = manner.goes_on

    def watch(self, libraries: Sequence[str], trains: bool) -> None:
        """Has this process notice for good what is missing or refused. `libraries` may be read.

        An agent that `trains` may save files in a game too, since its process ends with that game.
        """
        may_save = self.is_loading if not trains else lambda: True
        if trains:  # torch asks for both, and Python would find out by writing files and starting programs
            tempfile.tempdir = str(self.folder)
            ctypes.util.find_library = lambda name: None
        OwnFiles(self.folder, libraries, self.notice, self.manner.find_files, may_save).install()
        for name in sys.modules.keys() & VERSIONED_MODULES:
            self._watch_attributes(sys.modules[name])
        restrictions.forbid_side_effects(
            on_attempt=lambda: self.notice(Notice.CIRCUMSTANCE if self.is_loading() else Notice.FORBIDDEN)
        )

    def is_loading(self) -> bool:
        """Whether a top-level statement is running, and not a game."""
        return self.running is not None

    def load(self, packages: Collection[str], replay: Callable[[Any], object]) -> dict[str, Any]:
        """Runs the program, and gives its global names. The arguments are for the stand-ins."""
        self.stand_ins = StandIns(
            packages, self.notice, replay, self.manner.other_guesses, self.program.is_for_ipython
        )
        sys.meta_path.append(self)
        sleep, time.sleep = time.sleep, lambda seconds: None  # a pause in an animation changes nothing
        names = run_program(self.program, self.folder, self._run, self.manner.as_main)
        self.stand_ins.playing, time.sleep = True, sleep
        return names

    def interrupt(self, signal: int, frame: FrameType | None) -> None:
        """Handles the signal by which the referee says that the statement's time is up."""
        if self.running is not None and self._line_in(traceback.walk_stack(frame)):
            self.notice(Notice.TOO_HEAVY, place="")
            raise OutOfTime

    def notice(self, what: Notice, name: str = "", place: str | None = None) -> None:
        """Reports something once for each statement. The `place` is by default the line that is running."""
        if (key := (what, name, self.running)) not in self.noticed:
            self.noticed.add(key)
            place = self._line_in(traceback.walk_stack(sys._getframe())) if place is None else place
            number = -1 if self.running is None else self.running
            self.report("noticed", kind=what, statement=number, place=place, message=name[:MOST_TEXT])

    def describe(self, error: BaseException) -> dict[str, Any]:
        """The fields of a report of this error."""
        place = self._line_in(reversed(list(traceback.walk_tb(error.__traceback__))))
        if isinstance(error, SyntaxError) and error.filename in self.sources:
            place = f"{error.filename}:{error.lineno}"
        message = str(error.msg if isinstance(error, SyntaxError) else error)
        if cause := self._cause_here(error, message):
            self.notice(cause, place=place)
            self.goes_on = True  # as it may have on its author's machine. Later errors may follow from it
        special: dict[type, str] = {
            BadActionError: "bad_action",
            RunError: message,
            OutOfTime: "time",
            restrictions.ForbiddenError: f"forbidden_{message}",
        }
        exception = next(c.__name__ for c in type(error).__mro__ if getattr(builtins, c.__name__, None) is c)
        kind = special.get(type(error), "exception")
        return {"kind": kind, "exception": exception, "place": place, "message": message[:MOST_TEXT]}

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        """As the last finder, it hears of each module that no other has."""
        frames = (frame for frame, _ in traceback.walk_stack(sys._getframe(1)))
        importer = next(frame for frame in frames if "importlib" not in frame.f_code.co_filename)
        if importer.f_code.co_filename not in self.sources:
            return None
        if self.running is not None and self.program.statements[self.running].is_import:
            return self.stand_ins.missing(name)
        if name.split(".")[0] not in OPTIONAL_PACKAGES:
            self.notice(Notice.PACKAGE, name)
        return None

    def _run(self, number: int, module: ModuleType) -> None:
        statement = self.program.statements[number]
        if statement.source == self.ended:
            return
        if self.stand_ins.playing:  # a helper module, imported in the middle of a game
            exec(compiled(statement), vars(module))
            return
        outer, self.running = self.running, number
        self.report("running", statement=number)
        try:
            exec(compiled(statement), vars(module))
        except BaseException as error:
            if isinstance(error, LookupError) and self._has_guessed() and not self.manner.other_guesses:
                return  # it guessed too many items, say. The load with the other guesses decides
            self.report("failed", statement=number, **self.describe(error))
            if not self.goes_on and statement.is_helper_of(self.program.file):
                raise
            self.ended = "" if self.goes_on else statement.source
        finally:
            self.running = outer

    def _cause_here(self, error: BaseException, message: str) -> Notice | None:
        """Why the error may not happen on the author's machine. None if it would."""
        owner = error.obj if isinstance(error, AttributeError) else None
        line = (error.text or "") if isinstance(error, SyntaxError) else ""
        if isinstance(error, ModuleNotFoundError):
            return Notice.PACKAGE
        is_api = isinstance(error, ImportError | UnicodeError) or type(owner) is ModuleType
        if is_api or VERSION_SIGNS.search(message) or NEWER_SYNTAX.search(line):
            return Notice.VERSION
        if self.running is None:  # in a game, the limits and the refusals are the rules
            return Notice.STAND_IN if "StandIn" in message else None
        if str(type(owner).__module__).startswith(("numpy", "scipy", "pandas")):
            return Notice.VERSION
        if isinstance(error, OutOfTime | MemoryError | RecursionError):
            return Notice.TOO_HEAVY
        if "StandIn" in message or self._has_guessed():
            return Notice.STAND_IN
        statement = self.program.statements[self.running]
        is_under_run = statement.cell and statement.file != self.program.file  # which would end here too
        if isinstance(error, OSError | EOFError) or ONLY_IN_IPYTHON.search(message) or is_under_run:
            return Notice.CIRCUMSTANCE
        return None

    def _has_guessed(self) -> bool:
        return any(what == Notice.GUESS and number == self.running for what, _, number in self.noticed)

    def _watch_attributes(self, module: ModuleType) -> None:
        """So `np.Inf` is noticed even under an `except`."""
        usual = vars(module).get("__getattr__", partial(object.__getattribute__, module))

        def missing(name: str) -> object:
            try:
                return usual(name)
            except AttributeError:
                if sys._getframe(1).f_code.co_filename in self.sources and not name.startswith("__"):
                    self.notice(Notice.VERSION)
                raise

        vars(module)["__getattr__"] = missing

    def _line_in(self, frames: Iterable[tuple[FrameType, int]]) -> str:
        """The place of the first of these frames that is the student's."""
        places = ((frame.f_code.co_filename, line) for frame, line in frames)
        return next((f"{file}:{line}"[-MOST_TEXT:] for file, line in places if file in self.sources), "")
