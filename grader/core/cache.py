"""Results kept on disk under a hash of everything that decides them. The folder is disposable."""

import hashlib
import os
import platform
import zlib
from collections.abc import Callable
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter
from pydantic_core import to_json

from grader.core.files import PACKAGE, write_atomically

NOT_INSTALLED = "not installed"

Value = TypeVar("Value")
# Building one takes milliseconds. The ignore is because mypy does not see that a type is hashable.
adapter: Callable[[type[Value]], TypeAdapter[Value]] = cache(TypeAdapter)  # type: ignore[assignment]


class Cache:
    """Values stored in `folder`. Keys change with the grader's code and the versions of `packages`.

    They also change with `own_code`, the hash of an assignment of the instructor's own.
    """

    def __init__(self, folder: Path, packages: tuple[str, ...] = (), own_code: str = "") -> None:
        self.folder = folder
        self.versions = library_versions(packages) | ({"assignment": own_code} if own_code else {})

    def key(self, *deciders: object) -> str:
        """The key for a value that depends on `deciders` alone. Pydantic must be able to serialise them."""
        content = to_json([self.versions, deciders], bytes_mode="hex")
        return hashlib.sha256(content).hexdigest()

    def has(self, deciders: object) -> bool:
        """Whether `get_or_compute` has kept something under `deciders`."""
        return (self.folder / self.key(deciders)).exists()

    def get(self, key: str, kind: type[Value]) -> Value | None:
        """The value under `key`, or None if it is missing, damaged or not a `kind`."""
        try:
            return adapter(kind).validate_json(zlib.decompress((self.folder / key).read_bytes()))
        except (OSError, ValueError, zlib.error):
            return None

    def get_or_compute(self, kind: type[Value], deciders: object, compute: Callable[[], Value]) -> Value:
        """What is kept under `deciders`, or else what `compute` gives, which is then kept."""
        key = self.key(deciders)
        if (value := self.get(key, kind)) is None:
            value = compute()
            self.put(key, kind, value)
        return value

    def put(self, key: str, kind: type[Value], value: Value) -> None:
        """Store a value of the type `kind` under `key`."""
        write_atomically(self.folder / key, zlib.compress(adapter(kind).dump_json(value), 1))


@cache
def library_versions(packages: tuple[str, ...]) -> dict[str, str]:
    """The version of all that an agent or its score can depend on. The grader's is a hash of its code."""
    versions = {"python": platform.python_version(), "grader": _code_hash()}
    for name in distributions_of(packages, also=("numpy", "nbformat", "pandas")):
        found = next(iter(metadata.distributions(name=name)), None)
        versions[name] = found.version if found else NOT_INSTALLED
    return versions


def distributions_of(packages: tuple[str, ...], also: tuple[str, ...] = ()) -> list[str]:
    """The names that pip knows `packages` and `also` by, such as scikit-learn for sklearn."""
    # The lookup is slow, and the usual packages go by their own names.
    providers = {} if set(packages) <= {"numpy", "scipy"} else metadata.packages_distributions()
    return [name for package in sorted({*packages, *also}) for name in providers.get(package, [package])]


@cache
def _code_hash() -> str:
    digest = hashlib.sha256()
    for folder, subfolders, names in os.walk(PACKAGE):
        subfolders[:] = sorted(set(subfolders) - {"__pycache__", "samples"})
        for name in sorted(name for name in names if name.endswith(".py")):
            digest.update(Path(folder, name).read_bytes())
    return digest.hexdigest()[:16]
