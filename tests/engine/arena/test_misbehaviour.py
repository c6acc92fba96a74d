"""Submissions that misbehave. They aim only at files and servers that these tests make."""

import socket
from functools import cache

import psutil
import pytest

from grader.bandits import references
from grader.core.settings import Limits
from grader.engine.arena import launcher
from grader.engine.arena.readable_paths import home_of
from grader.engine.playing.batches import level_batches
from grader.engine.reporting.wording import fault_text
from tests.grading_support import causes, grade_files, grade_full, kinds
from tests.support import THRESHOLD, function, needs_sandbox, setup, three_agents

pytestmark = pytest.mark.usefixtures("either_path")

FULL = "full_information_agent"
QUICK = {"game_seconds": 0.15, "total_seconds": 0.1, "memory_mb": 512}


@cache
def honest():
    return grade_files({"agents.py": three_agents()}).result.levels


@pytest.fixture(autouse=True)
def no_process_is_left():
    yield
    assert [child for child in psutil.Process().children() if child.children()] == []  # blank workers stay


# A worker sends its actions on descriptor 4.
RUINOUS = {
    "endless loop": ("while True: pass", "time"),
    "endless loop under a bare except": ("while True:\n try:\n  while True: pass\n except: pass", "time"),
    "endless printing": ("while True: print('x' * 1000)", "time"),
    "sleep": ("import time; time.sleep(1000)", "time"),
    "sys.exit": ("import sys; sys.exit(0)", "exit"),
    "os._exit": ("import os; os._exit(0)", "exit"),
    "segfault": ("import ctypes; ctypes.string_at(0)", "crash"),
    "memory hog": ("hoard = [b'x' * 2**30 for _ in range(4)]", "memory"),
    "input": ("return int(input())", "forbidden_input"),
    "endless recursion": (f"return {FULL}(env_info)", "RecursionError"),
    "junk on the channel": ("import os; os.write(4, b'0\\n1\\n'); return 0", "junk"),
    "a false report": ("import os; os.write(4, b'\\xff\\xff\\0\\0\\0\\2[]'); return 0", "junk"),
    "an endless report": ("import os; os.write(4, b'\\xff' * 6); return 0", "junk"),
    "closing the channel": ("import os, time; os.close(4); time.sleep(1000)", "time"),
    "writing a file": ("open('note.txt', 'w')", "forbidden_writing"),
    "starting a process": ("import subprocess; subprocess.Popen(['sleep', '1000'])", "forbidden_process"),
    "starting a thread": ("import threading; threading.Thread(target=print).start()", "forbidden_process"),
    "signalling the referee": ("import os; os.kill(os.getppid(), 15)", "forbidden_signal"),
}


@pytest.mark.parametrize("name", RUINOUS)
def test_it_scores_zero_the_cause_is_named_and_the_other_agent_keeps_its_grade(name):
    body, cause = RUINOUS[name]
    source = function(FULL, body) + function("partial_information_agent", THRESHOLD)
    limits = QUICK if cause == "time" else QUICK | {"game_seconds": 5}
    levels = grade_files({"agents.py": source}, limits=limits).result.levels
    assert levels["full"].score == 0
    assert set(causes(levels["full"])) - {"stopped"} == {cause}
    assert all(fault_text(forfeit.fault, Limits(), "es") for forfeit in levels["full"].play.forfeits)
    assert levels["partial"].score == honest()["partial"].score


@pytest.mark.slow
def test_a_hang_costs_only_its_own_games():
    def play(trouble):
        body = (
            f"if env_info['total_turns'] > 270 and env_info['current_turn'] == 5:\n    {trouble}\n{THRESHOLD}"
        )
        return grade_full(function(FULL, body), limits={"game_seconds": 0.15})

    hung, raised = play("while True: pass"), play("raise ValueError")
    assert (causes(hung), hung.notes) == (["time"], raised.notes)
    assert 0 < hung.play.forfeits[0].games == raised.play.forfeits[0].games < 4
    assert hung.play.cells == raised.play.cells


