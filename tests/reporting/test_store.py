import os
import signal
from dataclasses import replace
from pathlib import Path

import pytest

from grader.errors import UsageError
from grader.reporting.feedback import Account
from grader.reporting.store import load_results, publish
from tests.support import write_files

FROZEN = Path(__file__).parent / "format_1"  # never regenerate it: it stands for results of earlier terms
OLD = load_results(FROZEN)
NEW = replace(OLD, students=OLD.students[:1])


def writing(**files):
    return lambda folder: write_files(folder, files)


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_results_of_format_1_still_open():
    student = OLD.students[0]
    assert (student.student_id, student.total.total) == ("000001", 4.7)
    assert "Grade: 4.70 out of 10" in Account(OLD, "en").lines(student)


def test_results_of_a_newer_format_are_refused(tmp_path):
    with pytest.raises(UsageError, match="newer grader"):
        load_results(write_files(tmp_path, {"results.json": '{"format": 99}'}))


def test_a_run_that_is_interrupted_while_writing_leaves_the_earlier_results_whole(tmp_path):
    def interrupted(folder):
        write_files(folder, {"page": "new"})
        raise KeyboardInterrupt

    publish(OLD, tmp_path, writing(page="old"))
    before = contents(tmp_path)
    with pytest.raises(KeyboardInterrupt):
        publish(NEW, tmp_path, interrupted)
    assert contents(tmp_path) == before


def test_ctrl_c_cannot_stop_the_swap_halfway(tmp_path, monkeypatch):
    publish(OLD, tmp_path, writing(page="old"))
    move = Path.replace

    def interrupting(source, target):
        if target == tmp_path / "page":
            os.kill(os.getpid(), signal.SIGINT)
        return move(source, target)

    monkeypatch.setattr(Path, "replace", interrupting)
    publish(NEW, tmp_path, writing(page="new"))
    assert (load_results(tmp_path), (tmp_path / "page").read_text()) == (NEW, "new")


def test_an_output_edited_by_hand_is_kept_and_other_files_are_left_alone(tmp_path):
    publish(OLD, tmp_path, writing(page="old", stale="old"))
    write_files(tmp_path, {"page": "edited", "mine": "mine"})
    history = publish(OLD, tmp_path, writing(page="old"))
    assert contents(history) == {"page": b"edited"}
    assert ((tmp_path / "mine").exists(), (tmp_path / "stale").exists()) == (True, False)
