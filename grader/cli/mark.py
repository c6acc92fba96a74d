"""`grader mark`: grades the class as it was last graded, and serves the marking pages."""

import gc
import signal
import threading
import webbrowser

from grader.cli.grade import grade_with_progress
from grader.core.errors import UsageError
from grader.course.folder import Course
from grader.marking.regrading import file_times, first_request
from grader.marking.server import listening, serving
from grader.marking.suggestions.model import Model

SHARED = "Other machines can reach these pages, over plain HTTP. Use this only on a network that you trust."


def serve_and_show(host: str, port: int, open_browser: bool, no_sandbox: bool) -> None:
    """Serves the course in the current directory until Ctrl-C, and then brings its results up to date."""
    model, course = Model.take(), Course.here()
    with listening(course, host, port) as listener:
        files = file_times(course)  # one may be saved while the class is played
        run = grade_with_progress(course, first_request(course, no_sandbox))
        with serving(course, run, files, listener, host, model) as server:
            print(f"Mark at {server.address}")
            print(
                "Whoever has this address can see and change every grade. Press Ctrl-C to stop.", flush=True
            )
            if not server.is_private:
                print(SHARED, flush=True)
            if open_browser:  # some browsers do not return until they are closed
                threading.Thread(target=webbrowser.open, args=(server.address,), daemon=True).start()
            signal.signal(signal.SIGTERM, signal.default_int_handler)
            gc.freeze()  # or each full collection would hold a key up while it walks the whole class
            server.run()

            regrader = server.desk.regrader
            print("\nBringing the results up to date.", flush=True)
            if not regrader.catch_up(None):
                raise UsageError(
                    f"{regrader.failure}\nAll marks are saved. Correct this, and run `grader grade`."
                )
            print(f"Everything is saved. The results are in {run.out}.")
