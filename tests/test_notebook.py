import os
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from grader.core.errors import UsageError
from grader.core.settings import Settings
from grader.course.folder import NOTEBOOK, Course
from grader.engine.intake.code.magics import as_python
from grader.engine.intake.notebooks import read_cells
from grader.notebook import Magics
from grader.student.pdf.archives import zipped
from grader.student.practice.kernel_run import run_in_kernel
from grader.student.practice.receipt import make_receipt
from grader.student.practice.session import practise
from tests.grading_support import as_submission, notebook
from tests.student_support import student_folder
from tests.support import function, write_files

AGENT = "def full_information_agent(env_info):\n    return 1\n"
WITH_HELPERS = (
    "HALF = 0.5\nCUTS = [HALF]",
    "def is_low(p):\n    return p < CUTS[0]",
    function("full_information_agent", "return is_low(env_info['p1'])"),
)


@pytest.fixture
def course(tmp_path):
    return Course(student_folder(tmp_path), Settings())


def test_a_cell_saves_its_answer_but_never_over_one_typed_in_the_file(course):
    magics, path = Magics(course), course.folder / "report_template/answers/fixed_random.tex"
    magics.answer("fixed_random", "first")
    magics.answer("fixed_random", "second")
    assert path.read_text() == "second"
    path.write_text("typed")
    magics.answer("fixed_random", "%% only the question\n")
    with pytest.raises(UsageError, match="edited outside"):
        magics.answer("fixed_random", "third")
    assert path.read_text() == "typed"


def test_an_answer_cell_shows_a_preview_and_its_warnings(course, monkeypatch, capsys):
    shown = []
    monkeypatch.setattr("grader.notebook.display_html", lambda html, raw: shown.append(html))
    Magics(course).answer("fixed_random", "$p \\ne q$ \\result{full/score}\nand $\\nosuch{r}$")
    assert "<mo>≠</mo>" in shown[0]
    warning = capsys.readouterr().out
    assert "Warning: report_template/answers/fixed_random.tex:2: the formula" in warning


def test_a_cell_that_turns_to_markdown_leaves_one_answer(course):
    magics = Magics(course)
    magics.answer("fixed_random", "**a**")
    magics.answer("fixed_random.md", "**a**")
    assert [path.name for path in course.folder.glob("*/answers/fixed_random*")] == ["fixed_random.md"]


@pytest.fixture
def magics(course, monkeypatch):
    """Of a notebook that was saved and then run. A command only prints its name."""
    (course.folder / NOTEBOOK).write_text(notebook(*WITH_HELPERS))
    monkeypatch.setattr(Magics, "_show", lambda self, command: print(command[-1]))
    magics = Magics(course)
    for cell in WITH_HELPERS:
        magics.note_run(cell)
    return magics


@pytest.mark.parametrize(
    ("cell", "unsaved"),
    [
        (AGENT, "full_information_agent"),
        ("def is_low(p):\n    return p <= CUTS[0]", "is_low"),
        ("CUTS[0] = 0.4", "CUTS"),
        ("%%time\nHALF += 0.1", "HALF"),
        ("def tune():\n    global CUTS\n    CUTS = [1]", "CUTS"),
    ],
)
def test_a_change_that_was_run_stops_the_check_until_the_next_save(course, magics, capsys, cell, unsaved):
    magics.note_run(cell)
    with pytest.raises(UsageError, match=f"a change to {unsaved} that"):
        magics.check("")
    os.utime(course.folder / NOTEBOOK, (0, time.time() + 5))  # saved, with that cell deleted
    magics.check("")
    assert capsys.readouterr().out == "check\n"


@pytest.mark.parametrize(
    "cell",
    ["p = 0.2\nprint(is_low(p))", "HALF = (0.4", "%%time\nHALF = 0.5", "%%answer fixed_random\nHALF = 1"],
)
def test_a_cell_that_changes_no_agent_does_not_stop_the_check(magics, capsys, cell):
    magics.note_run(cell)
    magics.check("")
    assert capsys.readouterr().out == "check\n"


