import multiprocessing
import os
import signal
import sys
from dataclasses import replace
from itertools import count
from pathlib import Path

import pytest

from grader.core.errors import UsageError
from grader.engine.reporting.feedback import Feedback
from grader.engine.reporting.store import load_results, publish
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
    assert "Grade: 4.70 out of 10" in Feedback(OLD, "en").lines(student)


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
    move = os.replace

    def interrupting(source, target):
        if Path(target).name == "page":
            os.kill(os.getpid(), signal.SIGINT)
        return move(source, target)

    monkeypatch.setattr(os, "replace", interrupting)
    publish(NEW, tmp_path, writing(page="new"))
    assert (load_results(tmp_path), (tmp_path / "page").read_text()) == (NEW, "new")


def test_an_output_edited_by_hand_is_kept_and_other_files_are_left_alone(tmp_path):
    publish(OLD, tmp_path, writing(page="old", stale="old"))
    write_files(tmp_path, {"page": "edited", "mine": "mine"})
    history = publish(OLD, tmp_path, writing(page="old"))
    assert contents(history) == {"page": b"edited"}
    assert ((tmp_path / "mine").exists(), (tmp_path / "stale").exists()) == (True, False)


def test_what_could_be_sent_is_put_away_even_if_the_list_of_outputs_is_lost(tmp_path):
    sendable = {"canvas.csv": b"old", "feedback/000001.txt": b"old"}
    publish(OLD, tmp_path, writing(**sendable))
    (tmp_path / ".written.json").unlink()
    assert contents(publish(OLD, tmp_path, writing())) == sendable
    assert not any((tmp_path / name).exists() for name in sendable)


OLD_FILES = {"grades.csv": b"old", "canvas.csv": b"old", "feedback/a.txt": b"old", "feedback/b.txt": b"old"}
NEW_FILES = {"grades.csv": b"new", "feedback/a.txt": b"new", "feedback/c.txt": b"new"}
OWN_FILES = {"mine.txt": b"mine", "feedback/sent/a.txt": b"mine"}


def publish_until_killed(out, working_folder, last_operation):
    operations = count()

    def watch(event, _):
        is_on_a_file = event == "open" or event.startswith(("os.", "shutil.", "ctypes."))
        if is_on_a_file and next(operations) == last_operation:
            os.kill(os.getpid(), signal.SIGKILL)

    os.chdir(working_folder)
    sys.addaudithook(watch)
    publish(NEW, out, writing(**NEW_FILES))


def outputs(out):
    return {name: (out / name).read_bytes() for name in OLD_FILES | NEW_FILES if (out / name).exists()}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can exchange two folders")
@pytest.mark.parametrize("from_inside", [False, True])
@pytest.mark.slow
def test_a_kill_at_any_file_operation_never_mixes_old_and_new(tmp_path, from_inside):
    survivors = set()
    for operation in count():
        out = write_files(tmp_path / str(operation) / "results", OWN_FILES)
        publish(OLD, out, writing(**OLD_FILES))
        inode, arguments = out.stat().st_ino, (out, out if from_inside else tmp_path, operation)
        process = multiprocessing.get_context("fork").Process(target=publish_until_killed, args=arguments)
        process.start()
        process.join()

        is_new = load_results(out) == NEW
        whole = NEW_FILES if is_new else OLD_FILES
        assert outputs(out).items() <= whole.items()
        assert from_inside or outputs(out) == whole
        if process.exitcode == 0:
            break
        assert process.exitcode == -signal.SIGKILL
        survivors.add(is_new)

        publish(NEW, out, writing(**NEW_FILES))
        assert (outputs(out), os.listdir(out.parent)) == (NEW_FILES, ["results"])
        assert [path.name for path in out.glob(".*")] == [".written.json"]
        assert OWN_FILES.items() <= contents(out).items()
        assert b"old" in [path.read_bytes() for path in out.glob("history/*/grades.csv")]
    assert (survivors, outputs(out), out.stat().st_ino) == ({False, True}, NEW_FILES, inode)


def test_results_are_published_where_there_are_no_hard_links(tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError

    out = write_files(tmp_path / "results", OWN_FILES)
    publish(OLD, out, writing(**OLD_FILES))
    monkeypatch.setattr(os, "link", refuse)
    publish(NEW, out, writing(**NEW_FILES))
    assert (outputs(out), os.listdir(tmp_path)) == (NEW_FILES, ["results"])


def test_a_file_that_is_open_in_excel_is_named_and_nothing_is_deleted(tmp_path, monkeypatch):
    def as_on_windows(call):
        def refusing(*paths, **more):
            if tmp_path / "grades.xlsx" in paths:
                raise PermissionError(13, "Used by another process")
            return call(*paths, **more)

        return refusing

    publish(OLD, tmp_path, writing(**OLD_FILES, **{"grades.xlsx": "old"}))
    before = contents(tmp_path)
    monkeypatch.setattr(sys, "platform", "win32")
    for name in ("rename", "replace", "unlink"):
        monkeypatch.setattr(os, name, as_on_windows(getattr(os, name)))
    with pytest.raises(UsageError, match=r"grades\.xlsx cannot be replaced.*Excel"):
        publish(NEW, tmp_path, writing(**NEW_FILES))
    assert contents(tmp_path) == before
