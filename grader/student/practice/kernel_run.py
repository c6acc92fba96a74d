"""Runs a notebook from the top in a fresh kernel, on a copy of the course, on its author's own machine."""

import json
import os
import re
import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from grader.core.files import PACKAGE, write_atomically
from grader.core.settings import SETTINGS_FILE
from grader.course.folder import Course
from grader.course.questions import KIT_QUESTIONS, kit_questions
from grader.engine.intake.downloads.receipt import Seen
from grader.engine.intake.notebooks import read_cells
from grader.messages import say

# While this environment variable is set, evaluations are short and the kit's magics do nothing.
IN_KERNEL_RUN = "GRADER_IN_KERNEL_RUN"
CELL_SECONDS = 60
TEXT_CELLS = ("%%answer", "%%student")
SCORING_CELL = """
import json as _json, os as _os, grader as _grader
_os.environ.pop({kernel_run!r}, None)
_os.chdir({folder!r})
_result = _grader.evaluate({function}, level={level!r}, games={games}).result
with open({file!r}, "w") as _file:
    _json.dump({{"score": _result.score, "margin": _result.margin, "in_kernel": True}}, _file)
"""


@dataclass(frozen=True)
class KernelRun:
    """What came of running a notebook from the top."""

    failure: str | None  # a sentence on the first cell that failed
    scores: dict[str, Seen] = field(default_factory=dict)  # by level, of the agents that could then be played


def run_in_kernel(
    course: Course, files: Mapping[str, bytes], notebook: str, agents: Mapping[str, str] = {}
) -> KernelRun:
    """Run `notebook`, one of `files`, and then score `agents`, which gives each level's function.

    A run in which no cell failed is cached until the code, the other files or the settings change.
    """
    cells = read_cells(files[notebook])
    # Other cells are emptied rather than dropped, so that each keeps its number.
    code = [
        cell.text if cell.kind == "code" and not cell.text.startswith(TEXT_CELLS) else "" for cell in cells
    ]
    others = {name: content for name, content in files.items() if name != notebook}
    cache = course.cache()  # not get_or_compute, since a run that failed must not be kept
    key = cache.key("kernel run", course.settings, notebook, code, others, agents)
    if kernel_run := cache.get(key, KernelRun):
        return kernel_run
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as copy:
        _copy_course(course, files, Path(copy))
        outputs = {level: Path(copy, f".{level}.json") for level in agents}
        shared = {"kernel_run": IN_KERNEL_RUN, "folder": copy, "games": course.settings.scoring.min_games}
        scoring = [
            SCORING_CELL.format(**shared, function=agents[level], level=level, file=str(path))
            for level, path in outputs.items()
        ]
        failure = _execute(code + scoring, Path(copy, notebook).parent)
        scores = {level: Seen(**json.loads(p.read_bytes())) for level, p in outputs.items() if p.exists()}
    if failure and failure[0] <= len(code):  # an agent's own faults are reported from its practice games
        language, (cell, cause) = course.settings.language, failure
        return KernelRun(say("report.out_of_order", language, file=notebook, cell=cell, cause=cause), scores)
    cache.put(key, KernelRun, KernelRun(None, scores))
    return KernelRun(None, scores)


def _copy_course(course: Course, files: Mapping[str, bytes], copy: Path) -> None:
    own = course.settings.own.source.in_course() if course.settings.own else {}
    for name, content in {**own, **files}.items():
        write_atomically(copy / name, content)
    shutil.copyfile(course.folder / SETTINGS_FILE, copy / SETTINGS_FILE)
    write_atomically(copy / KIT_QUESTIONS, kit_questions(course.questions))
    # It may hold the ladder for the course's own rules, which is slow to measure again.
    if course.cache().folder.is_dir():
        shutil.copytree(course.cache().folder, Course(copy, course.settings).cache().folder)


def _execute(code: list[str], folder: Path) -> tuple[int, str] | None:
    """Runs every cell, and gives the number of the first that failed, with the cause."""
    from jupyter_client.kernelspec import KernelSpecManager
    from jupyter_client.manager import AsyncKernelManager
    from nbclient import NotebookClient
    from nbclient.exceptions import CellTimeoutError, DeadKernelError
    from nbformat import v4

    started, failures = [0], []

    def note_failure(cell: object, cell_index: int, execute_reply: dict[str, dict[str, str]]) -> None:
        reply = execute_reply["content"]
        if reply["status"] == "error":
            cause = re.sub(r"\x1b\[[0-9;]*m", "", f"{reply['ename']}: {reply['evalue']}")
            failures.append((cell_index + 1, cause[:300]))

    os.environ["PYDEVD_DISABLE_FILE_VALIDATION"] = "1"  # or Colab's ipykernel warns, here and in the kernel
    # With no folders to search, "python3" is this very interpreter and not one that the user registered.
    kernel = AsyncKernelManager(kernel_name="python3", kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    client = NotebookClient(
        v4.new_notebook(cells=[v4.new_code_cell(source) for source in code]),  # type: ignore[no-untyped-call]
        km=kernel,
        timeout=CELL_SECONDS,
        allow_errors=True,
        shutdown_kernel="immediate",
        extra_arguments=["--log-level=ERROR"],
        on_cell_execute=lambda cell, cell_index: started.append(cell_index + 1),
        on_cell_executed=note_failure,
    )
    environment = os.environ | {IN_KERNEL_RUN: "1", "PYTHONPATH": str(PACKAGE.parent)}
    try:
        # The kernel is killed, so it cannot remove its own temporary files.
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            client.execute(cwd=str(folder), env=environment | {"TMPDIR": scratch}, cleanup_kc=True)
    except (CellTimeoutError, DeadKernelError) as error:
        failures.append((started[-1], type(error).__name__))
    return failures[0] if failures else None
