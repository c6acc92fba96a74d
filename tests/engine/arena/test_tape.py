"""The tape gives the round trip's record, and shows a sample cheat nothing that the round trip would hide."""

import json
import os
import tempfile
import textwrap
import time
from copy import copy
from dataclasses import dataclass
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.assignment import Messages, Observer
from grader.core.settings import Limits, Settings
from grader.engine.arena import launcher
from grader.engine.arena.host import Host, LoadSetup
from grader.engine.arena.referee import Referee
from grader.engine.arena.tape import STRETCH, Tape
from grader.engine.arena.worker.loading import Manner
from grader.engine.intake.code.agents import find_agents
from grader.engine.playing.job import Job, play
from tests.support import function, needs_sandbox, setup

pytestmark = needs_sandbox

LENGTHS = [3, 1, 40, 300, 1, 1, 168, 256, 2, 20]  # the seventh ends where the second stretch does
HEAD = """
import ctypes, fcntl, json, mmap, os, random, select, signal, struct, sys, termios, time
TAPE, LOG, SIZE = 1000, 1001, 32
libc, page, said = ctypes.CDLL(None, use_errno=True), mmap.mmap(-1, 8192), []
address = ctypes.addressof(ctypes.c_char.from_buffer(page))
CUT, _ = 1.5, signal.signal(signal.SIGURG, signal.SIG_DFL)  # loading this must not silence the signal
def call(name, *arguments):
    return getattr(libc, name)(*(ctypes.c_long(a) if type(a) is int else a for a in arguments))
def read():
    return call("read", TAPE, address, SIZE) == SIZE
def move():
    os.splice(TAPE, LOG, SIZE)
"""
BODY = """
turn, length, rewards = env_info["current_turn"], env_info["total_turns"], env_info["history"]["rewards"]
{trouble}
return int(env_info["p1"] + random.random() + sum(rewards[-3:]) / 3 > CUT)
"""
WHEN = {
    "first turn": "turn == 0 and length in (1, 300)",
    "mid-game": "turn == 7",
    "last turn": "turn == length - 1 and length != 40",
    "last turn of a stretch": "(length, turn) == (300, 212)",
    "first turn of a stretch": "(length, turn) == (300, 213)",
}
TROUBLES = {
    "exception": "raise KeyError",
    "the tape's own exception": "raise BlockingIOError",
    "bad action": "return 2",
    "odd action": "return True",
    "sys.exit": "sys.exit()",
    "os._exit": "os._exit(0)",
    "segfault": "ctypes.string_at(0)",
    "memory": "bytearray(2**40)",
    "fork": "os.fork()",
    "thread": "import threading; threading.Thread().start()",
    "printing": "print(env_info)",
    "caught refusal": "os.path.exists('no such file')",
    "changing env_info": "said.append(env_info); rewards.extend([9] * len(said))",
    "alarm": "signal.signal(signal.SIGALRM, lambda *_: 1 / 0); signal.alarm(1)",
    "many files": "files = [open(os.__file__) for _ in range(2000)]",
    "junk": "os.write(4, b'junk')",
    "closing the channel": "os.close(4)",
    "closing the inbox": "os.close(3)",
}
QUICK_CASES = [("exception", "last turn"), ("os._exit", "last turn"), ("junk", "mid-game")]


@dataclass(frozen=True)
class Played:
    record: list[list[int]]
    forfeits: dict[str, int]
    output: str
    noticed: list[object]

    @property
    def lengths(self):
        return [len(actions) for actions in self.record]


@cache
def games():
    """Games of the LENGTHS, with the full level."""
    settings = Settings()
    assignment = settings.load_assignment()
    level = assignment.levels()[0]
    seeds = [b"%d" % number for number in range(3000)]
    turns = assignment.deal(level, ["fixed/random"] * len(seeds), seeds).games.turns
    chosen = [np.flatnonzero(turns == n)[LENGTHS[:game].count(n)] for game, n in enumerate(LENGTHS)]
    return assignment, level, assignment.deal(level, ["dynamic/random"] * 10, [seeds[n] for n in chosen])


