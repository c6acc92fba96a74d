"""How to write a command so that it works where the student is."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

IN_NOTEBOOK = "GRADER_IN_NOTEBOOK"  # this environment variable is set for the commands that a magic runs


def command(*words: object) -> str:
    """The grader's command with these words: as a magic in a notebook, or else by the Python that is running.

    The kit installs no `grader` program, and not every machine has `make`.
    """
    texts = list(map(str, words))
    if os.environ.get(IN_NOTEBOOK):
        return "%" + " ".join(texts)
    python = Path(sys.executable)
    if Path(shutil.which(python.name) or "") == python:
        python = Path(python.name)
    elif python.parent.parent.is_relative_to(Path.cwd()):
        python = python.relative_to(Path.cwd())
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return join([str(python), "-m", "grader", *texts])
