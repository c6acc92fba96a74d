"""Silent stand-ins for what draws, for the kit's `evaluate` and `play`, and for the keyboard.

A stand-in has no value. Asked for one while the program loads, it guesses. The program is then loaded again
with the `other_guesses`, to see whether they matter.
"""

import builtins
import dis
import inspect
import re
import sys
import textwrap
from collections.abc import Callable, Collection, Iterator, Sequence
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import FrozenImporter, ModuleSpec
from itertools import count
from types import FunctionType, MethodType, ModuleType
from typing import Any, NoReturn, TypeVar

import numpy as np

from grader.engine.arena.notices import Notice

# fmt: off
DRAWING = {
    "IPython", "ipywidgets", "matplotlib", "mpl_toolkits", "plotly", "pylab", "seaborn", "tabulate", "tqdm",
    "pandas.plotting._matplotlib", "pandas.io.formats.style", "jinja2",  # how pandas draws
}
OPERATORS = (
    "add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "and", "or", "matmul",
    "radd", "rsub", "rmul", "rtruediv", "rfloordiv", "rmod", "rpow", "rand", "ror", "rmatmul",
    "neg", "abs", "round", "invert", "lt", "le", "gt", "ge", "eq", "ne",
    "getitem", "setitem", "delitem", "enter", "array_ufunc", "array_function",
)
# fmt: on
THE_KIT, KEYBOARD = "grader", "input"
ITEMS = 12  # that a stand-in is guessed to hold: enough colours for any legend
MOST_INPUTS = 20  # a loop that waits for the right answer has to end
TIMEIT_OPTIONS = re.compile(r"(?:\s*-[nrp] ?[0-9]+|\s*-[tcqo]+\b)*\s*")

Value = TypeVar("Value")


class StandIns(MetaPathFinder, Loader):
    """Once one is made, the packages import as stand-ins, but for those that are `really_there`.

    `notice` hears of each guess and each lack. `replay` shows an agent a few public games.
    """

    def __init__(
        self,
        really_there: Collection[str],
        notice: Callable[[Notice, str], None],
        replay: Callable[[Any], object],
        other_guesses: bool,
        in_ipython: bool = True,
    ) -> None:
        self.notice, self.replay, self.other_guesses = notice, replay, other_guesses
        self.playing, self.inputs, self._input = False, count(), builtins.input
        self.packages = tuple(f"{name}." for name in DRAWING - set(really_there))
        sys.meta_path.insert(sys.meta_path.index(FrozenImporter) + 1, self)
        shell = {"get_ipython": lambda: ZMQInteractiveShell("IPython", self)} if in_ipython else {}
        vars(builtins).update(display=_DrawingStandIn("IPython", self), input=self.input, **shell)

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        """Claims the packages that are stood in for, and their submodules."""
        if name == THE_KIT:
            return self.missing(name)
        if not f"{name}.".startswith(self.packages) or name.startswith("tqdm.contrib"):  # which computes
            return None
        kind = _BarStandIn if name.startswith("tqdm") else _PyplotStandIn
        return ModuleSpec(name, self, loader_state=kind(name.split(".")[0], self), is_package=True)

    def missing(self, name: str) -> ModuleSpec:
        """A module in place of one that is not here. Importing it costs nothing, and using it is noticed."""
        kind = StandIn if name.split(".")[0] == "google" else _MissingStandIn  # Colab's `drive.mount`, say
        return ModuleSpec(name, self, loader_state=kind(name, self), is_package=True)

    def exec_module(self, module: ModuleType) -> None:
        """Fills a module with stand-ins."""
        stand_in = vars(module)["__spec__"].loader_state
        vars(module).update(__getattr__=stand_in._in_module, __version__="99.0.0")
        if module.__name__ == "IPython":
            vars(module)["get_ipython"] = vars(builtins).get("get_ipython", lambda: None)
        if module.__name__ == THE_KIT:
            vars(module).update(evaluate=self.evaluate, play=self.evaluate)

    def evaluate(self, agent: object, *args: object, **kwargs: object) -> "StandIn":
        """Stands in for the kit's `evaluate` and `play`. One guess is that they play, which may train."""
        result = StandIn(THE_KIT, self)
        if result._guess(False, True):
            self.replay(agent)
        return result

    def input(self, prompt: object = "") -> object:
        """Stands in for the built-in `input`."""
        return self._input() if self.playing or next(self.inputs) >= MOST_INPUTS else StandIn(KEYBOARD, self)