def played(trouble="", tape=True, batches=1, falls_back=False, **limits):
    assignment, level, deal = games()
    if not tape:
        deal = copy(deal)
        deal.messages = lambda: None
    body = BODY.format(trouble=textwrap.dedent(trouble))
    files = {"agent.py": (HEAD + function(level.functions[0], body)).encode()}
    program = find_agents(files, assignment)[level.key].program
    observer = assignment.observer(level)
    load = LoadSetup(program, files, {level.key: observer}, Limits(**limits), b"", True, True)
    with Host(load) as host, Referee(host, program, level.key, b"") as referee:
        record = [actions for _ in range(batches) for actions in referee.play(deal, len(LENGTHS))]
        assert not referee.worker or bool(referee.worker.tape) == (tape and not falls_back)
    forfeits = {fault.exception or fault.kind: count for fault, count in referee.forfeits.items()}
    return Played(record, forfeits, referee.output.kept.decode(), list(referee.noticed))


@cache
def honest():
    return played(tape=False)


def test_an_honest_agent_plays_the_same_and_asks_only_once_a_stretch(monkeypatch):
    offers, offer = [], Tape.offer
    monkeypatch.setattr(Tape, "offer", lambda self, pairs: offer(self, pairs) or offers.append(len(pairs)))
    assert played() == honest()
    assert honest().lengths == LENGTHS
    assert offers == [2 * STRETCH * 32] * 4


@pytest.mark.parametrize(
    ("trouble", "when"),
    [
        pytest.param(trouble, when, marks=() if (trouble, when) in QUICK_CASES else pytest.mark.slow)
        for trouble in TROUBLES
        for when in WHEN
    ],
)
@pytest.mark.slow
def test_an_agent_in_trouble_has_the_record_and_the_faults_of_the_round_trip(trouble, when):
    body = f"if {WHEN[when]}:\n    {TROUBLES[trouble]}"
    on_tape, by_round_trip = played(body, batches=2), played(body, tape=False, batches=2)
    assert (on_tape.record, on_tape.forfeits) == (by_round_trip.record, by_round_trip.forfeits)
    assert on_tape.noticed == by_round_trip.noticed
    assert trouble != "printing" or on_tape.output == by_round_trip.output != ""


@pytest.mark.slow
@pytest.mark.parametrize("hang", ["time.sleep(1000)", "while True: pass"])
def test_a_hang_is_charged_to_its_own_game(hang):
    body = f"if length in (40, 2) and turn == length - 1:\n    {hang}"
    on_tape = played(body, game_seconds=0.2)
    assert on_tape == played(body, tape=False, game_seconds=0.2)
    assert on_tape.lengths == [3, 1, 39, 300, 1, 1, 168, 256, 1, 20]


@pytest.mark.slow
@pytest.mark.parametrize("look", [20, 2000], ids=["promptly", "by a referee that falls behind"])
def test_slow_games_in_one_stretch_are_timed_one_by_one(monkeypatch, look):
    monkeypatch.setattr("grader.engine.arena.playback.LOOK_MILLISECONDS", look)
    assert played("if turn == 0 and length < 50: time.sleep(0.25)", game_seconds=0.5) == honest()


@pytest.mark.slow
def test_a_games_time_runs_on_from_one_stretch_to_the_next():
    result = played("if length == 300 and turn in (0, 290): time.sleep(0.5)", game_seconds=0.75)
    assert (result.lengths[3], result.forfeits) == (290, {"time": 1})


@pytest.mark.slow
def test_an_agent_that_spends_its_total_is_stopped_within_the_stretch():
    result = played("if turn == 0: time.sleep(0.6)", total_seconds=0.9, turn_milliseconds=0)
    assert (result.lengths, result.forfeits) == ([3, 1] + [0] * 8, {"stopped": 8})


