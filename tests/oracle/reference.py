"""The oracle: a program run from top to bottom by plain Python or by IPython, with the real libraries."""

import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from grader.engine.arena.worker import seeding
from grader.engine.playing.batches import level_batches
from grader.seeds import derive
from grader.student.practice.playing import play_game
from tests.support import ROOT, setup, write_files

RECORD = "actions.out"
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(["matplotlib.pyplot", "IPython.core.interactiveshell", __name__])


def true_actions(program, in_a_kernel=False):
    """Of its agent in the test's games. A kernel takes a second to start, and its shell alone far less."""
    with tempfile.TemporaryDirectory() as name:
        folder = write_files(Path(name), program.files)
        if in_a_kernel:
            _run_in_a_kernel(folder, program.main)
        else:
            process = PROCESSES.Process(target=_run, args=(folder, program.main))
            process.start()
            process.join()
        return json.loads((folder / RECORD).read_text())


def record_actions(agent):
    """With the games, and the random numbers, that the grader gives it."""
    run = setup()
    assignment = run.settings.load_assignment()
    level = assignment.levels()[0]
    (batch,) = level_batches(run.settings, level, run.seed, run.games)
    seeding.seed_everything(derive(derive(run.seed, "agent", level.key), "play", 0).hex())
    record = [[] for _ in batch.games]
    for game, actions in enumerate(record):
        play_game(assignment, level, agent, batch.deal, game, actions)
    Path(RECORD).write_text(json.dumps(record))


def _run(folder, main):
    import matplotlib

    matplotlib.use("agg")
    os.chdir(folder)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    sys.path.insert(0, str(folder))
    if main.endswith(".py"):
        names = {"__name__": "__main__", "__file__": main}
        exec(compile(Path(main).read_text(), main, "exec"), names)
    else:
        from IPython.core.interactiveshell import InteractiveShell
        from traitlets.config import Config

        config = Config(HistoryManager={"enabled": False})
        shell = InteractiveShell.instance(config=config, ipython_dir=str(folder))
        for cell in json.loads(Path(main).read_text())["cells"]:
            shell.run_cell("".join(cell["source"]))
        names = shell.user_ns
    record_actions(names["full_information_agent"])


def _run_in_a_kernel(folder, main):
    import nbformat
    from nbclient import NotebookClient

    notebook = nbformat.read(folder / main, 4)
    last = "from tests.oracle.reference import record_actions\nrecord_actions(full_information_agent)"
    notebook.cells.append(nbformat.v4.new_code_cell(last))
    client = NotebookClient(notebook, kernel_name="python3", allow_errors=True, shutdown_kernel="immediate")
    client.execute(cwd=str(folder), env=os.environ | {"PYTHONPATH": str(ROOT)}, stderr=subprocess.DEVNULL)