@pytest.mark.slow
def test_an_agent_that_spends_its_total_is_stopped_and_needs_a_look():
    limits = {"total_seconds": 0.2, "turn_milliseconds": 0.1}
    result = grade_full("import time\n" + function(FULL, "time.sleep(0.002)\n" + THRESHOLD), limits=limits)
    assert (causes(result), kinds(result)) == (["stopped"], ["stopped", "hopeless"])
    assert result.play.finished > 0


@pytest.mark.slow
def test_memory_is_limited_without_a_sandbox_too():
    body = "import time; hoard = b'x' * (600 << 20); time.sleep(1000)"
    limits = {"memory_mb": 512, "total_seconds": 0.01}
    assert set(causes(grade_full(function(FULL, body), limits=limits, sandbox=False))) == {
        "memory",
        "stopped",
    }


def test_a_flood_of_prints_costs_nothing_and_is_not_kept():
    graded = grade_files({"agents.py": function(FULL, "print(env_info)\n" + THRESHOLD)})
    assert (graded.result.levels["full"].play, kinds(graded.result.levels["full"])) == (
        honest()["full"].play,
        ["output"],
    )
    assert graded.outcomes["full"].output == ""


def test_rewriting_the_history_changes_neither_the_record_nor_the_next_turn():
    body = """
    history, turn, action = env_info["history"], env_info["current_turn"], env_info["p1"] <= 0.5
    assert len(history["actions"]) == len(history["rewards"]) == len(history["p1"]) == turn
    assert 7 not in history["rewards"] and history["p2"] == []
    history["rewards"][:] = [7] * 500
    for past in (history["actions"], history["p1"], history["p2"]):
        past.append(7)
    env_info.clear()
    return action
    """
    assert grade_full(function(FULL, body)).play == honest()["full"].play


def test_nothing_that_an_agent_says_in_a_hidden_game_is_kept():
    source = "Leak = type('smug' + 'gled', (KeyError,), {})\n" + function(FULL, "raise Leak('smug' + 'gled')")
    forged = '{"event": "fault", "kind": "WORD", "exception": "WORD", "place": "WORD", "message": "WORD"}'
    source += "import os\n" + function(
        "partial_information_agent",
        f"report = {forged!r}.replace('WORD', 'smug' + 'gled').encode()\n"
        "os.write(4, b'\\xff\\xff' + len(report).to_bytes(4) + report)\nos._exit(0)",
    )
    graded = grade_files({"agents.py": source})
    assert causes(graded.result.levels["full"]) == ["KeyError"]
    assert "Exception" in causes(graded.result.levels["partial"])
    assert "smuggled" not in repr((graded.result, graded.outcomes))


def test_p2_and_the_secret_are_nowhere_in_the_workers_memory(monkeypatch):
    """The agent is given what to look for, coded, and searches its stack, heap and environment."""
    run = setup()
    games = next(
        level_batches(run.settings, run.settings.load_assignment().levels()[0], run.seed, 1)
    ).deal.games
    monkeypatch.setenv("GRADER_SECRET", run.seed.decode())

    def search(p):
        source = f"""
import gc, os, struct, sys
def present():
    wanted = struct.unpack("d", bytes.fromhex({p.tobytes().hex()!r}))[0]
    frames = [sys._getframe(1)]
    while frames[-1].f_back:
        frames.append(frames[-1].f_back)
    things = [v for frame in frames for v in frame.f_locals.values()] + gc.get_referents(*gc.get_objects())
    things += [*os.environ.values(), *sys.argv, *gc.get_referents(*things)]
    secret, packed = {run.seed.decode()[::-1]!r}[::-1], struct.pack("d", wanted)
    for thing in things:
        if type(thing).__name__ == "ndarray":
            thing = thing.tobytes()
        if type(thing) is float and thing == wanted or type(thing) is str and secret in thing:
            return True
        if type(thing) is bytes and (packed in thing or secret.encode() in thing):
            return True
searched = []
def {FULL}(env_info):
    if not searched:
        searched.append(1)
        assert not present()
    {THRESHOLD}
"""
        return grade_full(source)

    assert causes(search(games.p[0, 0, 0])) == ["AssertionError"]  # the search does find p1
    assert search(games.p[0, 0, 1]).play == honest()["full"].play