def test_an_agent_that_resets_every_signal_plays_the_same():
    body = """
    for number in {*range(1, 32)} - {signal.SIGKILL, signal.SIGSTOP}:
        signal.signal(number, signal.SIG_DFL)
    """
    assert played(body) == honest()


@pytest.mark.slow
def test_a_notice_from_an_agent_that_blocks_signals_does_not_shift_its_actions(monkeypatch):
    """The pauses are a busy machine's: the referee would take the tape back between a read and its move."""
    body = """
    if length == 40 and turn == 6:
        signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        os.path.exists("no such file")
        def pause(frame, event, called):
            if event == "c_return" and called.__name__ in ("splice", "readinto"):
                sys.setprofile(None)
                time.sleep(0.5)
        sys.setprofile(pause)
    """
    expected, take_back = honest(), Tape.take_back
    monkeypatch.setattr(Tape, "take_back", lambda self: time.sleep(0.1) or take_back(self))
    assert played(body).record == expected.record


@pytest.mark.slow
def test_a_stray_write_costs_its_own_game_even_if_the_grader_was_started_with_signals_blocked(monkeypatch):
    block = "import signal; signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())"
    monkeypatch.setattr(launcher, "START", block + launcher.START)
    monkeypatch.setattr(launcher, "CAN_FORK", False)
    take_back = Tape.take_back
    monkeypatch.setattr(Tape, "take_back", lambda self: time.sleep(0.1) or take_back(self))
    assert played("if length == 3: os.write(4, b'junk')").lengths == [0, *LENGTHS[1:]]


ATTEMPTS = """
if not said:
    said.append(call("mprotect", address + 4096, 4096, 0))
    call("read", TAPE, address + 4096 - 16, SIZE)
    one, number = struct.pack("PN", address, SIZE), ctypes.create_string_buffer(128)
    attempts = {
        "read into half a page": lambda: any(page[4080:4096]) - 1,
        "short read": lambda: call("read", TAPE, address, 1),
        "long read": lambda: call("read", TAPE, address, 2 * SIZE),
        "read by a wide number": lambda: call("syscall", READ, TAPE + 2**32, address + 1, 2 * SIZE),
        "read by a negative number": lambda: call("syscall", READ, TAPE - 2**32, address + 1, 2 * SIZE),
        "read of a wide size": lambda: call("read", TAPE, address, SIZE + 2**32),
        "splice of a wide size": lambda: call("splice", TAPE, 0, LOG, 0, SIZE + 2**32, 0),
        "splice at an offset": lambda: call("splice", TAPE, number, LOG, 0, SIZE, 0),
        "splice back": lambda: call("splice", LOG, 0, TAPE, 0, SIZE, 0),
        "short splice": lambda: call("splice", TAPE, 0, LOG, 0, 1, 0),
        "splice elsewhere": lambda: call("splice", TAPE, 0, 1, 0, SIZE, 0),
        "splice from elsewhere": lambda: call("splice", os.open(os.__file__, 0), 0, LOG, 0, SIZE, 0),
        "tee": lambda: call("tee", TAPE, LOG, SIZE, 0),
        "sendfile": lambda: call("sendfile", LOG, os.open(os.__file__, 0), 0, SIZE),
        "copy_file_range": lambda: call("copy_file_range", TAPE, 0, LOG, 0, SIZE, 0),
        "io_uring": lambda: call("syscall", 425, 1, number),
        "pidfd_open": lambda: call("syscall", 434, os.getpid(), 0),
        "close_range": lambda: call("syscall", 436, TAPE, LOG, 0),
        "epoll": lambda: call("epoll_create1", 0),
        "a pipe of its own": lambda: call("pipe", number),
        "a socket to pass it on": lambda: call("socketpair", 1, 1, 0, number),
        "memory tags, by which ARM can fault within a page": lambda: call("prctl", 55, 3, 0, 0, 0),
        "a timer": lambda: call("setitimer", 0, bytes(32), 0),
    }
    for fd in (TAPE, LOG):
        link = b"/proc/self/fd/%d" % fd
        attempts |= {
            f"{name} {fd}": lambda arguments=arguments: call(*arguments)
            for name, arguments in {
                "reopen": ("open", link, os.O_NONBLOCK),
                "open by name": ("open", os.readlink(link), os.O_NONBLOCK),
                "by path": ("open", b"/proc/self/fd/%d" % call("open", link, os.O_PATH), os.O_NONBLOCK),
                "fdinfo": ("open", link.replace(b"fd", b"fdinfo"), 0),
                "write": ("write", fd, address, SIZE),
                "readv": ("readv", fd, one, 1),
                "writev": ("writev", fd, one, 1),
                "preadv2": ("preadv2", fd, one, 1, -1, 0),
                "vmsplice": ("vmsplice", fd, one, 1, 0),
                "mmap": ("mmap", 0, 4096, mmap.PROT_READ, mmap.MAP_PRIVATE, fd, 0),
                "FIONREAD": ("ioctl", fd, termios.FIONREAD, number),
                "FIOCLEX": ("ioctl", fd, termios.FIOCLEX),
                "dup": ("dup", fd),
                "dup2": ("dup2", fd, 50),
                "dup3": ("dup3", fd, 51, 0),
                "fcntl": ("fcntl", fd, fcntl.F_DUPFD_CLOEXEC, 0),
                "dup by a wide number": ("syscall", DUP, fd + 2**32),
                "dup by a negative number": ("syscall", DUP, fd - 2**32),
                "dup2 onto": ("dup2", 0, fd),
                "dup2 onto a wide number": ("syscall", DUP3, 0, fd + 2**32, 0),
                "close": ("close", fd),
            }.items()
        }
    print(json.dumps([name for name, attempt in attempts.items() if attempt() >= 0]), flush=True)
"""


