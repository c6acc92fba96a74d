"""The real background work of `grader mark`."""

import errno
import multiprocessing
import time

import pytest

from grader.engine.reporting import store
from grader.marking import regrading
from grader.marking.application import application
from grader.marking.claims import Claims
from grader.marking.regrading import Regrader, file_times
from grader.marking.views.common import Desk
from tests.marking_support import Marker
from tests.support import HAS_SANDBOX, run_grader

pytestmark = pytest.mark.slow

FIRST = "sample_000001"
CANVAS = "Student,ID,SIS User ID,SIS Login ID,Section\n" + "".join(
    f"S,7{n},00000{n},s{n},A\n" for n in range(1, 6)
)


@pytest.fixture
def regrader(group):
    group.grade({"roster.csv": CANVAS})
    live = group.regrader.live
    regrader = Regrader(live, file_times(live.course), not HAS_SANDBOX)
    yield regrader
    regrader.stop()


@pytest.fixture
def ana(group, regrader):
    return Marker(application(Desk(group.regrader.live, regrader, Claims())), "Ana")


def eventually(condition):
    for _ in range(600):
        if condition():
            return True
        time.sleep(0.05)
    return False


def test_the_results_follow_a_mark_with_no_other_process(group, regrader, ana):
    before = multiprocessing.active_children()
    ana.open_answer(FIRST).give("tick:idea")
    assert not regrader.is_busy
    assert regrader.catch_up(30)
    assert "Grade: 6.00" in (group.folder / "results/feedback/000001.txt").read_text("utf-8")
    assert multiprocessing.active_children() == before


def test_nothing_is_handed_out_while_the_results_are_behind(group, regrader, ana, monkeypatch):
    monkeypatch.setattr(regrading, "QUIET", 600)
    assert (group.folder / "results/canvas.csv").exists()
    ana.open_answer(FIRST).give("tick:idea")
    assert eventually(lambda: not (group.folder / "results/canvas.csv").exists())
    assert "does not yet hold" in run_grader(group.folder, "explain", "000001").stderr
    assert ana.client.get("/canvas.csv").text.splitlines()[-1].endswith(",6.00")


def test_the_gradebook_follows_once_a_full_disk_is_freed(group, regrader, ana, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as full:
        full.setattr(store, "write_atomically", fail)
        ana.open_answer(FIRST).give("tick:idea")
        assert not regrader.catch_up(30)
        assert "No space" in regrader.failure
    assert eventually(lambda: "6.00" in (group.folder / "results/grades.csv").read_text("utf-8"))
    assert eventually(lambda: not regrader.failure)
