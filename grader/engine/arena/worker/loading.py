"""Loading an agent inside a worker: what becomes of each statement, and what is noticed on the way."""

import builtins
import dis
import math
import re
import sys
import time
import traceback
from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from importlib.abc import MetaPathFinder
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any, Literal

from grader.core.actions import BadActionError
from grader.core.records.program import Deed, Program, Role, Statement
from grader.engine.arena.notices import Notice
from grader.engine.arena.worker import restrictions, seeding
from grader.engine.arena.worker.demonstrations import CutShort, cut_short
from grader.engine.arena.worker.loader import Agent, compiled, load_agent
from grader.engine.arena.worker.own_files import OwnFiles
from grader.engine.arena.worker.stand_ins import StandIns

MOST_TEXT = 300
BRIEF_LINES, BRIEF_SECONDS = 10_000, 1.0  # of each demonstration
LEAST_SECONDS = 0.02  # of each whole one, however late: enough to see whether it fails, and so ends its cell
OPTIONAL_PACKAGES = {"numba", "cython", "google"}  # code that tries these and goes on plays the same without
VERSIONED_MODULES = ("numpy", "math", "random", "itertools")
VERSION_SIGNS = re.compile(r"0-dimensional arrays|[Nn]um[Pp]y [0-9]|unexpected keyword argument")
NOT_THE_AUTHORS = (ImportError, OSError)  # errors that would not have ended the cell on its author's machine


@dataclass(frozen=True)
class Manner:
    """How to load a program, where there is more than one way."""

    demonstrations: Literal["skipped", "brief", "whole"] = "skipped"
    as_main: bool = True
    find_files: bool = False
    generous_stand_ins: bool = False


