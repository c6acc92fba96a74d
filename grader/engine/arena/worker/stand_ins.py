"""Silent stand-ins for what draws or tabulates, so that a table built beside a plot still gets built.

A stand-in has no value. Whenever code asks it for one, that is noticed.
"""

import builtins
import dis
import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import FunctionType, MethodType, ModuleType
from typing import Any, NoReturn

import numpy as np

from grader.core.records.program import DRAWING_PACKAGES
from grader.engine.arena.notices import Notice

STOOD_IN = DRAWING_PACKAGES | {"pandas", "tqdm"}
OPERATORS = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "and", "or", "matmul")


class StandIns(MetaPathFinder, Loader):
    """`generous` stand-ins are true and hold one item. The others are false and hold none."""

    def __init__(self, notice: Callable[[Notice, str], None], generous: bool = False) -> None:
        self.notice, self.generous = notice, generous
        self.playing = False

    def install(self, really_there: Collection[str]) -> None:
        """From now on, importing one of the packages gives a stand-in, unless it is `really_there`."""
        self.packages = STOOD_IN - set(really_there)
        sys.meta_path.append(self)
        vars(builtins)["display"] = Nothing("IPython", self)  # a notebook has these without an import
        vars(builtins)["get_ipython"] = lambda: _Shell("IPython", self)

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        """Claims the packages that are stood in for, and their submodules."""
        return ModuleSpec(name, self, is_package=True) if name.split(".")[0] in self.packages else None

    def exec_module(self, module: ModuleType) -> None:
        """Fills a module with stand-ins."""
        package = module.__name__.split(".")[0]
        kind = _ProgressBar if package == "tqdm" else Nothing
        vars(module)["__getattr__"] = kind(package, self).__getattr__
        if package == "IPython":
            vars(module)["get_ipython"] = vars(builtins)["get_ipython"]


class Nothing:
    """Takes any call, attribute, index or operator, and gives itself."""

    def __init__(self, package: str, owner: StandIns) -> None:
        self._package, self._owner = package, owner

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self._subplots if name == "subplots" else self._itself()

    def __call__(self, *args: object, **kwargs: object) -> Any:
        """Does nothing, but notices a function that the real library might have called."""
        if any(isinstance(given, FunctionType | MethodType) for given in (*args, *kwargs.values())):
            self._owner.notice(Notice.VALUE_NEEDED, self._package)
        return self._itself()

    def __bool__(self) -> bool:
        self._owner.notice(
            Notice.VALUE_NEEDED if self._owner.playing else Notice.VALUE_GUESSED, self._package
        )
        return self._owner.generous

    def __len__(self) -> int:
        return int(bool(self))

    def __iter__(self) -> Iterator[Any]:
        caller = sys._getframe(1)
        operation, count = caller.f_code.co_code[caller.f_lasti : caller.f_lasti + 2]
        is_unpacked = dis.opname[operation] == "UNPACK_SEQUENCE"  # counts, edges, bars = plt.hist(...)
        return iter([self] * (count if is_unpacked else len(self)))

    def __format__(self, spec: str) -> str:
        return ""

    def __hash__(self) -> int:
        return 0

    def _itself(self, *ignored: object) -> Any:
        if self._owner.playing and self._package == "pandas":  # in a game it is there to compute
            self._owner.notice(Notice.VALUE_NEEDED, self._package)
        return self

    def _no_value(self, *args: object, **kwargs: object) -> NoReturn:
        self._owner.notice(Notice.VALUE_NEEDED, self._package)
        raise TypeError(f"{self._package} is not available in grading")

    def _subplots(self, nrows: int = 1, ncols: int = 1, squeeze: bool = True, **options: object) -> Any:
        """Students loop over these axes, so there have to be as many as they asked for."""
        axes = np.empty((nrows, ncols), object)
        axes.fill(self)
        if squeeze:
            return self, axes.squeeze() if axes.size > 1 else self
        return self, axes

    __getitem__ = __setitem__ = __delitem__ = __enter__ = __neg__ = __abs__ = __round__ = __invert__ = _itself
    __lt__ = __le__ = __gt__ = __ge__ = __eq__ = __ne__ = _itself
    __int__ = __float__ = __index__ = __array__ = _no_value

    def __exit__(self, *exception: object) -> None:
        pass


for _operator in OPERATORS:
    setattr(Nothing, f"__{_operator}__", Nothing._itself)
    setattr(Nothing, f"__r{_operator}__", Nothing._itself)


class _ProgressBar(Nothing):
    """tqdm gives back what it is given."""

    _items: Any = ()

    def __getattr__(self, name: str) -> Any:
        if name == "trange":
            return lambda *ends, **options: self(range(*ends))
        return super().__getattr__(name)

    def __call__(self, iterable: Any = (), *args: object, **kwargs: object) -> "_ProgressBar":
        bar = _ProgressBar(self._package, self._owner)
        bar._items = iterable
        return bar

    def __iter__(self) -> Iterator[Any]:
        yield from self._items

    def __len__(self) -> int:
        return len(self._items)

    def __bool__(self) -> bool:
        return True


class _Shell(Nothing):
    """What `get_ipython()` gives. The magics that are plain Python, or harmless, never get this far."""

    def _magic(self, *text: str) -> Nothing:
        self._owner.notice(Notice.MAGIC, "")
        return self

    def __bool__(self) -> bool:
        return True

    run_line_magic = run_cell_magic = magic = system = getoutput = _magic