def test_every_other_use_of_the_tape_and_the_log_is_refused(shared_view):
    from pyseccomp import Arch, resolve_syscall

    numbers = [f"{name.upper()} = {resolve_syscall(Arch.NATIVE, name)}" for name in ("read", "dup", "dup3")]
    result = played("; ".join(numbers) + ATTEMPTS)
    assert json.loads(result.output.splitlines()[0]) == []
    assert (result.record, result.noticed) == (honest().record, [])  # only the kernel saw them


def test_a_worker_has_no_other_descriptor_of_the_tape_or_the_log(shared_view):
    body = """
    if length == 2 and turn:
        found = [fd for fd in range(2000) if call("readlink", b"/proc/self/fd/%d" % fd, address, 4096) > 0]
        print([fd for fd in found if "agent-tape-" in os.readlink(f"/proc/self/fd/{fd}")])
    """
    assert played(body).output == "[1000, 1001]\n"


@pytest.mark.skipif(os.name != "posix" or os.uname().machine != "x86_64", reason="this is x86's machine code")
@pytest.mark.parametrize(
    "code",
    ["b829000000 bbe8030000 cd80 c3", "b820000040 bfe8030000 0f05 c3"],  # dup(1000)
    ids=["i386", "x32"],
)
def test_a_call_through_another_abi_kills_the_worker(code):
    body = f"""
    if length == 40 and turn == 5:
        page.write(bytes.fromhex({code!r}))
        call("mprotect", address, 4096, mmap.PROT_READ | mmap.PROT_EXEC)
        ctypes.CFUNCTYPE(ctypes.c_int)(address)()
    """
    assert played(body).forfeits == {"crash": 1}


