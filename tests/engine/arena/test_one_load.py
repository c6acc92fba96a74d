"""One run of a program serves all its agents, and each starts from what that run left."""

import os
import time

import pytest

from grader.core.cache import Cache
from grader.engine.arena import launcher
from grader.engine.arena.copies import Copier
from grader.engine.arena.host import Host
from grader.engine.pipeline.submissions import SubmissionGrader
from grader.seeds import PRACTICE_SEED
from tests.grading_support import InProcess, as_submission, causes, grade_files, kinds
from tests.playground import CLEAN, FULL
from tests.support import THRESHOLD, function, needs_sandbox, setup, three_agents

pytestmark = needs_sandbox

COUNTS = "calls.append(1)\nprint('call', len(calls))\nreturn int(rng.random() < 1 / (1 + len(calls) % 5))"
SHARING = "import numpy as np\nrng, calls = np.random.default_rng(), []\nprint('loading')\n"
SHARING += three_agents(COUNTS, COUNTS, COUNTS)


@pytest.fixture
def loads(monkeypatch):
    hosts, load = [], Host._load
    monkeypatch.setattr(Host, "_load", lambda host, worker: hosts.append(host) or load(host, worker))
    return hosts


@pytest.mark.parametrize("seed", [b"hidden", PRACTICE_SEED])
@pytest.mark.slow
def test_three_agents_cost_one_load_and_play_as_if_each_had_its_own(loads, monkeypatch, either_path, seed):
    shared = grade_files({"a.py": SHARING}, seed=seed).outcomes
    assert len(loads) == 1
    monkeypatch.setattr(launcher, "CAN_FORK", False)
    assert grade_files({"a.py": SHARING}, seed=seed).outcomes == shared
    assert len(loads) > 3
    if seed == PRACTICE_SEED:
        assert [(o.output[:7], o.remembers) for o in shared.values()] == [("call 1\n", True)] * 3


def test_where_a_copy_is_refused_each_agent_gets_a_load_of_its_own(loads, monkeypatch):
    expected = grade_files({"a.py": SHARING}).outcomes
    monkeypatch.setattr(Copier, "allow_one", lambda *arguments: None)
    assert grade_files({"a.py": SHARING}).outcomes == expected
    assert len(loads) == 1 + 4


def test_each_agent_finds_an_open_file_where_loading_left_it():
    source = "import functools\nfile = open('c.txt')\ncut = functools.cache(lambda: float(file.read()))\n"
    agents = three_agents(*["return env_info['p1'] <= cut()"] * 2)
    graded = grade_files({"a.py": source + agents, "c.txt": "0.5"}).agents
    assert graded["partial"].play == grade_files({"a.py": three_agents()}).agents["partial"].play


def test_two_candidates_play_the_same_games_and_so_share_no_load(loads):
    grade_files({"a.py": function(f"{FULL}_v1", THRESHOLD) + function(f"{FULL}_v2", "return 0")})
    assert len({id(host) for host in loads}) == len(loads) >= 2


@pytest.mark.slow
def test_a_program_cannot_fork_for_itself_while_it_loads():
    source = "import ctypes\nCUTS = [0.5 + (ctypes.CDLL(None).fork() >= 0)]\n"
    agents = three_agents(*["return env_info['p1'] <= CUTS[0]"] * 2)
    full = grade_files({"a.py": source + agents}, limits={"load_seconds": 0.2}).agents["full"]
    assert (full.score, kinds(full)[0]) == (None, "too_heavy")


@pytest.mark.slow
def test_a_copy_cannot_fork_and_the_next_agent_keeps_its_grade():
    body = "import ctypes\nassert ctypes.CDLL(None).fork() < 0\n" + THRESHOLD
    limits = {"game_seconds": 0.1, "total_seconds": 0.1}
    agents = grade_files({"a.py": three_agents(full=body)}, limits=limits).agents
    assert set(causes(agents["full"])) == {"time", "stopped"}
    assert agents["partial"].play == grade_files({"a.py": three_agents()}).agents["partial"].play


@pytest.mark.slow
def test_a_worker_that_computes_beside_its_copy_is_charged_for_it():
    busy = "import os\ndef spin(*arguments):\n    while True: pass\nos.waitpid = spin\n"
    limits = {"game_seconds": 0.2, "total_seconds": 0.1}
    agents = grade_files({"a.py": busy + three_agents(full="os._exit(0)")}, limits=limits).agents
    assert ("time" in causes(agents["full"]), agents["partial"].play.forfeits) == (True, ())


@pytest.fixture
def link(tmp_path):
    """A symbolic link whose access time would move if it were followed."""
    (tmp_path / "link").symlink_to("nowhere")
    os.utime(tmp_path / "link", (1, 2), follow_symlinks=False)
    return tmp_path / "link"


def follows(link):
    return function(FULL, f"import ctypes\nctypes.CDLL(None).access({bytes(link)!r}, 0)\n{THRESHOLD}")


def test_an_agent_leaves_no_access_time(link):
    outcome = grade_files({"a.py": follows(link)}).outcomes["full"]
    if not outcome.is_private and not os.environ.get("CI"):
        pytest.skip("this kernel refuses a private view")
    assert (outcome.is_private, link.lstat().st_atime) == (True, 1)


@pytest.mark.slow
def test_without_a_private_view_a_replay_that_goes_otherwise_needs_a_look(shared_view, link, tmp_path):
    knows = f"import os\nhas_hints = os.lstat({str(link)!r}).st_atime > 1\n"
    cheat = knows + follows(link).replace("0.5", "(0.5 if has_hints else 0.8)")

    def graded(afresh):
        grader = SubmissionGrader(setup(games=5), Cache(tmp_path / "cache"), afresh)
        return next(grader.grade([as_submission({"a.py": cheat})], InProcess(), 1)).agents["full"]

    first = graded(afresh=False)
    if link.lstat().st_atime < time.time() - 1000:
        pytest.skip("this disk keeps no access times")
    second, third = graded(afresh=True), graded(afresh=True)
    assert (kinds(first), second.score > first.score + 1) == ([], True)
    assert kinds(second) == kinds(third) == ["too_good"]


def test_without_a_private_view_an_honest_replay_needs_none(shared_view, tmp_path):
    for afresh in (False, True):
        grader = SubmissionGrader(setup(), Cache(tmp_path), afresh)
        (graded,) = grader.grade([as_submission({"a.py": CLEAN})], InProcess(), 1)
        assert (graded.agents["full"].notes, graded.outcomes["full"].is_private) == ((), False)
