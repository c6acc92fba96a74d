"""Silent stand-ins for what only draws or displays, so that a table built beside a plot still gets built."""

import builtins
import sys
from collections.abc import Collection, Iterator, Sequence
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

STOOD_IN = frozenset({"IPython", "matplotlib", "mpl_toolkits", "plotly", "seaborn", "tqdm"})


class Nothing:
    """Takes any call, attribute or index. It is no number, so an agent that computes with it fails aloud."""

    def __getattr__(self, name: str) -> "Nothing":
        if name.startswith("__"):
            raise AttributeError(name)
        return self

    def __call__(self, *args: object, **kwargs: object) -> "Nothing":
        return self

    def __getitem__(self, key: object) -> "Nothing":
        return self

    def __setitem__(self, key: object, value: object) -> None:
        pass

    def __iter__(self) -> Iterator["Nothing"]:
        return iter((self, self))  # figure, axes = plt.subplots()

    def __enter__(self) -> "Nothing":
        return self

    def __exit__(self, *exception: object) -> None:
        pass


class ProgressBar(Nothing):
    def __init__(self, iterable: Any = ()) -> None:
        self.iterable = iterable

    def __call__(self, iterable: Any = (), *args: object, **kwargs: object) -> "ProgressBar":
        return ProgressBar(iterable)

    def __getattr__(self, name: str) -> Nothing:
        if name == "trange":
            return _Range()
        super().__getattr__(name)
        return ProgressBar()

    def __iter__(self) -> Iterator[Any]:
        yield from self.iterable


class _Range(Nothing):
    def __call__(self, *ends: Any, **kwargs: object) -> ProgressBar:
        return ProgressBar(range(*ends))


class _StandIns(MetaPathFinder, Loader):
    def __init__(self, names: Collection[str]) -> None:
        self.names = names

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self, is_package=True) if name.split(".")[0] in self.names else None

    def exec_module(self, module: ModuleType) -> None:
        stand_in = ProgressBar() if module.__name__.startswith("tqdm") else Nothing()
        vars(module)["__getattr__"] = stand_in.__getattr__


def install_stand_ins(really_there: Collection[str]) -> None:
    sys.meta_path.append(_StandIns(STOOD_IN - set(really_there)))
    vars(builtins)["display"] = Nothing()  # a notebook has it without an import
