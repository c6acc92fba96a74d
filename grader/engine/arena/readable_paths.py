"""What a worker may read: the standard library, system libraries and the allowed packages.

Never a whole prefix, which could hold an installed grader and its reference agents.
"""

import re
import sys
import sysconfig
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from grader.core.errors import UsageError

SELF_CONTAINED = {"numpy", "scipy"}  # looking up what a package depends on is slow, and these need no others
# Notebooks tabulate their experiments with it, so it is there whatever the settings allow.
PANDAS = {"pandas", "numpy", "dateutil", "pytz", "six", "tzdata"}
INSTALL_FOLDERS = {"site-packages", "dist-packages"}


@dataclass(frozen=True)
class ReadablePaths:
    """The packages that a worker may import, and the paths that it may read or list."""

    packages: dict[str, str]  # import name -> the folder it is installed in
    readable: list[str]
    listable: list[str]


@cache
def readable_paths(allowed: tuple[str, ...]) -> ReadablePaths:
    """What a worker needs in order to use the standard library and the `allowed` packages."""
    standard = {
        Path(sysconfig.get_path("stdlib")),
        Path(sysconfig.get_config_var("DESTSHARED") or sys.executable),
    }
    readable = [path for folder in standard for path in folder.glob("*") if path.name not in INSTALL_FOLDERS]
    readable += _system_libraries()
    packages = {}
    for name in _with_dependencies(allowed) | PANDAS:
        if path := _location(name):
            packages[name] = str(path.parent)
            readable += [path, path.with_name(f"{name}.libs")]
        elif name in allowed and name != "scipy":  # the grader requires it, so only a kit can lack it
            raise UsageError(
                f"limits.packages allows {name}, which is not installed. Install it, or remove it."
            )
    readable += [path for folder in set(packages.values()) for path in Path(folder).glob("*.libs")]
    listable = {*map(str, standard), *packages.values()}
    return ReadablePaths(packages, sorted(set(map(str, readable))), sorted(listable))


def home_of(name: str) -> str | None:
    """The entry of sys.path that holds a package."""
    path = _location(name)
    return str(path.parent) if path else None


def with_requirements(names: Iterable[str]) -> list[metadata.Distribution]:
    """The installed distributions of these names, and all that they require."""
    pending, needed = list(names), {}
    while pending:
        try:
            distribution = metadata.distribution(pending.pop())
        except metadata.PackageNotFoundError:  # wanted on another platform only
            continue
        if distribution.name not in needed:
            needed[distribution.name] = distribution
            pending += [
                re.split(r"[^\w.-]", line)[0] for line in distribution.requires or [] if "extra" not in line
            ]
    return list(needed.values())


def _location(name: str) -> Path | None:
    spec = find_spec(name)
    if spec and not spec.origin:  # a namespace, such as torch's `nvidia`. Any folder at all can pass for one
        folders = map(Path, spec.submodule_search_locations or ())
        return next((folder for folder in folders if folder.parent.name in INSTALL_FOLDERS), None)
    if not spec or not spec.origin or not spec.has_location:
        return None
    return Path(spec.origin).parent if spec.submodule_search_locations else Path(spec.origin)


def _with_dependencies(allowed: tuple[str, ...]) -> set[str]:
    if set(allowed) <= SELF_CONTAINED:
        return set(allowed)
    providers = metadata.packages_distributions()
    needed = {
        found.name for found in with_requirements(d for name in allowed for d in providers.get(name, []))
    }
    names = {
        name for name, owners in providers.items() if name.isidentifier() and needed.intersection(owners)
    }
    return (names | set(allowed)) - {"grader"}


def _system_libraries() -> list[Path]:
    if sys.platform != "linux":
        return []
    loaded = re.findall(
        r"(/\S+)/(?:libc[.-]|libm[.-]|libz\.|libstdc\+\+)\S*$", Path("/proc/self/maps").read_text(), re.M
    )
    paths = [Path("/etc/ld.so.cache"), Path("/dev/null"), Path("/dev/urandom")]  # torch needs the last
    for folder in {*map(Path, loaded), Path(sys.base_prefix, "lib")}:
        paths += folder.glob("*.so*") if any(folder.glob("python*")) else [folder]
    return paths