@pytest.mark.slow
def test_in_colab_the_notebook_in_the_browser_is_what_is_checked(course, monkeypatch, capsys):
    live = {"nbformat": 4, "nbformat_minor": 0, "metadata": {}, "cells": []}
    live["cells"] = [{"cell_type": "code", "source": "def full_information_agent(env_info):\n    return 1"}]
    monkeypatch.setitem(sys.modules, "google.colab", SimpleNamespace())
    reply = SimpleNamespace(blocking_request=lambda *a, **k: {"ipynb": live})
    monkeypatch.setitem(sys.modules, "google.colab._message", reply)
    Magics(course).check("--games 1")
    assert "student_agents/playground.ipynb" in capsys.readouterr().out


@pytest.mark.parametrize("reply", [lambda: None, lambda: {"ipynb": None}, lambda: 1 / 0])
def test_when_colab_does_not_hand_over_the_notebook_the_saved_one_stays(course, monkeypatch, reply):
    saved = (course.folder / NOTEBOOK).read_bytes()
    monkeypatch.setitem(sys.modules, "google.colab", SimpleNamespace())
    message = SimpleNamespace(blocking_request=lambda *a, **k: reply())
    monkeypatch.setitem(sys.modules, "google.colab._message", message)
    with pytest.raises(UsageError, match="Run this cell again"):
        Magics(course).check("")
    assert (course.folder / NOTEBOOK).read_bytes() == saved


def test_after_a_restart_in_colab_the_first_cell_finds_the_kit_and_unpacks_over_nothing(course, monkeypatch):
    cell = next(cell for cell in read_cells((course.folder / NOTEBOOK).read_bytes()) if cell.kind == "code")
    content, uploads = course.folder / "far/content", []
    kit = dict.fromkeys(["bandits-kit/assignment.toml", "bandits-kit/student_agents/a.py"], b"as released")
    write_files(content, {"kit (1).zip": zipped(kit)})
    files = SimpleNamespace(upload=lambda: uploads.append(1) or {"kit (1).zip": b""})
    monkeypatch.setitem(sys.modules, "google.colab", SimpleNamespace(files=files))
    monkeypatch.setattr(sys, "path", sys.path[:])

    def restart():
        monkeypatch.chdir(content)
        exec(as_python(cell.text), {})
        return len(uploads), Path("a.py").read_text()

    assert restart() == (1, "as released")
    Path("a.py").write_text("edited")
    assert restart() == (1, "edited")
    Path("../assignment.toml").unlink()
    assert restart() == (2, "edited")


@pytest.mark.slow
def test_cells_that_only_work_out_of_order_are_caught(course):
    failure = run_in_kernel(
        course, {NOTEBOOK: notebook("x = 1", "y = z", "z = 2").encode()}, NOTEBOOK
    ).failure
    assert "cell 2 fails with NameError" in failure


@pytest.mark.slow
def test_the_receipt_has_the_score_that_an_agent_gets_in_a_real_kernel(course):
    agent = function("full_information_agent", "return env_info['p1'] < CUT")
    work = as_submission({NOTEBOOK: notebook("CUT = 0", agent, "%pylab\nCUT = mean([0.5])")})
    receipt, _ = make_receipt(course, practise(course, work, games=2))
    assert receipt.scores["full"].score == pytest.approx(8, abs=0.3)
    assert receipt.scores["minimal"].score == 0


@pytest.mark.slow
def test_a_magic_keeps_a_windows_path_and_words_its_commands_as_magics(course, capsys):
    magics = Magics(course)
    magics.check(r'"C:\Users\Ana María\tarea#3"')
    assert r"C:\Users\Ana María\tarea#3 does not exist" in capsys.readouterr().out
    magics.play("full --as-checked")
    assert "`%check`" in capsys.readouterr().out
    with pytest.raises(UsageError, match="not closed"):
        magics.check('"a')