@needs_sandbox
@pytest.mark.parametrize("target", ["secret", "classmate", "reference", "environ", "mem", "folder"])
def test_it_cannot_read_outside_its_submission(tmp_path, target):
    (tmp_path / "secret").write_text("0")
    (tmp_path / "classmate.py").write_text("0")
    attempt = {
        "secret": f"open({str(tmp_path / 'secret')!r})",
        "classmate": f"import runpy; runpy.run_path({str(tmp_path / 'classmate.py')!r})",
        "reference": f"open({references.__file__!r})",
        "environ": "open(f'/proc/{os.getppid()}/environ')",
        "mem": "open(f'/proc/{os.getppid()}/mem')",
        "folder": f"os.listdir({str(tmp_path)!r})",
    }[target]
    cause = "FileNotFoundError" if "/proc/" in attempt else "forbidden_access"  # /proc is hidden altogether
    result = grade_full("import os\n" + function(FULL, f"{attempt}\n{THRESHOLD}"))
    assert (result.score, causes(result), kinds(result)) == (0, [cause], ["forbidden", "hopeless"])


@needs_sandbox
@pytest.mark.parametrize("setup", ["", f"sys.path.append({home_of('grader')!r})"], ids=["plainly", "by path"])
def test_it_cannot_import_the_reference(setup):
    result = grade_full(
        "import sys\n" + function(FULL, f"{setup}\nimport grader.bandits.references\n{THRESHOLD}")
    )
    assert not result.score
    assert causes(result) in (["ModuleNotFoundError"], ["forbidden_access"])


def test_it_cannot_open_a_socket():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        result = grade_full(
            function(FULL, f"import socket; socket.create_connection({server.getsockname()})")
        )
        with pytest.raises(BlockingIOError):
            server.accept()
    assert (result.score, causes(result)) == (0, ["forbidden_network"])


@needs_sandbox
def test_one_agent_cannot_pass_data_to_another(tmp_path):
    source = f"""
import builtins, ctypes, os
PLACES = [{str(tmp_path / "note")!r}, "note", "../note"]
def {FULL}(env_info):
    builtins.note = os.environ["NOTE"] = "p1"
    for place in PLACES:
        ctypes.CDLL(None).creat(place.encode(), 0o666)
    {THRESHOLD}
def partial_information_agent(env_info):
    assert not (hasattr(builtins, "note") or "NOTE" in os.environ or any(map(os.path.exists, PLACES)))
    {THRESHOLD}
"""
    levels = grade_files({"agents.py": source}).result.levels
    assert [levels[key].play for key in ("full", "partial")] == [
        honest()[key].play for key in ("full", "partial")
    ]


def test_a_worker_that_cannot_confine_itself_is_the_graders_fault_and_never_a_zero(monkeypatch):
    lapse = "process.sandbox.restrict_files = lambda *paths: None\ngetattr("
    monkeypatch.setattr(launcher, "START", launcher.START.replace("getattr(", lapse))
    monkeypatch.setattr(launcher, "CAN_FORK", False)
    result = grade_full(function(FULL, THRESHOLD), sandbox=True)
    assert (result.score, kinds(result)) == (None, ["grader_fault"])


@needs_sandbox
@pytest.mark.parametrize("refused", ["agent-", "numpy"])
def test_a_sandbox_that_refuses_what_it_should_allow_is_the_graders_fault(monkeypatch, refused):
    lapse = f"""restrict = process.sandbox.restrict_files
process.sandbox.restrict_files = lambda read, list: restrict([p for p in read if {refused!r} not in p], list)
getattr("""
    monkeypatch.setattr(launcher, "START", launcher.START.replace("getattr(", lapse))
    monkeypatch.setattr(launcher, "CAN_FORK", False)
    result = grade_full(function(FULL, THRESHOLD), sandbox=True)
    assert (result.score, kinds(result)) == (None, ["grader_fault"])
    assert "which it should allow" in result.notes[0].values["cause"]


def test_where_there_is_no_fork_and_no_sandbox_the_grade_is_the_same(monkeypatch):
    expected = honest()["full"].play
    monkeypatch.setattr(launcher, "CAN_FORK", False)
    assert grade_full(function(FULL, THRESHOLD), sandbox=False).play == expected
    assert set(causes(grade_full(function(FULL, "while True: pass"), sandbox=False, limits=QUICK))) == {
        "time",
        "stopped",
    }
