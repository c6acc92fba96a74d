"""The launcher's other end: a process that never runs a student's code, and forks each new worker."""

import gc
import os
import socket

from grader.core.processes import die_with_parent
from grader.engine.arena.protocol import HANDOVER
from grader.engine.arena.worker import process, sandbox


def fork_on_request(standard_path: list[str]) -> None:
    """Stay blank, and run a worker in a copy for each request. A request brings the copy's descriptors."""
    die_with_parent()
    sandbox.why_unavailable()  # imports the sandbox's libraries
    gc.freeze()  # or each copy's first collection would touch, and so duplicate, every page
    referee = socket.socket(fileno=os.dup(0))
    while streams := socket.recv_fds(referee, 32, 4)[1]:
        if not (pid := os.fork()):
            os.setpgid(0, 0)  # so that it can be killed together with any copy of its own
            for number, stream in zip((0, 1, 2, HANDOVER), streams, strict=False):
                os.dup2(stream, number)
            os.closerange(referee.detach(), max(streams) + 1)
            process.main(standard_path)
        for stream in streams:
            os.close(stream)
        referee.send(b"%d" % pid)
        referee.send(b"%d" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
