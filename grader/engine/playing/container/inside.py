"""The container's one program. It plays the jobs on its standard input until that closes.

Its arguments are how many jobs to play at a time, or 0 for one a core, and the allowed packages.
"""

import os
import pickle
import sys
import threading
import traceback
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import NoReturn

from grader.core.cache import NOT_INSTALLED, adapter, library_versions
from grader.core.records.notes import Note
from grader.engine.arena.readable_paths import readable_paths
from grader.engine.arena.worker.sandbox import why_unavailable
from grader.engine.playing.container.replies import Description, Reply
from grader.engine.playing.job import Outcome
from grader.engine.playing.pool import available_cores, local_pool


def serve(jobs: int, packages: tuple[str, ...]) -> NoReturn:
    """Describes this container, and then replies to each piece of work as it ends."""
    # The replies move off the standard output, where a library might print.
    replies, writing = os.fdopen(os.dup(1), "wb"), threading.Lock()
    os.dup2(2, 1)

    def send(message: Description | Reply) -> None:
        with writing:
            replies.write(adapter(type(message)).dump_json(message) + b"\n")
            replies.flush()

    def reply(number: int, work: Future[list[Outcome] | Note]) -> None:
        try:
            send(Reply(number, work.result()))
        except Exception:  # a future would only log it, and the grader would wait for ever
            traceback.print_exc()
            os._exit(1)

    readable_paths(packages)  # raises if one is missing
    versions = {name: found for name, found in library_versions(packages).items() if found != NOT_INSTALLED}
    send(Description(versions, why_unavailable(), available_cores()))
    with local_pool(jobs or available_cores()) as pool:
        with suppress(EOFError, pickle.UnpicklingError):  # the grader has ended, maybe in mid-sentence
            while True:
                number, function, arguments = pickle.load(sys.stdin.buffer)
                pool.submit(function, *arguments).add_done_callback(partial(reply, number))
        os._exit(0)  # without waiting for the jobs: a container ends with its first process


if __name__ == "__main__":
    serve(int(sys.argv[1]), tuple(sys.argv[2:]))
