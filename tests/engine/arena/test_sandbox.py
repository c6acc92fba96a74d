"""The kernel's side of the sandbox, through libc, where Python's own checks do not reach."""

import json
import subprocess
import sys

import pytest

from grader.core.errors import UsageError
from grader.engine.arena.readable_paths import readable_paths
from tests.grading_support import causes, grade_full
from tests.support import THRESHOLD, function, needs_sandbox

pytestmark = needs_sandbox

PROBE = """
import ctypes, fcntl, json, os, resource, socket, sys
import landlock.plumbing
from grader.engine.arena.worker import sandbox

granted, hidden, abi, slot_size = sys.argv[1:]
if abi == "5.15":
    landlock.plumbing.landlock_abi_version = lambda: 1
libc = ctypes.CDLL(None)
own, other = f"{granted}/table".encode(), f"{hidden}/marks".encode()
sandbox.confine([granted], [], 1024, other.decode(), int(slot_size))
descriptor, limit = libc.open(own, os.O_RDONLY), (ctypes.c_long * 2)(1, 1)
attempts = {
    "read its own file": lambda: descriptor,
    "read another": lambda: libc.open(other, os.O_RDONLY),
    "write its own": lambda: libc.open(own, os.O_WRONLY),
    "empty its own": lambda: libc.open(own, os.O_RDONLY | os.O_TRUNC),
    "empty another": lambda: libc.open(other, os.O_RDONLY | os.O_TRUNC),
    "truncate": lambda: libc.truncate(other, 0),
    "create": lambda: libc.creat(own + b"2", 0o600),
    "remove": lambda: libc.unlink(other),
    "chmod": lambda: libc.chmod(other, 0o777),
    "touch": lambda: libc.utimes(other, None),
    "lock": lambda: libc.flock(descriptor, fcntl.LOCK_EX),
    "socket": lambda: libc.socket(socket.AF_INET, socket.SOCK_STREAM, 0),
    "local socket": lambda: libc.socket(socket.AF_UNIX, socket.SOCK_STREAM, 0),
    "fork": lambda: libc.fork() or os._exit(0),
    "signal": lambda: libc.kill(os.getppid(), 0),
    "signal by fcntl": lambda: libc.fcntl(descriptor, fcntl.F_SETOWN, os.getppid()),
    "change its limits": lambda: libc.setrlimit(resource.RLIMIT_CORE, limit),
    "outlive the referee": lambda: libc.prctl(1, 0, 0, 0, 0),
}
print(json.dumps([name for name, attempt in attempts.items() if attempt() >= 0]))
"""


@pytest.mark.parametrize("kernel", ["this one", "5.15"])
@pytest.mark.parametrize("slot_size", ["0", "32"], ids=["round trip", "tape"])
def test_a_confined_process_can_only_read_what_it_was_granted(tmp_path, kernel, slot_size):
    files = [tmp_path / "granted" / "table", tmp_path / "hidden" / "marks"]
    for file in files:
        file.parent.mkdir()
        file.write_text("whole")
    command = [sys.executable, "-c", PROBE, *(file.parent for file in files), kernel, slot_size]
    probe = subprocess.run(command, capture_output=True, text=True, check=True)
    assert json.loads(probe.stdout) == ["read its own file"]
    assert [file.read_text() for file in files] == ["whole", "whole"]


@pytest.mark.slow
def test_scipy_and_the_standard_library_work_inside(either_path):
    source = """
import bz2, ctypes, decimal, hashlib, logging, lzma, pickle, sqlite3, statistics, zlib
import numpy as np
from scipy import integrate, linalg, optimize, signal, stats
CUT = stats.beta(2, 2).mean() * np.linalg.lstsq(np.eye(40), np.ones(40))[0][0] * linalg.det(np.eye(3))
"""
    body = "assert all([bz2, ctypes, decimal, hashlib, lzma, sqlite3, integrate, optimize, signal])\n"
    result = grade_full(source + function("full_information_agent", body + THRESHOLD.replace("0.5", "CUT")))
    assert (causes(result), result.notes) == ([], ())


def test_a_further_allowed_package_brings_what_it_depends_on(either_path):
    source = "import jinja2\n" + function("full_information_agent", "return int(jinja2.filters.escape('0'))")
    assert causes(grade_full(source, limits={"packages": ["jinja2"]})) == []


def test_an_allowed_package_that_is_not_installed_is_a_wrong_setting():
    with pytest.raises(UsageError, match="nunpy, which is not installed"):
        readable_paths(("nunpy",))