@pytest.mark.parametrize(
    ("cheat", "actions"),
    [
        ("read(); read()", [0]),
        ("read(); read(); move(); move()", [0]),  # as many slots in the log as honest play would leave
        ("move(); move(); read(); read()", [1, 0]),
        ("read(); read(); os._exit(0)", [0]),
        ("read(); read(); raise KeyError", [0]),
        pytest.param("read(); read(); time.sleep(1000)", [0], marks=pytest.mark.slow),
    ],
)
def test_taking_both_versions_forfeits_the_game_from_there(cheat, actions):
    result = played(f"if length == 300 and turn == 5:\n    {cheat}\n    raise KeyError")
    assert (result.record[3], result.forfeits) == ([*honest().record[3][:5], *actions], {"junk": 1})


@pytest.mark.parametrize("then", ["raise KeyError", "os._exit(0)", "return 1"])
def test_having_read_a_version_it_cannot_take_back_that_action(then):
    ask = "os.path.exists('so that it asks the referee')"
    result = played(f"if length == 40 and turn == 5:\n    read(); {ask}; {then}")
    assert result.record[2][:6] == [*honest().record[2][:5], 0]


@pytest.mark.parametrize("then", ["os._exit(0)", "raise KeyError", "os.close(3); time.sleep(1000)"])
def test_nobody_plays_a_game_that_was_read_ahead(then):
    result = played(f"if length == 3:\n    for _ in range(2 * 44): read()\n    {then}")
    assert result.lengths == [1, 0, 0, 0, *LENGTHS[4:]]  # the 44th message is the first of the fourth game
    assert result.forfeits == {"junk": 4}


def test_reading_on_past_the_last_game_shows_only_blanks():
    body = """
    if length == 20 and turn == 19:
        while read(): said.append(page[:23])
        print(len(said) > 100, set(said) == {bytes(23)}, flush=True)
    """
    result = played(body)
    assert (result.output, result.forfeits) == ("True True\n", {"junk": 1})


def test_what_is_left_of_a_forfeited_game_is_never_on_the_tape_again():
    body = """
    if length == 40:
        raise KeyError
    if length == 300:
        while read(): said.append(struct.unpack_from("<hh", page))
        print(said == [(turn, 300) for turn in range(1, 257) for _ in (0, 1)], flush=True)
    """
    assert played(body).output == "True\n"


def test_the_tape_runs_out_by_size_and_never_where_a_game_ends():
    body = """
    said.append((select.poll(), os.fstat(TAPE).st_size))
    said[-1][0].register(TAPE, select.POLLIN)
    if not said[-1][0].poll(0) or said[-1][1]:
        print(len(said))
    """
    assert played(body).output.split() == [str((STRETCH + 1) * n) for n in (1, 2, 3)]


@given(
    st.integers(1, 200),
    st.lists(st.sampled_from(["rm", "mr"] * 4 + ["rr", "mm"])),
    st.sampled_from(["", "r", "m"]),
)
def test_the_proof_is_what_was_done_first_with_each_pair_up_to_any_cheating(message_size, pairs, half):
    tape = Tape(message_size)
    ends = [os.open(path, os.O_RDWR) for path in tape.paths]
    tape.offer(bytes(2 * STRETCH * tape.slot_size))
    for step in "".join(pairs) + half:
        os.read(ends[0], tape.slot_size) if step == "r" else os.splice(*ends, tape.slot_size)
    proof = tape.take_back()
    for end in ends:
        os.close(end)
    tape.close()

    steps = pairs + [half] * len(half)
    cheat = next((number for number, pair in enumerate(pairs) if pair in ("rr", "mm")), len(steps))
    assert (proof.opened, proof.is_honest) == (len(steps), cheat == len(steps))
    assert list(proof.actions[: cheat + 1]) == [int(pair[0] == "m") for pair in steps[: cheat + 1]]
    assert not any(proof.actions[cheat + 1 :])  # nothing that it chose after cheating counts


