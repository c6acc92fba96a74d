"""How a worker confines itself on Linux: a read-only view and Landlock for files, seccomp, and rlimits.

docs/sandbox.md says what this does and does not contain.
"""

import ctypes
import errno
import os
import signal
import socket
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from grader.core.processes import PR_SET_PDEATHSIG
from grader.engine.arena.protocol import FORK_FLAGS, HANDOVER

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
NEW_MOUNTS, NEW_USERS = 0x20000, 0x10000000  # for unshare(2)
MOUNT_SETATTR, RECURSIVE, READ_ONLY, UNSHARED = 442, 0x8000, 1, 1 << 18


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
    copies: bool = False,
) -> bool:
    """There is no way back from this. It raises unless `unreadable`, a file, has indeed become so.

    It also raises if something `readable` is not, or an honest agent would be blamed for that.
    With `copies`, the referee gets the say over forks. Returns whether the view of the files is private.
    """
    import resource

    if len(os.listdir("/proc/self/task")) > 1:
        raise RuntimeError("a thread is already running, and Landlock would miss it")
    resource.setrlimit(resource.RLIMIT_AS, (memory_mb << 20, memory_mb << 20))
    descriptors = min(resource.getrlimit(resource.RLIMIT_NOFILE)[0], TAPE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (descriptors, descriptors))
    ctypes.CDLL(None).prctl(PR_SET_DUMPABLE, 0, 0, 0, 0)  # a crash leaves no core file
    # These come before Landlock, which would keep them from finding libseccomp.
    calls = system_call_filter(slot_size, copies and _hand_over_forks())
    witnesses = list(_witnesses(readable))
    is_private = make_view_private()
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
    return is_private


def make_view_private() -> bool:
    """Gives this process mounts of its own, all read-only, so that reading changes no access time.

    /proc and /sys are hidden, since looking up a path there dates it.
    Returns whether the kernel allows all that.
    """
    libc, attributes = ctypes.CDLL(None), (ctypes.c_uint64 * 4)(READ_ONLY, 0, UNSHARED, 0)
    if libc.unshare(NEW_MOUNTS) and libc.unshare(NEW_USERS | NEW_MOUNTS):  # root needs only the first
        return False
    if libc.syscall(
        MOUNT_SETATTR, -1, b"/", RECURSIVE, attributes, ctypes.c_size_t(ctypes.sizeof(attributes))
    ):
        return False
    return not any(libc.mount(b"none", path, b"tmpfs", READ_ONLY, None) for path in (b"/proc", b"/sys"))


def _hand_over_forks() -> bool:
    """Loads a filter that holds back each fork, and sends the referee its other end: see arena/copies.py."""
    from pyseccomp import ALLOW, EQ, NOTIFY, Arg, SyscallFilter, _libseccomp

    # A kernel allows only one such filter, which WSL or a container may have taken.
    with socket.socket(fileno=HANDOVER) as referee, suppress(OSError):
        held_back = SyscallFilter(ALLOW)
        held_back.add_rule(NOTIFY, "clone")
        held_back.add_rule(NOTIFY, "prctl", Arg(0, EQ, PR_SET_PDEATHSIG))
        held_back.load()
        listener = _libseccomp.seccomp_notify_fd(held_back._filter)  # pyseccomp has no method for it
        socket.send_fds(referee, [b"."], [listener])
        os.close(listener)
        return True
    return False


def _witnesses(readable: Iterable[str]) -> Iterator[Path]:
    """Each of these files that can be read now, and one such file from each of these folders."""
    for path in map(Path, readable):
        if os.access(path, os.R_OK):
            files = (file for file in path.glob("*") if file.is_file() and not file.is_symlink())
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


def system_call_filter(slot_size: int | None, forks_are_held_back: bool) -> Any:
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
    if forks_are_held_back:
        calls.add_rule(ALLOW, "clone", Arg(0, EQ, FORK_FLAGS))
        calls.add_rule(ALLOW, "prctl", Arg(0, EQ, PR_SET_PDEATHSIG), Arg(1, EQ, signal.SIGKILL))
        calls.add_rule(ALLOW, "wait4")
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
