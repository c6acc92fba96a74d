"""Runs a notebook from the top in a fresh kernel, on a copy of the course, on its author's own machine."""

import os
import re
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

import grader
from grader.course import Course
from grader.files import write_atomically
from grader.messages import say
from grader.settings import SETTINGS_FILE

REHEARSAL = "GRADER_REHEARSAL"  # while it is set, evaluations are short and the kit's magics do nothing
CELL_SECONDS = 60
TEXT_CELLS = ("%%answer", "%%student")


def rehearse(course: Course, files: Mapping[str, bytes], notebook: str) -> str | None:
    """What went wrong, if anything. Only a change to the code makes it run again."""
    import nbformat

    parsed = nbformat.reader.reads(files[notebook].decode("utf-8-sig"))  # type: ignore[no-untyped-call]
    cells = nbformat.convert(parsed, 4).cells  # type: ignore[no-untyped-call]
    code = [c.source if c.cell_type == "code" and not c.source.startswith(TEXT_CELLS) else "" for c in cells]
    others = {name: content for name, content in files.items() if name != notebook}
    key = course.cache().key("rehearsal", course.settings, notebook, code, others)
    if course.cache().get(key, bool):
        return None
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as copy:
        for name, content in files.items():
            write_atomically(Path(copy, name), content)
        shutil.copyfile(course.folder / SETTINGS_FILE, Path(copy, SETTINGS_FILE))
        # It may hold the ladder for the course's own rules, which is slow to measure again.
        if course.cache().folder.is_dir():
            shutil.copytree(course.cache().folder, Course(Path(copy), course.settings).cache().folder)
        failure = _execute(code, Path(copy, notebook).parent)
    if failure is None:
        course.cache().put(key, bool, True)
        return None
    return say(
        "report.out_of_order", course.settings.language, file=notebook, cell=failure[0], cause=failure[1]
    )


def _execute(code: list[str], folder: Path) -> tuple[int, str] | None:
    from jupyter_client.kernelspec import KernelSpecManager
    from jupyter_client.manager import AsyncKernelManager
    from nbclient import NotebookClient
    from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError
    from nbformat import v4

    started = [0]
    # With no folders to search, "python3" is this very interpreter and not one that the user registered.
    kernel = AsyncKernelManager(kernel_name="python3", kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    client = NotebookClient(
        v4.new_notebook(cells=[v4.new_code_cell(source) for source in code]),  # type: ignore[no-untyped-call]
        km=kernel,
        timeout=CELL_SECONDS,
        shutdown_kernel="immediate",
        extra_arguments=["--log-level=ERROR"],
        on_cell_execute=lambda cell, cell_index: started.append(cell_index + 1),
    )
    environment = os.environ | {REHEARSAL: "1", "PYTHONPATH": str(Path(grader.__file__).parent.parent)}
    try:
        client.execute(cwd=str(folder), env=environment, cleanup_kc=True)
    except CellExecutionError as error:
        return started[-1], re.sub(r"\x1b\[[0-9;]*m", "", f"{error.ename}: {error.evalue}")[:300]
    except (CellTimeoutError, DeadKernelError) as error:
        return started[-1], type(error).__name__
    return None