class StandIn:
    """Takes any call, attribute, index or operator, and gives itself. It never guesses a number."""

    def __init__(self, package: str, owner: StandIns) -> None:
        self._package, self._owner = package, owner

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(f"{self!r} has no {name}")
        return self._itself()

    def __call__(self, *args: object, **kwargs: object) -> Any:
        """Guesses whether the real library would have called a function that it is given."""
        for given in (*args, *kwargs.values()):
            if isinstance(given, FunctionType | MethodType) and self._guess(False, True):
                parameters = inspect.signature(given).parameters.values()
                given(*(self for parameter in parameters if parameter.default is parameter.empty))
        return self._itself()

    def __bool__(self) -> bool:
        return self._guess(True, False)

    def __len__(self) -> int:
        return self._guess(ITEMS, 0)

    def __iter__(self) -> Iterator[Any]:
        caller = sys._getframe(1)
        operation, targets = caller.f_code.co_code[caller.f_lasti : caller.f_lasti + 2]
        is_unpacked = dis.opname[operation] == "UNPACK_SEQUENCE"  # counts, edges, bars = plt.hist(...)
        return iter([self._itself()] * (targets if is_unpacked else len(self)))

    def __index__(self) -> int:
        self._lack()

    def __array__(self, *args: object, **kwargs: object) -> Any:
        return np.full(ITEMS, float(self))

    def __format__(self, spec: str) -> str:
        return repr(self)

    def __repr__(self) -> str:
        return "<StandIn>"  # as in the classes' names, so an error that quotes it is not the student's

    def __exit__(self, *exception: object) -> None:
        pass

    def _itself(self, *args: object, **kwargs: object) -> Any:
        return self

    def _in_module(self, name: str) -> Any:
        if name == "__all__":  # nobody knows which names `import *` would bind
            self._lack()
        if name.endswith("Warning"):  # only a class can be silenced, as Stable-Baselines3 does with tqdm's
            return type(name, (Warning,), {})
        return getattr(self, name) if name.startswith("_") or hasattr(type(self), name) else self

    def _guess(self, usual: Value, other: Value) -> Value:
        self._owner.notice(Notice.STAND_IN if self._owner.playing else Notice.GUESS, self._package)
        return other if self._owner.other_guesses else usual

    def _lack(self) -> NoReturn:
        self._owner.notice(Notice.STAND_IN, self._package)
        raise TypeError(f"{self._package} is only a StandIn in grading")


for _operator in OPERATORS:
    setattr(StandIn, f"__{_operator}__", lambda self, *args, **kwargs: self._itself())


class _DrawingStandIn(StandIn):
    def __index__(self) -> int:
        return self._guess(2, 1)

    def __instancecheck__(self, instance: object) -> bool:
        return bool(self)


class _PyplotStandIn(_DrawingStandIn):
    def __call__(self, *args: object, **kwargs: object) -> Any:
        return _DrawingStandIn(self._package, self._owner)(*args, **kwargs)  # a figure's `subplots` differs

    def subplots(self, nrows: int = 1, ncols: int = 1, squeeze: bool = True, **options: object) -> Any:
        """Students loop over these axes, so there have to be as many as they asked for."""
        axes = np.empty((nrows, ncols), object)
        axes.fill(figure := self())
        return figure, axes.squeeze()[()] if squeeze else axes


class _MissingStandIn(StandIn):
    def _lack(self, *args: object) -> NoReturn:
        self._owner.notice(Notice.PACKAGE, self._package)
        raise ModuleNotFoundError(f"No module named {self._package!r}")

    _itself = _guess = _lack  # type: ignore[assignment]


class _BarStandIn(_DrawingStandIn):
    """tqdm gives back what it is given."""

    _items: Any = ()

    def __call__(self, iterable: Any = (), *args: object, **kwargs: object) -> "_BarStandIn":
        bar = _BarStandIn(self._package, self._owner)
        bar._items = iterable
        return bar

    def __iter__(self) -> Iterator[Any]:
        yield from self._items

    def __len__(self) -> int:
        return len(self._items)

    def trange(self, *ends: int, **options: object) -> "_BarStandIn":
        return self(range(*ends))


class ZMQInteractiveShell(StandIn):
    """What `get_ipython()` gives, under the name that code looks for. Harmless magics never get this far."""

    def run_line_magic(self, name: str, line: str = "", body: str = "") -> StandIn:
        """Run the code of `%timeit`. What any other magic would do is not known here."""
        if name != "timeit":
            self._owner.notice(Notice.CIRCUMSTANCE, "")
            return self
        code = textwrap.indent(TIMEIT_OPTIONS.sub("", f"{line}\n{body}", count=1), "    ")
        for _ in range(self._guess(1, 2)):  # it repeats by the clock
            exec(f"def timed():\n{code}\ntimed()", sys._getframe(1).f_globals, {})
        return self

    run_cell_magic = magic = system = run_line_magic