class Loading(MetaPathFinder):
    """Loads one program in one manner. `report(event, **fields)` tells the referee what happens."""

    def __init__(
        self, program: Program, manner: Manner, folder: Path, report: Callable[..., None], seed: str
    ) -> None:
        self.program, self.manner, self.folder, self.report, self.seed = program, manner, folder, report, seed
        self.sources = {statement.source for statement in program.statements}
        self.running: int | None = None  # the statement; none once the games have begun
        self.noticed: set[tuple[object, ...]] = set()
        self.ended_cell = ""
        self.is_behind = False  # a demonstration was cut short or lacked something: later ones may fail too

    def install(self, packages: Sequence[str], libraries: Sequence[str]) -> None:
        """Sets up the stand-ins and the watching, for good. `libraries` are the paths that may be read."""
        self.stand_ins = StandIns(self.notice, self.manner.generous_stand_ins)
        self.stand_ins.install(really_there=packages)
        self.files = OwnFiles(self.folder, libraries, self.notice, self.manner.find_files)
        self.files.install()
        sys.meta_path.append(self)
        for name in sys.modules.keys() & VERSIONED_MODULES:
            self._watch_attributes(sys.modules[name])
        restrictions.forbid_side_effects(on_attempt=lambda: self.notice(Notice.REFUSED))

    def load(self, seconds: float, warm_up: Callable[[Agent], object], info_keys: Collection[str]) -> Agent:
        """Runs the program, and gives its agent. Whole demonstrations may take `seconds` between them.

        `warm_up` plays an agent in a few public games. A call with a dict that has `info_keys` is play.
        """
        self.seconds_left, self.warm_up, self.info_keys = seconds, warm_up, info_keys
        sleep, time.sleep = time.sleep, lambda seconds: None  # a pause in an animation changes nothing
        self.loading = True
        agent = load_agent(self.program, self.folder, self._run, self.manner.as_main)
        self.loading = self.files.loading = False
        self.stand_ins.playing, time.sleep = True, sleep
        return agent

    def notice(self, what: Notice, name: str = "") -> None:
        """Reports something, with the student's line that is running."""
        places = [self._place(frame, line) for frame, line in traceback.walk_stack(sys._getframe())]
        self._tell(what, name, next(filter(None, places), ""))

    def describe(self, error: BaseException) -> dict[str, Any]:
        """The fields of a report of this error."""
        places = [self._place(frame, line) for frame, line in traceback.walk_tb(error.__traceback__)]
        if isinstance(error, SyntaxError) and error.filename in self.sources:
            places.append(f"{error.filename}:{error.lineno}")
        place = next(filter(None, reversed(places)), "")
        try:
            message = str(error.msg if isinstance(error, SyntaxError) else error)
        except Exception:
            message = ""
        if _is_about_versions(error, message):
            self._tell(Notice.OTHER_VERSION, "", place)
        special: dict[type, str] = {
            BadActionError: "bad_action",
            restrictions.ForbiddenError: f"forbidden_{message}",
        }
        exception = next(c.__name__ for c in type(error).__mro__ if getattr(builtins, c.__name__, None) is c)
        kind = special.get(type(error), "exception")
        return {"kind": kind, "exception": exception, "place": place, "message": message[:MOST_TEXT]}

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> None:
        """As the last finder, it hears of each module that no other has."""
        frames = (frame for frame, _ in traceback.walk_stack(sys._getframe(1)))
        importer = next(frame for frame in frames if "importlib" not in frame.f_code.co_filename)
        if importer.f_code.co_filename in self.sources and name.split(".")[0] not in OPTIONAL_PACKAGES:
            self.notice(Notice.NO_PACKAGE, name.rpartition(".")[2])

    def _run(self, number: int, module: ModuleType) -> None:
        statement = self.program.statements[number]
        is_demonstration = statement.role == Role.DEMONSTRATION
        if statement.role == Role.UNUSED or statement.source == self.ended_cell:
            return
        if is_demonstration and self.manner.demonstrations == "skipped":
            return
        if not self.loading:  # a helper module, imported in the middle of a game
            with suppress(*() if statement.needed else (Exception,)):
                exec(compiled(statement), vars(module))
            return

        outer, self.running, start = self.running, number, time.monotonic()
        self.report("running", statement=number)
        seeding.seed_new_generators(f"{self.seed}/{statement.stream}")
        try:
            with self._limit(statement) if is_demonstration else nullcontext():
                exec(compiled(statement), vars(module))
        except CutShort as cut:
            # One that starts with no time left says nothing of itself, and the first was judged.
            is_unjudged = statement.deed == Deed.PLAYS and not cut.has_played and self.seconds_left > 0
            self._tell(Notice.CUT_BEFORE_PLAY if is_unjudged else Notice.CUT_SHORT, "", statement.place)
            self._make_up_for(number, module)
        except BaseException as error:
            self.report("failed", statement=number, **self.describe(error))
            self._after_failure(number, module, error)
        self.running = outer
        self.seconds_left -= time.monotonic() - start if is_demonstration else 0

    def _limit(self, statement: Statement) -> AbstractContextManager[None]:
        info_keys = self.info_keys if statement.deed == Deed.PLAYS else ()
        if self.manner.demonstrations == "brief":
            return cut_short(BRIEF_LINES, BRIEF_SECONDS, self.program, info_keys)
        return cut_short(math.inf, max(self.seconds_left, LEAST_SECONDS), self.program, info_keys)

    def _after_failure(self, number: int, module: ModuleType, error: BaseException) -> None:
        statement = self.program.statements[number]
        if self.manner.demonstrations == "skipped":
            return
        ends_its_cell = bool(statement.cell) and not isinstance(error, NOT_THE_AUTHORS)
        if ends_its_cell:  # even if the cause may be ours: if that changes the agent, it needs a look
            self.ended_cell = statement.source
        if statement.role == Role.DEMONSTRATION and (self.is_behind or not ends_its_cell):
            self._make_up_for(number, module)

    def _make_up_for(self, number: int, module: ModuleType) -> None:
        """A demonstration may have stopped before it played at all, so the agent plays in its place."""
        statement, agent = self.program.statements[number], vars(module).get(self.program.function)
        self.is_behind = True
        if agent and statement.deed == Deed.PLAYS:
            self.warm_up(agent)

    def _watch_attributes(self, module: ModuleType) -> None:
        """`np.Inf` is noticed even under an `except`. `hasattr(np, "Inf")` allows for versions already."""
        usual = vars(module).get("__getattr__")

        def missing(name: str) -> object:
            try:
                if usual:
                    return usual(name)
                raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
            except AttributeError:
                caller = sys._getframe(1)
                operation = dis.opname[caller.f_code.co_code[caller.f_lasti]]
                if caller.f_code.co_filename in self.sources and operation.startswith(
                    ("LOAD", "IMPORT_FROM")
                ):
                    self.notice(Notice.OTHER_VERSION)
                raise

        vars(module)["__getattr__"] = missing

    def _place(self, frame: FrameType, line: int) -> str:
        file = frame.f_code.co_filename
        return f"{file}:{line}"[-MOST_TEXT:] if file in self.sources else ""

    def _tell(self, what: Notice, name: str, place: str) -> None:
        if (key := (what, name, place, self.running)) not in self.noticed:
            self.noticed.add(key)
            number = -1 if self.running is None else self.running
            self.report("noticed", kind=what, statement=number, place=place, message=name[:MOST_TEXT])


def _is_about_versions(error: BaseException, message: str) -> bool:
    if isinstance(error, ImportError):
        return not isinstance(error, ModuleNotFoundError)
    if isinstance(error, AttributeError) and type(error.obj) is ModuleType:
        return True
    return isinstance(error, UnicodeError) or bool(VERSION_SIGNS.search(message))
