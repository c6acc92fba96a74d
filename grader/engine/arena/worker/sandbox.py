"""How a worker confines itself on Linux: Landlock for files, seccomp for system calls, and rlimits.

docs/sandbox.md says what this does and does not contain.
"""

import ctypes
import errno
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

# fmt: off
CALLS_ON_A_DESCRIPTOR = (
    "read", "readv", "pread64", "write", "writev", "lseek", "close", "dup", "getdents64",
)
SYSTEM_CALLS = (
    "stat", "lstat", "fstat", "newfstatat", "statx", "access", "faccessat", "faccessat2",
    "getcwd", "chdir", "readlink", "readlinkat",
    "brk", "mmap", "munmap", "mremap", "mprotect",
    "rt_sigaction", "rt_sigprocmask", "rt_sigreturn", "sigaltstack", "restart_syscall",
    "clock_gettime", "clock_getres", "gettimeofday", "time", "times", "getrusage",
    "clock_nanosleep", "nanosleep", "select", "pselect6", "poll", "ppoll", "pause", "sched_yield",
    "getpid", "getppid", "gettid", "getuid", "geteuid", "getgid", "getegid", "uname", "sysinfo",
    "getrandom", "sched_getaffinity", "exit", "exit_group",
)
# fmt: on
TAPE, LOG = 1000, 1001  # descriptors. Every other that a worker can have is lower
PR_SET_DUMPABLE = 4
FUTEX_PRIVATE_FLAG = 128
LAST_UNPRIVILEGED_ADVICE = 25


def why_unavailable() -> str | None:
    """Why this machine has no sandbox, or None if it has one."""
    if sys.platform != "linux":
        return "the sandbox needs Linux"
    try:
        import landlock
        import pyseccomp  # noqa: F401

        ctypes.set_errno(0)  # landlock takes any leftover errno for a failure of its own
        landlock.landlock_abi_version()
    except RuntimeError:
        return "libseccomp is not installed"
    except (ImportError, OSError, ValueError):
        return "this kernel does not offer Landlock, which needs Linux 5.13 or newer"
    return None


def confine(
    readable: Sequence[str],
    listable: Iterable[str],
    memory_mb: int,
    unreadable: str,
    slot_size: int | None = None,
) -> None:
    """There is no way back from this. It raises unless `unreadable`, a file, has indeed become so.

    It also raises if something `readable` is not, or an honest agent would be blamed for that.
    """
    import resource

    if len(os.listdir("/proc/self/task")) > 1:
        raise RuntimeError("a thread is already running, and Landlock would miss it")
    resource.setrlimit(resource.RLIMIT_AS, (memory_mb << 20, memory_mb << 20))
    descriptors = min(resource.getrlimit(resource.RLIMIT_NOFILE)[0], TAPE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (descriptors, descriptors))
    ctypes.CDLL(None).prctl(PR_SET_DUMPABLE, 0, 0, 0, 0)  # a crash leaves no core file
    calls = system_call_filter(slot_size)  # before Landlock, which would keep it from finding libseccomp
    witnesses = list(_witnesses(readable))
    restrict_files(readable, listable)
    calls.load()
    with suppress(PermissionError), open(unreadable):
        raise RuntimeError("Landlock did not take effect")
    with suppress(PermissionError):
        os.kill(os.getpid(), 0)
        raise RuntimeError("seccomp did not take effect")
    for path in witnesses:
        try:
            os.close(os.open(path, os.O_RDONLY))
        except FileNotFoundError:  # another Python was writing it, in __pycache__
            continue
        except PermissionError:
            raise RuntimeError(
                f"the sandbox refuses {path}, which it should allow. That happens on a Windows drive under "
                "WSL: keep Python, its packages and the temporary folder on Linux's own disk."
            ) from None


def _witnesses(readable: Iterable[str]) -> Iterator[str]:
    """Each of these files that can be read now, and one such file from each of these folders."""
    for path in readable:
        if not os.access(path, os.R_OK):
            continue
        if not os.path.isdir(path):
            yield path
            continue
        with os.scandir(path) as entries:
            files = (entry.path for entry in entries if entry.is_file(follow_symlinks=False))
            yield next((file for file in files if os.access(file, os.R_OK)), path)


def restrict_files(readable: Iterable[str], listable: Iterable[str]) -> None:
    """From now on, only these paths can be read or listed."""
    from landlock import FSAccess, Ruleset

    ctypes.set_errno(0)
    rules = Ruleset()
    for path in filter(os.path.exists, readable):
        rules.allow(path, rules=FSAccess.READ_FILE | (FSAccess.READ_DIR if os.path.isdir(path) else 0))
    rules.allow(*filter(os.path.isdir, listable), rules=FSAccess.READ_DIR)
    rules.apply()


def system_call_filter(slot_size: int | None) -> Any:
    """The seccomp filter, ready to be loaded. Any call that it does not list fails with EPERM.

    `slot_size` is that of the tape, if the worker has one.
    """
    import fcntl
    import termios

    from pyseccomp import ALLOW, EQ, ERRNO, LE, LT, MASKED_EQ, Arg, SyscallFilter

    calls = SyscallFilter(ERRNO(errno.EPERM))
    for name in SYSTEM_CALLS:
        calls.add_rule(ALLOW, name)
    # This compares all 64 bits, of which the kernel would drop the upper half.
    ordinary = Arg(0, LT, TAPE)
    for name in CALLS_ON_A_DESCRIPTOR:
        calls.add_rule(ALLOW, name, ordinary)
    for name in ("dup2", "dup3"):
        calls.add_rule(ALLOW, name, ordinary, Arg(1, LT, TAPE))
    if slot_size:
        # A slot leaves the tape whole: it is either read, or moved unseen into the log.
        # A read that ran into an unwritable page would show some of it and leave it there; aligned, none can.
        aligned = Arg(1, MASKED_EQ, slot_size - 1, 0)
        calls.add_rule(ALLOW, "read", Arg(0, EQ, TAPE), aligned, Arg(2, EQ, slot_size))
        calls.add_rule(ALLOW, "splice", Arg(0, EQ, TAPE), Arg(2, EQ, LOG), Arg(4, EQ, slot_size))
    # Landlock on Linux 5.15 does not stop O_TRUNC, so only read-only opens get as far as it.
    writing = os.O_ACCMODE | os.O_CREAT | os.O_TRUNC | os.O_APPEND
    calls.add_rule(ALLOW, "open", Arg(1, MASKED_EQ, writing, 0))
    calls.add_rule(ALLOW, "openat", Arg(2, MASKED_EQ, writing, 0))
    # Other commands can signal the referee (F_SETOWN) or talk to another worker (locks).
    for command in (fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL, fcntl.F_DUPFD_CLOEXEC):
        calls.add_rule(ALLOW, "fcntl", ordinary, Arg(1, EQ, command))
    calls.add_rule(ALLOW, "ioctl", ordinary, Arg(1, EQ, termios.FIOCLEX))
    calls.add_rule(ALLOW, "futex", Arg(1, MASKED_EQ, FUTEX_PRIVATE_FLAG, FUTEX_PRIVATE_FLAG))
    calls.add_rule(ALLOW, "madvise", Arg(2, LE, LAST_UNPRIVILEGED_ADVICE))
    calls.add_rule(ALLOW, "prlimit64", Arg(0, EQ, 0), Arg(2, EQ, 0))  # reading its own limits
    return calls