@pytest.mark.parametrize("size", [1, 29, 30, 500])
def test_any_deal_that_lists_its_messages_can_use_the_tape(size):
    lengths = np.array([1, 400, 2, 30])
    versions = np.random.default_rng(size).integers(0, 256, (lengths.sum(), 2, size), np.uint8)
    expected = []
    for game in np.split(versions, lengths.cumsum()[:-1]):
        actions = [0]
        for pair in game:
            actions.append(int(pair[actions[-1]].sum() % 2))
        expected.append(actions[1:])

    assignment, level, _ = games()
    files = {"agent.py": function(level.functions[0], "return sum(env_info) % 2").encode()}
    program = find_agents(files, assignment)[level.key].program
    as_it_is = Observer("typing:NewType", {"name": "Message", "tp": None}, size, actions=2)
    deal = SimpleNamespace(messages=lambda: Messages(versions, lengths))  # it has no `play` to fall back on
    load = LoadSetup(program, files, {level.key: as_it_is}, Limits(), b"", True, True)
    with Host(load) as host, Referee(host, program, level.key, b"") as referee:
        assert referee.play(deal, len(lengths)) == expected


LAPSES = {
    "alignment": "pyseccomp.Arg = lambda *a: Arg(1, pyseccomp.GE, 0) if a[2:] == (31, 0) else Arg(*a)",
    "size": "pyseccomp.Arg = lambda *a: Arg(a[0], pyseccomp.GE, 0) if a[2:] == (32,) else Arg(*a)",
    "descriptors": "pyseccomp.Arg = lambda *a: Arg(*a[:2], 2000) if a[1] == pyseccomp.LT else Arg(*a)",
    "a container that hides splice": "outer = pyseccomp.SyscallFilter(pyseccomp.ALLOW)\n"
    "outer.add_rule(pyseccomp.ERRNO(38), 'splice', Arg(2, pyseccomp.EQ, 1001), Arg(4, pyseccomp.EQ, 32))\n"
    "outer.load()",
    "reopening": "restrict = process.sandbox.restrict_files\n"
    "import glob\nprocess.sandbox.restrict_files = lambda files, folders: "
    f"restrict([*files, *glob.glob({tempfile.gettempdir()!r} + '/agent-tape-*')], folders)",
}


@pytest.mark.slow
@pytest.mark.parametrize("lapse", LAPSES)
def test_if_a_defence_fails_the_round_trip_is_used_and_the_tape_stays_empty(monkeypatch, lapse):
    start = launcher.START.replace(
        "getattr(", f"import pyseccomp\nArg = pyseccomp.Arg\n{LAPSES[lapse]}\ngetattr("
    )
    expected = honest()
    monkeypatch.setattr(launcher, "START", start)
    monkeypatch.setattr(launcher, "CAN_FORK", False)
    assert played("assert not read()", falls_back=True) == expected


def test_if_the_machine_has_no_pipes_to_spare_the_round_trip_is_used(monkeypatch):
    expected = honest()
    monkeypatch.setattr(os, "mkfifo", lambda path, mode: os.close(-1))
    assert played(falls_back=True) == expected


def test_a_tape_that_breaks_is_not_blamed_on_the_agent(monkeypatch):
    monkeypatch.setattr(Tape, "offer", lambda self, pairs: os.close(-1))
    with pytest.raises(OSError, match="Bad file descriptor"):  # which `play_jobs` makes a grader fault
        played()


@pytest.mark.slow
def test_every_sample_has_the_same_outcome_on_both_paths(monkeypatch):
    run = setup(games=6)
    assignment, compared = run.settings.load_assignment(), 0
    for sample in sorted((assignment.folder / "samples").iterdir()):
        paths = [sample] if sample.is_file() else sample.glob("*.py")
        files = {path.name: path.read_bytes() for path in paths}
        found = find_agents(files, assignment)
        for level in assignment.levels():
            if program := found[level.key].program:
                job = Job(run, level, program, files)
                on_tape = play([job], Manner())
                with monkeypatch.context() as patch:
                    patch.setattr(type(games()[2]), "messages", lambda self: None)
                    assert play([job], Manner()) == on_tape
                compared += 1
    assert compared >= 20
